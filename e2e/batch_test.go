package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"murmur8/internal/testenv"
)

// newTally sets up the project of testdata/tally, with a backlog row for each slug.
func newTally(t *testing.T, slugs ...string) *shop {
	t.Helper()
	s := &shop{t: t, work: t.TempDir()}
	s.dir = filepath.Join(s.work, "tally")
	var err error
	if s.env, err = environment(s.work); err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(s.dir, 0o755); err != nil {
		t.Fatal(err)
	}
	s.must(`sh "$SHOP/../tally/setup.sh" . ` + strings.Join(slugs, " "))
	return s
}

// everyTipPasses is a script that runs the tests, in a clone, on each commit that main has ever pointed to.
const everyTipPasses = `rm -rf "$WORK/tips"; git clone -q . "$WORK/tips"
for tip in $(git reflog --format=%H main); do
	(cd "$WORK/tips" && git checkout -q $tip && WORK= sh check.sh) || { echo "$tip fails its tests"; exit 1; }
	git merge-base --is-ancestor $tip main || { echo "$tip has been dropped"; exit 1; }
	! git grep '^<<<<<<<' $tip || exit 1
done`

func TestABatchInATerminal(t *testing.T) {
	t.Parallel()
	s := newTally(t, "a", "b", "c")
	s.must(`touch "$WORK/a.asks" "$WORK/c.hangs"`)
	s.script("agent", `if [ $MURMUR8_STAGE = codey-implement ] && [ -f "$WORK/$slug.hangs" ]; then echo $$ >"$WORK/pid"; sleep 600; fi`)

	// A question is answered in place, and the other features fly on behind it.
	term := s.inTerminal("exec murmur8 murm a b c --yes")
	term.expect("[a]").expect("Which clerk?").expect(ready)
	s.await(`murmur8 murm status | grep '^b: *merg' && test -s "$WORK/pid"`)
	term.press("The first\r")
	s.await(`murmur8 murm status | grep '^a: *merg'`)
	s.must(`grep 'a cass' "$WORK/stages" | wc -l | grep 2; murmur8 logs a | grep 'Answer (terminal): The first'`)

	// Ctrl-C ends the agents, and a resume repeats only the call that was cut off.
	term.press("\x03")
	term.expect("murmur8 resume").wantExit(130)
	s.await(`! ps -o stat= -p $(cat "$WORK/pid") | grep -v Z`)
	s.must(`rm "$WORK/c.hangs" "$WORK/stages"`)
	s.inTerminal("exec murmur8 resume c").expect("Completed: 3").wantExit(0)
	s.want(`cat "$WORK/stages"`, "c codey-implement")
	s.must(everyTipPasses)
}

// await waits until a command succeeds.
func (s *shop) await(line string) {
	s.t.Helper()
	if err := eventually(func() bool { return s.command(line+" || { sleep 0.2; false; }").Run() == nil }); err != nil {
		s.t.Fatalf("%s: %v", line, err)
	}
}

func TestABatchOnAFullDisk(t *testing.T) {
	t.Parallel()
	unshare, mount := testenv.Program(t, "unshare"), testenv.Program(t, "mount")
	const fill = `{ mv "$WORK/armed" "$WORK/filled" && cat /dev/zero >"$WORK/disk/filler"; } 2>/dev/null`
	for when, hook := range map[string][2]string{
		"Codey works":    {"agent", `[ $MURMUR8_STAGE != codey-implement ] || ` + fill},
		"the queue runs": {"suite", `case $PWD in */merge-*) [ ! -f src/a.sh ] || ` + fill + ";; esac"},
		"it lands":       {"suite", `case $PWD in */merge-*) [ ! -f src/a.sh ] || trap '` + fill + `' EXIT;; esac`},
	} {
		t.Run("while "+when, func(t *testing.T) {
			t.Parallel()
			s := newTally(t, "a", "b")
			inNamespace := unshare + ` --map-root-user --mount sh -ec '` + mount + ` -t tmpfs -o size=16m tmpfs "$WORK/disk"; . "$WORK/story.sh"'`
			s.script("story", "true")
			if output, code := s.run(`mkdir "$WORK/disk"; ` + inNamespace); code != 0 {
				testenv.Unavailable(t, "a small file system cannot be mounted: "+output)
			}
			s.script(hook[0], hook[1])
			s.script("story", `cp -R . "$WORK/disk/tally"; cd "$WORK/disk/tally"; touch "$WORK/armed"; echo '# mine' >>src/index.sh
				if murmur8 murm a b --yes >"$WORK/output" 2>&1; then exit 1; fi
				grep -i 'no space left' "$WORK/output" || { cat "$WORK/output"; exit 1; }
				rm "$WORK/disk/filler"
				murmur8 murm a b --yes
				test "$(git rev-list --count main) $(git status --porcelain)" = '3  M src/index.sh'
				test $(grep -c -e alex -e cass "$WORK/stages") -le 5
				git fsck --no-dangling
				`+everyTipPasses)
			s.must(inNamespace)
		})
	}
}
