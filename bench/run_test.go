// Package bench runs the built program on the recorded feature, through the
// real agent CLIs and a scripted model. For the figures:
//
//	go test ./bench -bench . -run '^$'
package bench

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"murmur8/internal/mockmodel"
	"murmur8/internal/testenv"
	"murmur8/internal/workload"
)

// A cost is what one feature takes. Seconds and dollars are modelled.
type cost struct{ requests, seconds, dollars float64 }

var (
	// original is murmur8 4.7.16 from npm, by the same method on the same feature.
	original = cost{76, 426, 1.034}
	target   = cost{11, 180, 0.30}
)

// isolated is mockmodel.Isolated for a test that builds the program. It lists
// the sources first, which makes `go test` drop a cached pass when they change.
func isolated(t testing.TB, needed ...string) bool {
	t.Helper()
	for _, dir := range []string{"cmd", "internal"} {
		if err := filepath.WalkDir(filepath.Join(testenv.Root(), dir), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			t.Fatal(err)
		}
	}
	return mockmodel.Isolated(t, needed...)
}

func build(t testing.TB) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "murmur8")
	run(t, testenv.Root(), "go", "build", "-buildvcs=false", "-o", program, "./cmd/murmur8")
	return program
}

func run(t testing.TB, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", args, err, out)
	}
	return string(out)
}

// A delivery is one finished run of `murmur8 implement`.
type delivery struct {
	mockmodel.Figures
	dir    string
	stdout []byte
	wall   time.Duration
	peakKB int
}

// newProject makes the workload's repository, with the request in request.md.
func newProject(t testing.TB, program string) string {
	t.Helper()
	dir := t.TempDir()
	if err := workload.WriteProject(dir); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "request.md"), []byte(workload.Request()), 0o644); err != nil {
		t.Fatal(err)
	}
	run(t, dir, "sh", "-ec", `git init -q; git config user.name Bench; git config user.email bench@example.com
		git add .; git commit -qm 'Start the project'`)
	run(t, dir, program, "init")
	return dir
}

// deliverThrough has one CLI play every persona.
func deliverThrough(t testing.TB, program, cli string) delivery {
	t.Helper()
	model := mockmodel.Start(t, mockmodel.Workload)
	d := deliver(t, program, newProject(t, program), model.Connect(t, cli), "--agent", cli)
	d.Figures = model.Figures()
	return d
}

func deliver(t testing.TB, program, dir string, env []string, flags ...string) delivery {
	t.Helper()
	d := delivery{dir: dir}
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(program, append([]string{"implement", workload.Slug, "--from", "request.md", "--yes", "--json"}, flags...)...)
	cmd.Dir, cmd.Env = d.dir, append(os.Environ(), env...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	peak := make(chan int, 1)
	go func() { peak <- peakMemory(cmd.Process.Pid) }()
	if err := cmd.Wait(); err != nil {
		t.Fatalf("implement: %v\n%s%s", err, &stderr, &stdout)
	}
	d.wall = time.Since(start)
	d.stdout, d.peakKB = stdout.Bytes(), <-peak
	return d
}

// peakMemory follows a process's resident high-water mark until it ends.
// The figure from wait(2) would be that of its largest child.
func peakMemory(pid int) (kb int) {
	for ; ; time.Sleep(5 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, mark, _ := strings.Cut(string(status), "VmHWM:")
		if _, err := fmt.Sscan(mark, &kb); err != nil {
			return kb
		}
	}
}
