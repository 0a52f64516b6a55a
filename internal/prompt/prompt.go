// Package prompt holds the personas and templates, and assembles what an agent is told.
package prompt

import (
	"embed"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"text/template"

	"murmur8/internal/blueprint"
)

//go:embed personas templates tasks
var embedded embed.FS

// Where a project tailors the personas and the documents.
const (
	OverridesDir = ".blueprint/agents/overrides"
	TemplatesDir = ".blueprint/templates"
)

// A Task is everything that one agent call needs to be told.
type Task struct {
	Name    string // which text in tasks/
	Persona string
	Stages  []string
	Feature blueprint.Feature
	Context

	HasTools bool     // to edit and run commands
	Review   *Review  // set when the persona first rates the one before
	Guidance []string // what the user has answered or asked for
	Problem  string   // why the last attempt was sent back
	Strategy string

	Request                  string
	Target, Draft, Diff      string // the document under discussion, its draft, and an approved change
	Dispute                  string
	Cause, Failures          string // Nigel's pointer to a bug, and what the tests say of it
	MayAsk, HasInlineTests   bool
	Attachments              []string
	Today                    string
	HasSpec, DraftSystemSpec bool
	Criteria                 []string
	NoStories                bool
	Stories                  []string // set if the tests are written side by side: those of this call, or all while they are planned
	Naming, TestCommand      string
	Commands                 []string
}

// A Review asks for a rating of another persona's work.
type Review struct {
	About     string
	Codes     []string
	Threshold float64
	Gated     bool // a low rating ends the turn
}

// Does reports whether the call delivers a stage.
func (t Task) Does(stage string) bool { return slices.Contains(t.Stages, stage) }

// System is the part that is the same for every persona.
func System() string { return Persona("team") }

// Persona returns the built-in description of alex, cass, nigel, codey or the team.
func Persona(name string) string {
	data, _ := embedded.ReadFile("personas/" + name + ".md")
	return string(data)
}

// Templates returns the built-in document templates.
func Templates() fs.FS {
	templates, _ := fs.Sub(embedded, "templates") // the name is valid
	return templates
}

// Template returns the project's version of a document template, or else ours.
func Template(root, name string) string {
	data, err := os.ReadFile(path.Join(root, TemplatesDir, name))
	if err != nil {
		data, _ = fs.ReadFile(Templates(), name)
	}
	return strings.TrimSpace(blueprint.Text(data))
}

// Build renders the prompt for a task in the project at root.
func Build(root string, task Task) (string, error) {
	task.Request = strings.ReplaceAll(task.Request, "</request>", `<\/request>`) // a stranger's words cannot end their own quotation
	data := struct {
		Task
		shown
		Role, SystemSpec string
	}{task, task.gather(root), Persona(task.Persona), blueprint.SystemSpec}
	if override, err := os.ReadFile(path.Join(root, OverridesDir, task.Persona+".md")); err == nil {
		data.Role += "\nIn this project, also:\n\n" + strings.TrimSpace(blueprint.Text(override)) + "\n"
	}

	frame := template.New("frame.tmpl")
	render := func(name string) (string, error) {
		var text strings.Builder
		err := frame.ExecuteTemplate(&text, name+".tmpl", data)
		return strings.TrimSpace(text.String()) + "\n", err
	}
	frame.Funcs(template.FuncMap{
		"join":     strings.Join,
		"document": func(name string) string { return Template(root, name) },
		"task":     func() (string, error) { return render(task.Name) },
	})
	if _, err := frame.ParseFS(embedded, "tasks/frame.tmpl", "tasks/"+task.Name+".tmpl"); err != nil {
		return "", err
	}
	text, err := render("frame")
	return task.Secrets.Mask(text), err
}

// ForHost wraps a prompt for an agent that has no system prompt of ours, and replies through a file.
func ForHost(text, root, replyFile string, edits bool) (string, error) {
	page, err := template.ParseFS(embedded, "tasks/host.tmpl")
	if err != nil {
		return "", err
	}
	var task strings.Builder
	err = page.Execute(&task, map[string]any{"System": System(), "Prompt": text, "Root": root, "ReplyFile": replyFile, "Edits": edits})
	return task.String(), err
}
