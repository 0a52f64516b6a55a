package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"murmur8/internal/agent"
	"murmur8/internal/blueprint"
	"murmur8/internal/flow"
	"murmur8/internal/history"
	"murmur8/internal/insights"
	"murmur8/internal/plain"
	"murmur8/internal/run"
	"murmur8/internal/tui"
)

// start begins a flow for a feature, or goes on with its unfinished run.
func (a *app) start(ctx context.Context, p *project, flowName string, feature blueprint.Feature, opts runOptions) error {
	if a.enterHost(&opts) {
		return a.detach(ctx, p, opts.asJSON)
	}
	if state, found := p.latest(feature.Slug); found && !state.Over() {
		if err := checkSameRun(state, flowName, opts.Options); err != nil {
			return err
		}
		if !opts.dryRun {
			fmt.Fprintf(a.stderr, "Going on with the unfinished run of %s.\n", feature.Slug)
			return a.resume(ctx, p, state, resumption{limits: opts.Limits, asJSON: opts.asJSON})
		}
	}
	if err := a.loadConfig(p); err != nil {
		return err
	}
	opts.OffersSuite = flowName != flow.Refine && !opts.dryRun
	outline, err := flow.Preflight(ctx, p.Project, flowName, feature, opts.Options)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(p.runs, func(state run.State) bool { return state.Conversing }); i >= 0 && outline.Converses {
		return fmt.Errorf("there is one conversation at a time, and Alex is in one about %s.\nFinish it: murmur8 resume %[1]s\nOr end it: murmur8 abort %[1]s", plain.ShellWord(p.runs[i].Slug))
	}
	entries, _, err := history.Load(p.Repo.Root)
	if err != nil && !opts.NoHistory {
		return fmt.Errorf("%w\nThe run could not be recorded. Mend that file, or use --no-history", err)
	}
	forecast := insights.Forecast(slices.DeleteFunc(entries, func(e history.Entry) bool { return (e.Type == flow.Fix) != (flowName == flow.Fix) }))
	if opts.dryRun {
		return a.showOutline(outline, forecast, opts.asJSON)
	}
	r, err := p.store.Create(flowName, feature.Slug, opts.Options)
	if err != nil {
		return err
	}
	for _, other := range p.list() {
		if !other.Over() && other.Batch == "" && other.Members == nil && other.Stage != "alex" && other.Stage != "cass" {
			fmt.Fprintf(a.stderr, "Warning: the run of %s is unfinished. This run takes any tests or code that it has written for your uncommitted work.\n", plain.Clean(other.Slug))
		}
	}
	if forecast != "" {
		fmt.Fprintln(a.stderr, plain.Clean(forecast))
	}
	return a.execute(ctx, p, r, opts.asJSON)
}

// enterHost completes the options of a run that an agent starts, and reports whether it must detach first.
func (a *app) enterHost(opts *runOptions) bool {
	if a.hosted {
		opts.Surrounding = cmp.Or(agent.Surrounding(), agent.Default(), agent.Host)
	}
	a.hosted = a.hosted || opts.Agent == agent.Host
	return a.mustDetach()
}

// checkSameRun refuses flags that an unfinished run would silently ignore.
func checkSameRun(state run.State, flowName string, given flow.Options) error {
	var began flow.Options
	if err := json.Unmarshal(state.Options, &began); err != nil {
		return err
	}
	given.Limits, began.Limits, given.Surrounding, began.Surrounding = flow.Limits{}, flow.Limits{}, "", ""
	began.OffersSuite = false
	if state.Flow == flowName && (reflect.DeepEqual(given, began) || reflect.ValueOf(given).IsZero()) {
		return nil
	}
	return fmt.Errorf("%s has an unfinished run, which keeps the flags that it began with.\nGo on with it: murmur8 resume %[1]s\nOr end it first: murmur8 abort %[1]s", plain.ShellWord(state.Slug))
}

func (a *app) showOutline(outline flow.Outline, forecast string, asJSON bool) error {
	if asJSON {
		return a.writeJSON(outline)
	}
	fmt.Fprintln(a.stdout, plain.Clean(fmt.Sprintf("%s would be built on %s and tested with `%s`. Nothing was changed.\n", outline.Slug, outline.Branch, outline.TestCommand)))
	var rows [][]string
	for _, call := range outline.Calls {
		rows = append(rows, []string{call.Persona, strings.Join(call.Stages, ", "), call.Agent, cmp.Or(call.Model, "its default")})
	}
	tui.Table(a.stdout, []string{"PERSONA", "STAGES", "AGENT", "MODEL"}, rows)
	if forecast != "" {
		fmt.Fprintln(a.stdout, "\n"+plain.Clean(forecast))
	}
	return nil
}
