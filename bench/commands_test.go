package bench

import (
	"strings"
	"testing"

	"murmur8/internal/agent"
	"murmur8/internal/history"
	"murmur8/internal/testenv"
	"murmur8/internal/workload"
)

// BenchmarkCommands times the whole process, on projects whose features were all built by real runs.
func BenchmarkCommands(b *testing.B) {
	program := build(b)
	ordinary, large := fly(b, program, 10, 0).dir, fly(b, program, 100, 0).dir
	row := newTable(b, "", "ms with 10 features", "ms with 100")
	for command := range strings.SplitSeq("--help, version, completion bash, status, status f1, logs f1, history, history f1, history export, "+
		"insights, queue, backlog, murm status, agent-config, stack-config, retry-config, feedback-config, cost-config, murm-config, telemetry-config, "+
		"init, update, validate, implement new --describe New --dry-run, rollback f1 --dry-run, report, verify, verify --base HEAD~1", ", ") {
		row(command, timeCommand(b, program, ordinary, command).wall.Seconds()*1000, timeCommand(b, program, large, command).wall.Seconds()*1000)
	}
}

// BenchmarkHistory repeats the original's 25 sample entries, as its own figures were taken on those.
func BenchmarkHistory(b *testing.B) {
	const record = `history record {"slug":"a","status":"success","startedAt":"2026-03-02","completedAt":"2026-03-02","totalDurationMs":1}`
	program, dir := build(b), b.TempDir()
	sample := strings.Trim(run(b, testenv.Root(), "cat", "e2e/testdata/fixtures/original/claude/pipeline-history.json"), "[]\n")
	row := newTable(b, "", "ms with 100 entries", "with 10,000", "with 100,000", "peak MB")
	for _, command := range []string{"history", "history --all", "history export", "insights", record} {
		name, _, _ := strings.Cut(command, " {")
		cells, d := []any{name}, delivery{}
		for _, n := range []int{100, 10_000, 100_000} {
			if err := workload.Write(dir, []agent.File{
				{Path: ".blueprint/.gitkeep"},
				{Path: history.Path(""), Content: "[\n" + strings.Repeat(sample+",\n", n/25-1) + sample + "\n]\n"},
			}); err != nil {
				b.Fatal(err)
			}
			d = timeCommand(b, program, dir, command)
			cells = append(cells, d.wall.Seconds()*1000)
		}
		row(append(cells, d.peakKB/1024)...)
	}
}

func timeCommand(b *testing.B, program, dir, command string) delivery {
	b.Helper()
	return medianOf(2**runs+1, func() delivery {
		d := delivery{dir: dir}
		d.add(b, nil, append([]string{program}, strings.Fields(command)...)...)
		return d
	})
}
