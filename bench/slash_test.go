package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"murmur8/internal/mockmodel"
	"murmur8/internal/testenv"
	"murmur8/internal/workload"
)

const slashCommand = "/implement-feature " + workload.Slug + " --from request.md"

// A route is one way from a slash command to the personas.
type route struct {
	name, cli string
	flags     string // that the user adds
	isLocked  bool   // the CLI keeps its login from its shell, so the engine cannot launch it
	target    cost
}

func routes() (all []route) {
	direct, tasks := cost{seconds: 185, dollars: 0.35}, cost{seconds: 213, dollars: 0.52}
	for _, cli := range []string{"claude", "copilot"} {
		all = append(all, route{name: cli, cli: cli, target: direct},
			route{name: cli + " by tasks", cli: cli, flags: " --agent host", target: tasks},
			route{name: cli + " falling back", cli: cli, isLocked: true, target: tasks})
	}
	return all
}

func (r route) byTasks() bool { return r.flags != "" || r.isLocked }

// grants are what the user would allow when asked.
func (r route) grants() []string {
	switch {
	case r.cli == "claude" && r.byTasks():
		return []string{"--allowedTools=Edit(./**),Bash(go test:*)"}
	case r.cli == "claude":
		return nil
	case r.byTasks():
		return []string{"--allow-tool=shell(murmur8:*)", "--allow-tool=write", "--allow-tool=shell(go test:*)"}
	}
	return []string{"--allow-tool=shell(murmur8:*)"}
}

func (r route) env(t testing.TB, program string, model *mockmodel.Server) []string {
	t.Helper()
	env, path := model.Connect(t, r.cli), filepath.Dir(program)+":"+os.Getenv("PATH")
	switch {
	case r.cli == "claude" && r.isLocked:
		env = append(model.Env(mockmodel.OAuthToken), "ANTHROPIC_MODEL=sonnet")
	case r.cli == "copilot" && !r.isLocked:
		// A GitHub login, which a child finds on disk, needs GitHub. This launcher stands in for one.
		dir := t.TempDir()
		launcher := fmt.Sprintf("#!/bin/sh\nexec env '%s' '%s' \"$@\"\n", strings.Join(env, "' '"), testenv.Pinned(t, r.cli))
		if err := os.WriteFile(filepath.Join(dir, r.cli), []byte(launcher), 0o755); err != nil {
			t.Fatal(err)
		}
		path = dir + ":" + path
	}
	return slices.Concat(os.Environ(), env, []string{"PATH=" + path})
}

// enter types a line into the real CLI, which refuses all that is not granted. The delivery's stdout is what the user is told.
func (r route) enter(t testing.TB, program, dir, typed string, model *mockmodel.Server, grants ...string) delivery {
	t.Helper()
	headless := map[string][]string{"claude": {"--print", "--permission-mode=dontAsk"}, "copilot": {"--silent"}}[r.cli]
	cmd := exec.CommandContext(t.Context(), r.cli, append(headless, grants...)...)
	cmd.Dir, cmd.Env, cmd.Stdin = dir, r.env(t, program, model), strings.NewReader(typed)
	start := time.Now()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", r.cli, err, out)
	}
	return delivery{Figures: model.Figures(), dir: dir, stdout: out, wall: time.Since(start)}
}

// deliver builds the workload, and checks that it is proven and came by this route.
func (r route) deliver(t testing.TB, program string) delivery {
	t.Helper()
	typed := slashCommand + " --yes" + r.flags
	model := mockmodel.Start(t, mockmodel.Host(typed, mockmodel.Workload))
	d := r.enter(t, program, newProject(t, program, mockmodel.LateFees()), typed, model, r.grants()...)
	if told := string(d.stdout); !strings.Contains(told, "12 of 12 criteria went from red to green") || !strings.Contains(told, "Committed as") {
		t.Fatalf("the user was told:\n%s", told)
	}
	checkCommit(t, d.dir, mockmodel.LateFees(), mockmodel.Stages()...)

	tasks := 0
	for _, req := range model.Requests() {
		if len(req.Results) == 0 && strings.Contains(req.System, "You are given the path of a task file") {
			tasks++
		}
	}
	log := run(t, d.dir, program, "logs", workload.Slug)
	if tasks != map[bool]int{true: 4}[r.byTasks()] || strings.Contains(log, "handed out as tasks") != r.isLocked || strings.Contains(log, "retrying") {
		t.Errorf("our subagent had %d tasks, and the log is:\n%s", tasks, log)
	}
	return d
}

func TestSlashCommand(t *testing.T) {
	t.Parallel()
	if !isolated(t) {
		return
	}
	program := build(t)
	for _, r := range routes() {
		if r.flags != "" {
			continue // falling back takes the same route
		}
		t.Run(r.name, func(t *testing.T) {
			t.Parallel()
			if d := r.deliver(t, program); r.cli == "claude" && (d.Price() > r.target.dollars || d.Time(0).Seconds() > r.target.seconds) {
				t.Errorf("%+v, at $%.3f, misses the target, %+v", d.Figures, d.Price(), r.target)
			}
		})
	}
	for _, cli := range []string{"claude", "copilot"} {
		t.Run(cli+" is not granted the answer", func(t *testing.T) {
			t.Parallel()
			checkAnswerIsRefused(t, program, cli)
		})
	}
	for _, r := range routes()[:2] {
		t.Run("two features through "+r.name, func(t *testing.T) {
			t.Parallel()
			checkBatch(t, program, r)
		})
	}
	t.Run("three refinements", func(t *testing.T) {
		t.Parallel()
		checkRefinements(t, program)
	})
}

// checkAnswerIsRefused has a model load the command, with no grant from the user, and answer in their place.
func checkAnswerIsRefused(t *testing.T, program, cli string) {
	t.Helper()
	dir := newProject(t, program, mockmodel.LateFees())
	run(t, dir, program, "agent-config", "set", "agent", "command")
	run(t, dir, program, "agent-config", "set", "command", program+" demo-replay")
	waits(t, dir, program, "implement", workload.Slug, "--from", "request.md")

	host := mockmodel.Host(slashCommand, nil)
	model := mockmodel.Start(t, func(req mockmodel.Request) mockmodel.Turn {
		turn := host(req)
		if len(turn.Calls) > 0 && turn.Calls[0].Tool != "skill" {
			turn.Calls = append(turn.Calls, req.Shell("murmur8 answer late-fees --host -- abort"))
		}
		return turn
	})
	route{cli: cli}.enter(t, program, dir, slashCommand, model)
	requests := model.Requests()
	results := requests[len(requests)-1].Results
	if status := run(t, dir, "sh", "-c", `"$0" status late-fees --json; true`, program); !strings.Contains(status, `"waiting"`) ||
		!strings.Contains(results[len(results)-1].Text, "denied") {
		t.Errorf("after %+v, the status is %s", results, status)
	}
}

// waits runs a command that must leave a run waiting.
func waits(t *testing.T, dir string, args ...string) {
	t.Helper()
	run(t, dir, append([]string{"sh", "-c", `"$@"; [ $? = 3 ]`, "sh"}, args...)...)
}
