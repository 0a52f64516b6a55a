// Package flow holds the pipelines. A flow decides what happens next from the
// results of journalled steps alone, so running it again takes the same path.
package flow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"

	"github.com/google/uuid"

	"murmur8/internal/blueprint"
	"murmur8/internal/config"
	"murmur8/internal/git"
	"murmur8/internal/history"
	"murmur8/internal/proc"
	"murmur8/internal/run"
	"murmur8/internal/secret"
	"murmur8/internal/testrun"
	"murmur8/internal/workspace"
)

// Implement names the flow that builds a new feature.
const Implement = "implement"

var (
	// errAgain sends the flow back to choose its next stage, as something has changed.
	errAgain   = errors.New("start over from the first unfinished stage")
	errAborted = errors.New("aborted")
)

// A Project is where a flow runs.
type Project struct {
	Repo   *git.Repo
	Config config.All
	Batch  Batch  // nil for a run by itself
	Home   string // the main checkout's project, which has the configuration and the history
}

// A pipeline is one run's flow, with what it has learnt so far.
type pipeline struct {
	Project // Config is today's, so it is read only inside steps
	ctx     context.Context
	run     *run.Run
	opts    Options
	feature blueprint.Feature
	ws      *workspace.Workspace
	setup   setup

	alex, cass, nigel, codey *stage
	stages                   []*stage
	current                  *stage

	refinement *refinement // nil in other flows
	bug        *bugReport  // likewise

	spec     specFacts
	stories  []blueprint.Criterion
	proof    proofState
	scrutiny scrutiny
	early    *earlyRun
	prBase   string   // the branch that the run left for one of its own
	plan     []string // the files that Codey's plan names
	ledger   ledger
	calls    int
	edited   []string // by the user, and not yet announced

	consented  []string // files with the user's work that may be committed
	harmless   []string // what looks like a secret, and the user says is none
	leftovers  []string // an earlier run's code, which may hold work of the user's
	fellBack   bool     // from the host's CLI to tasks
	hookRounds int
}

// setup is what a run fixes at its start.
type setup struct {
	Suite          testrun.Suite
	FeatureID      string
	Spec           string // as the user had written it
	HasNoSuite     bool
	ChecksStrength bool
	HasSpec        bool
	HasSystemSpec  bool
	Ignored        []string // folders of documents that git ignores
	Feedback       config.Feedback
}

// Execute takes a run as far as it can go, and stores how it stands.
// The error is only for an outcome that could not be stored.
func Execute(ctx context.Context, project Project, r *run.Run) error {
	p := &pipeline{Project: project, ctx: proc.WithOwner(ctx, r.ID), run: r, feature: blueprint.Feature{Slug: r.Slug}}
	if err := json.Unmarshal(r.Options, &p.opts); err != nil {
		return fmt.Errorf("%s: %w", r.Path("run.json"), err)
	}
	p.ledger.stages, p.run.Secrets = history.Stages{}, secret.Known(p.Home)
	proc.KillOwned(p.ctx)
	r.Status, r.Reason, r.WaitsFor, r.PID = run.Running, "", "", os.Getpid()
	r.Stage = cmp.Or(r.Stage, p.opts.FromStage, StageNames[0])
	if err := r.Save(); err != nil {
		return err
	}
	err := map[string]func() error{Implement: p.implement, Refine: p.refine, Specify: p.specify, Fix: p.fix}[r.Flow]()
	p.stopEarlyRun()
	if errors.Is(err, errNotReproduced) {
		err = cmp.Or(p.undoAttempt(), err)
	}
	if errors.Is(err, errAborted) {
		if failure := p.discardUnfinished(); failure != nil {
			err = failure
		}
	}
	return p.record(err)
}

