package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"murmur8/internal/history"
	"murmur8/internal/insights"
	"murmur8/internal/plain"
	"murmur8/internal/tui"
)

func showRunList(out io.Writer, entries []*history.Stored, total int, withCost bool) {
	header := []string{"SLUG", "STATUS", "DATE", "DURATION"}
	if withCost {
		header = []string{"SLUG", "STATUS", "DURATION", "TOTAL COST"}
	}
	rows := make([][]string, len(entries))
	for i, e := range entries {
		if duration := history.Duration(e.TotalDurationMs); withCost {
			rows[i] = []string{e.Slug, e.Status, duration, history.Money(e.TotalCost) + stoppedAt(&e.Entry)}
		} else {
			rows[i] = []string{e.Slug, e.Status, runDate(&e.Entry), duration + stoppedAt(&e.Entry)}
		}
	}
	if !tui.IsTerminal(out) { // with --all, a write per row is most of the time
		buffered := bufio.NewWriter(out)
		defer buffered.Flush()
		out = buffered
	}
	fmt.Fprintf(out, "Pipeline History (showing %d of %s)\n\n", len(entries), countOf(total, "run"))
	tui.Table(out, header, rows)
	if len(entries) < total {
		fmt.Fprintln(out, "\nSee the rest with --all, or one feature with: murmur8 history <slug>")
	}
}

func runDate(e *history.Entry) string {
	if e.CompletedAt.IsZero() {
		return "N/A"
	}
	return e.CompletedAt.Format(time.DateTime)
}

func stoppedAt(e *history.Entry) string {
	switch {
	case e.Status == "failed" && e.FailedStage != "":
		return " (failed at: " + e.FailedStage + ")"
	case e.Status == "paused" && e.PausedAfter != "":
		return " (paused at: " + e.PausedAfter + ")"
	}
	return ""
}

func showFeatureRuns(out io.Writer, entries []*history.Stored) {
	fmt.Fprintf(out, "%s: %s\n", plain.Clean(entries[0].Slug), countOf(len(entries), "run"))
	for _, stored := range entries {
		e := stored.Whole()
		status := cmp.Or(strings.Trim(stoppedAt(&e), " ()"), e.Status)
		facts := []string{runDate(&e), status, history.Duration(e.TotalDurationMs), e.Reason, e.Type, e.Mode}
		if e.TotalCost != nil {
			facts = append(facts, history.Money(e.TotalCost))
		}
		if e.CommitHash != nil && *e.CommitHash != "" {
			facts = append(facts, fmt.Sprintf("commit %.7s", *e.CommitHash))
		}
		facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
		fmt.Fprintf(out, "\n%s\n", plain.Clean(strings.Join(facts, "  ")))
		showStages(out, &e)
		for _, note := range runNotes(&e) {
			fmt.Fprintln(out, plain.Clean(note))
		}
	}
	if slices.ContainsFunc(entries, func(e *history.Stored) bool { return e.ParentRunID != "" }) {
		fmt.Fprintln(out, "\nLineage")
		showLineage(out, entries)
	}
}

// showLineage draws each run under the one that it refines.
func showLineage(out io.Writer, entries []*history.Stored) {
	drawn := map[*history.Stored]bool{}
	var draw func(e *history.Stored, lead string)
	draw = func(e *history.Stored, lead string) {
		drawn[e] = true
		fmt.Fprintln(out, plain.Clean(fmt.Sprintf("%s%.8s  %s  %s  %s", lead, e.RunID, runDate(&e.Entry), cmp.Or(e.Type, "implementation"), e.Status)))
		for _, child := range entries {
			if child.ParentRunID == e.RunID && !drawn[child] {
				draw(child, strings.Replace(lead, "└─", "  ", 1)+"└─ ")
			}
		}
	}
	for _, e := range entries {
		hasParent := slices.ContainsFunc(entries, func(parent *history.Stored) bool { return parent.RunID != "" && parent.RunID == e.ParentRunID })
		if e.RunID != "" && !hasParent {
			draw(e, "")
		}
	}
}

func showStages(out io.Writer, e *history.Entry) {
	header := []string{"STAGE", "STATUS", "DURATION", "INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE", "COST"}
	var rows [][]string
	measured := e.TotalCost != nil
	for _, name := range e.Stages.Names() {
		s := e.Stages[name]
		measured = measured || s.Tokens != nil || s.Cost != nil
		if s.SharedWith != "" {
			rows = append(rows, []string{name, s.Status, "with " + s.SharedWith})
			continue
		}
		rows = append(rows, usageRow(name, s.Status, s.DurationMs, s.Tokens, s.Cost))
	}
	if rows == nil {
		return
	}
	if measured {
		rows = append(rows, usageRow("TOTAL", "", e.TotalDurationMs, e.TotalTokens, e.TotalCost))
	} else {
		header = header[:3]
		for i := range rows {
			rows[i] = rows[i][:3]
		}
	}
	tui.Table(out, header, rows)
}

