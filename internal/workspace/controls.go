package workspace

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"
)

// controls reads the files that no snapshot shows, yet that decide what is run,
// what git sees and what happens at a commit.
func (w *Workspace) controls() map[string][]byte {
	files := []string{
		w.repo.Abs(".claude/stack-config.json"), w.repo.Abs(".claude/agent-config.json"),
		filepath.Join(w.repo.CommonDir, "info", "exclude"), filepath.Join(w.repo.CommonDir, "info", "attributes"),
	}
	hooks, _ := os.ReadDir(w.HooksDir)
	for _, hook := range hooks {
		if !strings.HasSuffix(hook.Name(), ".sample") {
			files = append(files, filepath.Join(w.HooksDir, hook.Name()))
		}
	}
	contents := map[string][]byte{}
	for _, file := range files {
		if data, err := os.ReadFile(file); err == nil {
			contents[file] = data
		}
	}
	return contents
}

// restoreControls undoes changes to control files that were made before end, and names them.
func (w *Workspace) restoreControls(v Visit, end time.Time) ([]string, error) {
	now := w.controls()
	either := maps.Clone(now)
	maps.Copy(either, v.Controls)
	var restored []string
	for i, file := range slices.Sorted(maps.Keys(either)) {
		before, existed := v.Controls[file]
		after, exists := now[file]
		if existed == exists && bytes.Equal(before, after) || exists && ChangedAt(file).After(end) {
			continue
		}
		if err := w.repo.SetRefToContent(w.savedRef(fmt.Sprintf("%s-control-%d", v.Name, i)), after); err != nil {
			return nil, err
		}
		if err := w.restoreControl(file, before, existed); err != nil {
			return nil, err
		}
		name, _ := filepath.Rel(w.repo.Root, file) // both are absolute
		restored = append(restored, name)
	}
	return restored, nil
}

func (w *Workspace) restoreControl(file string, content []byte, existed bool) error {
	if !existed {
		return os.Remove(file)
	}
	mode := os.FileMode(0o644)
	if filepath.Dir(file) == w.HooksDir {
		mode = 0o755
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(file, content, mode)
}
