package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"murmur8/internal/murm"
	"murmur8/internal/plain"
)

func (a *app) rollbackCommand() *cobra.Command {
	return a.roller(&cobra.Command{
		Use: "rollback <slug>", Short: "Take a feature and its refinements back out, with new commits",
		Example: "  murmur8 rollback late-fees --dry-run", Args: needsArgs(1, 1), ValidArgsFunction: a.completeFeature,
	}, slugsOf)
}

func (a *app) murmRollbackCommand() *cobra.Command {
	return a.roller(&cobra.Command{
		Use: "rollback", Short: "Take back every feature that the latest batch landed",
		Example: "  murmur8 murm rollback --dry-run", Args: cobra.NoArgs,
	}, func(p *project, _ []string) (slugs []string, err error) {
		if len(p.batches()) == 0 {
			return nil, errors.New("no batch of this murmur8 is on record. The npm original's commits have no trailer to find them by; use `git revert`")
		}
		members, err := p.members(p.batches()[0])
		for _, m := range members {
			if m.Landed != "" {
				slugs = append(slugs, m.Slug)
			}
		}
		return slugs, err
	})
}

// dependantsUnderWay warns of the features that an unfinished batch has yet to land on top of these.
func (p *project) dependantsUnderWay(slugs []string) (warnings []string) {
	for _, state := range p.batches() {
		members, _ := p.members(state) // `murm status` names a batch that cannot be read
		for _, m := range members {
			if i := slices.IndexFunc(m.Needs, func(slug string) bool { return slices.Contains(slugs, slug) }); i >= 0 && !state.Over() && !m.IsSettled() {
				warnings = append(warnings, m.Slug+", which its batch has yet to land, depends on "+m.Needs[i]+".")
			}
		}
	}
	return warnings
}

func (a *app) roller(cmd *cobra.Command, choose func(*project, []string) ([]string, error)) *cobra.Command {
	var dryRun, force bool
	cmd.Long = "Finds the commits by their trailer, and runs the tests without them first. If later work depends on them, it says so and changes nothing."
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only say what would be reverted")
	cmd.Flags().BoolVar(&force, "force", false, "go on although later work depends on it")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.withBatches(cmd, func(ctx context.Context, p *project) error {
			slugs, err := choose(p, args)
			if err != nil {
				return err
			}
			rollback, err := murm.PlanRollback(ctx, p.Project, slugs)
			if err != nil {
				return err
			}
			if len(rollback.Commits) == 0 {
				return fmt.Errorf("this branch has no commit of %s that is not reverted already. Commits are found by their Murmur8-Feature trailer", cmp.Or(strings.Join(slugs, ", "), "the batch"))
			}
			for _, c := range rollback.Commits {
				subject, _, _ := strings.Cut(c.Message, "\n")
				fmt.Fprintln(a.stdout, c.Commit.Short(), plain.Clean(subject))
			}
			rollback.Warnings = append(rollback.Warnings, p.dependantsUnderWay(slugs)...)
			for _, warning := range rollback.Warnings {
				fmt.Fprintln(a.stderr, "Warning:", plain.Clean(strings.ReplaceAll(warning, "passed before the feature", "pass with it")))
			}
			switch {
			case dryRun:
				fmt.Fprintln(a.stdout, "These would be reverted. Nothing was changed.")
				return nil
			case len(rollback.Warnings) > 0 && !force:
				return errors.New("later work depends on this, so nothing was changed. To roll back regardless, add --force")
			}
			top, err := rollback.Apply(p.Project)
			if err == nil {
				fmt.Fprintf(a.stdout, "Reverted %s; the branch is now at %s.\n", countOf(len(rollback.Commits), "commit"), top.Short())
			}
			return err
		})
	}
	return cmd
}