// implement is the pipeline: Alex, Cass, Nigel, Codey, and the commit.
func (p *pipeline) implement() error {
	if err := p.open(); err != nil {
		return err
	}
	p.alex, p.cass, p.nigel, p.codey = p.alexStage(), p.cassStage(), p.nigelStage(), p.codeyStage()
	p.link()
	if (p.opts.PauseAfter == "codey-plan" || p.opts.TakesTurns) && p.opts.FromStage != "codey-implement" {
		p.stages = slices.Insert(p.stages, 3, p.splitPlanning())
	}
	if err := p.startFrom(p.opts.FromStage); err != nil {
		return err
	}
	if p.opts.Rework != nil {
		if err := p.takeUpRework(); err != nil {
			return err
		}
	}
	// A broken suite is best found before a model is paid, but a person should not wait for a slow one.
	if system, feature := p.opts.Converses(p.setup.HasSystemSpec, p.setup.HasSpec); !system && !feature && p.opts.needsTests() {
		if err := p.startBaseline(); err != nil {
			return err
		}
	}
	return p.drive()
}

func (p *pipeline) link() {
	p.cass.reviews, p.nigel.reviews, p.codey.reviews = p.alex, p.cass, p.nigel
	p.stages = []*stage{p.alex, p.cass, p.nigel, p.codey}
}

// drive works on the first unfinished stage until none is left and the commit
// is made. A user's edit, a dispute or a gate can reopen any stage on the way.
func (p *pipeline) drive() error {
	for {
		var err error
		if s := p.next(); s != nil {
			err = p.advance(s)
		} else {
			err = p.conclude()
		}
		if !errors.Is(err, errAgain) {
			return err
		}
	}
}

func (p *pipeline) next() *stage {
	for _, s := range p.stages {
		if s.state != done && !s.isSkipped {
			return s
		}
	}
	return nil
}

func (p *pipeline) documentDirs() []string {
	return []string{p.feature.Dir(), path.Dir(p.feature.TestSpec()), path.Dir(blueprint.SystemSpec)}
}

func (p *pipeline) open() (err error) {
	p.setup, err = run.Step(p.run, "setup", func() (s setup, err error) {
		if err := p.checkpoint(); err != nil {
			return s, err
		}
		s.Suite, err = testrun.Resolve(p.Repo.Root, p.Config.Stack)
		if s.HasNoSuite = p.opts.excuses(err); err != nil && p.opts.needsTests() && !s.HasNoSuite {
			return s, err
		}
		s.ChecksStrength = *cmp.Or(p.Config.Stack.Strength, new(true))
		s.Spec, s.HasSpec = p.read(p.feature.Spec())
		_, s.HasSystemSpec = p.read(blueprint.SystemSpec)
		if s.FeatureID = blueprint.FeatureID(s.Spec); s.FeatureID == "" {
			s.FeatureID = uuid.NewString()
		}
		s.Feedback = p.Config.Feedback
		s.Feedback.Enabled = s.Feedback.Enabled && !p.opts.NoFeedback
		if p.run.Flow == Fix {
			s.FeatureID = ""
			return s, nil
		}
		ignored, err := p.Repo.Ignored(p.feature.Evidence(), p.feature.TestSpec(), blueprint.SystemSpec)
		for _, name := range ignored {
			s.Ignored = append(s.Ignored, path.Dir(name)+"/")
		}
		return s, err
	})
	if err != nil {
		return err
	}
	p.proof.suite = p.setup.Suite
	p.ws, err = workspace.Open(p.run, p.Repo, p.setup.Suite.Caches(), p.documentDirs())
	p.ws.OnEdit = p.takeUp
	return err
}

// checkpoint is where an abort or an interrupt takes effect. Steps that start
// new work call it first; steps that only tidy up do not.
func (p *pipeline) checkpoint() error {
	if p.run.Aborting {
		return errAborted
	}
	return context.Cause(p.ctx)
}

// read returns a project file as text. Call it inside a step.
func (p *Project) read(name string) (text string, found bool) {
	data, err := os.ReadFile(p.Repo.Abs(name))
	return blueprint.Text(data), err == nil
}

func (p *pipeline) say(kind run.EventKind, format string, args ...any) {
	p.run.Emit(run.Event{Kind: kind, Text: fmt.Sprintf(format, args...)})
}
