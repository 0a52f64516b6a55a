package git

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Resolve returns the commit that a name, as a person would give it to git, stands for.
func (r *Repo) Resolve(name string) (Commit, error) {
	commit, _ := r.query("", "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	if commit == "" {
		return "", fmt.Errorf("git knows no commit or branch called %q. In a shallow or single-branch clone, fetch it first", name)
	}
	return Commit(commit), nil
}

// CommitsOf returns the commits of the current branch that changed a file, and every file that they changed.
func (r *Repo) CommitsOf(file string) (commits []Commit, files []string, err error) {
	ids, err := r.git("rev-list", "--ignore-missing", "--no-merges", "HEAD", "--", ":(literal)"+r.fromTop(file))
	if err != nil || ids == "" {
		return nil, nil, err
	}
	for id := range strings.FieldsSeq(ids) {
		commits = append(commits, Commit(id))
	}
	out, err := r.feed(ids+"\n", "diff-tree", "--stdin", "--root", "-r", "-z", "--name-only", "--no-commit-id", "--no-renames")
	return commits, slices.Compact(slices.Sorted(slices.Values(r.projectPaths(out)))), err
}

// LinesBy returns the numbers of the lines of a working file that one of the commits wrote, or nobody has committed.
func (r *Repo) LinesBy(commits []Commit, file string) (numbers []int, err error) {
	out, err := r.git("blame", "--incremental", "-w", "--", r.fromTop(file))
	for line := range strings.Lines(out) {
		// A group of lines starts with: commit, first line then, first line now, count.
		fields := strings.Fields(line)
		if len(fields) != 4 || len(fields[0]) < 40 || !slices.Contains(commits, Commit(fields[0])) && strings.Trim(fields[0], "0") != "" {
			continue
		}
		first, _ := strconv.Atoi(fields[2])
		count, _ := strconv.Atoi(fields[3])
		for i := range count {
			numbers = append(numbers, first+i)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}
