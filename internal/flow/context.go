package flow

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"murmur8/internal/blueprint"
	"murmur8/internal/lists"
	"murmur8/internal/prompt"
	"murmur8/internal/scaffold"
	"murmur8/internal/testrun"
	"murmur8/internal/workspace"
)

// maxPrompt is about a million tokens, the most that a model takes.
const maxPrompt = 4 << 20

// The functions here read the disk, so they run inside steps.

// projectFiles lists what the project held before the run, so that every persona is shown the same.
func (p *pipeline) projectFiles() ([]string, error) {
	files, err := p.ws.Files()
	return slices.DeleteFunc(files, func(file string) bool {
		return isScaffold(file) || p.feature.IsDocument(file) || p.ws.Owner(file) != "" && !p.ws.Original(file).Exists()
	}), err
}

// needsTools is false only for a first attempt that is shown all the code, where a reply can hold the whole change.
func (p *pipeline) needsTools(s *stage) (bool, error) {
	if !s.edits || s.attempts > 0 || s.problem != "" || p.proof.isUnproven {
		return s.edits, nil
	}
	files, err := p.projectFiles()
	return !prompt.IsSmall(p.Repo.Root, code(files)), err
}

func (p *pipeline) buildPrompt(s *stage, e errand, narrow func(*prompt.Task)) (string, error) {
	files, err := p.projectFiles()
	if err != nil {
		return "", err
	}
	task := prompt.Task{
		Name: e.Task, HasTools: e.HasTools, Persona: s.persona, Stages: s.names, Feature: p.feature, Today: time.Now().Format(time.DateOnly),
		Guidance: s.guidance, Problem: s.problem, Strategy: s.strategy, Review: p.review(s, e.Task),
	}
	task.Stack, task.Budget, task.Files, task.Secrets = p.describeStack(), prompt.DefaultBudget, files, p.run.Secrets
	task.Instructions = p.instructions()
	if s.task(&task); narrow != nil {
		narrow(&task)
	}
	spec, _ := p.read(p.feature.Spec())
	task.Topic = strings.Join(append([]string{p.feature.Slug, p.opts.Request, spec}, s.guidance...), "\n")

	if s.persona != "alex" && (p.opts.BusinessContext || p.spec.CitesContext) {
		task.Wanted = append(task.Wanted, p.businessContext()...)
	}
	switch s.strategy {
	case "simplify-prompt":
		task.Budget = 0
	case "add-context":
		task.Budget *= 2
		task.Wanted = slices.Concat(task.Wanted, []string{blueprint.SystemSpec}, p.documents(), p.namedCode(task.Files))
	}
	// Its own earlier work, which a retry changes rather than writes again.
	task.Required = append(task.Required, slices.DeleteFunc(p.documents(), func(file string) bool { return !s.lane(file) })...)
	task.Wanted = append(p.ws.Claimed(s.persona), task.Wanted...)
	if e.Task == "rating" {
		task.Problem, task.Wanted, task.Code = "", nil, nil
	}
	text, err := prompt.Build(p.Repo.Root, task)
	if len(text) > maxPrompt {
		return "", fmt.Errorf("%s's prompt is over the limit of %d MB. Shorten the longest document in %s, then resume", title(s.persona), maxPrompt>>20, p.feature.Dir())
	}
	return text, err
}

func isScaffold(file string) bool {
	top, _, _ := strings.Cut(file, "/")
	return top == ".blueprint" || top == blueprint.BusinessContext || top == ".claude" || workspace.IsPrivate(file)
}

func (p *pipeline) describeStack() string {
	stack := p.Config.Stack
	if stack.Language == "" {
		stack, _ = testrun.Detect(p.Repo.Root)
	}
	parts := lists.AppendNew(nil, slices.Concat([]string{stack.Language, stack.Runtime, stack.PackageManager}, stack.Frameworks, []string{stack.Linter}, stack.Tools)...)
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	tests := "Tests run with `" + p.proof.suite.Command + "`."
	if p.proof.suite.Command == "" {
		tests = "It has no test suite."
	}
	return strings.TrimPrefix(strings.Join(parts, ", ")+". "+tests, ". ")
}

