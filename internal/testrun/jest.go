package testrun

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func jestRunner() runner {
	r := jsRunner("jest", "jest")
	r.prepare, r.read = prepareJest, readJest
	r.steering = append(r.steering, "jest.{config,setup,preset}.*", "setupTests.*", "babel.config.*", ".babelrc{,.*}", ".swcrc")
	r.naming = "Jest finds files named *.test.js or *.test.ts and those in __tests__, unless its config says otherwise. " + r.naming
	r.settings = func(s *Suite, cmd *command) {
		pkg, _ := readPackage(cmd.root)
		for _, config := range append(jsConfigs(s, cmd.root, "jest.config.*"), jsConfig{".", string(pkg.Jest)}) {
			s.Patterns = append(s.Patterns, config.globs("testMatch")...)
			s.Regexps = append(s.Regexps, config.strings("testRegex")...)
			s.Named = append(s.Named, config.files(cmd.root, "setupFiles|setupFilesAfterEnv|globalSetup|globalTeardown|"+
				"testEnvironment|testRunner|runner|reporters|resolver|preset|transform|testResultsProcessor|testSequencer|snapshotResolver|snapshotSerializers")...)
		}
	}
	return r
}

func prepareJest(j *job) error {
	j.narrowToFiles()
	return j.preload("")
}

func (j *job) narrowToFiles() {
	var files []string
	for _, file := range j.only {
		files = append(files, filepath.Join(j.dir, file))
	}
	j.narrow(files)
}

// jestFile is one test file in the JSON report of Jest, which Vitest also writes.
type jestFile struct {
	Name, Status, Message string
	AssertionResults      []struct {
		Title, Status                   string
		AncestorTitles, FailureMessages []string
	}
}

func readJest(j *job) (Report, error) {
	var report Report
	for _, name := range j.reportFiles() {
		content, err := os.ReadFile(name)
		if err != nil {
			return Report{}, err
		}
		var run struct{ TestResults []jestFile }
		if json.Unmarshal(content, &run) != nil {
			continue // the runner was cut off, and vouches for nothing
		}
		for _, file := range run.TestResults {
			file.addTo(&report, j)
		}
	}
	return report, nil
}

func (f jestFile) addTo(report *Report, j *job) {
	file := j.relative(f.Name)
	var tests []Test
	for _, result := range f.AssertionResults {
		name := strings.Join(append(result.AncestorTitles, result.Title), " > ")
		tests = append(tests, Test{File: file, Name: name, Status: Status(result.Status), Output: ownFrames(strings.Join(result.FailureMessages, "\n"))})
	}
	if f.Status == "failed" && !slices.ContainsFunc(tests, func(t Test) bool { return t.Status == Failed }) {
		// The file did not load, or a hook failed and its tests show as skipped.
		tests = slices.DeleteFunc(tests, func(t Test) bool { return t.Status != Passed })
		report.Unbuilt = append(report.Unbuilt, Unbuilt{
			Files:  []string{file},
			Fault:  jsFault(j, file, f.Message),
			Output: ownFrames(cmp.Or(f.Message, j.log.String())),
		})
	}
	report.Tests = append(report.Tests, tests...)
}

// ownFrames drops the stack frames of Node and of packages.
func ownFrames(output string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool {
		return strings.HasPrefix(strings.TrimSpace(line), "at ") && len(those(mentionedIn(line), "node_modules/ node: (<anonymous>)")) > 0
	}), "\n")
}
