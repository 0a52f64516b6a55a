package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"murmur8/internal/flow"
	"murmur8/internal/git"
	"murmur8/internal/murm"
	"murmur8/internal/plain"
	"murmur8/internal/run"
	"murmur8/internal/tui"
)

func (a *app) launch(ctx context.Context, p *project, batch *murm.Batch, opts runOptions) error {
	_ = p.store.Prune() // the next single run says why, if this fails
	r, err := p.store.CreateBatch(murm.Flow, batch.Slugs(), batch.Options)
	if err != nil {
		return err
	}
	if opts.PullRequest {
		err = batch.BranchOff(p.Project, r.ID)
	}
	if err := cmp.Or(err, batch.Save(r.State)); err != nil {
		return errors.Join(err, r.Close())
	}
	return a.reportBatchRun(p, r, a.fly(ctx, p, r, murm.Orders{}), opts.asJSON)
}

// verboseView also shows each feature's notes, which otherwise stay in its log.
type verboseView struct{ tui.BatchView }

func (v verboseView) Feature(slug string) func(run.Event) {
	show := v.BatchView.Feature(slug)
	return func(e run.Event) {
		if show(e); !e.Past && (e.Kind == run.Note || e.Kind == run.Tested) {
			v.Show(run.Event{Kind: run.Note, Text: slug + ": " + e.Text})
		}
	}
}

// fly takes an open batch as far as it can go, shows it, and closes it.
func (a *app) fly(ctx context.Context, p *project, r *run.Run, orders murm.Orders) error {
	defer r.Close()
	view := tui.NewBatchView(a.stderr, r.Members)
	defer view.Close()
	if r.Watch, orders.Watcher = view.Show, view; a.verbose {
		orders.Watcher = verboseView{view}
	}
	if tui.IsTerminal(a.stdin) && tui.IsTerminal(a.stderr) {
		var asked run.State
		r.Person = tui.NewPerson(a.stdin, a.stderr, view, func() (string, error) { return patchOf(asked) })
		orders.Ask = func(ctx context.Context, state run.State) (string, error) {
			q := *state.Question
			asked, q.Text, q.Unsent = state, "["+state.Slug+"]\n\n"+q.Text, state.Path(q.ID+".unsent")
			return r.Person.Ask(ctx, q)
		}
	}
	return murm.Execute(ctx, p.Project, r, orders)
}

func (a *app) reportBatchRun(p *project, r *run.Run, failure error, asJSON bool) error {
	if failure != nil {
		return unstored(failure)
	}
	if r.Over() { // not pruning, which would take a large batch for the oldest of its own runs
		return a.report(p, r.State, asJSON)
	}
	return a.conclude(p, r.State, asJSON)
}

// batchOf returns the batch that a run is, or belongs to.
func (p *project) batchOf(state run.State) (run.State, bool) {
	if state.Batch == "" {
		return state, state.Members != nil
	}
	batch, err := p.store.Get(state.Batch)
	return batch, err == nil && batch.Members != nil
}

// resumeBatch leaves what a command brings for one feature, and has the batch go on unless another process has it.
func (a *app) resumeBatch(ctx context.Context, p *project, state, batch run.State, with resumption) error {
	err := a.post(state, with)
	isOne := slices.Contains(batch.Members, with.slug) && batch.Question == nil
	if with.abort && isOne {
		err = cmp.Or(err, murm.RequestAbort(batch, with.slug))
	} else if with.abort {
		err = cmp.Or(err, p.store.Stop(ctx, batch))
	}
	for err == nil {
		if batch, err = p.store.Get(batch.ID); err != nil || batch.Status != run.Running {
			break
		}
		if state, _ = p.store.Get(state.ID); with.abort && !isOpenIn(batch, with.slug) {
			fmt.Fprintln(a.stderr, plain.Clean(with.slug), "was aborted. The rest of its batch goes on.")
			return nil
		} else if !with.abort && !state.HasMail() {
			if with.answer != nil && !a.hosted {
				a.wait = 0
			}
			return a.await(ctx, p, batch, with.asJSON)
		}
		time.Sleep(50 * time.Millisecond)
		err = ctx.Err()
	}
	if err != nil || batch.Over() {
		return cmp.Or(err, a.report(p, batch, with.asJSON))
	}
	r, err := p.store.Open(batch)
	if err != nil {
		return err
	}
	r.Aborting = r.Aborting || with.abort && !isOne
	stored, err := murm.Load(batch)
	if err == nil {
		stored.Options.Limits = with.limits.Over(stored.Options.Limits)
		err = stored.Save(batch)
	}
	if err != nil {
		return errors.Join(err, r.Close())
	}
	orders := murm.Orders{Retry: with.answer == nil && with.reply == nil && !with.abort, OnlyAbort: with.abort}
	err = a.reportBatchRun(p, r, a.fly(ctx, p, r, orders), with.asJSON)
	if _, isExit := errors.AsType[exitCode](err); isExit && with.abort {
		return nil // the abort itself was clean
	}
	return err
}

