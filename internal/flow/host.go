package flow

import (
	"errors"
	"os"
	"path/filepath"

	"murmur8/internal/agent"
	"murmur8/internal/plain"
	"murmur8/internal/prompt"
	"murmur8/internal/run"
	"murmur8/internal/workspace"
)

// tasksDir holds a task's files while it waits. Hosts guard .git and .claude, and this they may write.
const tasksDir = ".blueprint/.tasks"

// isHosted reports whether a persona's work is handed to the host as a task. Call it inside a step.
func (p *pipeline) isHosted(s *stage) bool {
	return p.opts.choice(p.Config.Agents, s.persona).Agent == agent.Host || p.fellBack && p.opts.Agent == ""
}

// fallsBack turns to tasks when the host's own CLI cannot run as a child, and the user named no agent.
func (p *pipeline) fallsBack(out outcome) bool {
	neverStarted := out.Failure.Kind == agent.Broken && out.Usage == nil && out.Text == ""
	if !out.IsHostsCLI || out.Failure.Kind != agent.NotLoggedIn && out.Failure.Kind != agent.NotInstalled && !neverStarted {
		return false
	}
	p.fellBack = true
	p.say(run.Note, "The agent cannot run on its own here, so its work is handed out as tasks: %s", plain.FirstLine(out.Failure.Message))
	return true
}

// delegate hands a call to the host. All that changes until the reply comes counts as the agent's.
func (p *pipeline) delegate(s *stage, v workspace.Visit, e errand) (out outcome, err error) {
	dir := filepath.Join(p.Home, tasksDir, p.feature.Slug)
	t := run.Task{ID: v.Name, Stage: s.name(), PromptFile: filepath.Join(dir, v.Name+".md"), ReplyFile: filepath.Join(dir, v.Name+".reply.md")}
	text, err := os.ReadFile(p.run.Path("calls", v.Name+".prompt.md"))
	if err := errors.Join(err, p.ws.Admit(v)); err != nil {
		return out, err
	}
	if out.Interrupted = p.run.Aborting; !out.Interrupted {
		out.Text, err = p.run.Delegate(t)
	}
	if errors.Is(err, run.ErrWaiting) {
		handout, failure := prompt.ForHost(string(text), p.Repo.Root, t.ReplyFile, e.HasTools)
		if failure := errors.Join(failure, os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600),
			os.WriteFile(t.PromptFile, []byte(handout), 0o600)); failure != nil {
			return out, failure
		}
	}
	if err != nil {
		return out, err
	}
	p.run.Task = nil
	err = errors.Join(os.RemoveAll(dir), p.ws.Dismiss(v), os.WriteFile(p.run.Path("calls", v.Name+".reply.md"), []byte(p.run.Secrets.Mask(out.Text)), 0o600))
	// These stay if they hold anything else: another feature's task, or what init wrote.
	_ = os.Remove(filepath.Dir(dir))
	_ = os.Remove(filepath.Dir(filepath.Dir(dir)))
	return out, err
}
