package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"murmur8/internal/history"
	"murmur8/internal/plain"
	"murmur8/internal/tui"
)

var historyStatuses = []string{"success", "failed", "paused", "user-aborted", "partial"}

type exportOptions struct {
	format, since, until, status, feature, output string
	json                                          bool
}

type entryWriter func(io.Writer, []*history.Stored) error

func (a *app) historyExportCommand() *cobra.Command {
	var opts exportOptions
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Export runs as CSV or JSON",
		Long: `Print the runs in the order recorded, or write them to a file. Filters combine.
Dates are UTC days, both ends included, and apply to when a run ended.`,
		Example: `  murmur8 history export --since 2026-04-01 --until 2026-04-30
  murmur8 history export --status failed --format json --output reports/failed.json`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.inProject(func(root string, _ []string) error { return a.exportHistory(root, opts) }),
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.format, "format", "csv", "csv or json")
	flags.BoolVar(&opts.json, "json", false, "the same as --format json")
	flags.StringVar(&opts.since, "since", "", "the first day, as `YYYY-MM-DD`")
	flags.StringVar(&opts.until, "until", "", "the last day, as `YYYY-MM-DD`")
	flags.StringVar(&opts.status, "status", "", "only runs that ended so: "+strings.Join(historyStatuses, ", "))
	flags.StringVar(&opts.feature, "feature", "", "only runs of this `slug`")
	flags.StringVar(&opts.output, "output", "", "write to this `file`")
	cmd.MarkFlagsMutuallyExclusive("format", "json")
	for flag, complete := range map[string]cobra.CompletionFunc{
		"format":  cobra.FixedCompletions([]string{"csv", "json"}, cobra.ShellCompDirectiveNoFileComp),
		"status":  cobra.FixedCompletions(historyStatuses, cobra.ShellCompDirectiveNoFileComp),
		"feature": a.completeHistorySlug,
		"since":   cobra.NoFileCompletions,
		"until":   cobra.NoFileCompletions,
	} {
		_ = cmd.RegisterFlagCompletionFunc(flag, complete) // fails only for a flag that does not exist
	}
	return cmd
}

func (a *app) exportHistory(root string, opts exportOptions) error {
	write := entryWriter(history.WriteCSV)
	if opts.json || strings.EqualFold(opts.format, "json") {
		write = history.WriteJSON
	} else if !strings.EqualFold(opts.format, "csv") {
		return fmt.Errorf("invalid --format %q. Valid formats: csv, json", opts.format)
	}
	keep, err := opts.filter()
	if err != nil {
		return err
	}
	entries, err := a.storedEntries(root, keep)
	if err != nil {
		return err
	}
	if opts.output == "" {
		return a.exportEntries(write, entries)
	}
	if err := exportToFile(root, opts.output, write, entries); err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "Exported %s to %s\n", countOf(len(entries), "run"), plain.Clean(opts.output))
	return nil
}

func (o exportOptions) filter() (func(*history.Stored) bool, error) {
	status := strings.ToLower(o.status)
	if status != "" && !slices.Contains(historyStatuses, status) {
		return nil, fmt.Errorf("invalid --status %q. Valid statuses: %s", o.status, strings.Join(historyStatuses, ", "))
	}
	since, sinceErr := exportDay("since", o.since)
	until, untilErr := exportDay("until", o.until)
	if err := errors.Join(sinceErr, untilErr); err != nil {
		return nil, err
	}
	if o.until != "" && until.Before(since) {
		return nil, fmt.Errorf("--since %s is after --until %s", o.since, o.until)
	}
	end := until.AddDate(0, 0, 1)
	return func(e *history.Stored) bool {
		return (status == "" || e.Status == status) &&
			(o.feature == "" || e.Slug == o.feature) &&
			(o.since == "" || !e.CompletedAt.Before(since)) &&
			(o.until == "" || !e.CompletedAt.IsZero() && e.CompletedAt.Before(end))
	}, nil
}

func exportDay(flag, text string) (time.Time, error) {
	day, err := time.Parse(time.DateOnly, text)
	if err != nil && text != "" {
		return day, fmt.Errorf("invalid --%s %q: give a real date as YYYY-MM-DD", flag, text)
	}
	return day, nil
}

// exportEntries prints entries: exactly in a pipe, and cleaned on a terminal.
func (a *app) exportEntries(write entryWriter, entries []*history.Stored) error {
	var shown strings.Builder
	out := a.stdout
	if tui.IsTerminal(out) {
		out = &shown
	}
	if err := write(out, entries); err != nil {
		return err
	}
	_, err := fmt.Fprintln(a.stdout, plain.Clean(shown.String()))
	return err
}

func exportToFile(root, path string, write entryWriter, entries []*history.Stored) error {
	source, _ := os.Stat(history.Path(root))
	if target, _ := os.Stat(path); os.SameFile(source, target) {
		return fmt.Errorf("%s is the history itself: choose another file for --output", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file, entries), file.Close())
}
