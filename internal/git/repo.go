// Package git calls the real git. Paths are relative to the project root,
// which may be a subfolder of the repository, so they can start with "../".
package git

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// ErrNotRepository is returned for a folder that git does not manage.
var ErrNotRepository = errors.New("this folder is not in a git repository. Run `git init` here, or go to your project")

// Repo is one checkout of a repository, seen from a project inside it.
type Repo struct {
	Root      string // the project
	Top       string // the checkout
	Prefix    string // from Top to Root; empty or ends in a slash
	GitDir    string // this checkout's own
	CommonDir string // shared by all worktrees
	index     string // replaces the user's index when set
}

// Open finds the repository that holds root.
func Open(root string) (*Repo, error) {
	if _, err := exec.LookPath("git"); err != nil {
		return nil, errors.New("git is not installed. Install version 2.31 or newer")
	}
	out, err := (&Repo{Top: root}).git("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir", "--show-prefix")
	if err != nil {
		if strings.Contains(err.Error(), "not a git repository") {
			return nil, ErrNotRepository
		}
		return nil, err
	}
	lines := append(strings.Split(out, "\n"), "")
	if lines[0] == "--path-format=absolute" {
		return nil, errors.New("this git is too old. Install version 2.31 or newer")
	}
	return &Repo{Root: filepath.Join(lines[0], lines[3]), Top: lines[0], GitDir: lines[1], CommonDir: lines[2], Prefix: lines[3]}, nil
}

// Abs is where a project path is on disk.
func (r *Repo) Abs(name string) string { return filepath.Join(r.Root, name) }

func (r *Repo) fromTop(name string) string { return path.Join(r.Prefix, name) }

func (r *Repo) toProject(name string) string {
	if inside, ok := strings.CutPrefix(name, r.Prefix); ok {
		return inside
	}
	rel, _ := filepath.Rel(r.Prefix, name) // both are relative, so this cannot fail
	return rel
}

// withIndex returns the same checkout with a private index file.
func (r *Repo) withIndex(file string) *Repo {
	private := *r
	private.index = file
	return &private
}

// privateSettings make git look at the disk, whatever shortcuts the user allows it.
var privateSettings = []string{
	"-c", "core.fsmonitor=false", "-c", "core.ignoreStat=false", "-c", "core.trustCtime=true",
	"-c", "core.checkStat=default", "-c", "core.splitIndex=false", "-c", "core.safecrlf=false",
}

func (r *Repo) git(args ...string) (string, error) { return r.feed("", args...) }

func (r *Repo) feed(input string, args ...string) (string, error) {
	out, err := r.exec(input, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// exec runs git with input, waiting a little while another git holds a lock.
func (r *Repo) exec(input string, args ...string) (string, error) {
	name, env := args[0], append(os.Environ(), "LANGUAGE=en", "GIT_OPTIONAL_LOCKS=0")
	if r.index != "" {
		args, env = slices.Concat(privateSettings, args), append(env, "GIT_INDEX_FILE="+r.index)
	}
	for wait := 20 * time.Millisecond; ; wait *= 2 {
		var stdout, stderr bytes.Buffer
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = r.Top, env, strings.NewReader(input), &stdout, &stderr
		// Ctrl-C must not stop git halfway through a write, but signing may need the terminal.
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: name != "commit-tree"}
		err := cmd.Run()
		if err == nil {
			return stdout.String(), nil
		}
		lock, _, isLocked := strings.Cut(stderr.String(), ".lock': File exists")
		switch {
		case isLocked && wait <= time.Second:
			time.Sleep(wait)
		case !isLocked || !r.breakOwnLock(lock):
			return "", &failure{name, strings.TrimSpace(stderr.String()), err}
		}
	}
}

// breakOwnLock removes the lock that a message ends in, if it is on a ref of ours.
// No git holds one of those for long, so it was left by one that died.
func (r *Repo) breakOwnLock(message string) bool {
	at := strings.LastIndex(message, "'"+r.CommonDir+"/refs/murmur8/")
	return at >= 0 && os.Remove(message[at+1:]+".lock") == nil
}

// query is for commands whose exit code 1 means "there is none".
func (r *Repo) query(input string, args ...string) (string, error) {
	out, err := r.feed(input, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return "", nil
	}
	return out, err
}

// A failure passes git's own explanation along.
type failure struct {
	command, stderr string
	cause           error
}

func (f *failure) Error() string {
	return fmt.Sprintf("git %s: %s", f.command, cmp.Or(f.stderr, f.cause.Error()))
}

func (f *failure) Unwrap() error { return f.cause }

func splitZ(out string) []string {
	return slices.DeleteFunc(strings.Split(out, "\x00"), func(field string) bool { return field == "" })
}

func (r *Repo) joinZ(paths []string) string {
	var list strings.Builder
	for _, name := range paths {
		list.WriteString(r.fromTop(name) + "\x00")
	}
	return list.String()
}

func (r *Repo) projectPaths(out string) []string {
	paths := splitZ(out)
	for i, name := range paths {
		paths[i] = r.toProject(name)
	}
	return paths
}
