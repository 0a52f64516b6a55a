package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"murmur8/internal/blueprint"
	"murmur8/internal/flow"
	"murmur8/internal/history"
	"murmur8/internal/insights"
	"murmur8/internal/run"
	"murmur8/internal/tui"
)

// maxRequest is far above any description, and below what a model could read.
const maxRequest = 256 << 10

type implementOptions struct {
	flow.Options
	from           string
	dryRun, asJSON bool
}

func (a *app) implementCommand() *cobra.Command {
	var opts implementOptions
	cmd := &cobra.Command{
		Use: "implement [slug]", Aliases: []string{"implement-feature"},
		Short: "Take one feature from a sentence to a proven commit",
		Long: `Alex, Cass, Nigel and Codey work in turn, and murmur8 checks each of them. The spec, stories,
tests, plan, code and EVIDENCE.md go into one commit, after a preview.

Without a terminal, a question makes the run wait (exit code 3): see "murmur8 answer".
If the feature has an unfinished run, this goes on with it.`,
		Example: `  murmur8 implement late-fees --describe "Charge a fee for overdue books"
  murmur8 implement late-fees --from request.md --yes
  murmur8 implement late-fees --from-stage codey-implement`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 {
				return fmt.Errorf("give one feature. If that is one name, put it in quotes: %q", strings.Join(args, " "))
			}
			return nil
		},
		ValidArgsFunction: a.completeFeature,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.completeOptions(cmd, &opts); err != nil {
				return err
			}
			ctx, stop := interruptible(cmd)
			defer stop()
			return a.withRuns(func(p *project) error { return a.implement(ctx, p, strings.Join(args, ""), opts) })
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&opts.Request, "describe", "", "what to build, in `TEXT`")
	f.StringVar(&opts.from, "from", "", "read what to build from a `FILE`, or - for standard input")
	choiceFlag(cmd, &opts.PauseAfter, "pause-after", "stop for review after a `STAGE`", flow.PausePoints)
	choiceFlag(cmd, &opts.FromStage, "from-stage", "start at a `STAGE`, with the documents that exist", append([]string{"nigel", "codey"}, flow.StageNames...))
	f.BoolVarP(&opts.Yes, "yes", "y", false, "answer routine questions: the spec review and the preview")
	f.BoolVar(&opts.NoCommit, "no-commit", false, "leave the proven work uncommitted")
	f.BoolVar(&opts.NoDiffPreview, "no-diff-preview", false, "commit without a preview")
	f.BoolVar(&opts.NoFeedback, "no-feedback", false, "skip the ratings and quality gates")
	f.BoolVar(&opts.NoValidate, "no-validate", false, "skip the checks of git's identity and the agent's login")
	f.BoolVar(&opts.NoHistory, "no-history", false, "leave this run out of the history")
	f.BoolVar(&opts.WithStories, "with-stories", false, "have Cass write stories, even for a technical feature")
	f.BoolVar(&opts.SkipStories, "skip-stories", false, "test the spec's rules directly, without Cass")
	f.BoolVar(&opts.BusinessContext, "include-business-context", false, "show the business context to every persona")
	limitFlags(cmd, &opts.Limits)
	f.BoolVar(&opts.dryRun, "dry-run", false, "check that a run could start and show its calls; change nothing")
	f.BoolVar(&opts.asJSON, "json", false, jsonHelp)
	cmd.MarkFlagsMutuallyExclusive("describe", "from")
	return cmd
}

func (a *app) completeOptions(cmd *cobra.Command, opts *implementOptions) (err error) {
	opts.FromStage = cmp.Or(map[string]string{"nigel": "nigel-spec", "codey": "codey-plan"}[opts.FromStage], opts.FromStage)
	opts.Request, err = a.textFrom(cmd, "describe", opts.Request, opts.from)
	return err
}

