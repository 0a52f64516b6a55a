package testrun

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"murmur8/internal/proc"
)

const (
	watcherQuiet = 5 * time.Second // of silence after a watcher's prompt
	maxRounds    = 25              // of running the tests that a crash cut off
	noNpmNotice  = "npm_config_update_notifier=false"
)

// A job is one run of a suite.
type job struct {
	Suite
	cmd     *command
	dir     string   // absolute, with links resolved, as runners report it
	only    []string // existing test sources; none means all
	scratch string   // private, and gone after the run
	line    string   // the command as it is run
	path    []string
	env     []string
	log     runLog
	again   bool // set by a runner's read to ask for another round
	cleanup []func()

	reportGlobs []string             // for JUnit files
	stale       map[string]time.Time // those that were there before the run
}

// Run runs the suite in dir. It narrows the run to the files in only where the
// runner allows; nil means all. An error is a run that gave no verdict.
func (s Suite) Run(ctx context.Context, dir string, only []string) (Report, error) {
	if len(s.Parts) > 0 {
		return s.runParts(ctx, dir, only)
	}
	j, err := s.newJob(dir, only)
	if err != nil {
		return Report{}, err
	}
	defer j.close()
	r := runnerNamed(s.Runner)
	if err := r.prepare(j); err != nil {
		return Report{}, fmt.Errorf("prepare the test run: %w", err)
	}
	limit := cmp.Or(s.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, limit,
		fmt.Errorf("%w: %q did not end within %s; if the suite is that slow, allow more with: murmur8 stack-config set testTimeout MINUTES", ErrTimeout, s.Command, limit))
	defer cancel()

	j.stale = j.junitFiles()
	var report Report
	var exitCode int
	for round := 0; round == 0 || j.again && round < maxRounds; round++ {
		code, err := j.execute(ctx)
		if err != nil {
			return Report{}, err
		}
		exitCode = cmp.Or(exitCode, code)
		if report, err = r.read(j); err != nil {
			return Report{}, fmt.Errorf("read the test results: %w", err)
		}
	}
	report.ExitCode = cmp.Or(exitCode, report.ExitCode)
	if report.empty() && !j.readJUnit(&report) {
		if err := j.explainSilence(&report); err != nil {
			return Report{}, err
		}
	}
	report.finish(j.log.String())
	return report, nil
}

func (s Suite) newJob(dir string, only []string) (*job, error) {
	dir, err := realPath(dir)
	if err != nil {
		return nil, fmt.Errorf("run the tests: %w", err)
	}
	cmd, err := parseCommand(dir, s.Command)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(cmd.checkEnds(), cmd.checkInstalled()); err != nil {
		return nil, err
	}
	j := &job{Suite: s, cmd: cmd, dir: dir, line: s.Command, path: searchPath(dir)}
	if j.scratch, err = os.MkdirTemp("", "murmur8-tests-"); err != nil {
		return nil, err
	}
	if s.Report != "" {
		j.reportGlobs = []string{s.Report}
	}
	for _, file := range only {
		if IsSource(file) && exists(dir, file) {
			j.only = append(j.only, path.Clean(file))
		}
	}
	if strings.Contains(strings.Join(j.only, ""), "\n") { // the hooks take one name a line
		j.only = nil
	}
	// Not plainEnv: the code under test may heed those variables too.
	j.env = []string{"CI=true", noNpmNotice, "MURMUR8_REPORTS=" + j.reports(), "MURMUR8_JUNIT=" + j.junitFile(), "MURMUR8_ROOT=" + dir, "MURMUR8_SHIMS=" + j.shims()}
	j.narrow(nil)
	j.isolateBytecode()
	if err := cmp.Or(os.Mkdir(j.reports(), 0o700), os.Mkdir(j.shims(), 0o700)); err != nil {
		j.close()
		return nil, err
	}
	return j, nil
}

// plainEnv asks programs for output with no colour or notices.
func plainEnv(more ...string) []string {
	return append([]string{"NO_COLOR=1", "FORCE_COLOR=0", "TERM=dumb", noNpmNotice}, more...)
}

func (j *job) close() {
	for _, undo := range j.cleanup {
		undo()
	}
	_ = os.RemoveAll(j.scratch)
}

