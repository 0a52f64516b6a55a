package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"murmur8/internal/blueprint"
	"murmur8/internal/plain"
	"murmur8/internal/prompt"
	"murmur8/internal/tui"
)

const backlogExample = `murmur8 backlog add shelf-map "Show where a title sits in the building"`

func (a *app) backlogCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "backlog",
		Short: "List the features still to be built, or add one",
		Long: `List the rows of ` + blueprint.Backlog + `, the most urgent first.
murmur8 murm --backlog builds those that are ready.`,
		Example: "  murmur8 backlog\n  murmur8 backlog --json\n  " + backlogExample,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			return fmt.Errorf("unknown command %q for %q. The only one is add", args[0], cmd.CommandPath())
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.inProject(func(root string, _ []string) error { return a.listBacklog(root, asJSON) }),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the rows as JSON")
	cmd.AddCommand(a.backlogAddCommand())
	return cmd
}

func (a *app) listBacklog(root string, asJSON bool) error {
	content, err := os.ReadFile(filepath.Join(root, blueprint.Backlog))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	rows, err := blueprint.ParseBacklog(string(content))
	switch {
	case err != nil:
		return err
	case asJSON:
		return a.writeJSON(append([]blueprint.BacklogRow{}, rows...))
	case len(rows) == 0:
		fmt.Fprintln(a.stdout, "The backlog is empty. Add a feature, as in:", backlogExample)
		return nil
	}
	var table [][]string
	for _, r := range rows {
		table = append(table, []string{r.Status, r.Priority, r.Effort, r.Slug, r.Description})
	}
	tui.Table(a.stdout, []string{"STATUS", "PRIORITY", "EFFORT", "SLUG", "DESCRIPTION"}, table)
	return nil
}

func (a *app) backlogAddCommand() *cobra.Command {
	row := blueprint.BacklogRow{Status: blueprint.Ready, Priority: "P2", Effort: "M"}
	var unclear bool
	cmd := &cobra.Command{
		Use:     "add <name> <description>",
		Short:   "Add a feature to the backlog",
		Long:    "Add a row to " + blueprint.Backlog + `. To order two features, write "depends on <slug>" in the later one's description.`,
		Example: "  " + backlogExample + " --priority P1 --effort S",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 2 && strings.TrimSpace(args[1]) != "" {
				return nil
			}
			return fmt.Errorf("usage: %s <name> <description>, with quotes around text that has spaces", cmd.CommandPath())
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.inProject(func(root string, args []string) error {
			feature, err := blueprint.Find(root, strings.TrimPrefix(args[0], "feature_"))
			if err != nil {
				return err
			}
			if row.Slug, row.Description = feature.Slug, args[1]; unclear {
				row.Status = blueprint.Unclear
			}
			if err = addToBacklog(root, row); err == nil {
				fmt.Fprintf(a.stdout, "Added %s to %s (%s, %s, %s).\n", plain.Clean(row.Slug), blueprint.Backlog, row.Status, row.Priority, row.Effort)
			}
			return err
		}),
	}
	gradeFlag(cmd, &row.Priority, "priority", "how urgent it is, most first", "P0", "P1", "P2", "P3")
	gradeFlag(cmd, &row.Effort, "effort", "how large it is", "S", "M", "L", "XL")
	cmd.Flags().BoolVar(&unclear, "unclear", false, "mark it as not ready, so that murm --backlog leaves it")
	return cmd
}

// gradeFlag adds a flag that takes one of a few upper-case grades, and has a default.
func gradeFlag(cmd *cobra.Command, into *string, name, usage string, grades ...string) {
	list := strings.Join(grades, ", ")
	cmd.Flags().Func(name, fmt.Sprintf("%s: %s (default %s)", usage, list, *into), func(text string) error {
		if *into = strings.ToUpper(text); !slices.Contains(grades, *into) {
			return fmt.Errorf("use one of %s", list)
		}
		return nil
	})
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(grades, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

func addToBacklog(root string, row blueprint.BacklogRow) error {
	return blueprint.UpdateBacklog(root, func(content []byte) ([]byte, error) {
		if content == nil {
			content = []byte(prompt.Template(root, "BACKLOG_TEMPLATE.md") + "\n")
		}
		return blueprint.WithBacklogRow(content, row)
	})
}