func usageRow(name, status string, ms int64, tokens *history.Tokens, cost *float64) []string {
	row := []string{name, status, "N/A", "N/A", "N/A", "N/A", "N/A", history.Money(cost)}
	if ms != 0 {
		row[2] = history.Duration(ms)
	}
	if tokens != nil {
		for i, n := range []int64{tokens.Input, tokens.Output, tokens.CacheRead, tokens.CacheWrite} {
			row[3+i] = strconv.FormatInt(n, 10)
		}
	}
	return row
}

// runNotes tells of ratings, retries and decisions at gates.
func runNotes(e *history.Entry) (notes []string) {
	rated := func(reviewer, about string, rating int, issues []string) string {
		note := strings.Join(strings.Fields(fmt.Sprintf("%s rated %s %d/5", reviewer, about, rating)), " ")
		if len(issues) > 0 {
			note += " (" + strings.Join(issues, ", ") + ")"
		}
		return note
	}
	for _, name := range e.Stages.Names() {
		s := e.Stages[name]
		persona, _, _ := strings.Cut(name, "-")
		if f, ok := e.Reviews[name]; s.Feedback == nil && ok {
			s.Feedback = &f
		}
		if f := s.Feedback; f != nil {
			notes = append(notes, rated(persona, f.About, f.Rating, f.Issues))
		}
		if s.Attempts > 1 {
			note := fmt.Sprintf("%s took %d attempts", name, s.Attempts)
			if s.LastStrategy != "" {
				note += ", the last with " + s.LastStrategy
			}
			notes = append(notes, note)
		}
	}
	for _, g := range e.Gates {
		notes = append(notes, "Quality gate: "+rated(g.Reviewer, g.About, g.Rating, g.Issues)+"; decision: "+g.Decision)
	}
	return notes
}

func (a *app) showStats(root string, opts historyOptions) error {
	runs, skipped, err := insights.Load(root)
	if err != nil {
		return err
	}
	a.warnSkipped(skipped)
	s := insights.Summarise(runs)
	if opts.json {
		return a.writeJSON(s)
	}
	if s.Runs == 0 {
		fmt.Fprintln(a.stdout, noHistory)
		return nil
	}
	metrics := [][]string{
		{"Success rate", fmt.Sprintf("%.0f%% (%d/%d runs)", s.SuccessRate, s.Success, s.Runs)},
		{"Total runs", fmt.Sprintf("%d (%d success, %d failed, %d paused)", s.Runs, s.Success, s.Failed, s.Paused)},
		{"Avg pipeline duration", meanText(s.AvgDurationMs)},
	}
	if opts.cost {
		metrics = append(metrics, costMetrics(s.Cost)...)
	}
	var stages [][]string
	for _, stage := range s.Stages {
		stages = append(stages, []string{stage.Stage, meanText(stage.AvgDurationMs), strconv.Itoa(stage.Failures)})
	}
	fmt.Fprintf(a.stdout, "Pipeline Statistics (based on %s)\n\n", countOf(s.Runs, "run"))
	tui.Table(a.stdout, []string{"METRIC", "VALUE"}, metrics)
	fmt.Fprintln(a.stdout)
	tui.Table(a.stdout, []string{"STAGE", "AVG DURATION", "FAILURES"}, stages)
	if worst := s.MostCommonFailures; len(worst) == 1 {
		fmt.Fprintf(a.stdout, "\nMost common failure: %s (%s)\n", worst[0], countOf(s.MostFailures, "failure"))
	} else if len(worst) > 1 {
		fmt.Fprintf(a.stdout, "\nMost common failures: %s (%d each)\n", strings.Join(worst, ", "), s.MostFailures)
	}
	return nil
}

func costMetrics(c *insights.CostStats) [][]string {
	if c == nil {
		return [][]string{{"Avg cost per run", history.Money(nil)}, {"Total cost (all runs)", history.Money(nil)}}
	}
	rows := [][]string{{"Avg cost per run", history.Money(&c.Average)}, {"Total cost (all runs)", history.Money(&c.Total)}}
	if c.MostExpensiveStage != "" {
		rows = append(rows, []string{"Most expensive stage", fmt.Sprintf("%s (%s total)", c.MostExpensiveStage, history.Money(&c.StageTotal))})
	}
	return rows
}

// meanText formats a mean duration, which is 0 when nothing was measured.
func meanText(ms float64) string {
	if ms == 0 {
		return "N/A"
	}
	return history.Duration(int64(ms))
}
