// Package e2e drives the built binary as a user would, with real git and real test runners.
package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	_ "murmur8/internal/cli" // so that a change to the program makes cached results stale
	"murmur8/internal/testenv"
)

var (
	binDir   string
	testdata = filepath.Join(testenv.Root(), "e2e", "testdata")
	goCache  string
)

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "murmur8-e2e-"); err == nil {
		err = build()
	}
	code := 1
	if err == nil {
		code = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	_ = os.RemoveAll(binDir)
	os.Exit(code)
}

// build makes the binary, and a PATH with just the programs that tests may use,
// so that no test can reach an agent CLI that is installed on the machine.
func build() error {
	if out, err := exec.Command("go", "build", "-tags=failpoints", "-o", binDir, "murmur8/cmd/murmur8").CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	for name := range strings.FieldsSeq(`as awk basename cargo cat cc chmod cp cut date dirname env find gh git go grep head java kill ld ln ls mkdir mkfifo mv mvn node npm
		printf ps pytest python3 rm rspec ruby rustc sed setsid sh sleep sort stat tail tee test touch tr true uname wc xargs yes`) {
		if path, err := exec.LookPath(name); err == nil {
			if err := os.Symlink(path, filepath.Join(binDir, name)); err != nil {
				return err
			}
		}
	}
	out, err := exec.Command("go", "env", "GOCACHE").Output()
	goCache = strings.TrimSpace(string(out))
	return err
}

// environment is all that a test's processes see.
func environment(work string) ([]string, error) {
	home := filepath.Join(work, ".home")
	err := os.MkdirAll(home, 0o755)
	identity := "[user]\nname = Tester\nemail = tester@example.invalid\n[init]\ndefaultBranch = main\n"
	return []string{
		"PATH=" + binDir, "HOME=" + home, "WORK=" + work, "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + filepath.Dir(work), "TZ=UTC",
		"GOCACHE=" + goCache, "GOFLAGS=-buildvcs=false", "GOTOOLCHAIN=local", "npm_config_update_notifier=false",
		"RUSTUP_HOME=" + cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(os.Getenv("HOME"), ".rustup")),
		"FIXTURES=" + filepath.Join(testdata, "fixtures"), "SHOP=" + filepath.Join(testdata, "shop"),
		"NODE_MODULES=" + testenv.NodeModules(), "FEAT=.blueprint/features/feature_bulk",
	}, errors.Join(err, os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(identity), 0o644))
}

func TestScripts(t *testing.T) {
	scripts, _ := filepath.Glob(filepath.Join(testdata, "*", "*.txtar"))
	seen := map[string]bool{}
	for _, script := range scripts {
		dir := filepath.Dir(script)
		if seen[dir] {
			continue
		}
		seen[dir] = true
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, testscript.Params{Dir: dir, Cmds: commands, Condition: installed(t), Setup: func(env *testscript.Env) error {
				vars, err := environment(env.WorkDir)
				env.Vars = append(env.Vars, vars...)
				return err
			}})
		})
	}
}

// installed is the condition [has:PROGRAM], for a program on PATH or one of our pinned npm packages.
func installed(t *testing.T) func(string) (bool, error) {
	return func(condition string) (bool, error) {
		name := strings.TrimPrefix(condition, "has:")
		found := exists(filepath.Join(binDir, name)) || exists(filepath.Join(testenv.NodeModules(), ".bin", name))
		if !found && os.Getenv("CI") != "" {
			t.Errorf("%s is not installed", name)
		}
		return found, nil
	}
}

var commands = map[string]func(ts *testscript.TestScript, neg bool, args []string){
	// murmur8 ARGS: must exit with 0, or with 1 if negated.
	"murmur8": func(ts *testscript.TestScript, neg bool, args []string) {
		expectExit(ts, map[bool]int{false: 0, true: 1}[neg], append([]string{"murmur8"}, args...))
	},
	// exits CODE PROGRAM ARGS
	"exits": func(ts *testscript.TestScript, _ bool, args []string) {
		code, err := strconv.Atoi(args[0])
		ts.Check(err)
		expectExit(ts, code, args[1:])
	},
	// cpdir SRC DST
	"cpdir": func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(os.CopyFS(ts.MkAbs(args[1]), os.DirFS(ts.MkAbs(args[0]))))
	},
	// shop [DIR]: sets up the sample project and its scripted agent, and goes there.
	"shop": func(ts *testscript.TestScript, _ bool, args []string) { enterShop(ts, args) },
	// built [DIR]: the same, with the feature built, and its calls forgotten.
	"built": func(ts *testscript.TestScript, _ bool, args []string) {
		enterShop(ts, args)
		ts.Check(ts.Exec("sh", "-c", `mkdir "$HOME/first" && WORK=$HOME/first `+implement+` && rm -r "$HOME/first" && rm -f "$WORK/calls"`))
	},
	// backlog SLUG...: adds a ready row for each.
	"backlog": func(ts *testscript.TestScript, _ bool, slugs []string) {
		for _, slug := range slugs {
			ts.Check(ts.Exec("murmur8", "backlog", "add", slug, "Price things as "+slug+" does"))
		}
	},
	// calls PERSONA...: the agent calls so far were exactly these.
	"calls": func(ts *testscript.TestScript, _ bool, args []string) {
		if got, want := callsIn(ts.Getenv("WORK")), strings.Join(args, " "); got != want {
			ts.Fatalf("calls were %q, want %q", got, want)
		}
	},
	// commits N: the current branch has this many.
	"commits": func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(ts.Exec("git", "rev-list", "--count", "HEAD"))
		if got := strings.TrimSpace(ts.ReadFile("stdout")); got != args[0] {
			ts.Fatalf("the branch has %s commits, want %s", got, args[0])
		}
	},
	// await FILE
	"await": func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(eventually(func() bool { return exists(ts.MkAbs(args[0])) }))
	},
	// gone PIDFILE: that process ends.
	"gone": func(ts *testscript.TestScript, _ bool, args []string) {
		pid := strings.TrimSpace(ts.ReadFile(args[0]))
		ts.Check(eventually(func() bool {
			state, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
			return len(state) == 0 || state[0] == 'Z'
		}))
	},
}

func enterShop(ts *testscript.TestScript, args []string) {
	dir := ts.MkAbs(append(args, "shop")[0])
	if _, err := exec.LookPath("node"); err != nil {
		ts.Fatalf("these tests need Node.js 20 or newer; .ci/run installs it")
	}
	ts.Check(ts.Exec("sh", filepath.Join(testdata, "shop", "setup.sh"), dir))
	ts.Check(ts.Chdir(dir))
}

func expectExit(ts *testscript.TestScript, want int, args []string) {
	got := 0
	err := ts.Exec(args[0], args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("exit code %d, want %d", got, want)
	}
}

func callsIn(work string) string {
	data, _ := os.ReadFile(filepath.Join(work, "calls"))
	return strings.Join(strings.Fields(string(data)), " ")
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

func eventually(holds func() bool) error {
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return errors.New("it did not happen within a minute")
		}
	}
	return nil
}
