package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"murmur8/internal/plain"
	"murmur8/internal/scaffold"
)

func (a *app) updateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "update",
		Short: "Bring a project's files up to this version, keeping your edits",
		Long: `Bring a project over from an older murmur8, or from the npm original.

A file that is still as it was shipped is replaced, or removed if it is no longer
used. A file that you edited or added stays, and is named with what to do about
it. Features, specifications, settings and history are not touched.
This does not upgrade the murmur8 program itself.`,
		Example:           "  murmur8 update",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.inProject(func(root string, _ []string) error {
			changes, err := scaffold.Update(root)
			for _, action := range []scaffold.Action{scaffold.Created, scaffold.Updated, scaffold.Removed, scaffold.Kept} {
				a.printChanges(changes, action)
			}
			if err == nil {
				fmt.Fprintln(a.stdout, "The project is up to date. Review and commit any changes: git status")
			}
			return err
		}),
	}
}

func (a *app) printChanges(changes []scaffold.Change, action scaffold.Action) {
	for _, change := range changes {
		if change.Action != action {
			continue
		}
		fmt.Fprintf(a.stdout, "  %-8s %s\n", action, plain.Clean(change.Path))
		if change.Advice != "" {
			fmt.Fprintf(a.stdout, "  %-8s %s\n", "", change.Advice)
		}
	}
}
