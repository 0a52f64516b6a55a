package git

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestSnapshotsFollowTheCheckout(t *testing.T) {
	t.Parallel()
	top := t.TempDir()
	shell := func(script string) {
		t.Helper()
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir = top
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
	}
	shell(`git init -q; mkdir docs; printf 'docs\n*.log\n' >.gitignore; echo 1 >a`)
	repo, err := Open(top)
	if err != nil {
		t.Fatal(err)
	}
	camera := repo.Camera(filepath.Join(repo.GitDir, "private"))
	before, _ := camera.Snapshot("docs")
	for _, step := range []struct{ script, retake, changed string }{
		{"true", "", ""},
		{"echo 1 >docs/spec.md", "", "docs/spec.md"},
		{"echo 2 >docs/spec.md", "", "docs/spec.md"},
		{"rm docs/spec.md", "", "docs/spec.md"},
		{"echo 3 >docs/spec.md", "", "docs/spec.md"},
		{"echo 2 >a; GIT_INDEX_FILE=.git/private git add a", "", "a"},
		{"echo 3 >a; echo 1 >'*'; echo 1 >b.log", "* b.log", "*"},
		{"true", "", "a"},
		{"echo docs >.gitignore", ".gitignore", ".gitignore b.log"},
		{"rm a; mkdir a; echo 1 >a/b", "a a/b", "a a/b"},
		{"mv a c; ln -s c a", "", "a a/b c/b"},
		{"rm a; mv c a", "", "a a/b c/b"},
		{"rm -r a; echo 1 >a", "", "a a/b"},
	} {
		shell(step.script)
		var after Tree
		if step.retake == "" {
			after, err = camera.Snapshot("docs")
		} else {
			after, err = camera.Retake(strings.Fields(step.retake), "docs")
		}
		changes, _ := repo.Changes(before, after)
		var changed []string
		for _, c := range changes {
			changed = append(changed, c.Path())
		}
		if before = after; err != nil || strings.Join(changed, " ") != step.changed {
			t.Fatalf("after %q, %q changed (%v)", step.script, changed, err)
		}
	}
}
