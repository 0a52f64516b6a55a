package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"murmur8/internal/agent"
	"murmur8/internal/mockmodel"
	"murmur8/internal/testenv"
	"murmur8/internal/workload"
)

// BenchmarkEngine times what is left of a run when its agent and its tests are taken out.
func BenchmarkEngine(b *testing.B) {
	program := build(b)
	row := newTable(b, "files", "start s", "alex s", "cass s", "nigel s", "codey s", "commit s", "in all s", "git processes", "peak MB")
	for _, files := range []int{0, 10_000, 100_000} {
		f := overtime(b)
		for i := range files {
			f.Project = append(f.Project, agent.File{Path: fmt.Sprintf("lib/p%d/q%d/m%d.py", i/1000, i/25%40, i), Content: fmt.Sprintf("VALUE = %d\n", i)})
		}
		dir := newProject(b, program, f)
		run(b, dir, "sh", "-ec", "git add .; git commit -qm 'Set up murmur8'; git gc -q; git tag start")
		timed := map[string]ownWork{}
		median := medianOf(*runs, func() delivery {
			// The pause lets git trust the times of the files that it has just written.
			run(b, dir, "sh", "-ec", "git reset -q --hard start; git clean -fdxq; rm -rf .git/murmur8; sleep 1; git status")
			work := timeOwnWork(b, program, dir, f)
			timed[work.dir] = work
			return work.delivery
		})
		work := timed[median.dir]
		cells := []any{len(f.Project)}
		for _, took := range append(work.stages, work.wall) {
			cells = append(cells, took.Seconds())
		}
		row(append(cells, work.gits, median.peakKB/1024)...)
	}
}

// ownWork is a run less its agent and tests. A stage begins with the end of each agent call, and the commit with that of the last test run.
type ownWork struct {
	delivery
	stages []time.Duration
	gits   int
}

func timeOwnWork(b *testing.B, program, dir string, f mockmodel.Feature) (w ownWork) {
	b.Helper()
	tools := b.TempDir()
	log, trace := filepath.Join(tools, "log"), filepath.Join(tools, "trace")
	var replies []agent.File
	for _, stage := range mockmodel.Stages() {
		replies = append(replies, agent.File{Path: stage, Content: workload.Rating([]string{stage}) + workload.Blocks(f.Files(stage))})
	}
	timed := func(name, command string) agent.File {
		return agent.File{Path: name, Content: fmt.Sprintf("#!/bin/bash\nbegan=${EPOCHREALTIME/[.,]}\n%s\ncode=$?\n"+
			"echo %s $began ${EPOCHREALTIME/[.,]} >>%s\nexit $code\n", command, name, log)}
	}
	if err := workload.Write(tools, append(replies,
		timed("agent", "cd "+tools+"; cat ${MURMUR8_STAGE//,/ }"), timed("pytest", testenv.Program(b, "pytest")+` "$@"`),
	)); err != nil {
		b.Fatal(err)
	}
	run(b, tools, "chmod", "+x", "agent", "pytest")
	run(b, dir, program, "agent-config", "set", "command", filepath.Join(tools, "agent"))

	w.dir = dir
	last := time.Now()
	w.add(b, []string{"PATH=" + tools + ":" + os.Getenv("PATH"), "GIT_TRACE=" + trace}, implementing(program, f, "--agent", "command")...)
	checkCommit(b, dir, f, mockmodel.Stages()...)
	w.dir, w.gits = tools, strings.Count(run(b, tools, "cat", trace), "trace: built-in:")

	spans := append(readSpans(run(b, tools, "cat", log)), span{start: last.Add(w.wall)})
	w.stages, w.wall = []time.Duration{0}, 0
	for i, s := range spans {
		gap := max(0, s.start.Sub(last))
		w.stages[len(w.stages)-1] += gap
		if w.wall += gap; s.end.After(last) {
			last = s.end
		}
		if s.name == "agent" || i == len(spans)-2 {
			w.stages = append(w.stages, 0)
		}
	}
	return w
}

type span struct {
	name       string
	start, end time.Time
}

func readSpans(log string) (spans []span) {
	for line := range strings.Lines(log) {
		var name string
		var start, end int64
		_, _ = fmt.Sscan(line, &name, &start, &end) // written just above
		spans = append(spans, span{name, time.UnixMicro(start), time.UnixMicro(end)})
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start.Compare(b.start) })
	return spans
}
