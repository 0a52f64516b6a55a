package mockmodel

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"murmur8/internal/proc"
	"murmur8/internal/testenv"
)

const isolatedVar = "MURMUR8_TEST_ISOLATED"

func inside() bool { return os.Getenv(isolatedVar) != "" }

// Isolated runs the calling test or benchmark again in a process that has only
// a loopback network, a clean environment, an empty HOME and our pinned agent
// CLIs first on PATH, so it can reach no real model and none of the user's
// logins. It returns true in that process. Without a needed CLI the test is
// skipped. Begin a test with
//
//	if !mockmodel.Isolated(t, "claude") {
//		return
//	}
func Isolated(t testing.TB, needed ...string) bool {
	t.Helper()
	for _, cli := range needed {
		testenv.Pinned(t, cli)
	}
	if inside() {
		return true
	}
	// The shell stays as process 1, to reap orphans.
	enter := append([]string{testenv.Program(t, "unshare"), "-rnpf", "--kill-child", "--mount-proc"},
		proc.Shell(`"$1" link set lo up && shift && "$@"; exit $?`, testenv.Program(t, "ip"))...)
	if out, err := exec.Command(enter[0], append(enter[1:], "true")...).CombinedOutput(); err != nil {
		testenv.Unavailable(t, fmt.Sprintf("cannot create namespaces (%v): %s", err, out))
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}

	var out bytes.Buffer
	args := append(append(enter, "env", "-i"), cleanEnv(t)...)
	args = append(append(args, self), rerunFlags(t)...)
	code, err := proc.Run(t.Context(), proc.Spec{Args: args, Stdout: &out, Stderr: &out})
	_, benchmark := t.(*testing.B)
	switch {
	case err != nil || code != 0:
		t.Fatalf("in isolation (exit code %d, error %v):\n%s", code, err, &out)
	case benchmark:
		fmt.Print(strings.TrimSuffix(out.String(), "PASS\n"))
		t.SkipNow() // or this process would report a time of its own
	case strings.Contains(out.String(), "--- SKIP: "+t.Name()+" "):
		t.Skipf("in isolation:\n%s", &out)
	case !strings.Contains(out.String(), "--- PASS: "+t.Name()+" "):
		t.Fatalf("the test did not run in isolation:\n%s", &out)
	}
	t.Logf("in isolation:\n%s", &out)
	return false
}

func cleanEnv(t testing.TB) []string {
	t.Helper()
	bin := t.TempDir()
	for _, cli := range CLIs() {
		if err := os.Symlink(filepath.Join(testenv.NodeModules(), ".bin", cli), filepath.Join(bin, cli)); err != nil {
			t.Fatal(err)
		}
	}
	env := []string{
		isolatedVar + "=1",
		"PATH=" + bin + string(filepath.ListSeparator) + os.Getenv("PATH"),
		"HOME=" + t.TempDir(),
		"TMPDIR=" + t.TempDir(), // apart from HOME, which Codex refuses to use inside it
		"CI=" + os.Getenv("CI"),
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"GOPROXY=off",
	}
	// Go keeps its caches, which are warm and by default under the real HOME.
	kept := []string{"GOCACHE", "GOMODCACHE", "GOFLAGS"}
	values, err := exec.Command("go", append([]string{"env"}, kept...)...).Output()
	if err != nil {
		t.Fatalf("go env: %v", err)
	}
	for i, value := range strings.Split(string(values), "\n")[:len(kept)] {
		env = append(env, kept[i]+"="+value)
	}
	return env
}

// rerunFlags select t alone, and the subtests that were asked for. A benchmark keeps its package's own flags.
func rerunFlags(t testing.TB) []string {
	names := strings.Split(t.Name(), "/")
	for i, name := range names {
		names[i] = "^" + regexp.QuoteMeta(name) + "$"
	}
	if _, ok := t.(*testing.B); ok {
		flags := []string{"-test.run=^$", "-test.bench=" + strings.Join(names, "/"), "-test.benchtime=1x"}
		flag.Visit(func(f *flag.Flag) {
			if !strings.HasPrefix(f.Name, "test.") {
				flags = append(flags, "-"+f.Name+"="+f.Value.String())
			}
		})
		return flags
	}
	if asked := strings.Split(flag.Lookup("test.run").Value.String(), "/"); len(asked) > len(names) {
		names = append(names, asked[len(names):]...)
	}
	return []string{"-test.v", "-test.run=" + strings.Join(names, "/"), "-test.gocoverdir=" + flag.Lookup("test.gocoverdir").Value.String()}
}
