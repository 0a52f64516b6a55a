package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"murmur8/internal/blueprint"
	"murmur8/internal/config"
	"murmur8/internal/flow"
	"murmur8/internal/history"
	"murmur8/internal/murm"
	"murmur8/internal/plain"
	"murmur8/internal/run"
)

func (a *app) murmCommand() *cobra.Command {
	var opts runOptions
	var fromBacklog bool
	cmd := &cobra.Command{
		Use: "murm <slug>...", Aliases: []string{"parallel", "murmuration"},
		Short: "Build many features at once, and never break the base branch",
		Long: `Each feature goes through the pipeline in a worktree of its own. The current branch moves only
to a tree whose tests have passed. A feature that waits or fails holds back only its dependants.`,
		Example: `  murmur8 murm late-fees renewals holds --yes
  murmur8 murm --backlog --dry-run
  murmur8 murm status`,
		Args: cobra.ArbitraryArgs, ValidArgsFunction: a.completeFeature,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withBatches(cmd, func(ctx context.Context, p *project) error {
				if fromBacklog {
					named := len(args)
					rows, err := murm.Backlog(p.Project)
					for _, row := range rows {
						if row.Status == blueprint.Ready {
							args = append(args, row.Slug)
						}
					}
					if limit := min(p.Config.Murm.MaxFeatures, murm.MostFeatures); len(args) > limit && named <= limit {
						fmt.Fprintf(a.stderr, "A batch takes %d features at most, so %d stay in the backlog.\n", limit, len(args)-limit)
						args = args[:limit]
					}
					if err != nil || len(args) == 0 {
						return cmp.Or(err, errors.New("the backlog has no ready row. Add one: murmur8 backlog add <name> <description>"))
					}
				}
				return a.startBatch(ctx, p, args, opts)
			})
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.BoolVar(&fromBacklog, "backlog", false, "take the backlog's ready rows, most urgent first")
	a.buildFlags(cmd, &opts)
	f.BoolVar(&opts.NoValidate, "skip-preflight", false, "the same as --no-validate")
	f.BoolVar(&opts.force, "force", false, "start although the lock file of the npm original names a live process")
	f.BoolVar(&opts.verbose, "verbose", false, "print every feature's notes too")
	cmd.AddCommand(a.murmStatusCommand(), a.murmAbortCommand(), a.murmCleanupCommand(), a.murmRollbackCommand(), a.murmLandCommand())
	return cmd
}

func (a *app) withBatches(cmd *cobra.Command, use func(context.Context, *project) error) error {
	ctx, stop := interruptible(cmd)
	defer stop()
	return a.withRuns(func(p *project) error {
		if err := cmp.Or(config.MigrateLegacy(p.Repo.Root), a.loadConfig(p)); err != nil {
			return err
		}
		return use(ctx, p)
	})
}

func slugsOf(p *project, names []string) (slugs []string, err error) {
	if limit := p.Config.Murm.MaxFeatures; len(names) > murm.MostFeatures {
		return nil, fmt.Errorf("%d features are over the %d that a batch can have. Split them into several batches", len(names), murm.MostFeatures)
	} else if len(names) > limit {
		return nil, fmt.Errorf("%d features are over the limit of %d. To raise it: murmur8 murm-config set maxFeatures %[1]d", len(names), limit)
	}
	for _, name := range names {
		feature, err := blueprint.Find(p.Repo.Root, name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(slugs, feature.Slug) {
			slugs = append(slugs, feature.Slug)
		}
	}
	if len(slugs) == 0 {
		return nil, errors.New("name the features, as in `murmur8 murm late-fees renewals`, or use --backlog")
	}
	return slugs, nil
}

func (a *app) startBatch(ctx context.Context, p *project, names []string, opts runOptions) error {
	if a.enterHost(&opts) {
		return a.detach(ctx, p, opts.asJSON)
	}
	slugs, err := slugsOf(p, names)
	switch {
	case err != nil:
		return err
	case opts.PullRequest && opts.sequential:
		return errors.New("--pr needs commits on a branch of their own, so it does not go with --sequential. For one at a time, use --max-concurrency 1")
	case opts.Request != "":
		return fmt.Errorf("a description is for one feature. If that is one name, put it in quotes: %q. For several, use `murmur8 backlog add`", strings.Join(names, " "))
	}
	if state, batch := p.unfinishedBatch(slugs); batch != nil && !opts.dryRun {
		if opts.PullRequest && batch.PullRequest == nil {
			return fmt.Errorf("the unfinished batch %s began without --pr. Go on with it (murmur8 resume %s) or end it (murmur8 murm abort)", state.Slug, plain.ShellWord(slugs[0]))
		}
		fmt.Fprintf(a.stderr, "Going on with the unfinished batch %s.\n", plain.Clean(state.Slug))
		return a.resume(ctx, p, state, resumption{limits: opts.Limits, asJSON: opts.asJSON})
	}
	problems := a.batchProblems(ctx, p, slugs, opts)
	if len(problems) > 0 && !opts.dryRun {
		return errors.New(strings.Join(problems, "\n"))
	}
	batch, outline, err := murm.Plan(p.Project, slugs, opts.Options, opts.concurrency, opts.sequential)
	if err != nil {
		return err
	}
	outline.Problems = append(outline.Problems, problems...)
	if opts.dryRun && opts.asJSON {
		return a.writeJSON(outline)
	} else if opts.dryRun {
		fmt.Fprint(a.stdout, plain.Clean(describeOutline(outline)+"Nothing was changed.\n"))
		return nil
	}
	var disk unix.Statfs_t
	if unix.Statfs(p.Repo.Root, &disk) == nil && disk.Bavail*uint64(disk.Bsize)>>20 < uint64(p.Config.Murm.MinDiskSpaceMB) {
		fmt.Fprintf(a.stderr, "Warning: less than %d MB is free on this disk. If it fills, the batch stops and can be resumed.\n", p.Config.Murm.MinDiskSpaceMB)
	}
	if notice := p.Config.Murm.Notice; notice != "" {
		fmt.Fprintln(a.stderr, plain.Clean(notice))
	}
	fmt.Fprint(a.stderr, plain.Clean(describeOutline(outline)))
	a.verbose = opts.verbose
	return a.launch(ctx, p, batch, opts)
}

// unfinishedBatch finds the batch that has all of these features, and has not finished with one of them.
func (p *project) unfinishedBatch(slugs []string) (run.State, *murm.Batch) {
	for _, state := range p.runs {
		if state.Over() || slices.ContainsFunc(slugs, func(slug string) bool { return !slices.Contains(state.Members, slug) }) {
			continue
		}
		// A process can also end after its last feature has landed.
		if batch, err := murm.Load(state); err == nil && (len(slugs) == len(state.Members) && batch.Count(murm.Merged) > 0 ||
			slices.ContainsFunc(slugs, func(slug string) bool { return !batch.Feature(slug).IsSettled() })) {
			return state, batch
		}
	}
	return run.State{}, nil
}

func isOpenIn(state run.State, slug string) bool {
	if state.Over() || !slices.Contains(state.Members, slug) {
		return false
	}
	batch, err := murm.Load(state)
	return err == nil && !batch.Feature(slug).IsSettled()
}

func (a *app) batchProblems(ctx context.Context, p *project, slugs []string, opts runOptions) (problems []string) {
	for i, slug := range slugs {
		if slices.ContainsFunc(p.runs, func(state run.State) bool {
			return state.Slug == slug && state.Members == nil && state.Batch == "" && !state.Over() || isOpenIn(state, slug)
		}) {
			problems = append(problems, fmt.Sprintf("%s has an unfinished run. Go on with it (murmur8 resume %[1]s) or end it (murmur8 abort %[1]s).", plain.ShellWord(slug)))
		}
		err := p.CheckFeature(flow.Implement, blueprint.Feature{Slug: slug}, opts.Options)
		if i == 0 { // the agents and the runner are the same for all
			_, err = flow.Preflight(ctx, p.Project, flow.Implement, blueprint.Feature{Slug: slug}, opts.Options)
		}
		if err != nil {
			problems = append(problems, err.Error())
		}
	}
	isOurs := func(pid int) bool {
		return slices.ContainsFunc(p.runs, func(state run.State) bool { return state.PID == pid })
	}
	if pid := murm.OriginalIsRunning(p.Project); pid != 0 && !opts.force && !isOurs(pid) {
		problems = append(problems, fmt.Sprintf(".claude/murm.lock says that process %d is running a batch. If it is not, use --force.", pid))
	}
	return problems
}

func describeOutline(o murm.Outline) string {
	var lines []string
	for i, wave := range o.Waves {
		names := slices.Clone(wave)
		for j, slug := range names {
			if needs := o.Needs[slug]; len(needs) > 0 {
				names[j] += " (needs " + strings.Join(needs, ", ") + ")"
			}
		}
		lines = append(lines, fmt.Sprintf("Wave %d: %s", i+1, strings.Join(names, ", ")))
	}
	if len(o.Unspecified) > 0 {
		lines = append(lines, "Specs to be written first: "+strings.Join(o.Unspecified, ", "))
	}
	if len(o.Conversations) > 0 {
		lines = append(lines, "In conversation with you: "+strings.Join(o.Conversations, ", "))
	}
	for _, file := range slices.Sorted(maps.Keys(o.Overlaps)) {
		lines = append(lines, "Taking turns at "+file+": "+strings.Join(o.Overlaps[file], ", "))
	}
	estimate := "No run is on record yet to estimate from."
	if o.Minutes != nil {
		estimate = "Going by earlier runs, about " + history.Duration(int64(*o.Minutes*60_000)) + "."
		if o.Cost != nil {
			estimate = strings.TrimSuffix(estimate, ".") + " and " + history.Money(o.Cost) + "."
		}
	}
	if o.PullRequest {
		o.Base = "a new branch, for a pull request into " + o.Base
	}
	lines = append(lines, fmt.Sprintf("%d at a time, onto %s. %s", o.Concurrency, o.Base, estimate))
	for _, problem := range o.Problems {
		lines = append(lines, "Would not start: "+problem)
	}
	return strings.Join(lines, "\n") + "\n"
}
