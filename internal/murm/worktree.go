package murm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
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
	"murmur8/internal/run"
)

// copiedByDefault are the ignored files that tests and agents most often need.
var copiedByDefault = []string{"**/.env", "**/.env.*", "**/node_modules", "**/vendor", "**/.npmrc", "Cargo.lock", ".venv", "AGENTS.md", "CLAUDE.md"}

// installers make a Python environment, which a copy would leave pointing at the main checkout.
var installers = [][2]string{{"uv.lock", "uv sync"}, {"poetry.lock", "poetry install"}}

func worktreeDir(p flow.Project) string {
	if filepath.IsAbs(p.Config.Murm.WorktreeDir) {
		return p.Config.Murm.WorktreeDir
	}
	return p.Repo.Abs(p.Config.Murm.WorktreeDir)
}

// checkoutFor returns the feature's worktree, ready for this phase.
func (s *scheduler) checkoutFor(ctx context.Context, f *Feature) (*git.Repo, error) {
	main := s.project.Repo
	if f.RunID != "" {
		return main.Worktree(f.Worktree)
	}
	tip, err := main.Tip(s.Base)
	if err != nil {
		return nil, err
	}
	if f.Worktree == "" {
		s.name(f)
	}
	// An earlier try may have left a worktree, and someone may have worked in it. A rework keeps the branch.
	earlier := &Feature{Slug: f.Slug, Worktree: f.Worktree, Branch: f.Branch, Seeds: f.Seeds, IsForeign: f.Phase == reworking}
	if err := s.removeWorktree(earlier, tip.Commit); err != nil {
		return nil, err
	}
	branch := strings.TrimPrefix(f.Branch, "refs/heads/")
	if f.Phase == reworking {
		branch = "" // its branch stays as it is until the rework has passed
	}
	repo, err := s.makeWorktree(ctx, f.Worktree, branch, tip.Commit)
	if err == nil {
		err = s.seed(f, repo)
	}
	if err != nil || f.Phase != reworking {
		return repo, err
	}
	step, err := s.stepOf(f, tip)
	if err != nil {
		return nil, err
	}
	merged, _, err := main.Merge(tip.Tree, step.from, step.Tree)
	changes, changesErr := main.Changes(tip.Tree, merged)
	return repo, cmp.Or(err, changesErr, repo.Restore(git.Results(changes)))
}

// name gives a feature a folder and a branch that nobody has, and notes that before either exists.
func (s *scheduler) name(f *Feature) {
	for n := 1; ; n++ {
		name := f.Slug
		if n > 1 {
			name = fmt.Sprintf("%s-%d", f.Slug, n)
		}
		dir, branch, isTaken := filepath.Join(worktreeDir(s.project), "feat-"+name), "refs/heads/feature/"+strings.Join(strings.Fields(name), "-"), false
		_, missing := os.Lstat(dir)
		if tip, _ := s.project.Repo.Tip(branch); missing == nil || tip.Commit != "" && f.Branch == "" {
			continue
		}
		s.locked(func() {
			// The suffixed name may be another member's own.
			if isTaken = n > 1 && s.Feature(name) != nil; !isTaken {
				f.Worktree, f.Branch = dir, cmp.Or(f.Branch, branch)
				s.save()
			}
		})
		if !isTaken {
			return
		}
	}
}

// makeWorktree replaces whatever an earlier try left in dir, which must be the batch's own.
func (s *scheduler) makeWorktree(ctx context.Context, dir, branch string, at git.Commit) (*git.Repo, error) {
	main, parent := s.project.Repo, filepath.Dir(dir)
	if err := cmp.Or(context.Cause(ctx), os.RemoveAll(dir), os.MkdirAll(parent, 0o755)); err != nil {
		return nil, err
	}
	if entries, _ := os.ReadDir(parent); len(entries) == 0 {
		_ = os.WriteFile(filepath.Join(parent, ".gitignore"), []byte("*\n"), 0o644) // init has usually seen to this
	}
	s.worktrees.Lock()
	_ = main.RemoveWorktree(dir) // git may still have it on record
	repo, err := main.AddWorktree(dir, branch, at)
	if err == nil {
		err = repo.InitSubmodules(main)
	}
	s.worktrees.Unlock()
	if err == nil {
		err = s.setUp(ctx, repo)
	}
	if err != nil {
		return nil, fmt.Errorf("the worktree could not be set up, so no test was run: %w", err)
	}
	return repo, nil
}

