package telemetry

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"murmur8/internal/blueprint"
	"murmur8/internal/history"
	"murmur8/internal/proc"
	"murmur8/internal/statefile"
)

// record is the request body, with its keys in the order that they are sent.
type record struct {
	RunID           string                      `json:"runId"`
	FeatureID       nullable                    `json:"featureId"`
	Slug            string                      `json:"slug"`
	Status          string                      `json:"status"`
	StartedAt       history.Time                `json:"startedAt"`
	CompletedAt     history.Time                `json:"completedAt"`
	TotalDurationMs int64                       `json:"totalDurationMs"`
	GitHubUser      nullable                    `json:"gitHubUser"`
	RepoName        nullable                    `json:"repoName"`
	CommitHash      *string                     `json:"commitHash"`
	TotalCost       *float64                    `json:"totalCost,omitempty"`
	Stages          stages                      `json:"stages"`
	Feedback        map[string]history.Feedback `json:"feedback,omitempty"`
	Type            string                      `json:"type"`
	ParentRunID     *nullable                   `json:"parentRunId,omitempty"`
	FailedStage     string                      `json:"failedStage,omitempty"`
	PausedAfter     string                      `json:"pausedAfter,omitempty"`
	FeatureSpec     string                      `json:"featureSpec,omitempty"`
	Stories         []story                     `json:"stories,omitempty"`
	Diffs           []Diff                      `json:"diffs,omitzero"`
}

type story struct {
	Title   string `json:"title"`
	Content string `json:"content"`
}

// nullable is text that is sent as null when empty.
type nullable string

func (n nullable) MarshalJSON() ([]byte, error) {
	if n == "" {
		return json.Marshal(nil)
	}
	return statefile.Marshal(string(n))
}

type stages history.Stages

func (s stages) MarshalJSON() ([]byte, error) {
	type tokens struct {
		Input  int64 `json:"input"`
		Output int64 `json:"output"`
		Total  int64 `json:"total"`
	}
	out := []byte("{}")
	for _, name := range history.Stages(s).Names() {
		stage := s[name]
		var used *tokens
		if t := stage.Tokens; t != nil {
			used = &tokens{t.Input, t.Output, t.Input + t.Output}
		}
		var err error
		out, err = sjson.SetBytes(out, gjson.Escape(name), struct {
			StartedAt   history.Time `json:"startedAt,omitzero"`
			CompletedAt history.Time `json:"completedAt,omitzero"`
			DurationMs  int64        `json:"durationMs"`
			Status      string       `json:"status,omitempty"`
			Cost        *float64     `json:"cost,omitempty"`
			Tokens      *tokens      `json:"tokens,omitempty"`
		}{stage.StartedAt, stage.CompletedAt, stage.DurationMs, stage.Status, stage.Cost, used})
		if err != nil {
			return nil, err
		}
	}
	return out, nil
}

func payload(ctx context.Context, root string, e history.Entry, diffs []Diff) ([]byte, error) {
	feature := blueprint.Feature{Slug: e.Slug}
	spec := readText(root, feature.Spec())
	r := record{
		RunID: e.RunID, FeatureID: nullable(cmp.Or(e.FeatureID, blueprint.FeatureID(spec))), Slug: e.Slug, Status: e.Status,
		StartedAt: e.StartedAt, CompletedAt: e.CompletedAt, TotalDurationMs: e.TotalDurationMs,
		CommitHash: e.CommitHash, TotalCost: e.TotalCost, Stages: stages(e.Stages),
		Feedback: feedbackByReviewer(e), FailedStage: e.FailedStage, PausedAfter: e.PausedAfter,
	}
	r.GitHubUser, r.RepoName = identity(ctx, root)
	if e.Type == "refinement" {
		r.Type, r.ParentRunID, r.Diffs = "refinement", new(nullable(e.ParentRunID)), append([]Diff{}, diffs...)
	} else {
		r.Type, r.FeatureSpec, r.Stories = "feature", spec, stories(root, feature)
	}
	body, err := statefile.Marshal(r)
	return []byte(compact(body)), err
}

func feedbackByReviewer(e history.Entry) map[string]history.Feedback {
	reviews := map[string]history.Feedback{}
	maps.Copy(reviews, e.Reviews)
	for _, name := range e.Stages.Names() {
		if feedback := e.Stages[name].Feedback; feedback != nil {
			reviewer, _, _ := strings.Cut(name, "-")
			reviews[reviewer] = *feedback
		}
	}
	return reviews
}

func stories(root string, feature blueprint.Feature) (found []story) {
	entries, _ := os.ReadDir(filepath.Join(root, feature.Dir())) // a run may fail before there is a folder
	for _, entry := range entries {
		name := entry.Name()
		if file := path.Join(feature.Dir(), name); feature.IsStory(file) {
			found = append(found, story{name[len("story-") : len(name)-len(".md")], readText(root, file)})
		}
	}
	return found
}

func readText(root, name string) string {
	data, _ := os.ReadFile(filepath.Join(root, name)) // what is missing is left out
	return blueprint.Text(data)
}

func identity(ctx context.Context, root string) (user, repo nullable) {
	setting := func(key string) string {
		var out strings.Builder
		// An interrupted run is still queued under its author's name. What git cannot tell is null.
		_, _ = proc.Run(context.WithoutCancel(ctx), proc.Spec{Args: []string{"git", "config", "--get", key}, Dir: root, Stdout: &out})
		return strings.TrimSpace(out.String())
	}
	origin := strings.TrimRight(setting("remote.origin.url"), "/")
	name := origin[strings.LastIndexAny(origin, "/:")+1:]
	return nullable(cmp.Or(os.Getenv("GITHUB_ACTOR"), os.Getenv("GITHUB_USER"), setting("user.email"), setting("user.name"))),
		nullable(strings.TrimSuffix(name, ".git"))
}
