package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"murmur8/internal/plain"
	"murmur8/internal/queue"
)

func (a *app) queueCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "queue",
		Short: "Show which features are under way, waiting, completed or failed",
		Long: `Show where each feature stands, from .claude/implement-queue.json.
Runs keep that file current. For one run in detail, use murmur8 status.`,
		Example: "  murmur8 queue\n  murmur8 queue --json\n  murmur8 queue reset",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			return fmt.Errorf("unknown command %q for %q. The only one is reset", args[0], cmd.CommandPath())
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.inProject(func(root string, _ []string) error {
			view, err := queue.Read(root)
			if err != nil {
				return err
			}
			if asJSON {
				return a.writeJSON(json.RawMessage(view))
			}
			fmt.Fprint(a.stdout, plain.Clean(queueText(gjson.ParseBytes(view))))
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the queue as JSON")
	cmd.AddCommand(&cobra.Command{
		Use:               "reset",
		Short:             "Empty the queue",
		Long:              "Empty the queue. It is only a view, so unfinished runs can still be resumed.",
		Example:           "  murmur8 queue reset",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.inProject(func(root string, _ []string) error {
			err := queue.Reset(root)
			if err == nil {
				fmt.Fprintln(a.stdout, "The queue is reset. It is only a view: end an unfinished run with `murmur8 abort <slug>`.")
			}
			return err
		}),
	})
	return cmd
}

func queueText(view gjson.Result) string {
	var out strings.Builder
	if current := view.Get("current"); queue.SlugOf(current) == "" {
		out.WriteString("Current: (none)\n")
	} else {
		fmt.Fprintf(&out, "Current: %s%s%s\n", queue.SlugOf(current), queueField(current, "stage", " (stage: %s)"), queueField(current, "startedAt", ", started %s"))
	}

	out.WriteString("\nQueues:\n")
	for _, persona := range []string{"Alex", "Cass", "Nigel", "Codey"} {
		var slugs []string
		for _, entry := range view.Get(strings.ToLower(persona) + "Queue").Array() {
			slugs = append(slugs, queue.SlugOf(entry))
		}
		line := fmt.Sprintf("  %-6s %d pending  %s", persona+":", len(slugs), strings.Join(slugs, ", "))
		fmt.Fprintln(&out, strings.TrimRight(line, " "))
	}

	for _, heading := range []string{"Completed", "Failed"} {
		for i, entry := range view.Get(strings.ToLower(heading)).Array() {
			if i == 0 {
				fmt.Fprintf(&out, "\n%s:\n", heading)
			}
			fmt.Fprintln(&out, "  - "+queue.SlugOf(entry)+
				queueField(entry, "completedAt", " (%s)")+queueField(entry, "testCount", ", tests: %s")+queueField(entry, "commitHash", ", commit %.7s")+
				queueField(entry, "stage", " at %s")+queueField(entry, "reason", ": %s"))
		}
	}
	fmt.Fprintf(&out, "\nLast updated: %s\n", cmp.Or(view.Get("lastUpdated").Str, "never"))
	return out.String()
}

// queueField formats the first line of an entry's field, if it has one.
func queueField(entry gjson.Result, key, format string) string {
	line, _, _ := strings.Cut(entry.Get(key).String(), "\n")
	if line == "" {
		return ""
	}
	return fmt.Sprintf(format, line)
}
