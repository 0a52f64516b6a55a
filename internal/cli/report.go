package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"murmur8/internal/history"
	"murmur8/internal/plain"
	"murmur8/internal/report"
)

func (a *app) reportCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use: "report", Short: "Write one HTML page of every feature, its proof and its runs",
		Long: `Writes a page that needs no network: criteria with their tests and results, handoffs, refinements
with their diffs, and charts of time and cost. It shows what the evidence records, and runs no test.`,
		Example: "  murmur8 report\n  murmur8 report --output site/index.html",
		Args:    cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.inProject(func(root string, _ []string) error { return a.writeReport(root, output) }),
	}
	cmd.Flags().StringVarP(&output, "output", "o", "murmur8-report.html", "write to this `file`, or to standard output for -")
	return cmd
}

func (a *app) writeReport(root, output string) error {
	if _, err := os.Stat(filepath.Join(root, ".blueprint")); err != nil {
		return fmt.Errorf("%s has no .blueprint folder. Go to your project, or set this one up with `murmur8 init`", root)
	}
	if err := checkReportFile(output); err != nil {
		return err
	}
	entries, skipped, err := history.Load(root)
	if err != nil {
		skipped = append(skipped, fmt.Errorf("the report leaves out the history: %w", err))
	}
	a.warnSkipped(skipped)
	r, err := report.Gather(root, entries)
	if err != nil {
		return err
	}
	page, err := r.HTML()
	if err != nil {
		return err
	}
	if output == "-" {
		_, err = a.stdout.Write(page)
		return err
	}
	if err := os.MkdirAll(filepath.Dir(output), 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(output, page, 0o666); err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "Wrote %s: %s, %d proven.\n", plain.Clean(output), countOf(len(r.Features), "feature"), r.Proven())
	return nil
}

// checkReportFile lets a report replace only another report.
func checkReportFile(name string) error {
	info, _ := os.Stat(name) // writing will say what else is wrong
	if name == "" || info != nil && info.IsDir() {
		return fmt.Errorf("--output needs the name of a file, as in %s", filepath.Join(name, "report.html"))
	}
	if name == "-" || info == nil || info.Size() == 0 {
		return nil
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 1024))
	if err == nil && !report.IsPage(start) {
		return fmt.Errorf("%s exists and is not a report. Remove it, or name another file with --output", name)
	}
	return err
}