func (j *job) reports() string { return filepath.Join(j.scratch, "reports") }

// narrow tells the runner's hook what to select, in the runner's own terms.
func (j *job) narrow(selection []string) {
	j.env = append(j.env, "MURMUR8_ONLY="+strings.Join(selection, "\n"))
}

func (j *job) execute(ctx context.Context) (exitCode int, err error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go j.stopWatcher(ctx, stop)
	return proc.Run(ctx, proc.Spec{
		Args:   proc.Shell(j.line),
		Dir:    j.dir,
		Env:    append(slices.Clone(j.env), "PATH="+j.shims()+":"+strings.Join(j.path, ":")),
		Stdout: &j.log,
		Stderr: &j.log,
	})
}

func (j *job) stopWatcher(ctx context.Context, stop context.CancelCauseFunc) {
	for tick := time.Tick(watcherQuiet / 10); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			if line := j.log.waitingLine(watcherQuiet); line != "" && !j.busy() {
				stop(watcherError(fmt.Sprintf("it printed %q and waited", line)))
			}
		}
	}
}

// busy reports whether tests are under way. A hook whose runner passes on what
// tests print keeps an empty file among the reports for that long.
func (j *job) busy() bool {
	return slices.ContainsFunc(j.reportFiles(), func(file string) bool {
		info, err := os.Stat(file)
		return err == nil && info.Size() == 0
	})
}

// explainSilence accounts for a run that reported no test.
func (j *job) explainSilence(report *Report) error {
	log := j.log.String()
	report.ExitOnly = j.Runner == "" || j.Guessed && len(j.reportFiles()) == 0
	// A missing program with a path may be the feature itself, not yet written.
	missing := regexp.MustCompile(`(?m)^(.*: [\w.+-]+: (command )?not found|make\S*: [\w.+-]+: No such file.*|\S+: No module named pytest|Could not find gem .*|bundler: command not found: .*)$`).FindString(log)
	if missing != "" && (report.ExitCode == 127 || report.ExitCode != 0 && !report.ExitOnly || strings.Contains(log, "Error 127")) {
		return noRunnerError(missing)
	}
	if report.ExitOnly || report.ExitCode == 0 {
		return nil
	}
	// A step before the tests, such as tsc, go vet or a conftest.py, tripped over
	// a test file and so kept all of them from running. Jest also names the file
	// in which code exited, but that one was built.
	if strings.Contains(log, "process.exit called") {
		return nil
	}
	var named []string
	for _, file := range regexp.MustCompile(`[^\s"'():]+\.\w+`).FindAllString(strings.ReplaceAll(log, j.dir+"/", ""), -1) {
		if file = path.Clean(file); filepath.IsLocal(file) && IsSource(file) && exists(j.dir, file) && !strings.Contains(file, "node_modules/") {
			named = append(named, file)
		}
	}
	if files := j.heldFiles(named); slices.ContainsFunc(files, mentionedIn(log)) {
		report.Unbuilt = blame(files, mentionedIn(log), !wantsFeature(log), log)
	}
	return nil
}

// heldFiles lists the tests that a failed build kept from running: those that
// its errors name, and those that were asked for.
func (j *job) heldFiles(named []string) []string {
	if len(j.only) == 0 {
		return j.testSources()
	}
	named = slices.DeleteFunc(named, func(file string) bool { return !j.IsTest(file) })
	return slices.Compact(slices.Sorted(slices.Values(append(named, j.only...))))
}

// blame reports files that one error kept from building. A fault is laid only
// on those that the error names.
func blame(files []string, named func(string) bool, fault bool, output string) []Unbuilt {
	culprits := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !named(file) })
	if !fault || len(culprits) == 0 {
		return []Unbuilt{{Files: files, Output: output}}
	}
	unbuilt := []Unbuilt{{Files: culprits, Fault: true, Output: output}}
	if others := slices.DeleteFunc(slices.Clone(files), named); len(others) > 0 {
		unbuilt = append(unbuilt, heldUp(others, culprits))
	}
	return unbuilt
}

func heldUp(files, culprits []string) Unbuilt {
	return Unbuilt{Files: files, Output: "Held up by " + strings.Join(culprits, ", ") + "."}
}
