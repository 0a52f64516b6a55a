package bench

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"murmur8/internal/blueprint"
	"murmur8/internal/mockmodel"
	"murmur8/internal/testenv"
	"murmur8/internal/workload"
)

func TestImplement(t *testing.T) {
	t.Parallel()
	if !isolated(t) {
		return
	}
	program := build(t)
	for _, cli := range mockmodel.CLIs() {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			d := implement(t, program, cli, mockmodel.LateFees())
			checkDelivery(t, d)
			if float64(d.Requests) > target.requests || (cli == "claude" && d.Price() > target.dollars) {
				t.Errorf("%d requests for $%.3f miss the target, %+v", d.Requests, d.Price(), target)
			}
		})
	}
	t.Run("the demo with a real agent", func(t *testing.T) {
		t.Parallel()
		testenv.Pinned(t, "claude")
		model, d := mockmodel.Start(t, mockmodel.Workload), delivery{dir: t.TempDir()}
		d.add(t, model.Connect(t, "claude"), program, "demo", ".", "--agent", "claude")
		if checkCommit(t, d.dir, mockmodel.LateFees(), "nigel-tests", "codey-implement"); len(model.Requests()) == 0 {
			t.Error("the model was not called")
		}
	})
	t.Run("a fix", func(t *testing.T) {
		t.Parallel()
		if d := fix(t, program); d.Price() > fixTarget.dollars || d.Time(0).Seconds() > fixTarget.seconds {
			t.Errorf("%+v, at $%.3f, misses the target, %+v", d.Figures, d.Price(), fixTarget)
		}
	})
	t.Run("in Python", func(t *testing.T) {
		t.Parallel()
		testenv.Program(t, "pytest")
		implement(t, program, "claude", overtime(t))
	})
	t.Run("a subscription to Claude by default, and Codex for Nigel", func(t *testing.T) {
		t.Parallel()
		testenv.Pinned(t, "claude")
		dir := newProject(t, program, mockmodel.LateFees())
		run(t, dir, program, "agent-config", "set", "nigel.agent", "codex")
		run(t, dir, program, "agent-config", "set", "nigel.model", "nigels-model")
		claude, codex := mockmodel.Start(t, mockmodel.Workload), mockmodel.Start(t, mockmodel.Workload)
		d := delivery{dir: dir}
		d.add(t, append(claude.Env(mockmodel.OAuthToken), codex.Connect(t, "codex")...), implementing(program, mockmodel.LateFees())...)
		checkDelivery(t, d)

		if len(codex.Requests()) == 0 {
			t.Error("Codex was not called")
		}
		for _, model := range []*mockmodel.Server{claude, codex} {
			for _, req := range model.Requests() {
				if nigel := model == codex; strings.Contains(req.Prompt, "Stages: nigel") != nigel || (req.Model == "nigels-model") != nigel {
					t.Errorf("%s was asked %.200q", req.Model, req.Prompt)
				}
			}
		}
	})
}

func checkDelivery(t *testing.T, d delivery) {
	t.Helper()
	var outcome struct{ Slug, Status, CommitHash string }
	if err := json.Unmarshal(d.stdout, &outcome); err != nil || outcome.Status != "success" || outcome.Slug != workload.Slug {
		t.Fatalf("got %s (%v)", d.stdout, err)
	}
	commits := strings.Fields(run(t, d.dir, "git", "rev-list", "HEAD"))
	if len(commits) != 2 || outcome.CommitHash == "" || !strings.HasPrefix(commits[0], outcome.CommitHash) {
		t.Fatalf("commits %q, want one new one, %q", commits, outcome.CommitHash)
	}
	replies, _ := filepath.Glob(filepath.Join(d.dir, ".git", "murmur8", "*", "*", "calls", "*-codey.reply.md"))
	if len(replies) != 1 || strings.Contains(run(t, d.dir, "cat", replies[0]), "I could not") {
		t.Errorf("Codey did not finish in one call: %q", replies)
	}
	if evidence := run(t, d.dir, "git", "show", "HEAD:"+blueprint.Feature{Slug: workload.Slug}.Evidence()); !strings.Contains(evidence, "TestT1_1_") {
		t.Errorf("the evidence does not name the tests:\n%s", evidence)
	}
	run(t, d.dir, "go", "test", "./...")
	checkHistory(t, d.dir)
}

// checkCommit compares what these stages delivered with what was committed.
func checkCommit(t testing.TB, dir string, f mockmodel.Feature, stages ...string) {
	t.Helper()
	frontMatter := regexp.MustCompile(`(?s)^---\n.*?featureId: .*?\n---\n+`)
	for _, stage := range stages {
		for _, file := range f.Files(stage) {
			got := run(t, dir, "git", "show", "HEAD:"+file.Path)
			if file.Path == (blueprint.Feature{Slug: f.Slug}).Spec() {
				if !frontMatter.MatchString(got) {
					t.Errorf("the spec has no featureId: %.200q", got)
				}
				got = frontMatter.ReplaceAllString(got, "")
			}
			if got != file.Content {
				t.Errorf("%s was committed as:\n%s", file.Path, got)
			}
		}
	}
}

func checkHistory(t *testing.T, dir string) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, ".claude", "pipeline-history.json"))
	if err != nil {
		t.Fatal(err)
	}
	var history []struct {
		TotalCost   float64
		TotalTokens struct{ Input, Output int }
	}
	if err := json.Unmarshal(data, &history); err != nil || len(history) != 1 {
		t.Fatalf("history (%v):\n%s", err, data)
	}
	if entry := history[0]; entry.TotalCost <= 0 || entry.TotalTokens.Input == 0 || entry.TotalTokens.Output == 0 {
		t.Errorf("history lacks tokens or cost:\n%s", data)
	}
}
