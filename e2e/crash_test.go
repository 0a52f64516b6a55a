package e2e

import (
	"path/filepath"
	"strings"
	"testing"
)

// wantProven checks that a run has ended exactly as one that nothing disturbed.
func (s *shop) wantProven(calls ...string) {
	s.t.Helper()
	s.want("git rev-list --count HEAD", "2")
	s.want("git status --porcelain", "?? mine.txt")
	s.want("git show --format= --name-only | wc -l | tr -d ' '", "10")
	s.want("git show HEAD:src/cart.js", s.must("cat $SHOP/codey/src/cart.js"))
	s.want("grep -c '| failed | passed |' $FEAT/EVIDENCE.md", "2")
	s.want(`grep -c '"slug"' .claude/pipeline-history.json`, "1")
	if got, want := callsIn(s.work), strings.Join(calls, " "); got != want {
		s.t.Errorf("calls were %q, want %q", got, want)
	}
}

// crashProne has a user's file to protect, and a first attempt that must be undone.
func crashProne(t *testing.T) *shop {
	s := newShop(t)
	s.must("echo mine >mine.txt")
	s.script("codey", `if [ $MURMUR8_ATTEMPT = 1 ]; then echo >test/bulk.test.js; git commit -qam cheat --allow-empty; fi; plan; cp $SHOP/codey/src/cart.js src/`)
	return s
}

func TestKilledAtEveryStepBoundary(t *testing.T) {
	t.Parallel()
	whole := crashProne(t)
	whole.must(implement)
	calls := []string{"alex", "cass", "nigel", "codey", "codey"}
	whole.wantProven(calls...)
	steps, _ := filepath.Glob(filepath.Join(whole.dir, ".git/murmur8/runs/*/steps/*.json"))
	if len(steps) < 40 {
		t.Fatalf("found only %d steps", len(steps))
	}
	for _, file := range steps {
		step := strings.TrimSuffix(filepath.Base(file), ".json")
		// "before" is once the step's work is done, and before its result is in the journal.
		for _, when := range []string{"before", "after"} {
			if when == "before" && strings.HasPrefix(step, "agent-") {
				continue // an unfinished call: see TestKilledWithinEveryStage
			}
			t.Run(when+" "+step, func(t *testing.T) {
				t.Parallel()
				s := crashProne(t)
				if output, code := s.run("MURMUR8_FAILPOINT='" + when + " " + step + "' " + implement); code == 0 {
					t.Fatalf("it was not killed:\n%s", output)
				}
				s.must("murmur8 resume bulk")
				s.wantProven(calls...)
			})
		}
	}
}

func TestKilledWithinEveryStage(t *testing.T) {
	t.Parallel()
	const engine = `$(sed 's/.*"pid":\([0-9]*\).*/\1/' .git/murmur8/runs/*/run.json)`
	for persona, partial := range map[string]string{
		"alex": "$FEAT/FEATURE_SPEC.md", "cass": "$FEAT/story-half.md", "nigel": "test/half.test.js", "codey": "src/cart.js",
	} {
		t.Run(persona, func(t *testing.T) {
			t.Parallel()
			s := newShop(t)
			s.must("echo mine >mine.txt")
			s.script(persona+".1", `mkdir -p $FEAT; echo half >`+partial+`; setsid sleep 600 & echo $! $$ >"$WORK/pids"; kill -9 `+engine+`; sleep 600`)
			if output, code := s.run(implement + " >/dev/null 2>&1"); code == 0 {
				t.Fatalf("it was not killed:\n%s", output)
			}
			s.must(`murmur8 status bulk | grep 'ended without warning'`)
			s.must("murmur8 resume bulk")
			s.wantProven(strings.Fields(strings.Replace("alex cass nigel codey", persona, persona+" "+persona, 1))...)
			s.want(`git show $(git for-each-ref --format='%(refname)' refs/murmur8/saved):`+partial, "half")
			s.want(`for pid in $(cat "$WORK/pids"); do ps -o stat= -p $pid; done | grep -vc Z; true`, "0")
		})
	}
	for _, nth := range []string{"1", "2", "3"} {
		t.Run("test run "+nth, func(t *testing.T) {
			t.Parallel()
			s := newShop(t)
			s.script("kill", `echo >>"$WORK/runs"; if [ $(wc -l <"$WORK/runs") = `+nth+` ]; then kill -9 `+engine+`; sleep 600; fi`)
			s.must(`echo mine >mine.txt; murmur8 stack-config set testCommand 'sh "$WORK/kill.sh" && node --test'`)
			if output, code := s.run(implement); code == 0 {
				t.Fatalf("it was not killed:\n%s", output)
			}
			s.must("murmur8 resume bulk")
			s.wantProven("alex", "cass", "nigel", "codey")
		})
	}
}
