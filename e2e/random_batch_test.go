package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var (
	batches   = flag.Uint64("batches", 3, "how many random batches to run")
	firstSeed = flag.Uint64("first-seed", 1, "the seed of the first random batch, and of the soak")
)

// A randomBatch is a batch, with the traits of its features (see testdata/tally/agent.sh), and its mishaps.
type randomBatch struct {
	*shop
	*rand.Rand
	slugs   []string
	doomed  map[string]bool // it may rightly fail to land
	commits int             // the user's
}

func TestRandomBatches(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*batches; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			b := &randomBatch{shop: newTally(t), Rand: rand.New(rand.NewPCG(seed, 0)), doomed: map[string]bool{}}
			b.invent()
			start := fmt.Sprintf("murmur8 murm %s --yes --json --max-concurrency %d", strings.Join(b.slugs, " "), 1+b.IntN(4))
			isOver := false
			for kills := 1 + b.IntN(4); kills > 0 && !isOver; kills-- {
				isOver = b.fly(b.mishap(), start)
				b.meddle()
			}
			if !isOver {
				b.fly("", start)
			}
			b.check()
		})
	}
}

func (b *randomBatch) pick(options ...string) string { return options[b.IntN(len(options))] }

func (b *randomBatch) invent() {
	for i := range 3 + b.IntN(4) {
		slug, description := "f"+strconv.Itoa(i), "Hold a value"
		if i > 0 && b.IntN(4) == 0 {
			needed := b.pick(b.slugs...)
			description, b.doomed[slug] = "Depends on "+needed, b.doomed[needed]
		}
		traits := strings.Fields(b.pick("", "planned", "planned", "unplanned", "unplanned", "flag", "flag") + " " + b.pick("", "", "", "", "asks", "broken", "stubborn"))
		for _, trait := range traits {
			b.must(`touch "$WORK/` + slug + "." + trait + `"`)
			b.doomed[slug] = b.doomed[slug] || trait == "broken" || trait == "stubborn"
		}
		b.t.Log(slug, description, traits)
		b.must("murmur8 backlog add " + slug + " '" + description + "'")
		b.slugs = append(b.slugs, slug)
	}
	b.must("git add -A; git commit -qm Backlog; echo unsaved >mine.txt")
	const tick = `if [ -n "$KILL_AT" ]; then echo >>"$WORK/ticks"; [ $(wc -l <"$WORK/ticks") -ne $KILL_AT ] || kill -$SIGNAL $(cat "$WORK/engine"); fi`
	b.script("agent", tick)
	b.script("suite", tick)
}

// mishap returns variables that end the engine at a step, or at the nth agent call or test run.
func (b *randomBatch) mishap() string {
	switch b.IntN(3) {
	case 0:
		return "MURMUR8_FAILPOINT='" + b.pick("before", "within", "after") + " landing'"
	case 1:
		return "MURMUR8_FAILPOINT='" + b.pick("before", "after") + " " + b.pick("setup-1", "turn-1", "advance-1", "rework-1", "collect-4", "hooks-1", "commit-1") + "'"
	}
	return fmt.Sprintf("KILL_AT=%d SIGNAL=%s", 1+b.IntN(25), b.pick("KILL", "KILL", "INT"))
}

// meddle is the user at work between two processes, with no look at what the last one left.
func (b *randomBatch) meddle() {
	if b.IntN(2) == 0 {
		b.commits++
		b.must(fmt.Sprintf("echo note >note%d.txt; git add note%[1]d.txt; git commit -qm Note", b.commits))
	}
}

// fly runs the batch and answers Cass, until it is killed or can do no more. It reports whether the batch is over.
func (b *randomBatch) fly(mishap, line string) bool {
	for line != "" {
		output, code := b.run(`rm -f "$WORK/ticks"; echo $$ >"$WORK/engine"; ` + mishap + " exec " + line + ` >"$WORK/result"`)
		b.t.Logf("%s %s: exit code %d\n%s", mishap, line, code, output)
		if strings.Contains(output, "DATA RACE") || strings.Contains(output, "panic:") {
			b.t.Fatal("the engine has a fault")
		}
		if code != 1 && code != 3 {
			return code == 0
		}
		var result struct {
			Features []struct {
				Slug     string
				Question struct{ Text string }
			}
		}
		if err := json.Unmarshal([]byte(b.must(`cat "$WORK/result"`)), &result); err != nil {
			b.t.Fatal(err)
		}
		line = ""
		for _, f := range result.Features {
			if strings.Contains(f.Question.Text, "Which clerk?") {
				line = "murmur8 answer " + f.Slug + " Any --json"
			}
		}
	}
	return false
}

func (b *randomBatch) check() {
	b.must(everyTipPasses)
	landed := strings.Fields(b.must("git log --format='%(trailers:key=Murmur8-Feature,valueonly)' main"))
	if slices.Sort(landed); len(slices.Compact(slices.Clone(landed))) < len(landed) {
		b.t.Errorf("a feature has landed twice: %v", landed)
	}
	for _, slug := range b.slugs {
		// A commit of the user's may have taken a half-finished landing along.
		if _, code := b.run("git cat-file -e main:test/" + slug + ".test.sh"); code != 0 && (!b.doomed[slug] || slices.Contains(landed, slug)) {
			b.t.Errorf("%s is not on the base branch", slug)
		} else if code == 0 {
			b.must(fmt.Sprintf(`set -e; if git grep "| %s |" main -- .blueprint/features/BACKLOG.md; then exit 1; fi
				if [ -f "$WORK/%[1]s.planned" ] || [ -f "$WORK/%[1]s.unplanned" ]; then grep -x '# %[1]s' src/index.sh; fi`, slug))
		}
	}

	// With every worktree gone, each piece of work is on the base branch or under a saved ref.
	b.must("murmur8 murm abort --cleanup")
	b.want("git worktree list | wc -l | tr -d ' '; git branch; git status --porcelain; cat mine.txt", "1\n* main\n?? mine.txt\nunsaved")
	b.want("git ls-files 'note*' | wc -l | tr -d ' '", strconv.Itoa(b.commits))
	kept := strings.Fields(b.must(`git grep -h mark- main $(git for-each-ref --format='%(refname)' refs/murmur8/saved) -- src; true`))
	for mark := range strings.FieldsSeq(b.must(`cat "$WORK/marks"`)) {
		if !slices.Contains(kept, mark) {
			b.t.Errorf("the work with %s is lost", mark)
		}
	}
}
