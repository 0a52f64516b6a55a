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

	concurrency                int
	sequential, force, verbose bool
}

func (a *app) implementCommand() *cobra.Command {
	var opts runOptions
	cmd := &cobra.Command{
		Use: "implement [slug...]", Aliases: []string{"implement-feature"},
		Short: "Take one feature from a sentence to a proven commit",
		Long: `Alex, Cass, Nigel and Codey work in turn, and murmur8 checks each of them. The spec, stories,
tests, plan, code and EVIDENCE.md go into one commit, after a preview.
With neither a description nor a spec, Alex writes the spec in conversation with you.

Without a terminal, a question makes the run wait (exit code 3): see "murmur8 answer".
If the feature has an unfinished run, this goes on with it. Several slugs start a batch: see "murmur8 murm".`,
		Example: `  murmur8 implement late-fees --describe "Charge a fee for overdue books"
  murmur8 implement late-fees --from request.md --yes
  murmur8 implement late-fees --from-stage codey-implement`,
		ValidArgsFunction: a.completeFeature,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if opts.Request, err = a.textFrom(cmd, "describe", opts.Request, opts.from); err != nil {
				return err
			}
			if len(args) > 1 && opts.Issue > 0 {
				return errors.New("--issue describes one feature, so name one at most")
			}
			if len(args) > 1 {
				return a.withBatches(cmd, func(ctx context.Context, p *project) error { return a.startBatch(ctx, p, args, opts) })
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
	issueFlag(cmd, &opts)
	a.buildFlags(cmd, &opts)
	cmd.MarkFlagsMutuallyExclusive("describe", "from")
	return cmd
}

// textFrom returns what the user gave in a text flag, or in the file of --from.
func (a *app) textFrom(cmd *cobra.Command, flag, text, file string) (string, error) {
	source := "--" + flag
	if cmd.Flags().Changed("from") {
		var err error
		if text, err = a.readText(file, maxRequest); err != nil {
			return "", fmt.Errorf("--from: %w", err)
		}
		source = file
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

// readText reads a file, or standard input for "-".
func (a *app) readText(file string, limit int) (string, error) {
	in := a.stdin
	if file != "-" {
		opened, err := os.Open(file)
		if err != nil {
			return "", err
		}
		defer opened.Close()
		in = opened
	}
	data, err := io.ReadAll(io.LimitReader(in, int64(limit)+1))
	if len(data) > limit {
		size := fmt.Sprint(limit>>10, " KB")
		if limit >= 1<<20 {
			size = fmt.Sprint(limit>>20, " MB")
		}
		return "", fmt.Errorf("%s is over the limit of %s. Keep the part that matters", file, size)
	}
	if file == "-" {
		a.piped = string(data)
	}
	return blueprint.Text(data), err
}

func (a *app) implement(ctx context.Context, p *project, name string, opts runOptions) error {
	title, err := addIssue(ctx, p, &opts)
	if err != nil {
		return err
	}
	if name = cmp.Or(name, shortSlug(title)); name == "" {
		unfinished := slices.DeleteFunc(p.list(), func(state run.State) bool { return state.Over() || state.Batch != "" || state.Flow == flow.Fix })
		if len(unfinished) != 1 {
			return errors.New(`name the feature, as in: murmur8 implement late-fees --describe "Charge a fee for overdue books"`)
		}
		name = append(unfinished[0].Members, unfinished[0].Slug)[0]
	}
	feature, err := blueprint.Find(p.Repo.Root, name)
	if err != nil {
		return err
	}
	return a.start(ctx, p, flow.Implement, feature, opts)
}
