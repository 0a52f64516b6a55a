package murm

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/flow"
	"murmur8/internal/history"
	"murmur8/internal/run"
)

// An Outline is what a batch would do.
type Outline struct {
	Base        string              `json:"base"`
	PullRequest bool                `json:"pullRequest,omitempty"` // into the base, which then stays as it is
	Concurrency int                 `json:"concurrency"`
	Waves       [][]string          `json:"waves"` // each needs only those before it
	Needs       map[string][]string `json:"needs"`
	Unspecified []string            `json:"unspecified"` // features with no spec yet
	// Conversations are the features that cannot begin without a person.
	Conversations []string            `json:"conversations"`
	Overlaps      map[string][]string `json:"overlaps"` // by file, as far as plans exist
	// The estimates are absent until history has a successful run to go by.
	Minutes  *float64 `json:"estimatedMinutes,omitempty"`
	Cost     *float64 `json:"estimatedCost,omitempty"`
	Problems []string `json:"problems"`
}

func read(p flow.Project, name string) (string, bool) {
	data, err := os.ReadFile(p.Repo.Abs(name))
	return blueprint.Text(data), err == nil
}

// Backlog returns the project's backlog rows, most urgent first.
func Backlog(p flow.Project) ([]blueprint.BacklogRow, error) {
	text, found := read(p, blueprint.Backlog)
	if !found {
		return nil, nil
	}
	rows, err := blueprint.ParseBacklog(text)
	if err != nil {
		err = fmt.Errorf("%s: %w", blueprint.Backlog, err)
	}
	return rows, err
}

// Plan makes a batch of features, and changes nothing.
func Plan(p flow.Project, slugs []string, opts flow.Options, concurrency int, inPlace bool) (*Batch, Outline, error) {
	b, err := newBatch(p, opts, concurrency)
	rows, backlogErr := Backlog(p)
	if err := errors.Join(err, backlogErr); err != nil {
		return nil, Outline{}, err
	}
	if b.InPlace = inPlace; inPlace {
		b.Concurrency = 1
	}
	outline := Outline{Base: strings.TrimPrefix(b.Base, "refs/heads/"), PullRequest: opts.PullRequest, Concurrency: b.Concurrency, Needs: map[string][]string{}, Overlaps: map[string][]string{}, Unspecified: []string{}, Conversations: []string{}, Problems: []string{}}
	_, hasSystemSpec := read(p, blueprint.SystemSpec)
	for _, slug := range slugs {
		f, feature := &Feature{Slug: slug, State: Queued, Phase: building}, blueprint.Feature{Slug: slug}
		spec, hasSpec := read(p, feature.Spec())
		description := ""
		name, _ := blueprint.Slug(slug) // a folder may have its own spelling
		if i := slices.IndexFunc(rows, func(row blueprint.BacklogRow) bool { return row.Slug == name }); i >= 0 {
			description = strings.TrimSpace(rows[i].Description + "\n\n" + rows[i].Details)
		}
		if !hasSpec {
			f.Request, outline.Unspecified = description, append(outline.Unspecified, slug)
		}
		opts.Request = f.Request
		if system, own := opts.Converses(hasSystemSpec, hasSpec); system || own {
			outline.Conversations = append(outline.Conversations, slug)
		}
		if !inPlace && (!hasSystemSpec || opts.Interactive || !hasSpec && f.Request == "") {
			f.Phase, hasSystemSpec = specifying, true
		}
		f.Needs = needs(slug, slugs, spec, description)
		plan, _ := read(p, feature.Plan())
		planned, _ := blueprint.ParsePlan(plan) // most features have no plan yet
		for _, file := range planned.Files {
			outline.Overlaps[file] = append(outline.Overlaps[file], slug)
		}
		if b.Features = append(b.Features, f); len(f.Needs) > 0 {
			outline.Needs[slug] = f.Needs
		}
	}
	maps.DeleteFunc(outline.Overlaps, func(_ string, slugs []string) bool { return len(slugs) < 2 })
	if outline.Waves, err = b.waves(); err != nil {
		return nil, outline, err
	}
	outline.estimate(p)
	return b, outline, nil
}

