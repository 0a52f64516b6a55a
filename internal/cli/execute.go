package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"murmur8/internal/blueprint"
	"murmur8/internal/flow"
	"murmur8/internal/git"
	"murmur8/internal/history"
	"murmur8/internal/plain"
	"murmur8/internal/run"
	"murmur8/internal/tui"
)

// result is what --json prints for a run.
type result struct {
	Slug        string        `json:"slug"`
	RunID       string        `json:"runId"`
	Status      run.Status    `json:"status"`
	Stage       string        `json:"stage"`
	CommitHash  *string       `json:"commitHash"`
	Question    *run.Question `json:"question"`
	Task        *run.Task     `json:"task"`
	Reason      string        `json:"reason,omitempty"`
	Cost        *float64      `json:"cost,omitempty"`
	PullRequest string        `json:"pullRequest,omitempty"`
	State       string        `json:"state,omitempty"` // within a batch
	Features    []result      `json:"features,omitempty"`
}

func resultOf(state run.State) result {
	r := result{Slug: state.Slug, RunID: state.ID, Status: state.Status, Stage: state.Stage, Question: state.Question, Task: state.Task, Reason: state.Reason, Cost: state.Cost, PullRequest: state.PullRequest}
	if state.CommitHash != "" {
		r.CommitHash = &state.CommitHash
	}
	return r
}

// execute takes an open run as far as it can go, shows it, and closes it.
func (a *app) execute(ctx context.Context, p *project, r *run.Run, asJSON bool) error {
	defer r.Close()
	view := tui.NewView(a.stderr, r.Slug, time.Duration(r.WorkedMs)*time.Millisecond)
	r.Watch = view.Show
	if tui.IsTerminal(a.stdin) && tui.IsTerminal(a.stderr) {
		r.Person = tui.NewPerson(a.stdin, a.stderr, view, func() (string, error) { return patchOf(r.State) })
	}
	err := flow.Execute(ctx, p.Project, r)
	view.Close()
	if err != nil {
		return unstored(err)
	}
	return a.conclude(p, r.State, asJSON)
}

// unstored explains the one kind of failure that a run cannot record itself, as on a full disk.
func unstored(err error) error {
	return fmt.Errorf("%w\nFinished steps are kept. Once that is mended, `murmur8 status` shows how to go on", err)
}

// conclude reports on a run that this process has just stopped working on.
func (a *app) conclude(p *project, state run.State, asJSON bool) error {
	if state.Over() {
		if err := p.store.Prune(); err != nil {
			fmt.Fprintln(a.stderr, "Warning: old runs could not be removed:", plain.Clean(err.Error()))
		}
	}
	err := a.report(p, state, asJSON)
	if state.Reason == flow.Interrupted {
		return exitInterrupted
	}
	return err
}

// report says how a run stands, and returns the exit code for that.
func (a *app) report(p *project, state run.State, asJSON bool) error {
	var err error
	if a.hosted && !asJSON {
		err = a.instructHost(p, state)
	} else {
		fmt.Fprintln(a.stderr)
		if err = a.show(a.stderr, p, state, false); asJSON && err == nil {
			err = a.show(a.stdout, p, state, true)
		}
	}
	if err != nil {
		return err
	}
	switch state.Status {
	case run.Failed:
		return exitFailed
	case run.Waiting, run.Running:
		return exitWaiting
	}
	return nil
}

// show prints how a run or a batch stands.
func (a *app) show(out io.Writer, p *project, state run.State, asJSON bool) (err error) {
	var members []member
	if state.Members != nil {
		members, err = p.members(state)
	}
	switch {
	case err != nil:
	case asJSON:
		r := resultOf(state)
		for _, m := range members {
			r.Features = append(r.Features, m.result())
		}
		err = a.writeJSON(r)
	case members != nil && state.Question == nil:
		describeBatch(out, state, members)
	default:
		describeRun(out, state)
	}
	return err
}

// describeRun says what has happened, and which command comes next.
func describeRun(out io.Writer, state run.State) {
	slug := plain.ShellWord(state.Slug)
	reason := strings.TrimRight(state.Reason, ".\n")
	var lines []string
	switch {
	case state.Status == run.Succeeded:
		took := history.Duration(state.WorkedMs)
		if state.Cost != nil {
			took += " for " + history.Money(state.Cost)
		}
		commit := "Not committed: the work is in your working tree."
		if state.CommitHash != "" {
			commit = "Committed as " + git.Commit(state.CommitHash).Short() + "."
		}
		if state.Flow != flow.Fix {
			commit += " Evidence: " + blueprint.Feature{Slug: state.Slug}.Evidence()
		} else if state.CommitHash != "" {
			commit += " Its message holds the evidence."
		}
		lines = []string{fmt.Sprintf("%s is done, in %s: %s.", state.Slug, took, reason), commit}
		if state.PullRequest != "" {
			lines = append(lines, "Pull request: "+state.PullRequest)
		}
	case state.IsFinal:
		lines = []string{"Error: " + reason + ".", "Nothing was changed. Try again with more detail: the input, what happened and what you expected."}
	case state.Status == run.Aborted:
		lines = []string{state.Slug + " was aborted. " + reason + "."}
	case state.Question != nil:
		lines = []string{strings.TrimRight(state.Question.Text, "\n"), "", state.Slug + " is waiting for your answer:"}
		if state.Question.Open {
			lines = append(lines, "  murmur8 answer "+slug+` "your answer"`)
		}
		for _, choice := range state.Question.Choices {
			lines = append(lines, "  murmur8 answer "+slug+" "+choice)
		}
		if state.Question.Draft != "" {
			lines = append(lines, "The whole draft, which you may edit first: "+state.Question.Draft)
		}
		if state.Question.HasPatch {
			lines = append(lines, "To see the full diff: murmur8 answer "+slug+" diff")
		}
	case state.Task != nil:
		lines = []string{state.Slug + " is waiting for a task to be done: " + state.Task.PromptFile, "Hand in the reply: murmur8 submit " + slug + " --task " + state.Task.ID}
	case state.Status == run.Running:
		lines = []string{fmt.Sprintf("%s is running, at %s. Follow it: murmur8 logs %s", state.Slug, state.Stage, slug)}
	case state.Status == run.Waiting:
		lines = []string{fmt.Sprintf("%s is waiting, at %s. %s.", state.Slug, state.Stage, reason), "Go on with it: murmur8 resume " + slug}
	default:
		lines = []string{fmt.Sprintf("Error: %s stopped at %s: %s.", state.Slug, state.Stage, reason), "Nothing is lost. Go on with it: murmur8 resume " + slug}
	}
	fmt.Fprintln(out, plain.Clean(strings.Join(lines, "\n")))
}

func patchOf(state run.State) (string, error) {
	if state.Question == nil || !state.Question.HasPatch {
		return "", errors.New("no question about a diff is waiting")
	}
	data, err := os.ReadFile(state.Path(flow.PatchFile))
	return string(data), err
}
