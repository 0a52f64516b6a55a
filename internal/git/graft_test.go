package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Grafting the changes between two trees must give the second, and any one change must give what git's index does.
func TestGraftAgreesWithTheIndex(t *testing.T) {
	t.Parallel()
	top := t.TempDir()
	if err := os.Mkdir(filepath.Join(top, "a"), 0o755); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command("git", "init", "-q", top).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	repo, err := Open(filepath.Join(top, "a"))
	if err != nil {
		t.Fatal(err)
	}
	empty, _ := repo.git("mktree")
	blob, _ := repo.storeBlob([]byte("text"))
	entry := rapid.Custom(func(t *rapid.T) Entry {
		parts := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "a.b", ":*", "\"é\n"}), 1, 3).Draw(t, "path")
		e := rapid.SampledFrom([]Entry{{"", "100644", blob}, {"", "120000", blob}, {"", submoduleMode, strings.Repeat("1", len(blob))}}).Draw(t, "kind")
		e.Path = repo.toProject(strings.Join(parts, "/"))
		return e
	}).Filter(func(e Entry) bool { return e.Path != "." })
	rapid.Check(t, func(t *rapid.T) {
		byIndex := func(base Tree, entries []Entry) (tree Tree) {
			if err := repo.withTree(base, func(private *Repo) (err error) {
				if err = private.setEntries(entries, len(base)); err == nil {
					tree, err = private.writeTree()
				}
				return err
			}); err != nil {
				t.Fatal(err)
			}
			return tree
		}
		from, to := byIndex(Tree(empty), rapid.SliceOfN(entry, 0, 6).Draw(t, "from")), byIndex(Tree(empty), rapid.SliceOfN(entry, 0, 6).Draw(t, "to"))
		changes, _ := repo.Changes(from, to)
		if got, err := repo.Graft(from, Results(changes)); got != to {
			t.Fatalf("all of %v: %v", changes, err)
		}
		if len(changes) > 0 {
			one := []Entry{rapid.SampledFrom(changes).Draw(t, "one").New}
			if got, err := repo.Graft(from, one); got != byIndex(from, one) {
				t.Fatalf("%v alone: %v", one, err)
			}
		}
	})
}
