package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"murmur8/internal/testenv"
)

var soakRuns = flag.Uint64("soak", 10, "how many runs the soak makes")

// runsPerSeed follow each other in one project, so each meets what the others have left.
const runsPerSeed = 5

// mishaps are those of testdata/tally/mishap.sh, by where they strike and how often a process may come there.
var mishaps = []struct {
	place  string
	visits int
	kinds  string
}{
	{"git", 150, "kill kill-soon interrupt power-cut error"},
	{"git", 150, "full-disk failed-write"},
	{"git-update-ref", 6, "kill power-cut power-cut error failed-write"},
	{"agent", 4, "kill kill-after hang hang-and-kill hang-and-interrupt full-disk"},
	{"agent", 4, "error error-after usage-limit silence cut-short cheat cheat"},
	{"suite", 4, "kill kill-after hang-and-kill hang-and-interrupt full-disk failed-write error silence"},
}

// A soak is one project, and a user who does what murmur8 says after each mishap.
type soak struct {
	*shop
	*rand.Rand
	built []string
	tally func(what string)
}

// A standing is what `status --json` says of a run.
type standing struct {
	RunID, Status, CommitHash string
	Question                  struct{ Kind string }
}

func TestSoak(t *testing.T) {
	t.Parallel()
	prlimit := testenv.Program(t, "prlimit")
	var mu sync.Mutex
	figures := map[string]int{}
	t.Cleanup(func() { t.Log(figures) })
	for seed := *firstSeed; seed < *firstSeed+(*soakRuns+runsPerSeed-1)/runsPerSeed; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			s := &soak{shop: newTally(t), Rand: rand.New(rand.NewPCG(seed, 1)), tally: func(what string) {
				mu.Lock()
				defer mu.Unlock()
				figures[what]++
			}}
			s.env = append(s.env, "PRLIMIT="+prlimit, "TMPDIR="+s.work+"/tmp")
			s.script("agent", `place=agent; . "$SHOP/../tally/mishap.sh"`)
			s.script("suite", `place=suite; . "$SHOP/../tally/mishap.sh"`)
			s.must(`mkdir "$WORK/tmp"; touch "$WORK/marks"; echo staged >staged.txt; git add staged.txt; echo unsaved | tee mine.txt >>staged.txt`)
			for n := 0; n < runsPerSeed && !t.Failed(); n++ {
				s.oneRun(n)
			}
			s.must("git fsck --no-dangling && murmur8 history")
			if len(s.built) > 0 {
				s.must("murmur8 verify")
			}
		})
	}
}

func (s *soak) oneRun(n int) {
	flow, slug := "implement", fmt.Sprint("f", n)
	start := "implement " + slug + " --describe Value --yes"
	switch choice := s.IntN(3); {
	case choice == 0:
		flow, slug, start = "fix", "fix-"+slug, "fix "+slug+" --yes"
	case choice == 1 && len(s.built) > 0:
		flow, slug = "refine", s.built[s.IntN(len(s.built))]
		start = "refine " + slug + " --feedback Change --yes"
		s.must(fmt.Sprintf(`echo v%d >"$WORK/%s.value"`, n, slug))
	}
	isBroken := s.IntN(8) == 0
	s.must(fmt.Sprintf(`rm -f "$WORK"/*.broken; : >"$WORK/stages"; ! %t || touch "$WORK/%s.broken"`, isBroken, slug))
	base, earlier := s.must("git rev-parse HEAD"), s.standingOf(slug)

	now, struck := earlier, 0
	for planned, legs := 1+s.IntN(4), 0; now == earlier || now.Status != "success" && now.Status != "user-aborted"; legs++ {
		if legs == 25 {
			s.t.Fatalf("%s does not come to an end", slug)
		}
		line := start
		if now != earlier {
			line = s.nextCommand(slug, now, isBroken)
		}
		if s.leg(line, struck < planned && legs < 10) {
			struck++
		}
		now = s.standingOf(slug)
	}
	s.tally(flow + " " + now.Status)

	// A mishap costs the call that it struck, and at most one more to ask again for a rating.
	if calls := strings.Count(s.must(`cat "$WORK/stages"`), slug); calls > 5+2*struck && !isBroken {
		s.t.Errorf("%d mishaps led to %d agent calls", struck, calls)
	}
	s.wantNoOrphan()
	s.wantNothingLost()
	s.want(`grep -c '"runId": "`+now.RunID+`"' .claude/pipeline-history.json; true`, "1")
	if isBroken {
		s.want("git rev-parse HEAD", base)
		s.must("git clean -qfd .blueprint src test; git checkout -q .blueprint src test")
	} else {
		s.wantProvenCommit(base, slug, now)
		if flow == "implement" {
			s.built = append(s.built, slug)
		}
	}
	s.want("git status --porcelain; git show :staged.txt; cat staged.txt mine.txt", "AM staged.txt\n?? mine.txt\nstaged\nstaged\nunsaved\nunsaved")
}

