package murm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"murmur8/internal/blueprint"
	"murmur8/internal/flow"
	"murmur8/internal/git"
	"murmur8/internal/proc"
)

// copiedByDefault are the ignored files that tests and agents most often need.
var copiedByDefault = []string{"**/.env", "**/.env.*", "**/node_modules", "**/vendor", "**/.npmrc", "**/.husky/_", "Cargo.lock", ".venv", "AGENTS.md", "CLAUDE.md"}

var errSetUp = errors.New("the worktree could not be set up, so no test was run")

// An installer fills a folder from a lock file.
type installer struct {
	lockFile, folder, command string
	isMovable                 bool // a copy of a Python environment would point at the main checkout
}

var installers = []installer{
	{"uv.lock", ".venv", "uv sync", false},
	{"poetry.lock", ".venv", "poetry install", false},
	{"package-lock.json", "node_modules", "npm ci", true},
	{"pnpm-lock.yaml", "node_modules", "pnpm install --frozen-lockfile", true},
	{"yarn.lock", "node_modules", "yarn install --frozen-lockfile", true},
}

// An installation holds, by lock file, the content that a worktree's packages were installed from.
type installation map[string]string

// setUp gives a worktree what its tests need and git does not track. It can be repeated.
func (s *scheduler) setUp(ctx context.Context, repo *git.Repo, installed installation) error {
	s.worktrees.Lock()
	err := repo.InitSubmodules(s.project.Repo)
	s.worktrees.Unlock()
	if err == nil {
		err = s.copyIgnored(ctx, repo)
	}
	if err == nil {
		err = s.install(ctx, repo, installed)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errSetUp, err)
	}
	return nil
}

func (s *scheduler) copyIgnored(ctx context.Context, repo *git.Repo) error {
	cfg, main := s.project.Config.Murm, s.project.Repo
	patterns := slices.Concat(copiedByDefault, cfg.Copy)
	for _, i := range installers {
		if cfg.Setup == "" && !i.isMovable && exists(repo.Abs(i.lockFile)) {
			patterns = slices.DeleteFunc(patterns, func(pattern string) bool { return pattern == i.folder })
		}
	}
	ignored, err := s.ignored()
	if err != nil {
		return err
	}
	for _, pattern := range patterns {
		for _, name := range matching(main, ignored, pattern) {
			if exists(repo.Abs(name)) || strings.HasPrefix(repo.Top, main.Abs(name)+"/") {
				continue
			}
			// cp keeps links and modes, and shares blocks where the file system can.
			if err := cmp.Or(os.MkdirAll(filepath.Dir(repo.Abs(name)), 0o755), shell(ctx, repo.Root, `cp -pPR "$1" "$2"`, main.Abs(name), repo.Abs(name))); err != nil {
				return err
			}
		}
	}
	return nil
}

// install runs the user's set-up command, or else each installer whose folder is not up to date.
func (s *scheduler) install(ctx context.Context, repo *git.Repo, installed installation) error {
	commands := []string{s.project.Config.Murm.Setup}
	for _, i := range installers {
		lock, found := read(flow.Project{Repo: repo}, i.lockFile)
		if !found || commands[0] != "" {
			continue
		}
		from, isKnown := installed[i.lockFile]
		if !isKnown && i.isMovable {
			// Its folder has been copied from the main checkout, where no landing installs anything.
			content, err := repo.ContentIn(s.Start, i.lockFile)
			if from = blueprint.Text(content); err != nil {
				return err
			}
		}
		if from != lock {
			commands, installed[i.lockFile] = append(commands, i.command), lock
		}
	}
	for _, command := range commands {
		if command == "" {
			continue
		}
		if err := shell(ctx, repo.Root, command); err != nil {
			for lockFile := range installed {
				installed[lockFile] = ""
			}
			return fmt.Errorf("%w\nTo change the command: murmur8 murm-config set setup '...'", err)
		}
	}
	return nil
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}

// matching returns the ignored entries that a pattern names, or the files that it names inside an ignored folder.
func matching(main *git.Repo, ignored []string, pattern string) (names []string) {
	pattern = path.Clean(pattern)
	for _, entry := range ignored {
		name := path.Clean(entry)
		if doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern, strings.TrimLeft(name, "./")) && git.Outside(name) {
			names = append(names, name)
		} else if strings.HasPrefix(pattern, name+"/") {
			inside, _ := doublestar.Glob(os.DirFS(main.Root), pattern)
			names = append(names, inside...)
		}
	}
	return names
}

func shell(ctx context.Context, dir, line string, args ...string) error {
	var output bytes.Buffer
	code, err := proc.Run(ctx, proc.Spec{Args: proc.Shell(line, args...), Dir: dir, Stdout: &output, Stderr: &output})
	if text := output.String(); err == nil && code != 0 {
		err = fmt.Errorf("`%s` exited with %d:\n%s", line, code, strings.TrimSpace(text[max(0, len(text)-4000):]))
	}
	return err
}
