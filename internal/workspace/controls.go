package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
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
	// The user may set a remote at any time, so only some settings count.
	if w.repo.ContentSettings() != v.Settings && !ChangedAt(w.gitConfig()).After(end) {
		if err := errors.Join(copyFile(w.gitConfig(), w.keptFile(v, "config")), copyFile(w.run.Path("git-config"), w.gitConfig())); err != nil {
			return nil, err
		}
		restored = append(restored, ".git/config")
	}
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

func (w *Workspace) gitConfig() string { return filepath.Join(w.repo.CommonDir, "config") }

// keptFile names a copy that outlives the run's folder, for what must not go into git's objects.
func (w *Workspace) keptFile(v Visit, name string) string {
	return filepath.Join(w.repo.CommonDir, "murmur8", "saved", fmt.Sprintf("%.8s-%s-%s", w.run.ID, v.Name, name))
}

// copyPrivate keeps the files that may hold secrets, which is why they are not in the journal.
func (w *Workspace) copyPrivate() error {
	return errors.Join(copyFile(w.gitConfig(), w.run.Path("git-config")), copyFile(w.repo.Abs(".env"), w.run.Path("env")))
}

// keepChangedEnv returns where the earlier .env now is, if it has changed. The change may be the user's, so it stays.
func (w *Workspace) keepChangedEnv(v Visit) (kept string, err error) {
	before, _ := os.ReadFile(w.run.Path("env"))
	if after, _ := os.ReadFile(w.repo.Abs(".env")); len(before) > 0 && !bytes.Equal(before, after) {
		kept = w.keptFile(v, "env")
		err = copyFile(w.run.Path("env"), kept)
	}
	if err == nil {
		err = os.RemoveAll(w.run.Path("env"))
	}
	return kept, err
}

// copyFile makes a private copy of a file, if there is one.
func copyFile(from, to string) error {
	if info, err := os.Stat(from); errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil
	}
	data, err := os.ReadFile(from)
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o700)); err != nil {
		return err
	}
	return renameio.WriteFile(to, data, 0o600)
}
