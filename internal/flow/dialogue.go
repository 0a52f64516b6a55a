package flow

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/prompt"
	"murmur8/internal/run"
	"murmur8/internal/workspace"
)

// maxQuestions is how many of Alex's questions are put to the user at a time.
const maxQuestions = 4

// A dialogue is Alex and the user working on one document. The draft lives in
// the journal, and nothing reaches the project before the user approves it.
type dialogue struct {
	*pipeline
	talker   *stage
	target   string
	validate func(text string) error

	draft     string
	extras    map[string]string // the other documents that Alex has drafted, by path
	remarks   string            // what he said outside them
	notice    string            // from the engine, for the top of the next question
	rounds    int               // of questions
	questions int
}

func (p *pipeline) newDialogue(task, target string, extras []string, complete func(*prompt.Task)) *dialogue {
	d := &dialogue{pipeline: p, target: target, extras: map[string]string{}}
	d.talker = &stage{persona: "alex", names: []string{"alex"}, template: task, holds: true}
	d.talker.lane = func(path string) bool { return path == target || slices.Contains(extras, path) }
	d.talker.task = func(t *prompt.Task) {
		t.Target, t.Draft = target, d.draft
		complete(t)
	}
	return d
}

// hear adds to the transcript that Alex, who remembers nothing, gets at each turn.
func (d *dialogue) hear(format string, args ...any) {
	d.talker.guidance = append(d.talker.guidance, fmt.Sprintf(format, args...))
}

// redraft has Alex work on base until he delivers a valid draft, and relays his questions on the way.
func (d *dialogue) redraft(activity, base string) error {
	for {
		d.tell(d.talker, run.Began, activity)
		files, out, err := d.propose()
		if errors.Is(err, errAgain) {
			continue
		} else if err != nil {
			return err
		}
		text, isDraft := files[d.target]
		problem := strings.Join(out.problems, "\n")
		switch {
		case problem != "":
		case isDraft:
			text = d.merged(base, text)
			if err := d.validate(text); err != nil {
				problem = d.target + ": " + err.Error() + "\nNothing of that reply was kept."
				break
			}
			delete(files, d.target)
			maps.Copy(d.extras, files)
			d.draft, d.remarks, d.talker.problem, d.talker.failures = text, out.prose, "", 0
			return nil
		case len(directives(out.prose, "QUESTION")) > 0 || strings.Contains(out.prose, "?"):
			d.talker.problem = ""
			err = d.relayQuestions(out.prose)
		default:
			problem = "Your reply had neither " + d.target + " nor a question."
		}
		if problem != "" {
			err = d.retry(d.talker, problem)
		}
		if err != nil {
			return err
		}
	}
}

// merged takes a whole document as it is, and otherwise the sections that it holds.
func (d *dialogue) merged(base, delivered string) string {
	update := blueprint.SplitDraft(delivered)
	if base == "" || update.HasTitle() && d.validate(delivered) == nil {
		return delivered
	}
	return blueprint.SplitDraft(base).Merge(update).String()
}

// propose calls Alex and returns the documents that he drafted. Those that he
// wrote into the tree are taken out again.
func (d *dialogue) propose() (map[string]string, delivery, error) {
	out, err := d.call(d.talker)
	if err != nil {
		return nil, out, err
	}
	files, err := run.Step(d.run, "proposal", func() (map[string]string, error) {
		files := map[string]string{}
		for _, name := range workspace.Paths(out.changes) {
			files[name], _ = d.read(name)
		}
		for _, file := range out.held {
			if name, err := d.ws.Resolve(file.Path); err == nil && d.talker.lane(name) {
				files[name] = blueprint.Text([]byte(file.Content))
			}
		}
		return files, nil
	})
	if err == nil && len(out.changes) > 0 {
		_, err = d.ws.Undo(out.changes)
		d.ws.Release(out.changes)
		d.talker.unfinished = nil
	}
	return files, out, err
}

func (d *dialogue) relayQuestions(prose string) error {
	text, questions := excerpt(strings.TrimSpace(prose), 30), directives(prose, "QUESTION")
	if questions = questions[:min(len(questions), maxQuestions)]; len(questions) > 0 {
		intro, _, _ := strings.Cut(prose, "QUESTION")
		text = excerpt(strings.Trim(intro, " \n>*_`-"), 4) + "\n"
		for i, question := range questions {
			text += fmt.Sprintf("\n%d. %s", i+1, excerpt(question, 6))
		}
	}
	d.rounds++
	d.questions += cmp.Or(len(questions), min(strings.Count(text, "?"), maxQuestions))
	answer, err := d.ask(run.Question{Kind: "clarify", Open: true, Choices: []string{"/skip", "/done", "/abort"},
		Text: "**Alex:** " + strings.TrimSpace(text) + "\n\nAnswer in your own words, or /skip to let Alex assume."})
	if answer.Text == "/skip" || answer.Text == "/done" {
		d.rounds, answer.Text = maxRounds, "Make sensible assumptions, and draft now."
	}
	d.hear("You asked:\n%s\n\nThe user answered:\n%s", text, answer.Text)
	return err
}

// show asks a question about the draft, which the user may edit before answering.
func (d *dialogue) show(q run.Question) (string, error) {
	q.Open, q.Draft = true, d.run.Path("draft.md")
	if d.notice != "" {
		q.Text, d.notice = d.notice+"\n\n"+q.Text, ""
	}
	if err := d.run.Do("draft", func() error { return os.WriteFile(q.Draft, []byte(d.draft), 0o600) }); err != nil {
		return "", err
	}
	answer, err := d.ask(q)
	if err != nil {
		return "", err
	}
	edited, err := run.Step(d.run, "draft-edits", func() (string, error) {
		data, _ := os.ReadFile(q.Draft) // without the file there are no edits
		if text := blueprint.Text(data); text != d.draft {
			return text, nil
		}
		return "", nil
	})
	if edited != "" {
		d.draft = edited
	}
	return answer.Text, err
}

func (d *dialogue) conflicts() (text string) {
	for _, conflict := range directives(d.remarks, "CONFLICT") {
		text += "**Conflict with the system spec:** " + excerpt(conflict, 3) + "\n\n"
	}
	return text
}

// publishDraft writes approved documents into the project, as Alex's work.
func (d *dialogue) publishDraft() error {
	d.extras[d.target] = d.draft
	paths, before := slices.Sorted(maps.Keys(d.extras)), d.ws.Tree
	changes, err := d.ws.Apply("approved", paths, func() (err error) {
		for _, name := range paths {
			err = errors.Join(err, d.ws.Write(name, []byte(d.extras[name])))
		}
		return err
	})
	if err != nil {
		return err
	}
	return d.keep(d.talker, changes, &delivery{before: before})
}
