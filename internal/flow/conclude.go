package flow

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/git"
	"murmur8/internal/lists"
	"murmur8/internal/plain"
	"murmur8/internal/proof"
	"murmur8/internal/run"
	"murmur8/internal/workspace"
)

// PatchFile is the file in a run's folder that holds the full diff that the waiting question is about.
const PatchFile = "question.diff"

// conclude writes the evidence and, with the user's consent, commits.
func (p *pipeline) conclude() error {
	p.run.Stage = "commit"
	if err := p.catchUp(); err != nil || p.isStale(nil) {
		return cmp.Or(err, errAgain)
	}
	parcel, err := p.pack()
	if err == nil {
		err = p.withholdSecrets(parcel)
	}
	if err != nil {
		return err
	}
	commits := !p.opts.NoCommit
	if commits {
		if commits, err = p.askAboutShared(parcel); err != nil {
			return err
		}
	}
	evidence := p.evidence(parcel)
	if commits && !p.proof.isUnproven {
		limit, err := p.proveAlone(parcel)
		if err != nil {
			return err
		}
		evidence.Limits = lists.AppendNew(evidence.Limits, limit...)
	}
	if p.isStale(nil) {
		return errAgain
	}
	if err := p.writeEvidence(&evidence); err != nil {
		return err
	}
	p.ledger.summary = evidence.Summary()
	if deleted := p.unplannedDeletions(parcel); len(deleted) > 0 {
		p.say(run.Warning, "Codey deleted %s: %s", p.ifPlanned("files that his plan does not mention", "files"), proof.Sample(deleted))
	}
	if !commits {
		return nil
	}
	if err := p.preview(evidence); err != nil || p.isStale(nil) {
		return cmp.Or(err, errAgain)
	}
	if err := p.branchOut(); err != nil || p.isStale(nil) {
		return cmp.Or(err, errAgain)
	}
	if err := p.commit(evidence); err != nil {
		return err
	}
	return p.openPullRequest(evidence)
}

func (p *pipeline) pack() (workspace.Parcel, error) {
	return run.Step(p.run, "pack", func() (workspace.Parcel, error) {
		belongs := func(name string) bool {
			return p.feature.IsOwnDocument(name) || p.refinement == nil && slices.Contains(p.proof.adopted, name) && p.ws.Owner(name) == ""
		}
		isIgnored := func(name string) bool {
			return slices.ContainsFunc(p.setup.Ignored, func(dir string) bool { return strings.HasPrefix(name, dir) })
		}
		return p.ws.Pack(belongs, isIgnored)
	})
}

// shared lists the files of a commit that may hold work of the user's, who has not agreed to that.
func (p *pipeline) shared(parcel workspace.Parcel) []string {
	shared, _ := lists.Partition(workspace.Paths(parcel.Changes), func(name string) bool {
		return (slices.Contains(parcel.Shared, name) || slices.Contains(p.leftovers, name)) && !slices.Contains(p.consented, name)
	})
	return shared
}

func (p *pipeline) askAboutShared(parcel workspace.Parcel) (commits bool, err error) {
	shared := p.shared(parcel)
	if len(shared) == 0 {
		return true, nil
	}
	answer, err := p.ask(run.Question{Kind: "your-files", Choices: []string{"include", "no-commit", "abort"}, Text: fmt.Sprintf(
		"The feature changes files that already held uncommitted work of yours: %s.\nInclude commits that work with the feature. No-commit leaves everything in the working tree for you to commit.", proof.Sample(shared))})
	if answer.Text == "include" {
		p.consented = append(p.consented, shared...)
	}
	return answer.Text == "include", err
}

func (p *pipeline) unplannedDeletions(parcel workspace.Parcel) (deleted []string) {
	for _, c := range parcel.Changes {
		if !c.New.Exists() && p.ws.Owner(c.Path()) == "codey" && !slices.Contains(p.plan, c.Path()) {
			deleted = append(deleted, c.Path())
		}
	}
	return deleted
}

// ifPlanned chooses the words for a flow that has a plan, or for one that has none.
func (p *pipeline) ifPlanned(with, without string) string {
	if p.run.Flow == Implement {
		return with
	}
	return without
}

