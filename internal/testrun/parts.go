package testrun

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"murmur8/internal/config"
)

const fixSuites = `murmur8 stack-config set suites '[{"dir": "FOLDER", "command": "COMMAND"}]'`

// A Part is one of a project's several suites. Its own paths start at Dir.
type Part struct {
	Suite
	Dir  string `json:"dir"`
	Name string `json:"name"`           // unique in the project
	Step bool   `json:"step,omitempty"` // no suite, but a command that the others need, such as a build
}

// resolveParts resolves each entry as if its folder were a project.
func resolveParts(root string, entries []config.Suite) (Suite, error) {
	var s Suite
	var lines []string
	for _, entry := range entries {
		part, err := resolvePart(root, entry)
		if err != nil {
			return Suite{}, partError{part.Dir, err}
		}
		if slices.ContainsFunc(s.Parts, func(other Part) bool { return other.Name == part.Name }) {
			part.Name += ": " + part.Command
		}
		s.Parts, lines = append(s.Parts, part), append(lines, "("+part.line()+")")
	}
	s.Command = strings.Join(lines, " && ")
	return s, nil
}

func resolvePart(root string, entry config.Suite) (part Part, err error) {
	part.Dir = path.Clean(entry.Dir)
	part.Name = part.Dir
	dir := filepath.Join(root, part.Dir)
	if !isFolder(dir) {
		return part, fmt.Errorf("there is no such folder; correct it with: %s", fixSuites)
	}
	isJUnit := strings.EqualFold(entry.Format, "junit")
	if entry.Format != "" && !isJUnit && runnerNamed(entry.Format).name == "" {
		return part, fmt.Errorf("the format %q is none of junit, %s; correct it with: %s", entry.Format, strings.Join(runnerNames(), ", "), fixSuites)
	}
	stack := config.Stack{TestCommand: entry.Command, TestReport: entry.Report, PackageManager: nodeManager(root, part.Dir)}
	if !isJUnit {
		stack.TestRunner = entry.Format
	}
	// The packages of a workspace share the runner that its top installs.
	if own, _ := Detect(dir); entry.Format == "" && own.TestRunner == "" && exists(dir, "package.json") {
		top, _ := readPackage(root)
		stack.TestRunner = cmp.Or(those(top.dependsOn, nodeRunners)...)
	}
	part.Suite, err = resolveOne(dir, stack)
	if isJUnit {
		part.Runner, part.Guessed = "", false
	}
	return part, err
}

// A partError names the suite, whose command testCommand does not set.
type partError struct {
	dir string
	error
}

func (e partError) Error() string {
	return "the suite in " + e.dir + ": " + strings.ReplaceAll(e.error.Error(), fixCommand, fixSuites)
}

func (e partError) Unwrap() error { return e.error }

func (p Part) line() string { return inFolder(p.Dir, p.Command) }

// own returns a project's path as the part knows it, and whether it lies inside.
func (p Part) own(file string) (string, bool) {
	if p.Dir == "." {
		return file, true
	}
	return strings.CutPrefix(file, p.Dir+"/")
}

func (p Part) hasTest(file string) bool {
	own, inside := p.own(file)
	return inside && !p.Step && p.IsTest(own)
}

// steeredBy is like own, but also takes the files of the folders above, where
// runners look for their config too.
func (p Part) steeredBy(file string) (string, bool) {
	if own, inside := p.own(file); inside {
		return own, true
	}
	folder := strings.TrimSuffix("/"+path.Dir(file), "/.cargo")
	if folder != "/." && !strings.HasPrefix("/"+p.Dir, folder+"/") {
		return "", false
	}
	own, err := filepath.Rel(p.Dir, file)
	return own, err == nil
}

// concerned returns, by index, the parts that hold the files, each with its
// share. Of two suites that take a file for a test, the inner one has it.
func (s Suite) concerned(only []string) map[int][]string {
	shares := map[int][]string{}
	for _, file := range only {
		var innermost string
		for _, p := range s.Parts {
			if own, _ := p.own(file); p.hasTest(file) && (innermost == "" || len(own) < len(innermost)) {
				innermost = own
			}
		}
		for i, p := range s.Parts {
			if own, inside := p.own(file); p.hasTest(file) && own == innermost || inside && innermost == "" && !p.Step {
				shares[i] = append(shares[i], own)
			}
		}
	}
	return shares
}

// runParts runs the suites in turn, whether or not an earlier one fails.
func (s Suite) runParts(ctx context.Context, root string, only []string) (Report, error) {
	shares := s.concerned(only)
	all := Report{ExitOnly: true}
	var verdicts []Test
	var logs []string
	for i, p := range s.Parts {
		dir := filepath.Join(root, p.Dir)
		if len(shares) > 0 && shares[i] == nil && !p.Step || !isFolder(dir) {
			all.ExitOnly = all.ExitOnly && p.Runner == ""
			continue
		}
		p.Timeout = s.Timeout
		report, err := p.Run(ctx, dir, shares[i])
		if err != nil {
			return Report{}, partError{p.Dir, err}
		}
		all.add(p, report)
		if report.ExitCode != 0 || len(shares) > 0 {
			logs = append(logs, "$ "+p.line()+"\n"+report.Output)
		}
		if report.ExitOnly {
			status := map[bool]Status{true: Passed, false: Failed}[report.ExitCode == 0]
			verdicts = append(verdicts, Test{Suite: p.Name, Name: p.line(), Status: status, Output: report.Output})
		}
	}
	// Beside suites with results, one that gives only an exit code counts as one test.
	if !all.ExitOnly {
		all.Tests = append(all.Tests, verdicts...)
	}
	all.finish(strings.Join(logs, "\n\n"))
	return all, nil
}

// add takes in a part's results, with the project's paths.
func (r *Report) add(p Part, from Report) {
	r.ExitCode, r.ExitOnly = cmp.Or(r.ExitCode, from.ExitCode), r.ExitOnly && from.ExitOnly
	for _, t := range from.Tests {
		if t.Suite = p.Name; t.File != "" {
			t.File = path.Join(p.Dir, t.File)
		}
		r.Tests = append(r.Tests, t)
	}
	for _, u := range from.Unbuilt {
		u.Files = slices.Clone(u.Files)
		for i, file := range u.Files {
			u.Files[i] = path.Join(p.Dir, file)
		}
		r.Unbuilt = append(r.Unbuilt, u)
	}
}

// partsNaming describes each kind of suite once, with the folders that use it.
func (s Suite) partsNaming() string {
	var namings []string
	folders := map[string][]string{}
	for _, p := range s.Parts {
		if p.Step {
			continue
		}
		if folders[p.Naming()] == nil {
			namings = append(namings, p.Naming())
		}
		folders[p.Naming()] = append(folders[p.Naming()], p.Dir+"/")
	}
	lines := []string{"The project has several suites. Put each test in the suite of the code that it checks; paths below start at the suite's folder."}
	for _, naming := range namings {
		lines = append(lines, "In "+strings.Join(slices.Compact(folders[naming]), ", ")+": "+naming)
	}
	return strings.Join(lines, "\n")
}

func isFolder(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.IsDir()
}
