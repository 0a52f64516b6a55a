package report

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"murmur8/internal/blueprint"
	"murmur8/internal/history"
	"murmur8/internal/proof"
	"murmur8/internal/statefile"
	"murmur8/internal/workload"
)

// Each feature is a copy of the workload's, with its evidence, its tests and one refinement.
func Benchmark500Features(b *testing.B) {
	root := manyFeatures(b, 500)
	b.Run("proven", func(b *testing.B) { measureReport(b, root, 500) })
	for _, slug := range blueprint.Features(root) {
		if err := os.Remove(filepath.Join(root, blueprint.Feature{Slug: slug}.Evidence())); err != nil {
			b.Fatal(err)
		}
	}
	b.Run("without evidence", func(b *testing.B) { measureReport(b, root, 0) })
}

func measureReport(b *testing.B, root string, proven int) {
	var page []byte
	start := cpuSeconds()
	for b.Loop() {
		entries, _, err := history.Load(root)
		if err != nil {
			b.Fatal(err)
		}
		r, err := Gather(root, entries)
		if err != nil {
			b.Fatal(err)
		}
		if page, err = r.HTML(); err != nil || r.Proven() != proven || r.Tally().Total() != 500*12 || len(r.Features[499].Chain[1].Diff) == 0 {
			b.Fatalf("%d proven, %d criteria, error %v", r.Proven(), r.Tally().Total(), err)
		}
	}
	b.ReportMetric((cpuSeconds()-start)/float64(b.N), "cpu-s/op")
	b.ReportMetric(float64(len(page))/1e6, "MB/page")
}

// cpuSeconds includes git's.
func cpuSeconds() (seconds float64) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage) // fails only for another who
		seconds += time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
	}
	return seconds
}

func manyFeatures(t testing.TB, n int) string {
	t.Helper()
	var stream strings.Builder // for git fast-import
	var entries []history.Entry
	versions := []map[string]string{provenFiles(t, "SLUG", false), provenFiles(t, "SLUG", true)}
	for i := range n {
		slug := fmt.Sprintf("feature-%03d", i)
		for number, kind := range []string{"implementation", "refinement"} {
			id, when := slug+kind, time.Unix(int64(1.8e9+2*i+number), 0)
			message := fmt.Sprintf("%s\n\n%s: %s\n%s: %s\n", kind, featureTrailer, slug, runTrailer, id)
			fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter T <t@example.invalid> %d +0000\ndata %d\n%s", when.Unix(), len(message), message)
			for name, text := range versions[number] {
				name, text = strings.ReplaceAll(name, "SLUG", slug), strings.ReplaceAll(text, "SLUG", slug)
				fmt.Fprintf(&stream, "M 644 inline %s\ndata %d\n%s\n", name, len(text), text)
			}
			stages := history.Stages{}
			for j, name := range []string{"alex", "cass", "nigel-tests", "codey-implement"} {
				stages[name] = history.Stage{DurationMs: int64(20_000*(j+1) + i), Cost: new(0.05), Status: "success"}
			}
			entries = append(entries, history.Entry{Slug: slug, RunID: id, Type: kind, Status: "success", CompletedAt: history.Time{Time: when}, Stages: stages})
		}
	}
	root := t.TempDir()
	build := exec.Command("sh", "-c", "git init -q -b main && git fast-import --quiet && git reset -q --hard")
	build.Dir, build.Stdin, build.Env = root, strings.NewReader(stream.String()), append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if err := statefile.Update(history.Path(root), func([]byte) ([]byte, error) { return statefile.Marshal(entries) }); err != nil {
		t.Fatal(err)
	}
	return root
}

// provenFiles are the workload's files under another slug, with evidence for them.
func provenFiles(t testing.TB, slug string, isRefined bool) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, stage := range history.StageNames() {
		for _, file := range workload.Files(stage) {
			files[file.Path] = file.Content
		}
		if isRefined {
			maps.Copy(files, workload.Refinements()[0].Apply(stage, func(name string) string { return files[name] }))
		}
	}
	feature, own := blueprint.Feature{Slug: slug}, map[string]string{}
	e := proof.Evidence{Slug: slug, Command: "go test ./...", Digests: map[string]string{}}
	for name, text := range files {
		if name = strings.ReplaceAll(name, workload.Slug, slug); !feature.IsDocument(name) {
			name = filepath.Join("src", slug, name)
		}
		own[name], e.Digests[name] = text, proof.Digest([]byte(text))
		if !feature.IsStory(name) {
			continue
		}
		criteria, _ := blueprint.ParseStory(name, text)
		for _, c := range criteria {
			e.Mappings = append(e.Mappings, blueprint.Mapping{Criterion: c, Tests: []blueprint.Row{{TestID: c.String()}}})
			e.Verdict.Claims = append(e.Verdict.Claims, proof.Claim{ID: c.String(), Files: []string{"a_test.go"}, Names: []string{"TestIt"}, Before: proof.Failed, After: proof.Passed})
		}
	}
	var err error
	if own[feature.Evidence()], err = e.Render(); err != nil {
		t.Fatal(err)
	}
	return own
}