func (p *pipeline) evidence(parcel workspace.Parcel) proof.Evidence {
	e := proof.Evidence{
		Slug: p.feature.Slug, RunID: p.run.ID, FeatureID: p.setup.FeatureID, Command: p.proof.suite.Command,
		Mappings: p.proof.mappings, Baseline: p.proof.baseline, Excused: p.proof.excused, Verdict: p.proof.verdict,
		Superseded: p.superseded(), Review: p.describeReview(), IsFix: p.bug != nil, NeverSeen: p.scrutiny.strength.NeverSeen,
	}
	if text := p.describeStrength(); text != "" {
		e.Strength = text + "."
	}
	if weakness := p.scrutiny.strength.Weakness(); weakness != "" {
		e.Limits = append(e.Limits, weakness)
	}
	if p.scrutiny.strength.IsBlind() {
		e.Limits = append(e.Limits, "The tests noticed no breaking of the code at all, so they prove nothing. The user accepted them.")
	}
	if p.proof.isUnproven {
		e.Mappings, _ = blueprint.Map(p.criteria(), nil)
		e.Limits = append(e.Limits, "No test was written or run.")
	}
	if p.bug != nil {
		e.Mappings = p.bug.mapping(e.Verdict.Claims)
	}
	if p.refinement != nil {
		e.ParentRunID, e.UnseenBefore = plain.OneLine(p.refinement.ParentRunID), p.refinement.NeverSeen
	}
	limit := func(lead string, items ...string) {
		if len(items) > 0 && items[0] != "" {
			e.Limits = append(e.Limits, lead+": "+proof.Sample(items)+".")
		}
	}
	limit("Cass was skipped, so the criteria are the spec's rules", p.spec.SkipsStories)
	limit("Left to check by hand, as the user approved", manualCriteria(e.Mappings)...)
	limit("The earlier stages were checked but not run, as the run started from", p.opts.FromStage)
	limit("Changed with the user's approval, after which red was shown", p.proof.Rewritten...)
	limit("Inline tests changed with the code, as the user approved", p.proof.inlineChanged...)
	limit("Edited by the user after the lock, after which red was shown again", p.proof.userEdited...)
	limit("Code that reaches into the test run, as the user accepted", p.proof.accepted...)
	limit(p.ifPlanned("Deleted, though the plan does not mention it", "Deleted"), p.unplannedDeletions(parcel)...)
	return e
}

func (p *pipeline) writeEvidence(e *proof.Evidence) error {
	if e.IsFix { // its commit message holds it
		return nil
	}
	_, err := p.ws.Apply("evidence", []string{p.feature.Evidence()}, func() error {
		e.Digests = map[string]string{}
		for _, file := range append(p.documents(), p.proof.files...) {
			data, err := os.ReadFile(p.Repo.Abs(file))
			if err != nil {
				return err
			}
			e.Digests[file] = proof.Digest(data)
		}
		text, err := e.Render()
		if err != nil {
			return err
		}
		return p.ws.Write(p.feature.Evidence(), []byte(p.run.Secrets.Mask(text)))
	})
	return err
}

// offerPatch stores the diff that the next question is about. Call it inside a step.
func (p *pipeline) offerPatch(from, to git.Tree) (string, error) {
	patch, err := p.Repo.Patch(from, to)
	if err != nil {
		return "", err
	}
	return patch, os.WriteFile(p.run.Path(PatchFile), []byte(patch+"\n"), 0o600)
}

func (p *pipeline) preview(e proof.Evidence) error {
	if p.opts.NoDiffPreview || p.opts.Yes {
		return nil
	}
	parcel, err := p.pack()
	if err != nil {
		return err
	}
	if err := p.run.Do("patch", func() error {
		_, err := p.offerPatch(parcel.Tip.Tree, parcel.Tree)
		return err
	}); err != nil {
		return err
	}
	goal := "commit to " + p.ws.Base.Branch()
	if p.opts.PullRequest {
		goal = "commit to a branch, push it and open a pull request"
	}
	lines := []string{title(e.Summary()) + ". Ready to " + goal + ":"}
	unplanned := p.unplannedDeletions(parcel)
	for _, mark := range []string{"+", "~", "-"} {
		var group []string
		for _, c := range parcel.Changes {
			if changeMark(c) != mark {
				continue
			}
			if line := "  " + mark + " " + c.Path(); slices.Contains(unplanned, c.Path()) {
				group = slices.Insert(group, 0, line+p.ifPlanned("   DELETED, AND NOT IN THE PLAN", "   DELETED"))
			} else {
				group = append(group, line)
			}
		}
		if len(group) > 0 {
			lines = append(lines, excerpt(strings.Join(group, "\n"), 20))
		}
	}
	lines = append(lines, e.Weaknesses()...)
	_, err = p.ask(run.Question{Kind: "commit", Text: strings.Join(lines, "\n"), Choices: []string{"commit", "abort"}, HasPatch: true, Routine: true})
	return err
}

func changeMark(c git.Change) string {
	switch {
	case !c.Old.Exists():
		return "+"
	case !c.New.Exists():
		return "-"
	}
	return "~"
}
