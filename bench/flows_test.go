package bench

import (
	"slices"
	"strings"
	"testing"

	"murmur8/internal/agent"
	"murmur8/internal/blueprint"
	"murmur8/internal/mockmodel"
	"murmur8/internal/workload"
)

func BenchmarkFlows(b *testing.B) {
	if !isolated(b, "claude") {
		return
	}
	program, row := build(b), newCostTable(b)
	row("implement", medianOf(*runs, func() delivery { return implement(b, program, "claude", mockmodel.LateFees()) }), target)
	row("fix", medianOf(*runs, func() delivery { return fix(b, program) }), fixTarget)
	row("refine", medianOf(*runs, func() delivery { return refine(b, program) }), cost{})
	row("a conversation", medianOf(*runs, func() delivery { return converse(b, program) }), cost{})
	row("implement in Python", medianOf(*runs, func() delivery { return implement(b, program, "claude", overtime(b)) }), cost{})
}

func BenchmarkEachCLI(b *testing.B) {
	if !isolated(b, mockmodel.CLIs()...) {
		return
	}
	program, row := build(b), newCostTable(b)
	for _, cli := range mockmodel.CLIs() {
		implement(b, program, cli, mockmodel.LateFees()) // warms the caches
		row(cli, implement(b, program, cli, mockmodel.LateFees()), cost{})
	}
}

func BenchmarkSlashCommand(b *testing.B) {
	if !isolated(b, "claude", "copilot") {
		return
	}
	program, row := build(b), newCostTable(b)
	for _, r := range routes() {
		if !r.isLocked { // falling back makes the same requests as by tasks
			row(r.name, medianOf(*runs, func() delivery { return r.deliver(b, program) }), r.target)
		}
	}
}

// fix delivers the late fees' tests and code, in a project that was never set up.
func fix(t testing.TB, program string) delivery {
	t.Helper()
	f := mockmodel.LateFees()
	project := slices.DeleteFunc(f.Project, func(file agent.File) bool { return strings.HasPrefix(file.Path, ".blueprint/") })
	model, d := mockmodel.Start(t, mockmodel.Workload), delivery{dir: newRepository(t, project)}
	d.add(t, model.Connect(t, "claude"), program, "fix", f.Request, "--yes")
	d.Figures = model.Figures()
	checkCommit(t, d.dir, f, "nigel-tests", "codey-implement")
	return d
}

// refine rewords one criterion of the late fees.
func refine(t testing.TB, program string) delivery {
	t.Helper()
	change := workload.Refinements()[0]
	model, d := mockmodel.Start(t, mockmodel.Refiner(change)), delivery{dir: t.TempDir()}
	run(t, d.dir, program, "demo", ".")
	env := model.Connect(t, "claude")
	d.add(t, env, program, "refine", workload.Slug, "--yes", "--agent", "claude", "--feedback", change.Feedback)
	d.add(t, env, program, "answer", workload.Slug, "approve")
	if d.add(t, env, program, "answer", workload.Slug, "proceed") {
		t.Fatalf("the refinement still waits:\n%s", d.stdout)
	}
	d.Figures = model.Figures()
	return d
}

// converse writes the late fees' spec: a round of questions, a draft, one change, and approval page by page.
func converse(t testing.TB, program string) delivery {
	t.Helper()
	f, feature := mockmodel.LateFees(), blueprint.Feature{Slug: workload.Slug}
	model := mockmodel.Start(t, func(req mockmodel.Request) mockmodel.Turn {
		turn := f.Script(req)
		switch {
		case len(turn.Calls) > 0:
		case strings.Contains(req.Prompt, "<draft>"):
			scope := blueprint.SplitDraft(f.Files("alex")[0].Content).Sections[1]
			turn.Text = workload.Blocks([]agent.File{{Path: feature.Spec(), Content: scope.Heading + scope.Body + "- Instalment plans.\n"}})
		case !strings.Contains(req.Prompt, "The user answered"):
			turn.Text = "You want fees charged on return, and paid at the desk.\n" +
				"QUESTION: Do fees that are still building up count towards the limit, or only charged ones?\n" +
				"QUESTION: Is a payment above the balance refused, or kept as credit?\n"
		}
		return turn
	})
	d, env := delivery{dir: newProject(t, program, f)}, model.Connect(t, "claude")
	d.add(t, env, program, "implement", f.Slug, "--pause-after", "alex")
	for _, answer := range []string{f.Request, "Only charged ones. Refuse it.", "/approve", "/change Instalment plans are out of scope."} {
		d.add(t, env, program, "answer", f.Slug, answer)
	}
	for !strings.Contains(string(d.stdout), "Paused after Alex") {
		d.add(t, env, program, "answer", f.Slug, "--json", "/approve")
	}
	if spec := run(t, d.dir, "cat", feature.Spec()); !strings.Contains(spec, "Instalment plans") {
		t.Fatalf("the spec lacks the change:\n%s", spec)
	}
	d.Figures = model.Figures()
	return d
}
