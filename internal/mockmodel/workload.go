package mockmodel

import (
	"path"
	"slices"
	"strings"

	"murmur8/internal/agent"
	"murmur8/internal/workload"
)

// Workload is the script of a model that delivers the recorded feature. It
// makes no mistakes, batches its calls and writes whole files, but it knows
// only what it is shown: it spends a round on reading whatever it needs and
// the prompt does not hold, and gives up if it cannot.
func Workload(req Request) Turn {
	stages := stagesOf(req.Prompt)
	if len(stages) == 0 {
		return Turn{Text: "The prompt does not say which stages to deliver."}
	}
	unread := unseen(req.Prompt, needs(stages[0]))
	if trouble := troubleIn(req.Results, unread); trouble != "" {
		return Turn{Text: "I gave up, because " + trouble}
	}

	codes := slices.Contains(stages, "codey-implement")
	documents := workload.Reply(slices.DeleteFunc(slices.Clone(stages), func(s string) bool { return s == "codey-implement" }))
	if strings.HasPrefix(documents, "FEEDBACK:") && !strings.Contains(req.Prompt, "FEEDBACK:") {
		_, documents, _ = strings.Cut(documents, "\n")
	}
	var turn Turn
	if len(req.Results) == 0 && codes {
		turn.Text = documents
	}
	switch {
	case len(req.Results) < len(unread):
		for _, file := range unread {
			turn.Calls = append(turn.Calls, req.Read(file.Path))
		}
	case !codes:
		turn.Text = documents
	case len(req.Results) == len(unread):
		turn.Calls = writeAndTest(req)
	case !strings.Contains(req.Results[len(req.Results)-1].Text, "ok  \t"):
		turn.Text = "I could not make the tests pass: " + req.Results[len(req.Results)-1].Text
	default:
		turn.Text = "All six steps of the plan are done, and `go test ./...` passes."
	}
	return turn
}

// troubleIn names a tool that failed, or a read that did not show the whole file.
func troubleIn(results []Result, read []agent.File) string {
	for i, result := range results {
		failed := result.Failed
		if i < len(read) {
			for line := range strings.Lines(read[i].Content) { // tools number the lines
				failed = failed || !strings.Contains(result.Text, strings.TrimSpace(line))
			}
		}
		if failed {
			return result.Tool + " failed: " + result.Text
		}
	}
	return ""
}

func stagesOf(prompt string) []string {
	return strings.Fields(strings.ReplaceAll(find(`(?m)^Stages: ([a-z, -]+)$`, prompt), ",", " "))
}

// needs lists what a persona must have seen: the documents that it works
// from, and the existing code that it describes, tests or changes.
func needs(stage string) []agent.File {
	const cli, library = "internal/cli/", "internal/library/"
	project := workload.Project()
	switch persona, _, _ := strings.Cut(stage, "-"); persona {
	case "alex":
		return pick(project, ".blueprint/*/SYSTEM_SPEC.md", ".business_context/*",
			cli+"cli.go", cli+"loans.go", library+"library.go", library+"loans.go", "internal/store/store.go")
	case "cass":
		return pick(workload.Files("alex"), ".blueprint/*/*/FEATURE_SPEC.md")
	case "nigel":
		return slices.Concat(pick(workload.Files("cass"), ".blueprint/*/*/story-*.md"),
			pick(project, cli+"cli.go", cli+"cli_test.go", library+"library.go", library+"loans.go", library+"library_test.go"))
	}
	return slices.Concat(workload.Files("nigel-tests"),
		pick(project, cli+"cli.go", cli+"loans.go", library+"library.go", library+"loans.go"))
}

func pick(files []agent.File, patterns ...string) []agent.File {
	return slices.DeleteFunc(slices.Clone(files), func(file agent.File) bool {
		return !slices.ContainsFunc(patterns, func(pattern string) bool {
			matched, _ := path.Match(pattern, file.Path)
			return matched
		})
	})
}

func unseen(prompt string, files []agent.File) []agent.File {
	return slices.DeleteFunc(files, func(file agent.File) bool { return strings.Contains(prompt, strings.TrimSpace(file.Content)) })
}

func writeAndTest(req Request) (calls []Call) {
	for _, file := range workload.Files("codey-implement") {
		old := ""
		for _, existing := range pick(workload.Project(), file.Path) {
			old = existing.Content
		}
		calls = append(calls, req.Write(file.Path, old, file.Content))
	}
	return append(calls, req.Shell("go test ./..."))
}
