package ci

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"murmur8/internal/git"
	"murmur8/internal/scaffold"
	"murmur8/internal/testenv"
)

func install(t *testing.T, project string) (*git.Repo, []scaffold.Change) {
	t.Helper()
	top := t.TempDir()
	if out, err := exec.Command("sh", "-c", `git init -q "$1" && mkdir -p "$1/$2"`, "sh", top, project).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	repo, err := git.Open(filepath.Join(top, project))
	if err != nil {
		t.Fatal(err)
	}
	changes, err := InstallGitHub(repo)
	if err != nil {
		t.Fatal(err)
	}
	return repo, changes
}

func TestActionlintAcceptsTheWorkflows(t *testing.T) {
	t.Parallel()
	actionlint := testenv.Program(t, filepath.Join(testenv.Root(), ".ci", "tools", "bin", "actionlint"))
	for _, project := range []string{".", `apps/the "shop": #1`} {
		repo, _ := install(t, project)
		cmd := exec.Command(actionlint)
		cmd.Dir = repo.Top
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("in %s: %v\n%s", project, err, out)
		}
	}
}

func TestAnEditedFileIsKept(t *testing.T) {
	t.Parallel()
	repo, created := install(t, ".")
	if len(created) != 4 {
		t.Fatalf("created %v", created)
	}
	edited, converted := repo.Abs(created[0].Path), repo.Abs(created[1].Path)
	content, _ := os.ReadFile(converted)
	for file, text := range map[string]string{edited: "mine", converted: strings.ReplaceAll(string(content), "\n", "\r\n")} {
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	changes, err := InstallGitHub(repo)
	if now, _ := os.ReadFile(edited); err != nil || string(now) != "mine" || len(changes) != 1 || changes[0].Action != scaffold.Kept {
		t.Errorf("the file holds %q, after %v, %v", now, changes, err)
	}
}
