package flow

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"murmur8/internal/git"
	"murmur8/internal/proof"
	"murmur8/internal/statefile"
	"murmur8/internal/testrun"
	"murmur8/internal/workspace"
)

// Slow runs of the whole suite are kept by tree and command, to serve as a later baseline. Only those
// that passed are: no tree shows what is installed, and a stale failure would excuse a regression.
const (
	recallFor  = 24 * time.Hour
	mostTrials = 8
)

func trialsDir(repo *git.Repo, suite testrun.Suite) string {
	return filepath.Join(repo.CommonDir, "murmur8", "baselines", fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%s %+v", repo.Prefix, suite))))
}

// keptTrials names the files in dir, newest first. Each is called after its time and its tree.
func keptTrials(dir string) []string {
	files, _ := filepath.Glob(filepath.Join(dir, "*-*.json"))
	slices.Reverse(files)
	return files
}

// remember is best effort, as the suite can always be run again.
func remember(repo *git.Repo, tree git.Tree, t trial) {
	if t.Took < slowSuite || t.Report.ExitCode != 0 || len(proof.AlreadyFailing(t.Report)) > 0 {
		return
	}
	dir := trialsDir(repo, t.Suite)
	data, _ := json.Marshal(t)
	_ = os.MkdirAll(dir, 0o700)
	_ = renameio.WriteFile(filepath.Join(dir, fmt.Sprintf("%d-%s.json", time.Now().Unix(), tree)), data, 0o600)
	files := keptTrials(dir)
	for _, old := range files[min(len(files), mostTrials):] {
		_ = os.Remove(old)
	}
}

func recall(repo *git.Repo, tree git.Tree, suite testrun.Suite) (t trial, isKnown bool) {
	for _, file := range keptTrials(trialsDir(repo, suite)) {
		_, tested, _ := strings.Cut(strings.TrimSuffix(filepath.Base(file), ".json"), "-")
		if time.Since(workspace.ChangedAt(file)) > recallFor {
			break
		}
		if changes, err := repo.Changes(git.Tree(tested), tree); err == nil && !slices.ContainsFunc(changes, bearsOnTests) {
			found, err := statefile.Read(file, &t)
			return t, found && err == nil
		}
	}
	return t, false
}

func bearsOnTests(c git.Change) bool {
	top, _, _ := strings.Cut(c.Path(), "/")
	return top != ".blueprint" && top != ".claude" && !strings.HasPrefix(c.Path(), "test/artifacts/feature_")
}
