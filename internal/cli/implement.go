package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"murmur8/internal/blueprint"
	"murmur8/internal/flow"
	"murmur8/internal/run"
)

// maxRequest is far above any description, and below what a model could read.
const maxRequest = 256 << 10

type runOptions struct {
	flow.Options
	from           string
	dryRun, asJSON bool
}

func (a *app) implementCommand() *cobra.Command {
	var opts runOptions
	cmd := &cobra.Command{
		Use: "implement [slug]", Aliases: []string{"implement-feature"},
		Short: "Take one feature from a sentence to a proven commit",
		Long: `Alex, Cass, Nigel and Codey work in turn, and murmur8 checks each of them. The spec, stories,
tests, plan, code and EVIDENCE.md go into one commit, after a preview.
With neither a description nor a spec, Alex writes the spec in conversation with you.

Without a terminal, a question makes the run wait (exit code 3): see "murmur8 answer".
If the feature has an unfinished run, this goes on with it.`,
		Example: `  murmur8 implement late-fees --describe "Charge a fee for overdue books"
  murmur8 implement late-fees --from request.md --yes
  murmur8 implement late-fees --from-stage codey-implement`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 {
				return fmt.Errorf("give one feature. If that is one name, put it in quotes: %q", strings.Join(args, " "))
			}
			return nil
		},
		ValidArgsFunction: a.completeFeature,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.completeOptions(cmd, &opts); err != nil {
				return err
			}
			ctx, stop := interruptible(cmd)
			defer stop()
			return a.withRuns(func(p *project) error { return a.implement(ctx, p, strings.Join(args, ""), opts) })
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&opts.Request, "describe", "", "what to build, in `TEXT`")
	f.StringVar(&opts.from, "from", "", "read what to build from a `FILE`, or - for standard input")
	choiceFlag(cmd, &opts.PauseAfter, "pause-after", "stop for review after a `STAGE`", flow.PausePoints)
	choiceFlag(cmd, &opts.FromStage, "from-stage", "start at a `STAGE`, with the documents that exist", append([]string{"nigel", "codey"}, flow.StageNames...))
	f.BoolVar(&opts.Interactive, "interactive", false, "write the spec in conversation with Alex, even if there is one")
	f.BoolVar(&opts.WithStories, "with-stories", false, "have Cass write stories, even for a technical feature")
	f.BoolVar(&opts.SkipStories, "skip-stories", false, "test the spec's rules directly, without Cass")
	f.BoolVar(&opts.dryRun, "dry-run", false, "check that a run could start and show its calls; change nothing")
	runFlags(cmd, &opts)
	cmd.MarkFlagsMutuallyExclusive("describe", "from")
	return cmd
}

func (a *app) completeOptions(cmd *cobra.Command, opts *runOptions) (err error) {
	opts.FromStage = cmp.Or(map[string]string{"nigel": "nigel-spec", "codey": "codey-plan"}[opts.FromStage], opts.FromStage)
	opts.Request, err = a.textFrom(cmd, "describe", opts.Request, opts.from)
	return err
}

// textFrom returns what the user gave in a text flag, or in the file of --from.
func (a *app) textFrom(cmd *cobra.Command, flag, text, file string) (string, error) {
	source := "--" + flag
	if cmd.Flags().Changed("from") {
		in := a.stdin
		if source = file; file != "-" {
			opened, err := os.Open(file)
			if err != nil {
				return "", fmt.Errorf("--from: %w", err)
			}
			defer opened.Close()
			in = opened
		}
		data, err := io.ReadAll(io.LimitReader(in, maxRequest+1))
		if err != nil {
			return "", fmt.Errorf("--from: %w", err)
		}
		if len(data) > maxRequest {
			return "", fmt.Errorf("%s is over the limit of %d KB. Shorten it, or put the background in %s/", file, maxRequest>>10, blueprint.BusinessContext)
		}
		text = blueprint.Text(data)
	} else if !cmd.Flags().Changed(flag) {
		return "", nil
	}
	switch text = strings.TrimSpace(text); {
	case text == "":
		return "", fmt.Errorf("%s is empty. Say what you want in a sentence or more", source)
	case strings.ContainsRune(text, 0):
		return "", fmt.Errorf("%s is not text. Save it as plain text or Markdown", source)
	}
	return text, nil
}

func (a *app) implement(ctx context.Context, p *project, name string, opts runOptions) error {
	if name == "" {
		unfinished := slices.DeleteFunc(p.list(), run.State.Over)
		if len(unfinished) != 1 {
			return errors.New(`name the feature, as in: murmur8 implement late-fees --describe "Charge a fee for overdue books"`)
		}
		name = unfinished[0].Slug
	}
	feature, err := blueprint.Find(p.Repo.Root, name)
	if err != nil {
		return err
	}
	return a.start(ctx, p, flow.Implement, feature, opts)
}
