package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"murmur8/internal/plain"
	"murmur8/internal/tui"
)

func (a *app) validateCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "validate",
		Short: "Check that everything a run needs is in place",
		Long: `Check git, the settings, each persona's agent, the test runner and the
specifications, without calling a model. Each failure comes with its fix, and
makes the exit code 1. Telemetry that could not be delivered is sent again.`,
		Example:           "  murmur8 validate\n  murmur8 validate --json",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.RunE = a.inProject(func(root string, _ []string) error { return a.validate(cmd.Context(), root, asJSON) })
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the checks as JSON")
	return cmd
}

func (a *app) validate(ctx context.Context, root string, asJSON bool) error {
	checks := slices.Concat(projectChecks(root), gitChecks(root), configuredChecks(ctx, root), specChecks(root), telemetryChecks(ctx, root))
	if err := context.Cause(ctx); err != nil {
		return err
	}
	failures := 0
	for _, c := range checks {
		if c.Status == checkFailed {
			failures++
		}
	}
	if asJSON {
		if err := a.writeJSON(map[string]any{"success": failures == 0, "checks": checks}); err != nil {
			return err
		}
	} else {
		a.printChecks(checks)
		if failures == 0 {
			fmt.Fprintln(a.stdout, "All checks passed. The project is ready for a run.")
		}
	}
	if failures > 0 {
		return fmt.Errorf("%s failed", countOf(failures, "check"))
	}
	return nil
}

func (a *app) printChecks(checks []check) {
	for _, c := range checks {
		mark := "[" + strings.ToUpper(c.Status) + "]"
		if tui.IsTerminal(a.stdout) {
			mark = map[string]string{checkPassed: "✓", checkFailed: "✗", checkNote: "!"}[c.Status]
		}
		fmt.Fprintf(a.stdout, "%s %s: %s\n", mark, plain.Clean(c.Name), strings.Join(strings.Fields(plain.Clean(c.Detail)), " "))
		if c.Fix != "" {
			fmt.Fprintf(a.stdout, "  Fix: %s\n", plain.Clean(c.Fix))
		}
	}
	fmt.Fprintln(a.stdout)
}