// textFrom returns what the user gave in a text flag, or in the file of --from.
func (a *app) textFrom(cmd *cobra.Command, flag, text, file string) (string, error) {
	source := "--" + flag
	if cmd.Flags().Changed("from") {
		in := a.stdin
		if source = file; file != "-" {
			opened, err := os.Open(file)
			if err != nil {
				return "", fmt.Errorf("--from: %w", err)
			}
			defer opened.Close()
			in = opened
		}
		data, err := io.ReadAll(io.LimitReader(in, maxRequest+1))
		if err != nil {
			return "", fmt.Errorf("--from: %w", err)
		}
		if len(data) > maxRequest {
			return "", fmt.Errorf("%s is over the limit of %d KB. Shorten it, or put the background in %s/", file, maxRequest>>10, blueprint.BusinessContext)
		}
		text = blueprint.Text(data)
	} else if !cmd.Flags().Changed(flag) {
		return "", nil
	}
	switch text = strings.TrimSpace(text); {
	case text == "":
		return "", fmt.Errorf("%s is empty. Say what you want in a sentence or more", source)
	case strings.ContainsRune(text, 0):
		return "", fmt.Errorf("%s is not text. Save it as plain text or Markdown", source)
	}
	return text, nil
}

func (a *app) implement(ctx context.Context, p *project, name string, opts implementOptions) error {
	if name == "" {
		unfinished := slices.DeleteFunc(p.list(), run.State.Over)
		if len(unfinished) != 1 {
			return errors.New(`name the feature, as in: murmur8 implement late-fees --describe "Charge a fee for overdue books"`)
		}
		name = unfinished[0].Slug
	}
	feature, err := blueprint.Find(p.Repo.Root, name)
	if err != nil {
		return err
	}
	if state, found := p.latest(feature.Slug); found && !state.Over() {
		if err := checkSameRun(state, flow.Implement, opts.Options); err != nil {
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
	outline, err := flow.Preflight(ctx, p.Project, feature, opts.Options)
	if err != nil {
		return err
	}
	entries, _, err := history.Load(p.Repo.Root)
	if err != nil && !opts.NoHistory {
		return fmt.Errorf("%w\nThe run could not be recorded. Mend that file, or use --no-history", err)
	}
	forecast := insights.Forecast(entries)
	if opts.dryRun {
		return a.showOutline(outline, forecast, opts.asJSON)
	}
	r, err := p.store.Create(flow.Implement, feature.Slug, opts.Options)
	if err != nil {
		return err
	}
	if forecast != "" {
		fmt.Fprintln(a.stderr, tui.Clean(forecast))
	}
	return a.execute(ctx, p, r, opts.asJSON)
}

// checkSameRun refuses flags that an unfinished run would silently ignore.
func checkSameRun(state run.State, flowName string, given flow.Options) error {
	var began flow.Options
	if err := json.Unmarshal(state.Options, &began); err != nil {
		return err
	}
	given.Limits, began.Limits = flow.Limits{}, flow.Limits{}
	if state.Flow == flowName && (given == began || given == flow.Options{}) {
		return nil
	}
	return fmt.Errorf("%s has an unfinished run, which keeps the flags that it began with.\nGo on with it: murmur8 resume %[1]s\nOr end it first: murmur8 abort %[1]s", shellWord(state.Slug))
}

func (a *app) showOutline(outline flow.Outline, forecast string, asJSON bool) error {
	if asJSON {
		return a.writeJSON(outline)
	}
	fmt.Fprintln(a.stdout, tui.Clean(fmt.Sprintf("%s would be built on %s and tested with `%s`. Nothing was changed.\n", outline.Slug, outline.Branch, outline.TestCommand)))
	var rows [][]string
	for _, call := range outline.Calls {
		rows = append(rows, []string{call.Persona, strings.Join(call.Stages, ", "), call.Agent, cmp.Or(call.Model, "its default")})
	}
	tui.Table(a.stdout, []string{"PERSONA", "STAGES", "AGENT", "MODEL"}, rows)
	if forecast != "" {
		fmt.Fprintln(a.stdout, "\n"+tui.Clean(forecast))
	}
	return nil
}
