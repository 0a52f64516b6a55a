package bench

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"murmur8/internal/mockmodel"
	"murmur8/internal/testenv"
)

// checkBatch has Codey edit with Claude Code's own tools in worktrees, which lie under the .claude folder that it protects.
func checkBatch(t *testing.T, program string, r route) {
	t.Helper()
	testenv.Program(t, "node")
	shop, dir := filepath.Join(testenv.Root(), "e2e", "testdata", "shop"), t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(shop, "project"))); err != nil {
		t.Fatal(err)
	}
	run(t, dir, "sh", "-ec", `git init -q; git config user.name Bench; git config user.email bench@example.com
		"$0" init; "$0" backlog add a 'Price one way'; "$0" backlog add b 'Price another'; git add .; git commit -qm Start`, program)

	typed := "/implement-feature a b --yes" + r.flags
	d := r.enter(t, program, dir, typed, mockmodel.Start(t, mockmodel.Host(typed, moduleWriter(t, shop))), r.grants()...)
	if commits := run(t, dir, "git", "log", "--format=%s", "--", "src/a.js", "src/b.js"); strings.Count(commits, "\n") != 2 {
		t.Errorf("the code came in the commits %q, and the user was told:\n%s", commits, d.stdout)
	}
}

// moduleWriter delivers the shop's one feature under any name, as a module of its own.
func moduleWriter(t *testing.T, shop string) mockmodel.Script {
	return func(req mockmodel.Request) (turn mockmodel.Turn) {
		if len(req.Results) > 0 {
			return mockmodel.Turn{Text: req.Results[0].Text}
		}
		task := regexp.MustCompile(`(?m)^Feature: (\w+)\nStages: ([a-z]+)(.*)`).FindStringSubmatch(req.Prompt)
		slug, files, isPlanOnly := task[1], os.DirFS(filepath.Join(shop, task[2])), task[3] == "-plan"
		rename := strings.NewReplacer("feature_bulk", "feature_"+slug, "test/bulk", "test/"+slug, "src/cart", "src/"+slug).Replace
		_, root, _ := strings.Cut(req.Prompt, "The project's root is ") // only a task says
		root, _, _ = strings.Cut(root, "; work only there")

		turn.Text = `FEEDBACK: {"rating":5,"issues":[],"rec":"proceed"}` + "\n"
		err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := fs.ReadFile(files, name)
			if isCode := strings.HasPrefix(name, "src/"); isCode && !isPlanOnly {
				turn.Calls = append(turn.Calls, req.Write(filepath.Join(root, rename(name)), "", string(content)))
			} else if !isCode && task[3] != "-implement" {
				turn.Text += rename(`<murmur8-file path="` + name + "\">\n" + string(content) + "</murmur8-file>\n")
			}
			return err
		})
		if err != nil {
			t.Error(err)
		}
		return turn
	}
}
