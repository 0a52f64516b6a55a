// Package bench runs the built program on recorded features, through the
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
	"slices"
	"strings"
	"testing"
	"time"

	"murmur8/internal/agent"
	"murmur8/internal/mockmodel"
	"murmur8/internal/testenv"
	"murmur8/internal/workload"
)

// A cost is what one feature takes. Seconds and dollars are modelled.
type cost struct{ requests, seconds, dollars float64 }

var (
	target    = cost{6, 160, 0.21}
	fixTarget = cost{seconds: 87, dollars: 0.125}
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

func build(t testing.TB, flags ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "murmur8")
	run(t, testenv.Root(), slices.Concat([]string{"go", "build", "-buildvcs=false", "-o", program}, flags, []string{"./cmd/murmur8"})...)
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

// A delivery is what one or more commands took.
type delivery struct {
	mockmodel.Figures
	dir       string
	stdout    []byte // of the last command
	wall, cpu time.Duration
	peakKB    int
}

// newProject makes a feature's repository, with the request in request.md.
func newProject(t testing.TB, program string, f mockmodel.Feature) string {
	t.Helper()
	dir := newRepository(t, append(slices.Clone(f.Project), agent.File{Path: "request.md", Content: f.Request}))
	run(t, dir, program, "init")
	return dir
}

func newRepository(t testing.TB, files []agent.File) string {
	t.Helper()
	dir := t.TempDir()
	if err := workload.Write(dir, files); err != nil {
		t.Fatal(err)
	}
	run(t, dir, "sh", "-ec", `git init -q; git config user.name Bench; git config user.email bench@example.com; git config gc.auto 0
		git add .; git commit -qm 'Start the project'`)
	return dir
}

// implement has one CLI play every persona.
func implement(t testing.TB, program, cli string, f mockmodel.Feature) delivery {
	t.Helper()
	return implementWith(t, program, cli, f, mockmodel.Start(t, f.Script))
}

func implementWith(t testing.TB, program, cli string, f mockmodel.Feature, model *mockmodel.Server) delivery {
	t.Helper()
	d := delivery{dir: newProject(t, program, f)}
	d.add(t, model.Connect(t, cli), implementing(program, f, "--agent", cli)...)
	d.Figures = model.Figures()
	checkCommit(t, d.dir, f, mockmodel.Stages()...)
	return d
}

func implementing(program string, f mockmodel.Feature, flags ...string) []string {
	return append([]string{program, "implement", f.Slug, "--from", "request.md", "--yes", "--json"}, flags...)
}

const exitWaiting = 3

// add runs a command, which must succeed or stop at a question, and adds what it took.
func (d *delivery) add(t testing.TB, env []string, args ...string) (isWaiting bool) {
	t.Helper()
	code, stderr := d.try(t, env, args...)
	if isWaiting = code == exitWaiting; code != 0 && !isWaiting || strings.Contains(stderr, "retrying") {
		t.Fatalf("%s: exit code %d\n%s%s", args, code, stderr, d.stdout)
	}
	return isWaiting
}

// try is add for a command that may fail.
func (d *delivery) try(t testing.TB, env []string, args ...string) (exitCode int, messages string) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = d.dir, append(os.Environ(), env...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	peak := make(chan int, 1)
	go func() { peak <- peakMemory(cmd.Process.Pid) }()
	_ = cmd.Wait() // the exit code tells
	d.wall += time.Since(start)
	d.cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	d.stdout, d.peakKB = stdout.Bytes(), max(d.peakKB, <-peak)
	return cmd.ProcessState.ExitCode(), stderr.String()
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
