package flow

import (
	"cmp"
	"slices"
	"strings"

	"murmur8/internal/run"
	"murmur8/internal/workspace"
)

// withholdSecrets asks before a commit gains what looks like a credential, as history is hard to clean.
func (p *pipeline) withholdSecrets(parcel workspace.Parcel) error {
	type leak struct{ File, Kinds string }
	leaks, err := run.Step(p.run, "secrets", func() (leaks []leak, err error) {
		for _, c := range parcel.Changes {
			after, _ := p.read(c.Path())
			if !c.New.IsRegular() || len(p.run.Secrets.Added("", after, p.isTest(c.Path()))) == 0 {
				continue
			}
			before, err := p.Repo.Content(c.Old)
			if err != nil {
				return nil, err
			}
			if kinds := p.run.Secrets.Added(string(before), after, p.isTest(c.Path())); len(kinds) > 0 {
				leaks = append(leaks, leak{c.Path(), strings.Join(kinds, ", ")})
			}
		}
		return leaks, nil
	})
	var lines []string
	for _, l := range leaks {
		lines = append(lines, l.File+": "+l.Kinds)
	}
	if lines = slices.DeleteFunc(lines, func(line string) bool { return slices.Contains(p.harmless, line) }); err != nil || len(lines) == 0 {
		return err
	}
	answer, err := p.ask(run.Question{Kind: "secret", Choices: []string{"retry", "recheck", "accept", "abort"}, Text: "The commit would hold what looks like a secret:\n" + bullets(lines) +
		"\nRetry has its author take it out. You can also edit the file and recheck, or accept it if it is no secret."})
	switch answer.Text {
	case "accept":
		p.harmless = append(p.harmless, lines...)
	case "retry":
		author := slices.IndexFunc(p.stages, func(s *stage) bool {
			return !s.isSkipped && slices.ContainsFunc(leaks, func(l leak) bool { return s.lane(l.File) })
		})
		if author >= 0 {
			p.reopen(p.stages[author], "These files hold secrets, which must not be committed. Take them out, and have code read them from the environment.\n"+bullets(lines))
		}
	}
	return cmp.Or(err, errAgain)
}