func (s *soak) standingOf(slug string) (now standing) {
	var runs []struct {
		Slug string
		standing
	}
	if output := s.must("murmur8 status --json"); json.Unmarshal([]byte(output), &runs) != nil {
		s.t.Fatalf("status says: %s", output)
	}
	for _, r := range runs {
		if r.Slug == slug {
			return r.standing
		}
	}
	return now
}

// nextCommand never accepts a weaker proof, and fails the test on a question that no mishap should raise.
func (s *soak) nextCommand(slug string, now standing, isBroken bool) string {
	answer, isExpected := map[string]string{"spec-diff": "approve", "before-code": "proceed", "retry": "retry", "alone": "recheck"}[now.Question.Kind]
	switch {
	case now.Question.Kind == "" || now.Status == "failed":
		return "resume " + slug
	case !isExpected:
		s.t.Fatalf("%s asks: %s", slug, now.Question.Kind)
	case answer == "retry" && isBroken:
		return "abort " + slug
	}
	return "answer " + slug + " " + answer
}

// usersLock is a lock that only the user may remove, as any git of theirs could hold it.
var usersLock = regexp.MustCompile(`\.git/(index|HEAD|refs/heads/main)\.lock`)

// leg runs one process of the engine, and reports whether a mishap struck it.
func (s *soak) leg(line string, isUnlucky bool) bool {
	mishap, kind := "", ""
	if isUnlucky {
		m := mishaps[s.IntN(len(mishaps))]
		kinds := strings.Fields(m.kinds)
		kind = kinds[s.IntN(len(kinds))]
		mishap = fmt.Sprintf(`PATH=$SHOP/../tally/bin:$PATH PLACE=%s AT=%d MISHAP=%s SIZE=%d`, m.place, s.IntN(1+s.IntN(2*m.visits)), kind, s.IntN(10))
	}
	if !strings.HasPrefix(line, "answer") && !strings.HasPrefix(line, "abort") {
		line += map[bool]string{true: " --timeout 1s", false: " --timeout 10"}[kind == "hang"]
	} else if kind == "hang" {
		mishap = "" // these commands take no time limit
	}
	output, code := s.run(`rm -f "$WORK/struck"; echo 0 >"$WORK/ticks"; echo $$ >"$WORK/engine"; ` + mishap + " exec murmur8 " + line)
	isStruck := exists(filepath.Join(s.work, "struck"))
	s.t.Logf("%s murmur8 %s: struck %t, exit code %d\n%s", mishap, line, isStruck, code, output)
	if s.tally("processes"); isStruck {
		s.tally(kind)
	}
	if strings.Contains(output, "DATA RACE") || !slices.Contains([]int{-1, 0, 1, 3, 130}, code) {
		s.t.Fatal("the engine has a fault")
	}
	if lock := usersLock.FindString(output); lock != "" {
		s.must("rm -f " + lock)
	}
	s.wantReadableState()
	return isStruck
}

func (s *soak) wantReadableState() {
	for _, dir := range []string{".claude", ".git/murmur8"} {
		_ = filepath.WalkDir(filepath.Join(s.dir, dir), func(file string, _ fs.DirEntry, _ error) error {
			if data, _ := os.ReadFile(file); filepath.Ext(file) == ".json" && !json.Valid(data) {
				s.t.Fatalf("%s is corrupt: %q", file, data)
			}
			return nil
		})
	}
}

func (s *soak) wantNoOrphan() {
	var orphan []byte
	if eventually(func() bool {
		files, _ := filepath.Glob("/proc/*/environ")
		return !slices.ContainsFunc(files, func(file string) bool {
			environ, _ := os.ReadFile(file)
			orphan, _ = os.ReadFile(filepath.Join(filepath.Dir(file), "cmdline"))
			return strings.Contains(string(environ), "WORK="+s.work+"\x00")
		})
	}) != nil {
		s.t.Errorf("a process is left: %q", orphan)
	}
}

// wantNothingLost finds each piece of Codey's work in the working tree or under a saved ref.
func (s *soak) wantNothingLost() {
	kept := s.must(`cat src/*; git grep -h mark- main $(git for-each-ref --format='%(refname)' refs/murmur8/saved) -- src; true`)
	for mark := range strings.FieldsSeq(s.must(`cat "$WORK/marks"; : >"$WORK/marks"`)) {
		if !strings.Contains(kept, mark) {
			s.t.Errorf("the work with %s is lost", mark)
		}
	}
}

// wantProvenCommit replays the proof without the engine: the one new commit passes, and its test fails on the code before it.
func (s *soak) wantProvenCommit(base, slug string, now standing) {
	s.want("git rev-parse HEAD^ HEAD", base+"\n"+now.CommitHash)
	s.want(`rm -rf "$WORK/red"; git clone -q . "$WORK/red"; cd "$WORK/red"; sh check.sh || exit; rm -r src; git checkout -q HEAD^ src
		sh check.sh; grep -c 'T-1.1 `+slug+` .*<failure' report.xml; true`, "1")
}
