package agent

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A cli is a coding agent's program, driven headlessly with the user's own login.
type cli struct {
	name, title string
	pkg         string // on npm
	marker      string // a variable that its shell tool sets
	login       string // what to do without one

	// check is nil where only a request can tell whether the login works.
	check func(context.Context, cli) error
	adapt func(*transcript) adapter
}

// An adapter is one call of a CLI. It fills in the transcript from the CLI's
// events. What the model says never decides a failure; only the CLI's own fields do.
type adapter interface {
	// launch may put files in scratch, a folder outside the project.
	launch(scratch string) (child, error)
	// conclude completes the transcript, and judges a run that ended by itself.
	conclude(end ending) error
}

func (c cli) install() string { return "npm install -g " + c.pkg }

func (c cli) installed() error {
	if _, err := exec.LookPath(c.name); err != nil {
		return failf(NotInstalled, "%s is not on PATH: install it with `%s`", c.title, c.install())
	}
	return nil
}

func (c cli) Check(ctx context.Context) error {
	if err := c.installed(); err != nil || c.check == nil {
		return err
	}
	return c.check(ctx, c)
}

func (c cli) Call(ctx context.Context, req Request) (Reply, error) {
	if err := c.installed(); err != nil {
		return Reply{}, err
	}
	scratch, err := os.MkdirTemp("", "murmur8-agent-")
	if err != nil {
		return Reply{}, errNotStarted(err)
	}
	defer os.RemoveAll(scratch)

	if req, err = req.withCopiesIn(scratch); err != nil {
		return Reply{}, errNotStarted(err)
	}
	t := newTranscript(c, req)
	call := c.adapt(t)
	program, err := call.launch(scratch)
	if err != nil {
		return Reply{}, errNotStarted(err)
	}
	end, err := program.run(ctx, req)
	err = cmp.Or(err, call.conclude(end))
	return t.reply(), err
}

// withCopiesIn points the request at copies of its ReadDirs. Most CLIs cannot grant
// a folder for reading alone, and Gemini CLI reads nothing in the project's .git.
func (r Request) withCopiesIn(scratch string) (Request, error) {
	r.ReadDirs = slices.Clone(r.ReadDirs)
	for i, dir := range r.ReadDirs {
		r.ReadDirs[i] = filepath.Join(scratch, fmt.Sprint("files-", i+1))
		r.Prompt = strings.ReplaceAll(r.Prompt, dir+"/", r.ReadDirs[i]+"/")
		if err := os.CopyFS(r.ReadDirs[i], os.DirFS(dir)); err != nil {
			return r, fmt.Errorf("copy %s: %w", dir, err)
		}
	}
	return r, nil
}

func (r Request) dirFlags(flag string) (flags []string) {
	for _, dir := range r.ReadDirs {
		flags = append(flags, flag+"="+dir)
	}
	return flags
}

// wholePrompt is for a program that takes no system prompt.
func (r Request) wholePrompt() string { return r.System + "\n\n" + r.Prompt }

// granted returns the simple commands that the agent may run.
// The CLIs judge each part of a compound command on its own.
func (r Request) granted() (prefixes []string) {
	if !r.Edits {
		return nil
	}
	for _, command := range r.Commands {
		for _, part := range regexp.MustCompile(`\s*(&&|\|\|?|;)\s+`).Split(command, -1) {
			if part = strings.TrimSpace(part); part != "" {
				prefixes = append(prefixes, part)
			}
		}
	}
	return prefixes
}

func (r Request) modelFlag() []string {
	if r.Model == "" {
		return nil
	}
	return []string{"--model=" + r.Model}
}

// getenv reads a variable as the agent will see it.
func (r Request) getenv(name string) string {
	value := os.Getenv(name)
	for _, entry := range r.Env {
		if own, ok := strings.CutPrefix(entry, name+"="); ok {
			value = own
		}
	}
	return value
}
