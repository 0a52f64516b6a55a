package git

import (
	"strings"
	"time"
)

// A Dated is a commit and when it was made. It has no tree or parent.
type Dated struct {
	Logged
	Time time.Time
}

// Touching lists the current branch's commits that have a trailer and change something in dir, oldest first.
func (r *Repo) Touching(dir, trailer string) (commits []Dated, err error) {
	// A new branch has no HEAD.
	out, err := r.git("log", "-z", "--reverse", "--no-show-signature", "--no-follow", "--ignore-missing", "--grep=^"+trailer+": ",
		"--format=%H%x01%aI%x01%(trailers:only,unfold)%x01%B", "HEAD", "--", ":(literal)"+r.fromTop(dir))
	for _, record := range splitZ(out) {
		parts := strings.SplitN(record, "\x01", 4)
		made, _ := time.Parse(time.RFC3339, parts[1]) // zero if it is out of range
		commits = append(commits, Dated{Logged{Commit: Commit(parts[0]), trailerLines: parts[2], Message: parts[3]}, made})
	}
	return commits, err
}

// Patches returns each commit's unified diff, leaving out commits that the repository lacks.
// Ids may be abbreviated. A file of more than a megabyte counts as binary.
func (r *Repo) Patches(commits []Commit) (map[Commit]string, error) {
	var names strings.Builder
	for _, c := range commits {
		names.WriteString(strings.Join(strings.Fields(string(c)), "") + "^{commit}\n")
	}
	found, err := r.feed(names.String(), "cat-file", "--batch-check=%(objectname)")
	if err != nil || len(commits) == 0 {
		return nil, err
	}
	// diff-tree passes lines that are not ids through, so "<name> missing" ends a patch just as an id does.
	out, err := r.exec(found+"\n", "-c", "core.quotePath=false", "-c", "core.bigFileThreshold=1m", "diff-tree", "--stdin", "--always", "--root", "-r", "-p", "-M", "--no-color")
	if err != nil {
		return nil, err
	}
	ids, patches := strings.Split(found, "\n"), map[Commit]string{}
	out = strings.TrimPrefix(out, ids[0])
	for i, id := range ids {
		patch := out
		if i+1 < len(ids) {
			patch, out, _ = strings.Cut(out, "\n"+ids[i+1])
		}
		if !strings.Contains(id, " ") {
			patches[commits[i]] = strings.Trim(patch, "\n")
		}
	}
	return patches, nil
}