func (s *scheduler) setUp(ctx context.Context, repo *git.Repo) error {
	cfg, main := s.project.Config.Murm, s.project.Repo
	command, patterns := cfg.Setup, slices.Concat(copiedByDefault, cfg.Copy)
	for _, installer := range installers {
		if _, err := os.Stat(repo.Abs(installer[0])); err == nil && command == "" {
			command, patterns = installer[1], slices.DeleteFunc(patterns, func(pattern string) bool { return pattern == ".venv" })
		}
	}
	ignored, err := s.queue.ignored(main)
	if err != nil {
		return err
	}
	for _, pattern := range patterns {
		for _, name := range matching(main, ignored, pattern) {
			if _, err := os.Lstat(repo.Abs(name)); err == nil || strings.HasPrefix(repo.Top, main.Abs(name)+"/") {
				continue
			}
			// cp keeps links and modes, and shares blocks where the file system can.
			if err := cmp.Or(os.MkdirAll(filepath.Dir(repo.Abs(name)), 0o755), shell(ctx, repo.Root, `cp -pPR "$1" "$2"`, main.Abs(name), repo.Abs(name))); err != nil {
				return err
			}
		}
	}
	if command == "" {
		return nil
	}
	if err := shell(ctx, repo.Root, command); err != nil {
		return fmt.Errorf("%w\nTo change the command: murmur8 murm-config set setup '...'", err)
	}
	return nil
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

// seed copies in the scaffold and the feature's own documents as they are in the
// main checkout, committed or not. The user's other work stays there.
func (s *scheduler) seed(f *Feature, repo *git.Repo) error {
	main, feature := s.project.Repo, blueprint.Feature{Slug: f.Slug}
	tops := []string{".blueprint/agents", ".blueprint/templates", path.Dir(blueprint.SystemSpec), blueprint.BusinessContext, ".gitignore", "AGENTS.md", "CLAUDE.md"}
	if f.Phase == building {
		tops = append(tops, feature.Dir(), path.Dir(feature.TestSpec()))
	}
	var paths []string
	for _, top := range tops {
		_ = fs.WalkDir(os.DirFS(main.Root), top, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				paths = append(paths, name)
			}
			return nil
		})
	}
	// Against the main checkout's own commit, which is not the base if the user has switched branch.
	head, err := main.Head()
	if err != nil {
		return err
	}
	disk, err := main.OnDisk(head.Tree, paths)
	if err != nil {
		return err
	}
	changes, err := main.Changes(head.Tree, disk)
	s.locked(func() {
		f.Seeds = append(f.Seeds, git.Results(changes)...)
		s.save()
	})
	return cmp.Or(err, repo.Restore(git.Results(changes)))
}

func (s *scheduler) removeWorktree(f *Feature, landed git.Commit) error {
	s.worktrees.Lock()
	defer s.worktrees.Unlock()
	kept, err := remove(s.project.Repo, s.run.ID, f, landed)
	if len(kept) > 0 {
		s.run.Emit(run.Event{Kind: run.Note, Text: "What " + f.Slug + " had in its worktree or branch, and has not landed, is saved as " + strings.Join(kept, " and ")})
	}
	return err
}

// saveWork keeps whatever is uncommitted in a feature's worktree, seeds aside, and returns the ref if there was any.
func saveWork(main *git.Repo, batchID string, f *Feature) (ref string, err error) {
	repo, err := main.Worktree(f.Worktree)
	if err != nil {
		return "", nil //nolint:nilerr // it was never made, so nothing was done in it
	}
	camera := repo.Camera(filepath.Join(repo.GitDir, "murmur8-index"))
	camera.Skip = []string{"node_modules", "__pycache__", "/target"}
	head, err := repo.Head()
	if err := cmp.Or(err, camera.Reset()); err != nil {
		return "", err
	}
	tree, err := camera.Snapshot(blueprint.Feature{Slug: f.Slug}.Dir())
	if err != nil {
		return "", err
	}
	changes, err := repo.Changes(head.Tree, tree)
	if err != nil || !slices.ContainsFunc(changes, func(c git.Change) bool { return !slices.Contains(f.Seeds, c.New) }) {
		return "", err
	}
	ref = savedRef(batchID, "worktree-"+string(tree[:8]))
	return ref, repo.SetRef(ref, string(tree))
}

// remove takes a feature's worktree and branch away, and says where any work in them is kept.
// A folder that is not a worktree of this repository is left alone.
func remove(main *git.Repo, batchID string, f *Feature, landed git.Commit) (kept []string, err error) {
	if _, err := main.Worktree(f.Worktree); err == nil {
		ref, err := saveWork(main, batchID, f)
		if ref != "" {
			kept = append(kept, ref)
		}
		if err == nil {
			err = main.RemoveWorktree(f.Worktree)
		}
		if err != nil {
			return kept, err
		}
	}
	if f.IsForeign || f.Branch == "" {
		return kept, nil
	}
	tip, err := main.Tip(f.Branch)
	head, headErr := main.Head()
	if err := errors.Join(err, headErr); err != nil || tip.Commit == "" || head.Ref == f.Branch {
		return kept, err
	}
	if base, err := main.MergeBase(tip.Commit, head.Commit); tip.Commit != landed && (err != nil || base.Commit != tip.Commit) {
		kept = append(kept, savedRef(batchID, "branch-"+tip.Commit.Short()))
		if err := main.SetRef(kept[len(kept)-1], string(tip.Commit)); err != nil {
			return kept, err
		}
	}
	return kept, main.DeleteBranch(tip.Branch(), tip.Commit)
}
