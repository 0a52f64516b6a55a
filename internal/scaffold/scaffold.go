// Package scaffold puts murmur8's files into a project and keeps them current,
// without ever losing an edit.
package scaffold

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/google/renameio/v2"

	"murmur8/internal/blueprint"
	"murmur8/internal/prompt"
)

// Action is what happened to a file.
type Action string

// Outdated is for a file that Init leaves and Update would replace or remove.
const (
	Created  Action = "created"
	Updated  Action = "updated"
	Removed  Action = "removed"
	Kept     Action = "kept"
	Outdated Action = "outdated"
)

// A Change is one file's fate. A kept file comes with advice.
type Change struct {
	Path   string
	Action Action
	Advice string
}

// Init adds what the project at root lacks. It replaces and removes nothing.
func Init(root string) ([]Change, error) {
	in := installer{root: root}
	err := in.install()
	if err == nil {
		err = in.addTelemetryLines()
	}
	return in.changes, err
}

// Update also replaces or removes each file that is still as some version of
// murmur8 shipped it.
func Update(root string) ([]Change, error) {
	if _, err := os.Stat(filepath.Join(root, ".blueprint")); err != nil {
		return nil, fmt.Errorf("%s has no .blueprint folder, so there is nothing to update. Run `murmur8 init`", root)
	}
	in := installer{root: root, updating: true}
	err := in.install()
	return in.changes, err
}

type installer struct {
	root      string
	updating  bool
	installed map[string]string // path to the digest that it was written with
	changes   []Change
}

func (in *installer) install() error {
	err := withManifest(in.root, func(installed map[string]string) error {
		in.installed = installed
		files := managedFiles()
		for _, file := range files {
			if err := in.place(file); err != nil {
				return err
			}
		}
		return in.sweep(files)
	})
	if err != nil {
		return err
	}
	return in.addIgnoreLines()
}

func (in *installer) place(file managed) error {
	content := []byte(file.content)
	current, err := os.ReadFile(in.abs(file.path))
	switch {
	case in.isMissing(file.path):
		_, deletedByUser := in.installed[file.path]
		siblings, _ := os.ReadDir(in.abs(path.Dir(file.path)))
		if deletedByUser && in.updating || file.placeholder && len(siblings) > 0 {
			return nil
		}
		return in.write(file.path, content, Created)
	case err == nil && digest(current) == digest(content):
		in.installed[file.path] = digest(content)
	case in.isLinkToSource(file.path):
	case !in.isUntouched(file.path):
		if file.ifEdited != "" {
			in.record(file.path, Kept, file.ifEdited)
		}
	case in.updating:
		return in.write(file.path, withLineEndingsOf(current, content), Updated)
	default:
		in.record(file.path, Outdated, "")
	}
	return nil
}

// sweep deals with the files that this version does not ship.
func (in *installer) sweep(shipped []managed) error {
	for _, dir := range append(frameworkDirs(), blueprint.BusinessContext) {
		entries, _ := os.ReadDir(in.abs(dir)) // most projects lack some of them
		for _, entry := range entries {
			name := path.Join(dir, entry.Name())
			switch {
			case name == prompt.OverridesDir, entry.Name()[0] == '.',
				slices.ContainsFunc(shipped, func(m managed) bool { return m.path == name }):
			case !in.isUntouched(name):
				if dir != blueprint.BusinessContext {
					in.record(name, Kept, notRead(prompt.OverridesDir+"/<persona>.md"))
				}
			default:
				if err := in.retire(name); err != nil {
					return err
				}
			}
		}
	}
	for _, command := range slashCommands() {
		if in.isUntouched(command.rootCopy) {
			if err := in.retire(command.rootCopy); err != nil {
				return err
			}
		}
	}
	return nil
}

func (in *installer) retire(name string) error {
	if !in.updating {
		in.record(name, Outdated, "")
		return nil
	}
	if err := os.Remove(in.abs(name)); err != nil {
		return err
	}
	delete(in.installed, name)
	in.record(name, Removed, "")
	_ = syscall.Rmdir(in.abs(path.Dir(name))) // only an emptied folder goes
	return nil
}

// isLinkToSource is true of the original's links for Copilot CLI, which follow the file that they point to.
func (in *installer) isLinkToSource(name string) bool {
	link, _ := os.Stat(in.abs(name)) // a file that is not there is the same as no other
	source, _ := os.Stat(in.abs(copiedFrom(name)))
	return name != copiedFrom(name) && os.SameFile(link, source)
}

// isUntouched reports whether a file is as it was shipped. A link is the user's doing.
func (in *installer) isUntouched(name string) bool {
	if info, err := os.Lstat(in.abs(name)); err != nil || !info.Mode().IsRegular() {
		return false
	}
	content, err := os.ReadFile(in.abs(name))
	sum := digest(content)
	return err == nil && (sum == in.installed[name] || shippedByOriginal(name, sum))
}

func (in *installer) isMissing(name string) bool {
	_, err := os.Lstat(in.abs(name))
	return errors.Is(err, fs.ErrNotExist)
}

func (in *installer) write(name string, content []byte, action Action) error {
	dir := in.abs(path.Dir(name))
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if err := renameio.WriteFile(in.abs(name), content, 0o666, renameio.WithTempDir(dir)); err != nil {
		return fmt.Errorf("write %s: %w", name, err)
	}
	in.installed[name] = digest(content)
	in.record(name, action, "")
	return nil
}

func (in *installer) record(name string, action Action, advice string) {
	in.changes = append(in.changes, Change{name, action, advice})
}

func (in *installer) abs(name string) string { return filepath.Join(in.root, name) }

func withLineEndingsOf(existing, text []byte) []byte {
	if bytes.Contains(existing, []byte("\r\n")) {
		return bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	return text
}
