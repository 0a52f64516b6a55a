package bench

import (
	"encoding/json"
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var nap = flag.Duration("nap", 5*time.Second, "how long each agent call sleeps in BenchmarkMurm/sleeping")

const (
	concurrency     = 4
	callsPerFeature = 5
)

// A flight is one finished `murmur8 murm`.
type flight struct {
	delivery        // its cpu includes git, the agent and the tests
	gits, suiteRuns int
}

// BenchmarkMurm builds independent features whose agent and tests are shell scripts, so that what remains is the engine.
func BenchmarkMurm(b *testing.B) {
	program := build(b)
	b.Run("sleeping", func(b *testing.B) {
		const features = 12
		f, ideal := fly(b, program, features, *nap), features/concurrency*callsPerFeature**nap
		fmt.Printf("\n%d features took %.1f s, which is %.1f%% over the ideal %.0f s. Peak memory %.1f MB, %d suite runs at merge.\n",
			features, f.wall.Seconds(), 100*(f.wall.Seconds()/ideal.Seconds()-1), ideal.Seconds(), float64(f.peakKB)/1024, f.suiteRuns)
	})
	b.Run("instant", func(b *testing.B) {
		row := newTable(b, "features", "wall ms each", "CPU ms each", "git processes each", "peak MB", "suite runs at merge")
		for _, n := range []int{10, 100} {
			f := fly(b, program, n, 0)
			row(n, f.wall.Milliseconds()/int64(n), f.cpu.Milliseconds()/int64(n), f.gits/n, f.peakKB/1024, f.suiteRuns)
		}
	})
}

func fly(b *testing.B, program string, features int, nap time.Duration) (f flight) {
	b.Helper()
	slugs := make([]string, features)
	for i := range slugs {
		slugs[i] = fmt.Sprint("f", i)
	}
	dir := newTally(b, program, slugs...)
	work := filepath.Dir(dir)
	run(b, dir, "sh", "-ec", fmt.Sprintf(`[ %g = 0 ] || echo 'sleep %[1]g' >../agent.sh; murmur8 murm-config set maxFeatures %d`, nap.Seconds(), features))

	trace := filepath.Join(work, "trace")
	f.dir = dir
	f.add(b, []string{"GIT_TRACE=" + trace}, program, "murm", "--backlog", "--yes", fmt.Sprint("--max-concurrency=", concurrency))

	if calls := strings.Count(run(b, work, "cat", "stages"), "\n"); calls != features*callsPerFeature {
		b.Fatalf("the agent was called %d times, so the ideal time is wrong", calls)
	}
	var batch struct{ SuiteRuns int }
	if err := json.Unmarshal([]byte(run(b, f.dir, "sh", "-c", "cat .git/murmur8/runs/*/batch.json")), &batch); err != nil {
		b.Fatal(err)
	}
	f.gits, f.suiteRuns = strings.Count(run(b, work, "cat", trace), "trace: built-in:"), batch.SuiteRuns
	return f
}
