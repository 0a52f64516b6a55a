package scaffold

import (
	_ "embed"
	"os"
	"path"
	"slices"
	"strings"
	"text/template"
)

//go:embed command.tmpl
var commandTemplate string

// A slashCommand has an agent CLI start the engine and obey its output.
type slashCommand struct {
	Name, Verb, Description, Hint string
	Words                         string // how to pass on a request in plain words
	rootCopy                      string // where the original's update left one more copy
}

func slashCommands() []slashCommand {
	return []slashCommand{{
		Name: "implement-feature", Verb: "implement", Hint: "<slug>... [flags]", rootCopy: "SKILL.md",
		Description: "Take one or more features from an idea to a spec, stories, tests and proven code, with murmur8.",
		Words:       "A description in plain words goes in `--describe`, after their slug or a short one that you choose.",
	}, {
		Name: "refine-feature", Verb: "refine", Hint: "<slug> [what to change] [flags]", rootCopy: "REFINE_SKILL.md",
		Description: "Change a finished feature from feedback, and prove the change, with murmur8.",
		Words:       "Feedback in plain words goes in `--feedback`, and the path of a screenshot in `--attach`.",
	}, {
		Name: "fix-bug", Verb: "fix", Hint: "<what is wrong> [flags]",
		Description: "Fix a bug, with a test that fails before the fix and passes after it, with murmur8.",
		Words:       "Their account of what is wrong is one argument.",
	}}
}

// paths are where Claude Code, Copilot CLI and the other CLIs look.
func (c slashCommand) paths() []string {
	return []string{".claude/commands/" + c.Name + ".md", ".github/skills/" + c.Name + "/SKILL.md", ".agents/skills/" + c.Name + "/SKILL.md"}
}

// subagent takes the tasks. With few tools and a short prompt, it costs less than a host's general one.
const subagent = `---
name: murmur8
description: Does one task that murmur8 hands out. Use it only when murmur8's output says so.
tools: Read, Write, Edit, Bash, Grep, Glob
---

You are given the path of a task file. Read all of it in one go, with forceReadLargeFiles if your tool has that option, and do what it says.
`

func commandFiles() []managed {
	const ifEdited = "Your version is the one in use. To get the current one, which starts the engine, delete it and run `murmur8 init`."
	files := []managed{{path: ".claude/agents/murmur8.md", content: subagent, ifEdited: inUse}}
	page := template.Must(template.New("").Parse(commandTemplate))
	for _, command := range slashCommands() {
		var text strings.Builder
		_ = page.Execute(&text, command) // it has every field that the template names
		for _, name := range command.paths() {
			files = append(files, managed{path: name, content: text.String(), ifEdited: ifEdited})
		}
	}
	return files
}

// copiedFrom names the file of which the original made this one a copy, or else the file itself.
func copiedFrom(name string) string {
	for _, command := range slashCommands() {
		if name == command.rootCopy || slices.Contains(command.paths(), name) {
			return command.paths()[0]
		}
	}
	return name
}

// FaultyCommands lists the slash command files that are missing, and those that do not start the engine.
func FaultyCommands(root string) (missing, foreign []string) {
	for _, command := range slashCommands() {
		for _, name := range command.paths() {
			if text, err := os.ReadFile(path.Join(root, name)); err != nil {
				missing = append(missing, name)
			} else if !strings.Contains(string(text), "--host") {
				foreign = append(foreign, name)
			}
		}
	}
	return missing, foreign
}
