// Package workload holds one recorded feature, late fees for a small library
// program, with every file that the four personas deliver. The demo, the tests
// and the benchmark replay it. It is all model-written, and the library is fictional.
package workload

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/tools/txtar"

	"murmur8/internal/agent"
)

// Slug names the feature.
const Slug = "late-fees"

// Archives keep Go's tools from taking the project for packages of ours.
//
//go:embed archives/*.txtar
var archives embed.FS

//go:embed request.md
var request string

// Request is the feature request as its author wrote it.
func Request() string { return request }

// Project returns the files of the project before the feature.
func Project() []agent.File { return Files("project") }

// WriteProject creates the project in dir.
func WriteProject(dir string) error {
	for _, file := range Project() {
		path := filepath.Join(dir, file.Path)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(file.Content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// Files returns what a stage delivers. Stages other than alex, cass,
// nigel-spec, nigel-tests, codey-plan and codey-implement deliver nothing.
func Files(stage string) []agent.File {
	data, err := archives.ReadFile("archives/" + stage + ".txtar")
	if err != nil {
		return nil
	}
	var files []agent.File
	for _, file := range txtar.Parse(data).Files {
		files = append(files, agent.File{Path: file.Name, Content: string(file.Data)})
	}
	return files
}

// Reply is the whole reply to one call: the rating of the previous persona's
// work, if one of the stages gives it, then every file as a block.
func Reply(stages []string) string {
	var feedback, blocks strings.Builder
	for _, stage := range stages {
		switch stage {
		case "cass", "codey-plan":
			feedback.WriteString(`FEEDBACK: {"rating":5,"issues":[],"rec":"proceed"}` + "\n")
		case "nigel-spec":
			feedback.WriteString(`FEEDBACK: {"rating":4,"issues":["missing-edge-cases"],"rec":"proceed"}` + "\n")
		}
		for _, file := range Files(stage) {
			fmt.Fprintf(&blocks, "<murmur8-file path=%q>\n%s</murmur8-file>\n", file.Path, file.Content)
		}
	}
	return feedback.String() + blocks.String()
}
