package flow

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"murmur8/internal/agent"
	"murmur8/internal/run"
)

// deliver writes those files of a reply that the stage may write.
func (p *pipeline) deliver(s *stage, files []agent.File, d *delivery) error {
	if len(files) == 0 {
		return nil
	}
	type vetting struct {
		Paths   []string // for each file; empty if it is refused
		Refused []string
		Edited  map[string][]byte // what edits make of a file, in its own encoding
		Removed []string
	}
	vetted, err := run.Step(p.run, "vet", func() (v vetting, err error) {
		v.Edited = map[string][]byte{}
		for _, file := range files {
			name, refusal := p.vet(s, file)
			if old, _ := os.ReadFile(p.Repo.Abs(name)); refusal == "" && file.IsEdit() {
				edited, err := file.ApplyTo(strings.ReplaceAll(strings.TrimPrefix(string(old), "\ufeff"), "\r\n", "\n")) // Write puts these back
				if v.Edited[name] = []byte(edited); err != nil {
					name, refusal = "", err.Error()
				}
			} else if len(old) > 0 && strings.TrimSpace(file.Content) == "" && path.Base(name) != "__init__.py" {
				v.Removed = append(v.Removed, name)
			}
			if v.Paths = append(v.Paths, name); refusal != "" {
				v.Refused = append(v.Refused, fmt.Sprintf("%q was not written: %s.", file.Path, refusal))
			}
		}
		ignored, err := p.Repo.Ignored(slices.DeleteFunc(slices.Clone(v.Paths), func(name string) bool { return name == "" || p.isDocument(name) })...)
		for i, name := range v.Paths {
			if slices.Contains(ignored, name) {
				v.Paths[i], v.Refused = "", append(v.Refused, fmt.Sprintf("%q was not written: git ignores it, so it could not be committed.", name))
			}
		}
		return v, err
	})
	if err != nil {
		return err
	}
	d.problems, d.delivered = append(d.problems, vetted.Refused...), vetted.Paths
	changes, err := p.ws.Apply("deliver", vetted.Paths, func() error {
		for i, name := range vetted.Paths {
			content := []byte(files[i].Content)
			if files[i].IsEdit() {
				content = vetted.Edited[name]
			}
			var err error
			if slices.Contains(vetted.Removed, name) {
				err = os.RemoveAll(p.Repo.Abs(name))
			} else if name != "" {
				err = p.ws.Write(name, content)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		changes, err = p.enforceLock(s, changes, d)
	}
	if err != nil {
		return err
	}
	return p.keep(s, changes, d)
}

func (p *pipeline) vet(s *stage, file agent.File) (name, refusal string) {
	name, err := p.ws.Resolve(file.Path)
	if err != nil {
		return "", err.Error()
	}
	_, missing := os.Lstat(p.Repo.Abs(name))
	switch {
	case s.lane(name), missing != nil && s.mayAdd != nil && s.mayAdd(name):
		return name, ""
	case s.persona == "codey" && p.isLocked(name):
		return "", "it is locked. If a test is wrong, dispute it"
	}
	return "", "it is not among the files that " + title(s.persona) + " may write"
}
