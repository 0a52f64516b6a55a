package cli

import (
	"bufio"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"murmur8/internal/blueprint"
	"murmur8/internal/history"
	"murmur8/internal/plain"
	"murmur8/internal/statefile"
	"murmur8/internal/tui"
)

const noHistory = "No pipeline history yet. Runs appear here after: murmur8 implement <slug>"

type historyOptions struct{ all, cost, stats, json bool }

func (a *app) historyCommand() *cobra.Command {
	var opts historyOptions
	cmd := &cobra.Command{
		Use:   "history [slug]",
		Short: "Show past runs, their time and their cost",
		Long: `Show the ten newest runs, or totals and averages with --stats.
With a slug, show each of that feature's runs stage by stage, with tokens,
cost, ratings and the decisions taken at quality gates. Times are in UTC.`,
		Example: `  murmur8 history --cost
  murmur8 history late-fees
  murmur8 history --stats --cost
  murmur8 history export --status failed --since 2026-04-01`,
		Args:                       cobra.MaximumNArgs(1),
		ValidArgsFunction:          a.completeHistorySlug,
		SuggestionsMinimumDistance: 2,
	}
	cmd.RunE = a.inProject(func(root string, args []string) error {
		switch {
		case opts.stats && len(args) > 0:
			return errors.New("--stats covers every run: leave out the slug, or --stats")
		case opts.stats:
			return a.showStats(root, opts)
		}
		entries, err := a.storedEntries(root, func(*history.Stored) bool { return true })
		if err != nil {
			return err
		}
		if len(args) > 0 {
			if entries, err = featureEntries(cmd, root, entries, args[0]); err != nil {
				return err
			}
		}
		total := len(entries)
		entries = newestFirst(entries)
		if !opts.all && len(args) == 0 {
			entries = entries[:min(total, 10)]
		}
		switch {
		case opts.json:
			return a.exportEntries(history.WriteJSON, entries)
		case total == 0:
			fmt.Fprintln(a.stdout, noHistory)
		case len(args) > 0:
			showFeatureRuns(a.stdout, entries)
		default:
			showRunList(a.stdout, entries, total, opts.cost)
		}
		return nil
	})
	flags := cmd.Flags()
	flags.BoolVar(&opts.all, "all", false, "show every run, not only the ten newest")
	flags.BoolVar(&opts.cost, "cost", false, "show what the runs cost")
	flags.BoolVar(&opts.stats, "stats", false, "show totals and averages")
	flags.BoolVar(&opts.json, "json", false, "print JSON")
	cmd.AddCommand(a.historyExportCommand(), a.historyClearCommand(), a.historyRecordCommand(), a.historyUpdateStageCommand())
	return cmd
}

func newestFirst(entries []*history.Stored) []*history.Stored {
	slices.Reverse(entries) // of two that ended together, the later recorded leads
	slices.SortStableFunc(entries, func(a, b *history.Stored) int { return b.CompletedAt.Compare(a.CompletedAt.Time) })
	return entries
}

// featureEntries keeps one feature's runs. A name that is neither on record
// nor a feature is more likely a slip than a question.
func featureEntries(cmd *cobra.Command, root string, entries []*history.Stored, name string) ([]*history.Stored, error) {
	slug := name
	if !slices.ContainsFunc(entries, func(e *history.Stored) bool { return e.Slug == name }) {
		slug, _ = blueprint.Slug(name)
	}
	var found []*history.Stored
	for _, e := range entries {
		if e.Slug == slug {
			found = append(found, e)
		}
	}
	if found != nil || slices.Contains(blueprint.Features(root), slug) {
		return found, nil
	}
	guesses := cmd.SuggestionsFor(name)
	if cmd.Flags().Lookup(name) != nil {
		guesses = append(guesses, "--"+name)
	}
	guesses = append(guesses, nearest(name, recordedSlugs(entries))...)
	return nil, fmt.Errorf("%q is neither a history command nor a feature with runs.%s See: murmur8 history --help", name, didYouMean(guesses))
}

// recordedSlugs returns the slugs of features, sorted, that are plain enough to type.
func recordedSlugs(entries []*history.Stored) (slugs []string) {
	for _, e := range entries {
		if !e.IsBatch() && e.Slug == plain.Clean(e.Slug) && !strings.ContainsAny(e.Slug, " \t\n") {
			slugs = append(slugs, e.Slug)
		}
	}
	slices.Sort(slugs)
	return slices.Compact(slugs)
}

func (a *app) completeHistorySlug(_ *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	root, err := a.root()
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	entries, _, _ := history.Collect(root, func(s *history.Stored) (*history.Stored, bool) { return s, strings.HasPrefix(s.Slug, typed) })
	return recordedSlugs(entries), cobra.ShellCompDirectiveNoFileComp
}