// A member is a feature of a batch, with its latest run if it has had one.
type member struct {
	*murm.Feature
	run run.State
}

func (p *project) members(state run.State) ([]member, error) {
	batch, err := murm.Load(state)
	if err != nil {
		return nil, err
	}
	members := make([]member, len(batch.Features))
	for i, f := range batch.Features {
		if members[i].Feature = f; len(f.Runs) > 0 {
			members[i].run, _ = p.store.Get(f.Runs[len(f.Runs)-1]) // it may have been pruned
		}
		if f.State != murm.Waiting {
			members[i].run.Question, members[i].run.Task = nil, nil
		}
	}
	return members, nil
}

func (m member) result() result {
	r := resultOf(m.run)
	r.Slug, r.Reason, r.CommitHash, r.State = m.Slug, m.Reason, nil, string(m.State)
	if m.Landed != "" {
		r.CommitHash = new(string(m.Landed))
	}
	r.Status = map[murm.State]run.Status{
		murm.Queued: run.Waiting, murm.Running: run.Running, murm.Waiting: run.Waiting, murm.Merging: run.Running,
		murm.Merged: run.Succeeded, murm.Failed: run.Failed, murm.Conflicted: run.Failed, murm.Aborted: run.Aborted,
	}[m.State]
	return r
}

// describeBatch says what has become of each feature, and which command comes next.
func describeBatch(out io.Writer, state run.State, members []member) {
	counts, next := map[murm.State]int{}, ""
	var rows [][]string
	for _, m := range members {
		if counts[m.State]++; !m.IsSettled() {
			next = cmp.Or(next, plain.ShellWord(m.Slug))
		}
		detail, _, _ := strings.Cut(cmp.Or(m.Reason, m.Landed.Short(), m.run.Stage), "\n")
		rows = append(rows, []string{m.Slug + ":", string(m.State), fmt.Sprintf("%.100s", detail)})
	}
	tui.Table(out, nil, rows)
	fmt.Fprintf(out, "Running: %d | Pending: %d | Completed: %d | Failed: %d | Conflicts: %d\n", counts[murm.Running],
		counts[murm.Queued]+counts[murm.Waiting]+counts[murm.Merging], counts[murm.Merged], counts[murm.Failed], counts[murm.Conflicted])
	for _, m := range members {
		switch {
		case m.run.Question != nil || m.run.Task != nil:
			fmt.Fprintln(out)
			describeRun(out, m.run)
		case m.State == murm.Failed || m.State == murm.Conflicted || m.State == murm.Waiting && m.Reason != flow.Interrupted:
			text := "\n" + m.Slug + ": " + m.Reason
			if m.Branch != "" {
				text += "\nIts work is kept on " + git.Head{Ref: m.Branch}.Branch() + " and in " + cmp.Or(m.Worktree, "no worktree") + ". See also: murmur8 logs " + plain.ShellWord(m.Slug)
			}
			fmt.Fprintln(out, plain.Clean(text))
		}
	}
	if state.Reason != "" && !strings.HasPrefix(state.Reason, "Completed: ") {
		fmt.Fprintln(out, "\n"+plain.Clean(state.Reason))
	}
	if batch, err := murm.Load(state); err == nil && batch.PullRequest != nil && (batch.PullRequest.URL != "" || !state.Over()) {
		fmt.Fprintln(out, plain.Clean("Pull request from "+git.Head{Ref: batch.Base}.Branch()+": "+cmp.Or(batch.PullRequest.URL, "to be opened once each feature has landed or been aborted")))
	}
	if !state.Over() && state.Status != run.Running {
		fmt.Fprintf(out, "Nothing is lost. Go on with the batch: murmur8 resume %s\n", cmp.Or(next, plain.ShellWord(state.Slug)))
	}
}
