package mockmodel

import (
	"path"
	"regexp"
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
	if i := slices.IndexFunc(req.Results, func(r Result) bool { return r.Failed }); i >= 0 {
		return Turn{Text: "I gave up, because " + req.Results[i].Tool + " failed: " + req.Results[i].Text}
	}

	codes := slices.Contains(stages, "codey-implement")
	documents := workload.Reply(slices.DeleteFunc(slices.Clone(stages), func(s string) bool { return s == "codey-implement" }))
	if strings.HasPrefix(documents, "FEEDBACK:") && !strings.Contains(req.Prompt, "FEEDBACK:") {
		_, documents, _ = strings.Cut(documents, "\n")
	}
	var reads []Call
	if len(req.Results) == 0 {
		reads = unseen(req.Prompt, needs(stages[0]))
	}

	switch {
	case !codes && len(reads) > 0:
		return Turn{Calls: reads}
	case !codes:
		return Turn{Text: documents}
	case len(reads) > 0:
		return Turn{Text: documents, Calls: reads}
	case len(req.Results) == 0:
		return Turn{Text: documents, Calls: writeAndTest()}
	case req.Results[len(req.Results)-1].Tool == "Read":
		return Turn{Calls: writeAndTest()}
	}
	return Turn{Text: "All six steps of the plan are done, and `go test ./...` passes."}
}

func stagesOf(prompt string) []string {
	match := regexp.MustCompile(`(?m)^Stages: ([a-z, -]+)$`).FindStringSubmatch(prompt)
	if match == nil {
		return nil
	}
	return strings.Fields(strings.ReplaceAll(match[1], ",", " "))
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

func unseen(prompt string, files []agent.File) (reads []Call) {
	for _, file := range files {
		if !strings.Contains(prompt, strings.TrimSpace(file.Content)) {
			reads = append(reads, Call{"Read", map[string]string{"file_path": file.Path}})
		}
	}
	return reads
}

func writeAndTest() (calls []Call) {
	for _, file := range workload.Files("codey-implement") {
		calls = append(calls, Call{"Write", map[string]string{"file_path": file.Path, "content": file.Content}})
	}
	return append(calls, Call{"Bash", map[string]string{"command": "go test ./..."}})
}
