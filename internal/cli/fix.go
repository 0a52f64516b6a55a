package cli

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"murmur8/internal/blueprint"
	"murmur8/internal/flow"
	"murmur8/internal/run"
	"murmur8/internal/secret"
)

func (a *app) fixCommand() *cobra.Command {
	var opts runOptions
	cmd := &cobra.Command{
		Use: "fix <what is wrong>", Short: "Reproduce a bug as a failing test, fix it, and prove that",
		Long: `The short path, for a bug or a small change. It needs no init and writes no spec. Nigel reproduces
the problem as a failing test, Codey fixes it under the lock, and the commit message carries the evidence.
If the problem cannot be reproduced, nothing is changed and the exit code is 1.`,
		Example: `  murmur8 fix "An empty cart crashes the checkout"
  go test ./... | murmur8 fix --from -
  murmur8 fix --issue 42 --pr`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			log, err := a.textFrom(cmd, "", "", opts.from)
			if err != nil {
				return err
			}
			opts.Request = strings.TrimSpace(strings.Join(args, " ") + "\n\n" + log)
			ctx, stop := interruptible(cmd)
			defer stop()
			return a.withRuns(func(p *project) error {
				if _, err := addIssue(ctx, p, &opts); err != nil {
					return err
				}
				if opts.Request == "" {
					return errors.New(`say what is wrong, as in: murmur8 fix "An empty cart crashes the checkout"`)
				}
				// A project that was never set up is left with no file of ours.
				opts.NoHistory = opts.NoHistory || !p.IsSetUp()
				return a.start(ctx, p, flow.Fix, blueprint.Feature{Slug: fixSlug(p, opts)}, opts)
			})
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&opts.from, "from", "", "read the problem from a `FILE`, or - for standard input")
	issueFlag(cmd, &opts)
	f.BoolVar(&opts.dryRun, "dry-run", false, dryRunHelp)
	a.runFlags(cmd, &opts)
	return cmd
}

// fixSlug names a fix after its issue or its first words, and never after a feature or a fix that was committed.
func fixSlug(p *project, opts runOptions) string {
	stem := "fix-" + strconv.Itoa(opts.Issue)
	if opts.Issue == 0 {
		stem = shortSlug("fix " + regexp.MustCompile(`(?i)^fix\b`).ReplaceAllString(secret.Known(p.Home).Mask(opts.Request), ""))
	}
	taken := blueprint.Features(p.Repo.Root)
	// Runs are pruned, and other clones have their own. A branch with no commit has no log.
	commits, _ := p.Repo.Log("--fixed-strings", "--grep="+flow.FeatureTrailer+": "+stem, "HEAD")
	for _, c := range commits {
		taken = append(taken, c.Trailer(flow.FeatureTrailer))
	}
	for n, slug := 2, stem; ; n, slug = n+1, stem+"-"+strconv.Itoa(n) {
		if state, _ := p.latest(slug); state.Flow == flow.Fix && !state.Over() || state.Status != run.Succeeded && !slices.Contains(taken, slug) {
			return slug
		}
	}
}