func newBatch(p flow.Project, opts flow.Options, concurrency int) (*Batch, error) {
	head, err := p.Repo.Head()
	switch {
	case err != nil:
		return nil, err
	case head.Commit == "":
		return nil, errors.New("this branch has no commit yet, so there is nothing for worktrees to start from. Commit your project first")
	case head.Ref == "HEAD":
		return nil, errors.New("HEAD is detached, so there is no branch to land on. Switch to one first")
	}
	return &Batch{Version: run.Version, Base: head.Ref, Start: head.Tree, Options: opts, Concurrency: cmp.Or(concurrency, p.Config.Murm.MaxConcurrency)}, nil
}

func needs(slug string, slugs []string, texts ...string) (needed []string) {
	others := slices.DeleteFunc(slices.Clone(slugs), func(other string) bool { return other == slug })
	for _, text := range texts {
		needed = append(needed, blueprint.DependsOn(text, others)...)
	}
	slices.Sort(needed)
	return slices.Compact(needed)
}

// PlanLanding makes a batch of branches that were built elsewhere. Its features only have to land.
func PlanLanding(p flow.Project, slugs []string, opts flow.Options) (*Batch, error) {
	b, err := newBatch(p, opts, 0)
	if err != nil {
		return nil, err
	}
	for _, slug := range slugs {
		f := &Feature{Slug: slug, State: Merging, Phase: reworking, IsForeign: true}
		for _, ref := range []string{"refs/remotes/origin/feature/" + slug, "refs/heads/feature/" + slug} {
			if tip, err := p.Repo.Tip(ref); err == nil && tip.Commit != "" {
				f.Branch = ref
			}
		}
		if f.Branch == "" {
			return nil, fmt.Errorf("there is no branch feature/%s, here or on origin. Fetch it first: git fetch origin", slug)
		}
		b.Features = append(b.Features, f)
	}
	return b, nil
}

func (b *Batch) waves() (waves [][]string, err error) {
	placed := map[string]bool{}
	isUnplaced := func(slug string) bool { return !placed[slug] }
	for len(placed) < len(b.Features) {
		wave := slices.DeleteFunc(b.Slugs(), func(slug string) bool { return placed[slug] || slices.ContainsFunc(b.Feature(slug).Needs, isUnplaced) })
		if len(wave) == 0 {
			path := []string{b.Slugs()[slices.IndexFunc(b.Slugs(), isUnplaced)]}
			for {
				needs := b.Feature(path[len(path)-1]).Needs
				next := needs[slices.IndexFunc(needs, isUnplaced)]
				if i := slices.Index(path, next); i >= 0 {
					return nil, fmt.Errorf("these features depend on each other in a circle: %s → %s. Take one of those dependencies out of its spec or backlog row", strings.Join(path[i:], " → "), next)
				}
				path = append(path, next)
			}
		}
		for _, slug := range wave {
			placed[slug] = true
		}
		waves = append(waves, wave)
	}
	return waves, nil
}

// estimate goes by the median of the project's successful runs.
func (o *Outline) estimate(p flow.Project) {
	entries, _, _ := history.Load(p.Home) // without a history there is no estimate
	var minutes, costs []float64
	for _, e := range entries {
		if e.Status == "success" && !e.IsBatch() && e.Type != "refinement" && e.Type != flow.Fix && e.Mode != flow.ReworkMode {
			if minutes = append(minutes, float64(e.TotalDurationMs)/60_000); e.TotalCost != nil {
				costs = append(costs, *e.TotalCost)
			}
		}
	}
	rounds, features := 0, 0
	for _, wave := range o.Waves {
		rounds, features = rounds+(len(wave)+o.Concurrency-1)/o.Concurrency, features+len(wave)
	}
	times := func(n int, values []float64) *float64 {
		if slices.Sort(values); len(values) == 0 {
			return nil
		}
		return new(float64(n) * values[len(values)/2])
	}
	o.Minutes, o.Cost = times(rounds, minutes), times(features, costs)
}
