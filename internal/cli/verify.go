package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"murmur8/internal/blueprint"
	"murmur8/internal/config"
	"murmur8/internal/plain"
	"murmur8/internal/tui"
	"murmur8/internal/verify"
)

func (a *app) verifyCommand() *cobra.Command {
	var opts verify.Options
	var asJSON, asMarkdown bool
	cmd := &cobra.Command{
		Use:   "verify [slug...]",
		Short: "Check that features still hold, or replay a branch's proof",
		Long: `Run the tests once and hold each feature's criteria against the results, with no model.
The exit code is 1 for a failing, missing or skipped test, or a criterion with no test.

With --base, stored evidence is not trusted. The branch's tests are laid over the base
in a scratch copy, to see which fail there and which would have passed anyway. Tests
that only fail to build there are tried on broken copies of the new code. That works
in any git repository, with or without murmur8's files.`,
		Example: `  murmur8 verify
  murmur8 verify late-fees --strength
  murmur8 verify --base origin/main --markdown >> "$GITHUB_STEP_SUMMARY"`,
		ValidArgsFunction: func(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			return a.completeFeature(cmd, nil, typed)
		},
		RunE: func(cmd *cobra.Command, names []string) error {
			if cmd.Flags().Changed("base") && strings.TrimSpace(opts.Base) == "" {
				return errors.New("--base is empty. Name the branch that this one started from, as in --base main")
			}
			ctx, stop := interruptible(cmd)
			defer stop()
			result, err := a.verify(ctx, opts, names)
			switch {
			case err != nil:
			case asJSON:
				err = a.writeJSON(result)
			case asMarkdown:
				_, err = fmt.Fprint(a.stdout, plain.Clean(result.Markdown()))
				fmt.Fprintln(a.stderr, plain.Clean(strings.TrimSpace(result.Output+"\n"+result.Summary()))) // for the job's log
			default:
				a.printVerified(result)
			}
			if err == nil && !result.Success {
				return exitFailed
			}
			return err
		},
	}
	cmd.Flags().StringVar(&opts.Base, "base", "", "replay red and green against where this branch left `REF`")
	cmd.Flags().BoolVar(&opts.Strength, "strength", false, "break each changed line, and list those that no test notices")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	cmd.Flags().BoolVar(&asMarkdown, "markdown", false, "print the result as Markdown, for a job summary")
	cmd.MarkFlagsMutuallyExclusive("json", "markdown")
	return cmd
}

func (a *app) verify(ctx context.Context, opts verify.Options, names []string) (result verify.Result, err error) {
	if opts.Root, err = a.root(); err != nil {
		return result, err
	}
	existing := blueprint.Features(opts.Root)
	for _, name := range names {
		feature, err := blueprint.Find(opts.Root, name)
		if err != nil {
			return result, err
		}
		if !slices.Contains(existing, feature.Slug) {
			return result, fmt.Errorf("there is no feature called %s.%s Leave the name out to verify all, or name a branch with --base", feature.Slug, didYouMean(nearest(feature.Slug, existing)))
		}
		opts.Slugs = append(opts.Slugs, feature.Slug)
	}
	cfg, err := config.Load(opts.Root)
	if err != nil {
		return result, err
	}
	opts.Stack, opts.Progress = cfg.Stack, func(text string) { fmt.Fprintln(a.stderr, plain.Clean(text)) }
	return verify.Run(ctx, opts)
}

func (a *app) printVerified(result verify.Result) {
	if result.Output != "" {
		fmt.Fprintf(a.stderr, "\n%s\n\n", plain.Clean(result.Output))
	}
	for _, s := range result.Sections(false) {
		fmt.Fprintln(a.stdout, plain.Clean(s.Heading))
		for _, problem := range s.Problems {
			fmt.Fprintln(a.stdout, "  Problem:", plain.Clean(problem))
		}
		for _, note := range s.Notes {
			fmt.Fprintln(a.stdout, " ", plain.Clean(note))
		}
		for _, table := range s.Tables {
			fmt.Fprintln(a.stdout)
			tui.Table(a.stdout, table.Header, table.Rows)
		}
		if len(s.Tables) > 0 {
			fmt.Fprintln(a.stdout)
		}
	}
	fmt.Fprintln(a.stdout, result.Summary())
}
