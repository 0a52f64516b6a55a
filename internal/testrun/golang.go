package testrun

import (
	"cmp"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

func goRunner() runner {
	return runner{
		name:    "go test",
		command: "go test ./...",
		matches: func(c call) bool {
			return c.program() == "go" && slices.Contains(c.args(), "test") || c.program() == "gotestsum"
		},
		prepare:  prepareGo,
		read:     readGo,
		tests:    []string{"*_test.go", "**/testdata/**"},
		steering: []string{"go.work"},
		manifest: []string{"go.mod"},
		commands: []string{"go test", "go build", "go vet", "go fmt", "gofmt"},
		naming: "Tests go in files named *_test.go, in the folder of the package that they test. " +
			"Put the id in the function's name: T-1.1 becomes TestT1_1_WhatItChecks.",
	}
}

func prepareGo(j *job) error {
	j.env = append(j.env, "MURMUR8_SKIP=")
	j.narrowToPackages(slices.DeleteFunc(slices.Clone(j.only), func(file string) bool {
		return !strings.HasSuffix(file, "_test.go") || matchAny([]string{"**/testdata/**"}, file)
	}))
	return j.intercept("go")
}

func (j *job) narrowToPackages(files []string) {
	var dirs []string
	for _, file := range files {
		if root, _ := goModule(filepath.Join(j.dir, path.Dir(file))); len(root) > len(j.dir) {
			return // another module, which only the command knows how to reach
		}
		dirs = append(dirs, "./"+path.Dir(file))
	}
	j.narrow(dirs)
}

type goEvent struct{ Action, Package, Test, Output, ImportPath, FailedBuild string }

type goTest struct {
	status Status // "" until it ends
	paused bool
	output excerpt
}

type goPackage struct {
	files       []string
	tests       map[string]*goTest
	output      excerpt
	failedBuild string
	crashed     bool // its latest round began and did not finish
}

// goResults gathers the events of go test -json.
type goResults struct {
	packages map[string]*goPackage
	builds   map[string]string
}

func (r goResults) add(line []byte) {
	var e goEvent
	if json.Unmarshal(line, &e) != nil {
		return
	}
	if e.Action == "build-output" && len(r.builds[e.ImportPath]) < maxOutput {
		r.builds[e.ImportPath] += e.Output
	}
	p := r.packages[e.Package]
	if p == nil {
		p = &goPackage{tests: map[string]*goTest{}}
		r.packages[e.Package] = p
	}
	if e.Test == "" {
		p.output.add(e.Output)
		p.failedBuild = cmp.Or(e.FailedBuild, p.failedBuild)
		if e.Action == "start" {
			p.crashed = true
		} else if e.Action == "skip" || e.Output == "PASS\n" || e.Output == "FAIL\n" || strings.Contains(e.Output, "[no test") {
			p.crashed = false
		}
		return
	}
	t := p.tests[e.Test]
	if t == nil {
		t = &goTest{}
		p.tests[e.Test] = t
	}
	switch e.Action {
	case "output":
		if !strings.HasPrefix(e.Output, "=== ") {
			t.output.add(e.Output)
		}
	case "run", "pause", "cont":
		t.paused = e.Action == "pause"
	case "pass", "skip", "fail":
		if t.status != Failed {
			t.status = map[string]Status{"pass": Passed, "skip": Skipped, "fail": Failed}[e.Action]
		}
	}
}

func readGo(j *job) (Report, error) {
	results := goResults{map[string]*goPackage{}, map[string]string{}}
	folders := goFolders{job: j}
	if err := eachLine(j.reportFiles(), results.add); err != nil {
		return Report{}, err
	}
	var report Report
	j.again = false
	for _, importPath := range slices.Sorted(maps.Keys(results.packages)) {
		p := results.packages[importPath]
		if p.failedBuild != "" || len(p.tests) > 0 || p.crashed {
			p.files = folders.testFiles(importPath)
		}
		switch {
		case len(p.files) == 0:
		case p.failedBuild != "":
			output := results.builds[p.failedBuild]
			named := func(file string) bool {
				return regexp.MustCompile(`(?m)(^|[/ ])` + regexp.QuoteMeta(path.Base(file)) + `(:\d|\))`).MatchString(output)
			}
			report.Unbuilt = append(report.Unbuilt, blame(p.files, named, !wantsFeature(output), output)...)
		case len(p.tests) > 0:
			report.Tests = append(report.Tests, p.results(j.dir)...)
			if p.crashed && !j.again {
				j.rerunRest(p)
			}
		case p.crashed && len(definedTests(j.dir, p.files)) > 0: // in init or TestMain
			report.Unbuilt = append(report.Unbuilt, Unbuilt{Files: p.files, Output: "The package ended before any test ran.\n" + p.output.String()})
		}
	}
	return report, nil
}

func (p *goPackage) results(dir string) []Test {
	var tests []Test
	defined := definedTests(dir, p.files)
	for _, name := range slices.Sorted(maps.Keys(p.tests)) {
		t := p.tests[name]
		function, _, _ := strings.Cut(name, "/")
		if defined[function] == "" || t.paused && t.status == "" {
			continue
		}
		// One that began and never ended took the program down.
		tests = append(tests, Test{File: defined[function], Name: name, Status: cmp.Or(t.status, Failed), Output: t.output.String()})
	}
	return tests
}

// rerunRest asks for another round without the tests that ran, because a panic
// ends the whole package and would hide the tests after it.
func (j *job) rerunRest(p *goPackage) {
	var ran []string
	defined := definedTests(j.dir, p.files)
	for _, name := range slices.Sorted(maps.Keys(defined)) {
		if t := p.tests[name]; t != nil && (t.status != "" || !t.paused) {
			ran = append(ran, name)
		}
	}
	skip := "MURMUR8_SKIP=-skip=^(" + strings.Join(ran, "|") + ")$"
	if len(ran) == len(defined) || slices.Contains(j.env, skip) {
		return
	}
	j.again = true
	j.env = append(j.env, skip)
	j.narrowToPackages(p.files[:1])
}

// definedTests maps the name of each test function to its file.
func definedTests(dir string, files []string) map[string]string {
	defined := map[string]string{}
	for _, file := range files {
		tree, _ := parser.ParseFile(token.NewFileSet(), file, readText(dir, file), parser.SkipObjectResolution)
		for _, decl := range tree.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv == nil && fn.Name.Name != "TestMain" && matchAny([]string{"{Test,Example,Fuzz}*"}, fn.Name.Name) {
				defined[fn.Name.Name] = file
			}
		}
	}
	return defined
}
