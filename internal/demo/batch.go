package demo

import (
	"embed"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"

	"murmur8/internal/workload"
)

// features holds two small ones that fly with the workload's. Each archive starts with its request.
//
//go:embed features/*.txtar
var features embed.FS

// Slugs names the features of the demo's batch.
func Slugs() []string { return []string{workload.Slug, "renewals", "title-search"} }

func archive(slug string) *txtar.Archive {
	data, _ := features.ReadFile("features/" + slug + ".txtar") // callers keep to Slugs
	return txtar.Parse(data)
}

// Request is what one of Slugs asks for.
func Request(slug string) string {
	if slug == workload.Slug {
		_, request, _ := strings.Cut(workload.Request(), "\n") // after its heading
		return strings.TrimSpace(request)
	}
	return strings.TrimSpace(string(archive(slug).Comment))
}

// Reply is the recorded reply to one call for one of Slugs.
func Reply(slug string, stages []string) string {
	if slug == workload.Slug {
		return workload.Reply(stages)
	}
	var reply strings.Builder
	reply.WriteString(`FEEDBACK: {"rating":5,"issues":[],"rec":"proceed"}` + "\n")
	for _, file := range archive(slug).Files {
		if slices.Contains(stages, stageOf(path.Base(file.Name))) {
			fmt.Fprintf(&reply, "<murmur8-file path=%q>\n%s</murmur8-file>\n", file.Name, file.Data)
		}
	}
	return reply.String()
}

func stageOf(file string) string {
	switch {
	case file == "FEATURE_SPEC.md", file == "handoff-alex.md":
		return "alex"
	case strings.HasPrefix(file, "story-"), file == "handoff-cass.md":
		return "cass"
	case file == "test-spec.md", file == "handoff-nigel.md":
		return "nigel-spec"
	case strings.HasSuffix(file, "_test.go"):
		return "nigel-tests"
	case file == "IMPLEMENTATION_PLAN.md":
		return "codey-plan"
	}
	return "codey-implement"
}
