package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"murmur8/internal/config"
	"murmur8/internal/flow"
)

const (
	jsonHelp   = "print the result as JSON on standard output"
	dryRunHelp = "check that a run could start and show its calls; change nothing"
)

// choiceFlag adds a flag that takes one of a few words.
func choiceFlag(cmd *cobra.Command, into *string, name, usage string, choices []string) {
	cmd.Flags().Func(name, usage+": "+strings.Join(choices, ", "), func(text string) error {
		if *into = strings.ToLower(text); !slices.Contains(choices, *into) {
			return fmt.Errorf("use one of %s", strings.Join(choices, ", "))
		}
		return nil
	})
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

// limitFlags adds the flags that a run also takes when it is resumed.
func limitFlags(cmd *cobra.Command, limits *flow.Limits) {
	f := cmd.Flags()
	f.StringVar(&limits.Agent, "agent", "", "the `NAME` of the agent that plays every persona (see agent-config)")
	f.StringVar(&limits.Model, "model", "", "the `NAME` of the model")
	f.Func("timeout", "the `TIME` that one agent call may take: minutes, or as in 90s", func(text string) (err error) {
		limits.Timeout, err = config.ParseDuration(text)
		return err
	})
	f.Func("budget", "stop before the next call once the run has cost this many `USD`", func(text string) (err error) {
		if limits.Budget, err = strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64); err != nil || !(limits.Budget > 0) || math.IsInf(limits.Budget, 0) {
			return errors.New("use an amount above zero, such as 2.50")
		}
		return nil
	})
}

// runFlags adds the flags that every flow takes.
func (a *app) runFlags(cmd *cobra.Command, opts *runOptions) {
	defer a.hostFlags(cmd)
	f := cmd.Flags()
	f.BoolVarP(&opts.Yes, "yes", "y", false, "answer routine questions: the spec review and the preview")
	f.BoolVar(&opts.NoCommit, "no-commit", false, "leave the proven work uncommitted")
	f.BoolVar(&opts.PullRequest, "pr", false, "commit to a new branch, push it and open a pull request through gh")
	f.BoolVar(&opts.Review, "review", false, "have the code read once more, in a fresh context, before the commit")
	f.BoolVar(&opts.NoDiffPreview, "no-diff-preview", false, "commit without a preview")
	f.BoolVar(&opts.NoFeedback, "no-feedback", false, "skip the ratings and quality gates")
	f.BoolVar(&opts.NoValidate, "no-validate", false, "skip the checks of git's identity and the agent's login")
	f.BoolVar(&opts.NoHistory, "no-history", false, "leave this run out of the history")
	f.BoolVar(&opts.BusinessContext, "include-business-context", false, "show the business context to every persona")
	limitFlags(cmd, &opts.Limits)
	f.BoolVar(&opts.asJSON, "json", false, jsonHelp)
	cmd.MarkFlagsMutuallyExclusive("pr", "no-commit")
}

// buildFlags adds the flags of a new feature's pipeline, by itself or in a batch.
func (a *app) buildFlags(cmd *cobra.Command, opts *runOptions) {
	f := cmd.Flags()
	choiceFlag(cmd, &opts.PauseAfter, "pause-after", "stop for review after a `STAGE`", flow.PausePoints)
	choiceFlag(cmd, &opts.FromStage, "from-stage", "start at a `STAGE`, with the documents that exist", append([]string{"nigel", "codey"}, flow.StageNames...))
	f.BoolVar(&opts.Interactive, "interactive", false, "write the spec in conversation with Alex, even if there is one")
	f.BoolVar(&opts.WithStories, "with-stories", false, "have Cass write stories, even for a technical feature")
	f.BoolVar(&opts.SkipStories, "skip-stories", false, "test the spec's rules directly, without Cass")
	f.BoolVar(&opts.dryRun, "dry-run", false, dryRunHelp)
	f.BoolVar(&opts.sequential, "sequential", false, "build several features one at a time, in this checkout")
	f.Func("max-concurrency", "how many features to build at once, a `NUMBER`", func(text string) (err error) {
		if opts.concurrency, err = strconv.Atoi(text); err != nil || opts.concurrency < 1 {
			return errors.New("use a whole number from 1 up")
		}
		return nil
	})
	cmd.PreRun = func(*cobra.Command, []string) {
		opts.FromStage = cmp.Or(map[string]string{"nigel": "nigel-spec", "codey": "codey-plan"}[opts.FromStage], opts.FromStage)
	}
	a.runFlags(cmd, opts)
}
