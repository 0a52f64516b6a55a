package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"murmur8/internal/history"
	"murmur8/internal/murm"
	"murmur8/internal/plain"
	"murmur8/internal/run"
	"murmur8/internal/tui"
)

func (p *project) batches() []run.State {
	return slices.DeleteFunc(slices.Clone(p.runs), func(state run.State) bool { return state.Members == nil })
}

func (a *app) murmStatusCommand() *cobra.Command {
	var detailed, asJSON bool
	cmd := &cobra.Command{
		Use: "status", Short: "Show how the latest batch stands", Example: "  murmur8 murm status --detailed", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withBatches(cmd, func(_ context.Context, p *project) error {
				if len(p.batches()) == 0 {
					return a.showInherited(p, asJSON)
				}
				state := p.batches()[0]
				if err := a.show(a.stdout, p, state, asJSON); err != nil || !detailed || asJSON {
					return err
				}
				members, err := p.members(state)
				var rows [][]string
				for _, m := range members {
					took := cmp.Or(m.CompletedAt, time.Now()).Sub(cmp.Or(m.StartedAt, m.CompletedAt, time.Now()))
					rows = append(rows, []string{m.Slug, m.run.Stage, history.Duration(max(0, took.Milliseconds())), history.Money(m.run.Cost), m.Worktree})
				}
				fmt.Fprintln(a.stdout)
				tui.Table(a.stdout, []string{"SLUG", "STAGE", "TIME", "COST", "WORKTREE"}, rows)
				return err
			})
		},
	}
	cmd.Flags().BoolVarP(&detailed, "detailed", "d", false, "add each feature's stage, time, cost and worktree")
	cmd.Flags().BoolVar(&asJSON, "json", false, jsonHelp)
	return cmd
}

func (a *app) showInherited(p *project, asJSON bool) error {
	features, err := murm.Inherited(p.Project)
	switch {
	case err != nil:
		return err
	case asJSON:
		return a.writeJSON(map[string]any{"features": append([]murm.Listed{}, features...)})
	case len(features) == 0:
		fmt.Fprintln(a.stdout, "No batch has run yet. Start one: murmur8 murm <slug>...")
		return nil
	}
	counts := map[string]int{}
	for _, f := range features {
		counts[f.Status]++
		fmt.Fprintln(a.stdout, plain.Clean(f.Slug+": "+strings.TrimPrefix(f.Status, "murm_")))
	}
	fmt.Fprintf(a.stdout, "Running: %d | Pending: %d | Completed: %d | Failed: %d | Conflicts: %d\nThe npm original ran this batch. `murmur8 murm cleanup` removes its worktrees and saves their work.\n",
		counts["murm_running"], counts["murm_queued"]+counts["worktree_created"]+counts["merge_pending"], counts["murm_complete"], counts["murm_failed"], counts["merge_conflict"])
	return nil
}

func (a *app) murmAbortCommand() *cobra.Command {
	var cleans bool
	cmd := &cobra.Command{
		Use: "abort [slug...]", Short: "End some features of the batch, or all",
		Example: "  murmur8 murm abort holds\n  murmur8 murm abort --cleanup", ValidArgsFunction: a.completeRun,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withBatches(cmd, func(ctx context.Context, p *project) (err error) {
				open := slices.DeleteFunc(p.batches(), run.State.Over)
				if len(open) == 0 {
					fmt.Fprintln(a.stderr, "No batch is unfinished.")
				} else if len(args) == 0 {
					err = a.resumeBatch(ctx, p, open[0], open[0], resumption{abort: true})
				}
				for _, slug := range args {
					i := slices.IndexFunc(open, func(state run.State) bool { return isOpenIn(state, slug) })
					if i < 0 {
						return fmt.Errorf("%s is not an unfinished feature of a batch. See `murmur8 murm status`", slug)
					}
					err = cmp.Or(err, a.resumeBatch(ctx, p, open[i], open[i], resumption{abort: true, slug: slug}))
				}
				if err != nil || !cleans {
					return err
				}
				return a.cleanup(ctx, p, false)
			})
		},
	}
	cmd.Flags().BoolVar(&cleans, "cleanup", false, "also remove their worktrees and branches, once their work is saved")
	return cmd
}

func (a *app) murmCleanupCommand() *cobra.Command {
	return &cobra.Command{
		Use: "cleanup", Short: "Remove the worktrees and branches of features that have ended or failed",
		Long:    "Unmerged work is first saved under a git ref. Features that wait, and worktrees that murmur8 did not make, are left alone.",
		Example: "  murmur8 murm cleanup", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withBatches(cmd, func(ctx context.Context, p *project) error { return a.cleanup(ctx, p, true) })
		},
	}
}

func (a *app) cleanup(ctx context.Context, p *project, endsFailed bool) error {
	removals, err := murm.CleanupInherited(p.Project)
	for _, state := range p.batches() {
		if state, _ = p.store.Get(state.ID); state.Status == run.Running {
			fmt.Fprintln(a.stderr, "The batch", plain.Clean(state.Slug), "is running, so it is left alone.")
			continue
		}
		members, unreadable := p.members(state)
		for _, m := range members {
			if endsFailed && (m.State == murm.Failed || m.State == murm.Conflicted) {
				quiet := &app{stdin: a.stdin, stdout: io.Discard, stderr: io.Discard}
				err = errors.Join(err, quiet.resumeBatch(ctx, p, state, state, resumption{abort: true, slug: m.Slug}))
			}
		}
		unlock, busy := p.store.LockBatches()
		if err = errors.Join(err, unreadable, busy); unreadable == nil && busy == nil {
			more, failure := murm.Cleanup(p.Project, state)
			removals, err = append(removals, more...), errors.Join(err, failure)
		}
		if busy == nil {
			err = errors.Join(err, unlock())
		}
	}
	for _, r := range removals {
		if len(r.Saved) > 0 {
			fmt.Fprintln(a.stdout, plain.Clean(r.Slug+": its work is saved as "+strings.Join(r.Saved, " and ")))
		}
	}
	fmt.Fprintf(a.stdout, "Removed %s.\n", countOf(len(removals), "worktree"))
	return err
}

func (a *app) murmLandCommand() *cobra.Command {
	var opts runOptions
	cmd := &cobra.Command{
		Use: "land <slug>...", Short: "Land feature branches that were built elsewhere, through the merge queue",
		Long:    "Takes feature/<slug>, or else origin/feature/<slug>, and leaves that branch as it is. Nothing is pushed.",
		Example: "  git fetch origin && murmur8 murm land late-fees renewals --yes", Args: needsArgs(1, -1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withBatches(cmd, func(ctx context.Context, p *project) error {
				slugs, err := slugsOf(p, args)
				if err := cmp.Or(err, p.Repo.CheckReady()); err != nil {
					return err
				}
				batch, err := murm.PlanLanding(p.Project, slugs, opts.Options)
				if err != nil {
					return err
				}
				return a.launch(ctx, p, batch, opts)
			})
		},
	}
	cmd.Flags().BoolVarP(&opts.Yes, "yes", "y", false, "commit a repair by Codey without a preview")
	limitFlags(cmd, &opts.Limits)
	cmd.Flags().BoolVar(&opts.asJSON, "json", false, jsonHelp)
	return cmd
}
