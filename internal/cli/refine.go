package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"murmur8/internal/blueprint"
	"murmur8/internal/flow"
	"murmur8/internal/plain"
)

// maxAttachment is above any screenshot, and about the most that a model takes.
const maxAttachment = 20 << 20

func (a *app) refineCommand() *cobra.Command {
	var opts runOptions
	cmd := &cobra.Command{
		Use: "refine <slug>", Aliases: []string{"refine-feature"},
		Short: "Change a finished feature, and prove the change",
		Long: `Alex turns your feedback into a change to the spec, which you approve as a diff. Cass and Nigel
change only what it affects. The run then always pauses, before Codey touches any code.`,
		Example: `  murmur8 refine late-fees
  murmur8 refine late-fees --feedback "The cap should be $6.00"
  go test ./... | murmur8 refine late-fees --from - --attach screenshot.png`,
		Args: needsArgs(1, 1), ValidArgsFunction: a.completeFeature,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if opts.Request, err = a.textFrom(cmd, "feedback", opts.Request, opts.from); err != nil {
				return err
			}
			for i, file := range opts.Attachments {
				if opts.Attachments[i], err = attachment(file); err != nil {
					return err
				}
			}
			ctx, stop := interruptible(cmd)
			defer stop()
			return a.withRuns(func(p *project) error {
				feature, err := builtFeature(p.Repo.Root, args[0])
				if err != nil {
					return err
				}
				return a.start(ctx, p, flow.Refine, feature, opts)
			})
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&opts.Request, "feedback", "", "what needs to change, in `TEXT`")
	f.StringVar(&opts.from, "from", "", "read the feedback from a `FILE`, or - for standard input")
	f.StringArrayVar(&opts.Attachments, "attach", nil, "a screenshot or other `FILE` for Alex to read; may be repeated")
	f.Bool("no-pause", false, "has no effect: the pause before Codey cannot be passed")
	a.runFlags(cmd, &opts)
	cmd.MarkFlagsMutuallyExclusive("feedback", "from")
	return cmd
}

func attachment(file string) (string, error) {
	info, err := os.Stat(file)
	switch {
	case err != nil:
		return "", fmt.Errorf("--attach: %w", err)
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("--attach: %s is not a file. Attach files one by one", file)
	case info.Size() > maxAttachment:
		return "", fmt.Errorf("--attach: %s is over the limit of %d MB. Crop it, or attach the part that matters", file, maxAttachment>>20)
	}
	return filepath.Abs(file)
}

func builtFeature(root, name string) (blueprint.Feature, error) {
	feature, err := blueprint.Find(root, name)
	if _, missing := os.Stat(filepath.Join(root, feature.Spec())); err == nil && missing != nil {
		err = fmt.Errorf("%s was not found, so there is nothing to refine.%s To build a new feature: murmur8 implement %s",
			feature.Spec(), didYouMean(nearest(feature.Slug, blueprint.Features(root))), plain.ShellWord(feature.Slug))
	}
	return feature, err
}
