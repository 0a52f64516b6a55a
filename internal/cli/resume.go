package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"murmur8/internal/flow"
	"murmur8/internal/plain"
	"murmur8/internal/run"
	"murmur8/internal/tui"
)

// A resumption is what a command brings to a run that has stopped.
type resumption struct {
	limits     flow.Limits
	answer     *string
	reply      *string
	slug       string // as the command named it
	taskID     string
	questionID string
	abort      bool
	asJSON     bool
}

// resumer completes a command that goes on with the run named by its first argument.
func (a *app) resumer(cmd *cobra.Command, with *resumption, before func(context.Context, *project, run.State, []string) (handled bool, err error)) *cobra.Command {
	cmd.ValidArgsFunction = a.completeRun
	cmd.Flags().BoolVar(&with.asJSON, "json", false, jsonHelp)
	a.hostFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop := interruptible(cmd)
		defer stop()
		return a.withRun(args[0], func(p *project, state run.State, slug string) error {
			// Once a feature's own run has ended, it is its batch that goes on.
			if batch, found := p.batchOf(state); found && state.Over() && !batch.Over() {
				state = batch
			}
			with.slug = slug
			if handled, err := before(ctx, p, state, args[1:]); handled || err != nil {
				return err
			}
			return a.resume(ctx, p, state, *with)
		})
	}
	return cmd
}

func (a *app) resumeCommand() *cobra.Command {
	var with resumption
	cmd := &cobra.Command{
		Use: "resume <slug>", Short: "Go on with a run that stopped",
		Long: `Goes on after a failure, a crash, Ctrl-C, a usage limit or a spent budget. No finished agent call
is repeated. The run keeps the flags that it began with, apart from those given here.
A waiting question is asked again; only "murmur8 answer" or a terminal answers it.
If another process is working on the run, this waits for it.`,
		Example: "  murmur8 resume late-fees\n  murmur8 resume late-fees --budget 5",
		Args:    needsArgs(1, 1),
	}
	limitFlags(cmd, &with.limits)
	return a.resumer(cmd, &with, func(ctx context.Context, p *project, state run.State, _ []string) (bool, error) {
		if batch, found := p.batchOf(state); found && batch.Status == run.Running {
			state = batch
		}
		if state.Over() || state.Status == run.Running {
			return true, a.await(ctx, p, state, with.asJSON)
		}
		return false, nil
	})
}

func (a *app) answerCommand() *cobra.Command {
	var with resumption
	cmd := &cobra.Command{
		Use: "answer <slug> <text>", Short: "Answer the question that a run is waiting on, and go on",
		Example: "  murmur8 answer late-fees approve\n  murmur8 answer late-fees diff\n  murmur8 answer late-fees commit --question ask-commit-1",
		Args:    needsArgs(2, -1),
	}
	cmd.Flags().StringVar(&with.questionID, "question", "", "refuse unless the question with this `ID` is the one waiting")
	return a.resumer(cmd, &with, func(_ context.Context, p *project, state run.State, words []string) (bool, error) {
		with.answer = new(strings.Join(words, " "))
		if patch, err := patchOf(state); err == nil && slices.Contains([]string{"d", "diff"}, strings.ToLower(*with.answer)) {
			if !with.asJSON {
				tui.Diff(a.stdout, patch)
				return true, exitWaiting
			}
			tui.Diff(a.stderr, patch)
			return true, a.report(p, state, true)
		}
		if state.Over() {
			return true, fmt.Errorf("the run of %s has ended, so no question is waiting", state.Slug)
		}
		return false, nil
	})
}

func (a *app) abortCommand() *cobra.Command {
	with := resumption{abort: true}
	return a.resumer(&cobra.Command{
		Use: "abort <slug>", Short: "End a run without committing",
		Long: `Stops the run if it is working. What finished stages wrote stays in the working tree.
The stage under way is taken back, and saved under a git ref that the output names.`,
		Example: "  murmur8 abort late-fees",
		Args:    needsArgs(1, 1),
	}, &with, func(ctx context.Context, p *project, state run.State, _ []string) (bool, error) {
		if state.Over() {
			return true, a.report(p, state, with.asJSON)
		}
		if _, isBatched := p.batchOf(state); isBatched {
			return false, nil
		}
		return false, p.store.Stop(ctx, state)
	})
}

func (a *app) resume(ctx context.Context, p *project, state run.State, with resumption) error {
	if a.mustDetach() {
		return a.detach(ctx, p, with.asJSON)
	}
	if err := a.loadConfig(p); err != nil {
		return err
	}
	if batch, found := p.batchOf(state); found {
		return a.resumeBatch(ctx, p, state, batch, with)
	}
	r, err := p.store.Open(state)
	if err != nil {
		return err
	}
	if err := cmp.Or(a.post(r.State, with), with.applyTo(r)); err != nil {
		return errors.Join(err, r.Close())
	}
	return a.execute(ctx, p, r, with.asJSON)
}

// post leaves the answer or reply that a command brings, if it brings one.
func (a *app) post(state run.State, with resumption) error {
	switch {
	case with.questionID != "" && state.Question != nil && state.Question.ID != with.questionID:
		return fmt.Errorf("the question waiting is %s, not %s. See it: murmur8 status %s", state.Question.ID, with.questionID, plain.ShellWord(state.Slug))
	case with.answer != nil && a.hosted:
		return state.Answer(*with.answer, "host")
	case with.answer != nil:
		return state.Answer(*with.answer, "command")
	case with.reply != nil && state.Task != nil && state.Task.ID == with.taskID:
		return state.Submit(*with.reply)
	}
	return nil
}

func (with resumption) applyTo(r *run.Run) (err error) {
	r.Aborting = r.Aborting || with.abort
	var opts flow.Options
	if err := json.Unmarshal(r.Options, &opts); err != nil {
		return err
	}
	opts.Limits = with.limits.Over(opts.Limits)
	r.Options, err = json.Marshal(opts)
	return err
}

// needsArgs shows how a command is used when it has too few or too many arguments. A negative most is no limit.
func needsArgs(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return fmt.Errorf("usage: %s\n%s", cmd.UseLine(), cmd.Example)
		}
		return nil
	}
}
