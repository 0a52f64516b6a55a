package murm

import (
	"slices"

	"murmur8/internal/blueprint"
	"murmur8/internal/flow"
	"murmur8/internal/git"
)

func (s *scheduler) mayWork(f *Feature) bool {
	state := s.states[f.Slug]
	isReady := s.due[f.Slug] || f.State == Queued ||
		f.State == Waiting && f.RunID != "" && (state.HasMail() || state.WaitsFor == flow.ForTurn && s.blocker(f) == "")
	if !isReady || s.pause != "" && !state.HasMail() {
		return false
	}
	if reason := s.holdup(f); reason != "" {
		if f.State == Queued && f.Reason != reason {
			s.set(f, Queued, reason)
		}
		return false
	}
	// A spec is written in the main checkout, which a landing changes.
	return s.Count(Running) < s.Concurrency && (f.Phase != specifying || s.inQueue == nil)
}

// holdup says what a feature that has not begun is waiting for.
func (s *scheduler) holdup(f *Feature) string {
	if f.RunID != "" {
		return ""
	}
	if f.Phase == reworking {
		// Two repairs of one file would conflict again.
		if other := s.blocker(f); other != "" && !f.HasTurn {
			return "after " + other + ", which changes the same files"
		}
		return ""
	}
	hasSystemSpec := func() bool {
		_, found := read(s.project, blueprint.SystemSpec)
		return found
	}
	for _, other := range s.Features {
		isOpen := other != f && !other.IsSettled()
		switch {
		case isOpen && s.InPlace && other.State != Queued:
			return "after " + other.Slug
		case isOpen && other.Phase == specifying && (f.Phase == specifying && other.State != Queued && other.State != Failed || f.Phase != specifying && !hasSystemSpec()):
			return "after the spec of " + other.Slug
		case f.Phase != specifying && slices.Contains(f.Needs, other.Slug) && (other.State != Merged || other.Landed == "" && !s.InPlace):
			if other.IsSettled() {
				return "needs " + other.Slug + ", which has ended without landing. To drop this one too: murmur8 abort " + f.Slug
			}
			return "needs " + other.Slug
		}
	}
	return ""
}

// blocker names a feature that is changing files of f's plan, and is on its way to land.
func (s *scheduler) blocker(f *Feature) string {
	for _, other := range s.Features {
		isOnItsWay := other.State == Running || other.State == Merging || other.State == Queued || s.due[other.Slug] && !other.IsSettled()
		if other != f && other.HasTurn && isOnItsWay && slices.ContainsFunc(other.Files, func(file string) bool { return slices.Contains(f.Files, file) }) {
			return other.Slug
		}
	}
	return ""
}

// Turn implements flow.Batch.
func (s *scheduler) Turn(slug string, files []string) (base git.Head, waitsFor string, err error) {
	s.locked(func() {
		f := s.Feature(slug)
		if f.Files = files; !f.HasTurn {
			waitsFor = s.blocker(f)
			f.HasTurn = waitsFor == ""
		}
	})
	base, err = s.baseTip()
	return base, waitsFor, err
}