// filesUnder lists the files in and below a project folder, less hidden ones.
func (p *Project) filesUnder(dir string) (files []string) {
	_ = fs.WalkDir(os.DirFS(p.Repo.Root), dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !strings.HasPrefix(entry.Name(), ".") {
			files = append(files, name)
		}
		return nil
	})
	return files
}

// documents lists what the personas have written for the feature.
func (p *pipeline) documents() []string {
	files := slices.Concat(p.filesUnder(p.feature.Dir()), p.filesUnder(path.Dir(p.feature.TestSpec())))
	return slices.DeleteFunc(files, func(file string) bool { return file == p.feature.Evidence() || path.Ext(file) != ".md" })
}

func (p *pipeline) storyFiles() []string {
	return slices.DeleteFunc(p.documents(), func(file string) bool { return !p.feature.IsStory(file) })
}

func (p *pipeline) businessContext() []string {
	return slices.DeleteFunc(p.filesUnder(blueprint.BusinessContext), func(file string) bool {
		data, _ := os.ReadFile(p.Repo.Abs(file))
		return scaffold.IsUntouchedContext(data)
	})
}

func code(files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !testrun.IsSource(file) })
}

// mentioned lists the source files that a text, such as a stack trace, names by their path or by an end of it that only one has.
func mentioned(text string, files []string) (named []string) {
	const most = 12
	byBase := map[string][]string{}
	for _, file := range code(files) {
		byBase[path.Base(file)] = append(byBase[path.Base(file)], file)
	}
	for _, word := range regexp.MustCompile(`[\pL\d_@./-]+\.\w+`).FindAllString(text, -1) {
		candidates := byBase[path.Base(word)]
		if len(candidates) > 1 {
			candidates, _ = lists.Partition(candidates, func(file string) bool {
				return strings.HasSuffix("/"+word, "/"+file) || strings.HasSuffix(file, "/"+word)
			})
		}
		if len(candidates) == 1 && len(named) < most {
			named = lists.AppendNew(named, candidates[0])
		}
	}
	return named
}

// namedCode lists the source files that the plan and the handoffs point to,
// then those that sit beside the feature's tests.
func (p *pipeline) namedCode(files []string) []string {
	named := slices.Clone(p.plan)
	for _, persona := range []string{"nigel", "cass", "alex"} {
		text, _ := p.read(p.feature.Handoff(persona))
		handoff, _ := blueprint.ParseHandoff(text) // it was checked at its stage
		named = append(named, handoff.Paths...)
	}
	sources := code(files)
	named = slices.DeleteFunc(named, func(name string) bool { return !slices.Contains(sources, name) })
	for _, test := range p.proof.files {
		beside, _ := lists.Partition(sources, func(file string) bool { return path.Dir(file) == path.Dir(test) && !p.isTest(file) })
		if len(beside) <= 8 {
			named = append(named, beside...)
		}
	}
	return named
}

// shapeOf reads a document and says what is wrong with it, if anything.
func shapeOf[T any](p *pipeline, problems *[]string, file string, parse func(text string) (T, error)) T {
	text, found := p.read(file)
	result, err := parse(text)
	switch {
	case !found || strings.TrimSpace(text) == "":
		*problems = append(*problems, file+" is missing.")
	case err != nil:
		*problems = append(*problems, file+": "+err.Error())
	}
	return result
}

// instructions are the files in which a project may speak to its agents.
func (p Project) instructions() (names []string) {
	for _, dir := range []string{strings.Repeat("../", strings.Count(p.Repo.Prefix, "/")), ""} {
		names = append(names, dir+"AGENTS.md", dir+"CLAUDE.md", dir+".claude/CLAUDE.md")
	}
	return names
}
