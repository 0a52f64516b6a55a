package cli

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"murmur8/internal/history"
	"murmur8/internal/plain"
	"murmur8/internal/run"
	"murmur8/internal/tui"
)

func (a *app) statusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "status [slug]", Short: "Show how runs stand, and what each is waiting for",
		Example: "  murmur8 status\n  murmur8 status late-fees --json",
		Args:    needsArgs(0, 1), ValidArgsFunction: a.completeRun,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return a.withRuns(func(p *project) error { return a.listRuns(p.list(), asJSON) })
			}
			return a.withRun(args[0], func(p *project, state run.State, slug string) error {
				// A feature whose own run has ended may still have to land.
				if batch, found := p.batchOf(state); found && state.Over() && isOpenIn(batch, slug) {
					state = batch
				}
				if !asJSON {
					fmt.Fprintf(a.stdout, "Run %s: %s\n", state.ID, state.Status)
				}
				return a.show(a.stdout, p, state, asJSON)
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, jsonHelp)
	return cmd
}

func (a *app) listRuns(states []run.State, asJSON bool) error {
	results, rows := []result{}, [][]string{}
	for _, state := range states {
		next := ""
		switch q := state.Question; {
		case q != nil && q.Open:
			next = "murmur8 answer " + plain.ShellWord(state.Slug) + ` "your answer"`
		case q != nil:
			// Pasted without the brackets, it would give the first answer.
			next = "murmur8 answer " + plain.ShellWord(state.Slug) + " <" + strings.Join(q.Choices, "|") + ">"
		case state.Task != nil:
			next = "murmur8 submit " + plain.ShellWord(state.Slug)
		case !state.Over() && state.Status != run.Running:
			next = "murmur8 resume " + plain.ShellWord(state.Slug)
		}
		results = append(results, resultOf(state))
		rows = append(rows, []string{state.Slug, string(state.Status), state.Stage, history.Duration(state.WorkedMs), history.Money(state.Cost), next})
	}
	switch {
	case asJSON:
		return a.writeJSON(results)
	case len(rows) == 0:
		fmt.Fprintln(a.stdout, `No runs yet. Start one: murmur8 implement <name> --describe "..."`)
	default:
		tui.Table(a.stdout, []string{"SLUG", "STATUS", "STAGE", "TIME", "COST", "NEXT"}, rows)
	}
	return nil
}

func (a *app) logsCommand() *cobra.Command {
	var asJSON, full bool
	cmd := &cobra.Command{
		Use: "logs <slug>", Short: "Show what happened in a feature's latest run",
		Example: "  murmur8 logs late-fees\n  murmur8 logs late-fees --full",
		Args:    needsArgs(1, 1), ValidArgsFunction: a.completeRun,
		RunE: func(_ *cobra.Command, args []string) error {
			return a.withRun(args[0], func(_ *project, state run.State, _ string) error { return a.showLogs(state, full, asJSON) })
		},
	}
	cmd.Flags().BoolVar(&full, "full", false, "also print every prompt and reply")
	cmd.Flags().BoolVar(&asJSON, "json", false, jsonHelp)
	cmd.MarkFlagsMutuallyExclusive("full", "json")
	return cmd
}

func (a *app) showLogs(state run.State, full, asJSON bool) error {
	events, err := state.Events()
	if err != nil {
		return err
	}
	if asJSON {
		return a.writeJSON(map[string]any{"runId": state.ID, "events": events, "calls": state.Path("calls")})
	}
	for _, e := range events {
		text := strings.ReplaceAll(strings.TrimSpace(e.Text), "\n", "\n"+strings.Repeat(" ", 24))
		fmt.Fprintf(a.stdout, "%s %-8s %-5s %s\n", e.At.Local().Format(time.TimeOnly), e.Kind, e.Persona, plain.Clean(text))
	}
	calls, err := os.ReadDir(state.Path("calls"))
	for _, file := range calls {
		if full && strings.HasSuffix(file.Name(), ".md") {
			text, _ := os.ReadFile(state.Path("calls", file.Name()))
			fmt.Fprintf(a.stdout, "\n===== %s =====\n%s", file.Name(), plain.Clean(string(text)))
		}
	}
	fmt.Fprintln(a.stdout, "\nPrompts, replies and the agents' raw output:", plain.Clean(state.Path("calls")))
	return err
}
