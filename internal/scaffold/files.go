package scaffold

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/prompt"
)

const (
	agentsDir         = ".blueprint/agents"
	promptsDir        = ".blueprint/prompts"
	contextReadmePath = blueprint.BusinessContext + "/README.md"
	inUse             = "Your version is the one in use. To get the current one, delete it and run `murmur8 init`."
	contextReadme     = `# Business context

Put here what the agents cannot learn from the code: a glossary, business rules,
policies, notes on other systems. Alex reads these files when writing a
specification. Short Markdown files work best.
`
)

// A managed file is one that murmur8 keeps current until the user edits it.
type managed struct {
	path, content string
	ifEdited      string // what to tell a user who has edited it
	placeholder   bool   // written only into a new or empty folder
}

func managedFiles() []managed {
	files := []managed{
		personaCopy("AGENT_SPECIFICATION_ALEX.md", "alex", "alex"),
		personaCopy("AGENT_BA_CASS.md", "cass", "cass"),
		personaCopy("AGENT_TESTER_NIGEL.md", "nigel", "nigel"),
		personaCopy("AGENT_DEVELOPER_CODEY.md", "codey", "codey"),
		personaCopy("GUARDRAILS.md", "team", "<persona>"),
		{path: contextReadmePath, content: contextReadme, placeholder: true},
		{path: prompt.OverridesDir + "/.gitkeep", placeholder: true},
		{path: ".blueprint/features/.gitkeep", placeholder: true},
		{path: path.Dir(blueprint.SystemSpec) + "/.gitkeep", placeholder: true},
	}
	templates, _ := fs.ReadDir(prompt.Templates(), ".") // embedded files always read
	for _, template := range templates {
		content, _ := fs.ReadFile(prompt.Templates(), template.Name())
		files = append(files, managed{
			path:     path.Join(prompt.TemplatesDir, template.Name()),
			content:  string(content),
			ifEdited: inUse,
		})
	}
	return append(files, commandFiles()...)
}

func personaCopy(file, persona, tailored string) managed {
	override := path.Join(prompt.OverridesDir, tailored+".md")
	return managed{
		path: path.Join(agentsDir, file),
		content: fmt.Sprintf("> This is a copy for reading. To tailor a persona, write `%s`: its text is added to the built-in one.\n\n%s",
			override, prompt.Persona(persona)),
		ifEdited: notRead(override),
	}
}

func notRead(override string) string {
	return "No agent reads this file. Move your additions to " + override + ", then delete it."
}

// frameworkDirs hold only what some version of murmur8 wrote, so anything else
// in them is worth a word to the user.
func frameworkDirs() []string {
	return []string{agentsDir, prompt.TemplatesDir, promptsDir, ".blueprint/ways_of_working"}
}

//go:embed original.sha256
var originalDigests string

func shippedByOriginal(name, sum string) bool {
	return strings.Contains(originalDigests, sum+"  "+copiedFrom(name)+"\n")
}

func digest(content []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(blueprint.Text(content))))
}

// IsUntouchedContext reports whether a file of .business_context/ is just as
// murmur8 or the npm original put it there, and so says nothing of the project.
func IsUntouchedContext(content []byte) bool {
	return blueprint.Text(content) == contextReadme ||
		strings.Contains(originalDigests, digest(content)+"  "+blueprint.BusinessContext+"/")
}
