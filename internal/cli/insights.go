package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"murmur8/internal/config"
	"murmur8/internal/insights"
	"murmur8/internal/tui"
)

type insightsOptions struct{ bottlenecks, failures, feedback, json bool }

// insightsReport holds the analyses that were asked for.
type insightsReport struct {
	Bottlenecks *insights.Finding[insights.Bottlenecks] `json:"bottlenecks,omitempty"`
	Failures    *insights.Finding[insights.Failures]    `json:"failures,omitempty"`
	Anomalies   *insights.Finding[insights.Anomalies]   `json:"anomalies,omitempty"`
	Trends      *insights.Finding[insights.Trends]      `json:"trends,omitempty"`
	Feedback    *insights.Finding[insights.Feedback]    `json:"feedback,omitempty"`
}

func (a *app) insightsCommand() *cobra.Command {
	var opts insightsOptions
	cmd := &cobra.Command{
		Use:   "insights",
		Short: "Find slow stages, failure patterns and trends",
		Long: `Analyse the history: where the time goes, where runs fail, which recent runs
were unusually slow, and whether things are getting better.

With --feedback, show how well the personas' ratings of each other foretell
failure, and which minRatingThreshold would have served best.`,
		Example: `  murmur8 insights
  murmur8 insights --failures --json
  murmur8 insights --feedback`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.inProject(func(root string, _ []string) error { return a.showInsights(root, opts) }),
	}
	flags := cmd.Flags()
	flags.BoolVar(&opts.bottlenecks, "bottlenecks", false, "only where the time goes")
	flags.BoolVar(&opts.failures, "failures", false, "only where runs fail")
	flags.BoolVar(&opts.feedback, "feedback", false, "analyse the ratings instead")
	flags.BoolVar(&opts.json, "json", false, "print JSON")
	return cmd
}

func (a *app) showInsights(root string, opts insightsOptions) error {
	runs, skipped, err := insights.Load(root)
	if err != nil {
		return err
	}
	a.warnSkipped(skipped)
	var r insightsReport
	if opts.feedback {
		cfg, err := config.LoadFeedback(root)
		if err != nil {
			return err
		}
		r.Feedback = new(insights.AnalyseFeedback(runs, cfg))
	} else {
		all := !opts.bottlenecks && !opts.failures
		if all || opts.bottlenecks {
			r.Bottlenecks = new(insights.FindBottlenecks(runs))
		}
		if all || opts.failures {
			r.Failures = new(insights.FindFailures(runs))
		}
		if all {
			r.Anomalies, r.Trends = new(insights.FindAnomalies(runs)), new(insights.FindTrends(runs))
		}
	}
	switch {
	case opts.json:
		return a.writeJSON(r)
	case len(runs) == 0 && !opts.feedback:
		fmt.Fprintln(a.stdout, noHistory)
	default:
		insightsView{out: a.stdout, charts: tui.IsTerminal(a.stdout)}.show(r, len(runs))
	}
	return nil
}
