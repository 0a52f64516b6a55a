package strength

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"murmur8/internal/blueprint"
	"murmur8/internal/config"
	"murmur8/internal/git"
	"murmur8/internal/proof"
	"murmur8/internal/testenv"
	"murmur8/internal/testrun"
	"murmur8/internal/workload"
)

// A stage is files by path.
type stage map[string]string

// jobFor plays a feature as the pipeline would: project, tests, red, code, green.
func jobFor(t testing.TB, command string, ids []string, project, tests, code stage) Job {
	t.Helper()
	dir := t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	check(exec.Command("git", "init", "-q", dir).Run())
	repo, err := git.Open(dir)
	check(err)
	write := func(files stage) git.Tree {
		for name, text := range files {
			check(os.MkdirAll(filepath.Dir(repo.Abs(name)), 0o755))
			check(os.WriteFile(repo.Abs(name), []byte(text), 0o644))
		}
		tree, err := repo.Camera(filepath.Join(repo.GitDir, "test-index")).Snapshot()
		check(err)
		return tree
	}
	write(project)
	job := Job{Repo: repo, Before: write(tests), TestFiles: slices.Sorted(maps.Keys(tests))}
	job.Suite, err = testrun.Resolve(repo.Root, config.Stack{TestCommand: strings.ReplaceAll(command, "$ROOT", repo.Root)})
	check(err)
	var rows []blueprint.Row
	for _, id := range ids {
		rows = append(rows, blueprint.Row{TestID: id})
	}
	claims, _ := proof.Locate(rows, tests)
	red, err := job.Suite.Run(t.Context(), repo.Root, job.TestFiles)
	check(err)
	claims, problems := proof.Red(claims, testrun.Report{}, red)
	job.After = write(code)
	green, err := job.Suite.Run(t.Context(), repo.Root, job.TestFiles)
	check(err)
	verdict := proof.Bar{Claims: claims}.Green(green, nil)
	if problems = append(problems, verdict.Problems...); len(problems) > 0 {
		t.Fatal(problems, green.Output)
	}
	job.Unseen = Unseen(job.Suite, verdict.Claims, red)
	return job
}

// archived reads testdata/NAME.txtar, whose comment is the test command and the test ids.
func archived(t *testing.T, name string) Job {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	command, ids, _ := strings.Cut(string(archive.Comment), "\n")
	switch program, _, _ := strings.Cut(command, " "); program {
	case "": // to be detected
	case "jest", "vitest", "mocha":
		command = testenv.Pinned(t, program) + strings.TrimPrefix(command, program)
	default:
		testenv.Program(t, program)
	}
	stages := map[string]stage{"project": {}, "tests": {}, "code": {}}
	for _, file := range archive.Files {
		part, path, _ := strings.Cut(file.Name, "/")
		stages[part][path] = string(file.Data)
	}
	return jobFor(t, command, strings.Fields(ids), stages["project"], stages["tests"], stages["code"])
}

func mustCheck(t testing.TB, job Job) Result {
	t.Helper()
	result, err := Check(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("%+v", result)
	return result
}

// In each archive the tests T-1.x are honest, and T-2.x call the code but check nothing.
func TestEmptyTestsAreCaughtAndHonestOnesAreNot(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"go", "node", "jest", "vitest", "mocha", "pytest", "unittest", "cargo", "rspec", "suites"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := archived(t, name)
			result := mustCheck(t, job)
			if !slices.Equal(result.NeverSeen, []string{"T-2.1", "T-2.2"}) || len(result.Seen) < 3 || result.IsBlind() || result.Unusable != "" {
				t.Error("want all but T-2.1 and T-2.2 seen failing")
			}
			if tree, _ := job.Repo.Camera(filepath.Join(job.Repo.GitDir, "test-index")).Snapshot(); tree != job.After {
				t.Error("the checkout has changed")
			}
		})
	}
}

// An editable install points imports at the checkout, where no mutant is.
func TestCodeLoadedFromTheCheckout(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "pytest")
	check := func(path string) Result {
		return mustCheck(t, jobFor(t, "PYTHONPATH="+path+" pytest", []string{"T-1.1"}, nil,
			stage{"tests/test_rate.py": "from rate import RATE\n\ndef test_t1_1():\n    assert RATE == 10\n"}, stage{"src/rate.py": "RATE = 10\n"}))
	}
	if result := check("$ROOT/src:$PYTHONPATH"); len(result.Seen) != 1 {
		t.Error("want imports led to the copy")
	}
	if result := check("$ROOT/src"); result.IsBlind() || result.Unusable == "" {
		t.Error("want the check called unusable, and the tests not blamed, where imports cannot be led")
	}
}

func TestAHangCountsForNothing(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "node")
	result := mustCheck(t, jobFor(t, "node --test", []string{"T-1.1"}, nil,
		stage{"wait.test.js": "const wait = require('./wait');\nrequire('node:test')('T-1.1', () => wait());\n"},
		stage{"wait.js": "module.exports = function () {\n  while (0);\n};\n"}))
	if result.Tried == 0 || result.Counted > 0 || len(result.NeverSeen) != 1 {
		t.Error("want a mutant tried, and none counted")
	}
}

func workloadJob(t testing.TB) Job {
	files := func(name string) stage {
		s := stage{}
		for _, file := range workload.Files(name) {
			if !strings.HasSuffix(file.Path, ".md") {
				s[file.Path] = file.Content
			}
		}
		return s
	}
	ids := strings.Fields("T-1.1 T-1.2 T-1.3 T-1.4 T-2.1 T-2.2 T-2.3 T-2.4 T-3.1 T-3.2 T-3.3 T-3.4")
	return jobFor(t, "go test ./...", ids, files("project"), files("nigel-tests"), files("codey-implement"))
}

func TestWorkloadNeedsFewRuns(t *testing.T) {
	t.Parallel()
	if result := mustCheck(t, workloadJob(t)); len(result.Seen) != 8 || result.Tried > 4 || result.Weakness() != "" {
		t.Error("want the 8 tests that did not build seen failing within 4 mutants")
	}
}

func BenchmarkWorkload(b *testing.B) {
	job := workloadJob(b)
	for b.Loop() {
		mustCheck(b, job)
	}
}
