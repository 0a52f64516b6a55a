// Package workload holds one recorded feature, late fees for a small library
// program, with every file that the four personas deliver. The demo, the tests
// and the benchmark replay it. It is all model-written, and the library is fictional.
package workload

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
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
func WriteProject(dir string) error { return Write(dir, Project()) }

// Write creates files in dir.
func Write(dir string, files []agent.File) error {
	for _, file := range files {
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

// Reply is the whole reply to one call: any rating, then every file.
func Reply(stages []string) string {
	var files []agent.File
	for _, stage := range stages {
		files = append(files, Files(stage)...)
	}
	return Rating(stages) + Blocks(files)
}

// Rating is the line on the previous persona's work, if one of the stages gives it.
func Rating(stages []string) string {
	switch {
	case slices.Contains(stages, "nigel-spec"):
		return `FEEDBACK: {"rating":4,"issues":["missing-edge-cases"],"rec":"proceed"}` + "\n"
	case slices.Contains(stages, "cass"), slices.Contains(stages, "codey-plan"):
		return `FEEDBACK: {"rating":5,"issues":[],"rec":"proceed"}` + "\n"
	}
	return ""
}

// Blocks is files as a reply carries them.
func Blocks(files []agent.File) string {
	var blocks strings.Builder
	for _, file := range files {
		fmt.Fprintf(&blocks, "<murmur8-file path=%q>\n%s</murmur8-file>\n", file.Path, file.Content)
	}
	return blocks.String()
}
