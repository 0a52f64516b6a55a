package mockmodel

import (
	"path"
	"slices"
	"strings"

	"murmur8/internal/agent"
	"murmur8/internal/workload"
)

// A Feature is a recording of all that a model would deliver for one request.
type Feature struct {
	Slug, Request string
	Project       []agent.File
	Files         func(stage string) []agent.File
	// Needs holds, for each persona, patterns for what it must have seen: the documents
	// that it works from, and the existing code that it describes, tests or changes.
	Needs map[string][]string

	TestCommand, Passed string // what Codey runs, and a sign in its output that all is well
	Report              string // what Nigel adds to his tests when they are for a fix
}

// Stages lists the stages that deliver files, in order.
func Stages() []string {
	return []string{"alex", "cass", "nigel-spec", "nigel-tests", "codey-plan", "codey-implement"}
}

// Script is that of a model which delivers the feature. It makes no mistakes,
// batches its calls and writes whole files, but it knows only what it is shown.
// It spends a round on reading what the prompt does not hold, and one before
// that on searching if the prompt does not even name it. If it cannot, it gives up.
func (f Feature) Script(req Request) Turn {
	stages := stagesOf(req.Prompt)
	if len(stages) == 0 {
		return Turn{Text: "The prompt does not say which stages to deliver."}
	}
	unread := unseen(req.shown(), f.needs(stages[0], req.Prompt))
	searches := searchesFor(req, unread)
	if len(req.Results) < len(searches) {
		return Turn{Calls: searches}
	}
	results := req.Results[len(searches):]
	if trouble := troubleIn(results, unread); trouble != "" {
		return Turn{Text: "I gave up, because " + trouble}
	}
	if len(results) < len(unread) {
		var reads []Call
		for _, file := range unread {
			reads = append(reads, req.Read(file.Path))
		}
		return Turn{Calls: reads}
	}

	if !slices.Contains(stages, "codey-implement") || !strings.Contains(req.Prompt, "Edit the code with your tools") {
		return Turn{Text: f.reply(stages, req.Prompt)}
	} else if len(results) == len(unread) {
		return Turn{Text: f.reply(stages[:len(stages)-1], req.Prompt), Calls: f.writeAndTest(req)}
	} else if said := results[len(results)-1].Text; !strings.Contains(said, f.Passed) {
		return Turn{Text: "I could not make the tests pass: " + said}
	}
	return Turn{Text: "The code is written, and `" + f.TestCommand + "` passes."}
}

func stagesOf(prompt string) []string {
	return strings.Fields(strings.ReplaceAll(find(`(?m)^Stages: ([a-z, -]+)$`, prompt), ",", " "))
}

func isFix(prompt string) bool { return strings.Contains(prompt, "\nCAUSE: <") }

// isForOthers reports whether the call is for some stories only, and the file is named after none of them.
func isForOthers(file agent.File, prompt string) bool {
	stories := find(`for these stories, and no others: ([^.]+)`, prompt)
	return stories != "" && !slices.ContainsFunc(strings.Split(stories, ", "), func(story string) bool { return strings.Contains(path.Base(file.Path), story) })
}

func (f Feature) needs(stage, prompt string) []agent.File {
	persona, _, _ := strings.Cut(stage, "-")
	files := f.Project
	if !isFix(prompt) { // which has no documents
		for _, earlier := range Stages()[:slices.Index(Stages(), stage)] {
			files = slices.Concat(files, f.Files(earlier))
		}
	}
	files = slices.DeleteFunc(slices.Clone(files), func(file agent.File) bool {
		return strings.HasPrefix(path.Base(file.Path), "story-") && isForOthers(file, prompt)
	})
	files = pick(files, f.Needs[persona]...)
	for i, file := range files {
		if path.Base(file.Path) == "test-spec.md" {
			files[i].Content = withoutOthersRows(file.Content, prompt)
		}
	}
	return files
}

// withoutOthersRows drops the rows of tests that the call is told not to write.
func withoutOthersRows(testSpec, prompt string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(testSpec, "\n"), func(line string) bool {
		story := find(`^\| (\S+) \| AC-\d`, line)
		return story != "" && isForOthers(agent.File{Path: story}, prompt)
	}), "\n")
}

func (f Feature) reply(stages []string, prompt string) string {
	var reply string
	if strings.Contains(prompt, "FEEDBACK:") {
		reply = workload.Rating(stages)
	}
	if isFix(prompt) {
		reply += f.Report
	}
	for _, stage := range stages {
		reply += workload.Blocks(slices.DeleteFunc(slices.Clone(f.Files(stage)), func(file agent.File) bool { return isForOthers(file, prompt) }))
	}
	return reply
}

func (f Feature) writeAndTest(req Request) (calls []Call) {
	for _, file := range f.Files("codey-implement") {
		old := ""
		for _, existing := range pick(f.Project, file.Path) {
			old = existing.Content
		}
		calls = append(calls, req.Write(file.Path, old, file.Content))
	}
	return append(calls, req.Shell(f.TestCommand))
}

// searchesFor lists each folder that holds a file whose name the model has not been told.
func searchesFor(req Request, files []agent.File) (calls []Call) {
	var dirs []string
	for _, file := range files {
		if dir, name := path.Split(file.Path); !strings.Contains(req.shown(), name) && !slices.Contains(dirs, dir) {
			dirs, calls = append(dirs, dir), append(calls, req.List(dir))
		}
	}
	return calls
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

func pick(files []agent.File, patterns ...string) []agent.File {
	return slices.DeleteFunc(slices.Clone(files), func(file agent.File) bool {
		return !slices.ContainsFunc(patterns, func(pattern string) bool {
			matched, _ := path.Match(pattern, file.Path)
			return matched
		})
	})
}

func unseen(shown string, files []agent.File) []agent.File {
	return slices.DeleteFunc(files, func(file agent.File) bool { return strings.Contains(shown, strings.TrimSpace(file.Content)) })
}
