package murm

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"murmur8/internal/run"
)

// considerAsking puts the first waiting question to the person, while the rest go on.
func (s *scheduler) considerAsking() {
	i := slices.IndexFunc(s.Features, func(f *Feature) bool {
		return f.State == Waiting && s.working[f.Slug] == nil && s.states[f.Slug].Question != nil && !s.states[f.Slug].HasMail()
	})
	if s.Ask == nil || s.asking != "" || i < 0 {
		return
	}
	state, ask := s.states[s.Features[i].Slug], s.Ask
	ctx, cancel := context.WithCancel(s.ctx)
	s.asking, s.endAsking = state.Slug, cancel
	go func() {
		defer cancel()
		text, err := ask(ctx, state)
		if err == nil {
			err = state.Answer(text, "terminal")
		}
		s.locked(func() {
			if s.asking = ""; errors.Is(err, io.EOF) {
				s.Ask = nil
			} else if err != nil && ctx.Err() == nil {
				s.stop(err)
			}
		})
	}()
}

// abort ends a feature's run, if it has one. Its worktree and branch stay until a cleanup.
func (s *scheduler) abort(f *Feature) {
	var err error
	if f.RunID != "" {
		_, err = s.execute(s.ctx, f, true)
	}
	s.locked(func() {
		reason := ""
		if err != nil {
			reason = "Its run could not be ended cleanly: " + err.Error()
		}
		s.set(f, Aborted, reason)
	})
}

// RequestAbort asks whichever process has the batch, now or next, to abort one feature.
func RequestAbort(batch run.State, slug string) error {
	if err := os.MkdirAll(batch.Path("abort"), 0o700); err != nil {
		return err
	}
	return os.WriteFile(batch.Path("abort", slug), nil, 0o600)
}

func abortRequests(batch run.State) (slugs []string) {
	entries, _ := os.ReadDir(batch.Path("abort")) // there are usually none
	for _, entry := range entries {
		slugs = append(slugs, entry.Name())
	}
	return slugs
}