func (a *app) historyClearCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:               "clear",
		Short:             "Remove every run from the history",
		Long:              "Remove every run from the history, after asking. A file that cannot be parsed is left alone.",
		Example:           "  murmur8 history export --format json --output backup.json\n  murmur8 history clear --force",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.inProject(func(root string, _ []string) error {
			entries, skipped, err := history.Collect(root, func(*history.Stored) (struct{}, bool) { return struct{}{}, true })
			total := len(entries) + len(skipped)
			switch {
			case err != nil:
				return err
			case total == 0:
				fmt.Fprintln(a.stdout, "No history to clear.")
				return nil
			case !force && !tui.IsTerminal(a.stdin):
				return fmt.Errorf("there is no terminal to ask on. To remove %s, run: murmur8 history clear --force", countOf(total, "run"))
			case !force:
				fmt.Fprintf(a.stderr, "Remove %s from the history? (y/N) ", countOf(total, "run"))
				answer, _ := bufio.NewReader(a.stdin).ReadString('\n') // the end of input declines
				if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
					fmt.Fprintln(a.stdout, "Nothing was removed.")
					return nil
				}
			}
			if total, err = history.Clear(root); err == nil {
				fmt.Fprintf(a.stdout, "History cleared: %s removed.\n", countOf(total, "run"))
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, "do not ask")
	return cmd
}

func (a *app) historyRecordCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "record <json>",
		Short: "Add an entry from a script",
		Long: `Append a JSON object to the history, unchanged. Runs record themselves, so this
is for scripts. It needs slug, status, startedAt, completedAt and totalDurationMs.`,
		Example: `  murmur8 history record '{"slug":"late-fees","status":"success","totalDurationMs":60000,
    "startedAt":"2026-03-02T09:00:00Z","completedAt":"2026-03-02T09:01:00Z"}'`,
		Args:              historyArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.inProject(func(root string, args []string) error {
			slug, err := history.Append(root, args[0])
			if err == nil {
				fmt.Fprintf(a.stdout, "Recorded a run of %s.\n", plain.Clean(slug))
			}
			return err
		}),
	}
}

func (a *app) historyUpdateStageCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "update-stage <slug> <stage> <json>",
		Short:   "Add details to a stage of a recorded run",
		Long:    "Merge the keys of a JSON object into one stage of the slug's last entry.",
		Example: `  murmur8 history update-stage late-fees cass '{"feedback":{"rating":4,"issues":[]}}'`,
		Args:    historyArgs(3),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(args) == 1 {
				return history.StageNames(), cobra.ShellCompDirectiveNoFileComp
			}
			return a.completeHistorySlug(cmd, args, typed)
		},
		RunE: a.inProject(func(root string, args []string) error {
			err := history.UpdateStage(root, args[0], args[1], args[2])
			if err == nil {
				fmt.Fprintln(a.stdout, plain.Clean(fmt.Sprintf("Updated stage %s of %s.", args[1], args[0])))
			}
			return err
		}),
	}
}

func historyArgs(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != n || slices.Contains(args, "") {
			return fmt.Errorf("usage: %s %s, with the JSON in single quotes", cmd.Parent().CommandPath(), cmd.Use)
		}
		return nil
	}
}

func (a *app) storedEntries(root string, keep func(*history.Stored) bool) ([]*history.Stored, error) {
	entries, skipped, err := history.Collect(root, func(s *history.Stored) (*history.Stored, bool) { return s, keep(s) })
	a.warnSkipped(skipped)
	return entries, err
}

func (a *app) warnSkipped(skipped []error) {
	const shown = 10
	for _, err := range skipped[:min(len(skipped), shown)] {
		fmt.Fprintln(a.stderr, "Warning:", plain.Clean(err.Error()))
	}
	if len(skipped) > shown {
		fmt.Fprintf(a.stderr, "Warning: and %d more.\n", len(skipped)-shown)
	}
}

// inProject adapts a function of the project root to cobra.
func (a *app) inProject(run func(root string, args []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		root, err := a.root()
		if err != nil {
			return err
		}
		return run(root, args)
	}
}

func (a *app) writeJSON(v any) error {
	data, err := statefile.Marshal(v)
	if err == nil {
		_, err = fmt.Fprintf(a.stdout, "%s\n", data)
	}
	return err
}

func didYouMean(guesses []string) string {
	if len(guesses) == 0 {
		return ""
	}
	return " Did you mean " + strings.Join(guesses[:min(len(guesses), 3)], " or ") + "?"
}

func countOf(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
