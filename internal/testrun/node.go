package testrun

import (
	"encoding/json"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const jsExtension = ".{js,jsx,mjs,cjs,ts,tsx,mts,cts}"

func nodeRunner() runner {
	r := jsRunner("node:test", "node --test")
	r.matches = func(c call) bool { return oneOf(c.program(), "node tsx") && slices.Contains(c.args(), "--test") }
	r.prepare, r.read, r.settings = prepareNode, readRecords(jsFault), nodeSettings
	r.tests = append(r.tests, "{test-*,*-test,*_test}"+jsExtension)
	r.steering = append(r.steering, "node.config.json")
	r.commands = []string{"node --test", "node --check"}
	r.naming = "Tests use node:test and go in files named *.test.js, where the test command looks for them. " + r.naming
	return r
}

// jsRunner returns what the runners on Node have in common.
func jsRunner(name, command string) runner {
	return runner{
		name:    name,
		command: command,
		matches: func(c call) bool { return c.program() == name },
		tests: []string{
			"{*.,}{test,spec}" + jsExtension, "*.{test,spec}-d.{ts,tsx,mts,cts}", "*.{snap,snapshot}",
			"**/{test,tests,test-d,__tests__,__mocks__,__snapshots__,__fixtures__}/**",
		},
		steering: []string{".npmrc", ".yarnrc{,.yml}", ".pnpmfile.cjs"},
		manifest: []string{"package.json"},
		commands: []string{"npx " + name},
		caches:   []string{".nyc_output"},
		naming:   "Start each test's title with its id: test('T-1.1 what it checks', ...).",
	}
}

// preload has every Node process of the command load our hook.
func (j *job) preload(options string) error {
	hook, err := j.install("preload.cjs")
	if err != nil {
		return err
	}
	j.env = append(j.env, "MURMUR8_RUNNER="+j.Runner)
	return j.prepend("NODE_OPTIONS", "--require="+strconv.Quote(hook)+options, " ", "node")
}

func prepareNode(j *job) error {
	reporter, err := j.install("reporter.mjs")
	if err != nil {
		return err
	}
	const toStdout = " --test-reporter-destination=stdout"
	options := " --test-reporter=" + (&url.URL{Scheme: "file", Path: reporter}).String() + toStdout
	// Node lets a reporter go without a destination only if it is the only one.
	if slices.ContainsFunc(j.cmd.calls, func(c call) bool {
		return len(c.values("--test-reporter")) > len(c.values("--test-reporter-destination"))
	}) {
		options += toStdout
	}
	j.narrow(j.only)
	return j.preload(options)
}

// nodeSettings adds the files, folders and globs that the command gives to node --test.
func nodeSettings(s *Suite, cmd *command) {
	for _, c := range cmd.calls {
		if !nodeRunner().matches(c) {
			continue
		}
		for _, operand := range c.operands() {
			if IsSource(operand) && !slices.Contains(s.Named, path.Clean(operand)) {
				s.Patterns = append(s.Patterns, operand)
			}
		}
	}
}

// A record is a line from one of our own reporters. One with no name is about
// a file that did not load.
type record struct {
	File, Name, Output string
	Status             Status
}

func readRecords(fault func(j *job, file, output string) bool) func(*job) (Report, error) {
	return func(j *job) (report Report, err error) {
		err = eachLine(j.reportFiles(), func(line []byte) {
			var r record
			if json.Unmarshal(line, &r) != nil || r.File == "" {
				return
			}
			file := j.relative(r.File)
			if r.Name == "" {
				report.Unbuilt = append(report.Unbuilt, Unbuilt{Files: []string{j.sourceOf(file)}, Fault: fault(j, file, r.Output), Output: r.Output})
				return
			}
			report.Tests = append(report.Tests, Test{File: j.sourceOf(file), Name: r.Name, Status: r.Status, Output: clip(r.Output, maxFailure)})
		})
		return report, err
	}
}

// sourceOf returns the TypeScript file that a test was compiled from, if any.
func (j *job) sourceOf(file string) string {
	stem, compiled := strings.CutSuffix(file, "js")
	if !compiled {
		return file
	}
	candidates := []string{stem + "ts"}
	if top, rest, _ := strings.Cut(stem, "/"); oneOf(top, "dist build out lib") {
		candidates = append(candidates, rest+"ts", "src/"+rest+"ts", "test/"+rest+"ts")
	}
	for _, candidate := range candidates {
		if exists(j.dir, candidate) {
			return candidate
		}
	}
	return file
}

// jsFault reports whether a test file failed to load by a mistake of its own.
func jsFault(j *job, file, output string) bool {
	output = strings.ReplaceAll(clip(output, maxFailure), (&url.URL{Path: j.dir}).EscapedPath(), j.dir)
	switch {
	case regexp.MustCompile(`ReferenceError|(?m)^\w+ is not defined|must contain at least one test|No test (suite )?found|` +
		`Cannot use import statement|Do not import .@jest/globals|Vitest cannot be imported|` +
		`(find|resolve|load) (module|package|import|url) ['"]?(node:|@jest/|(jest|vitest|test)\b[^./-])`).MatchString(output):
		return true
	case regexp.MustCompile(`(?i)provide an export|named export .* not found`).MatchString(output):
		return regexp.MustCompile(`module '(node:|vitest')`).MatchString(output)
	case !regexp.MustCompile(`SyntaxError|(?i)parse (error|failure)|failed to parse|transform failed|error TS1\d{3}\b`).MatchString(output):
		return false
	}
	// A syntax error is the test's unless the first file that it names is other code.
	first := regexp.MustCompile(regexp.QuoteMeta(j.dir) + `/[^:\n]+?\.[cm]?[jt]sx?\b`).FindString(output)
	return first == "" || j.relative(first) == file || j.IsTest(j.relative(first)) || strings.Contains(first, "node_modules")
}

func packageKeys(s Suite, text string) (map[string]any, error) {
	var all map[string]any
	var pkg packageJSON
	for _, into := range []any{&all, &pkg} {
		if err := json.Unmarshal([]byte(text), into); err != nil {
			return nil, err
		}
	}
	keys := pick(all, "jest babel mocha ava c8 nyc")
	pending, _ := splitCalls(s.Command+"\nnpm test", fromLine)
	for i := 0; i < len(pending); i++ {
		for _, name := range pending[i].scripts(pkg.Scripts) {
			if script := pkg.Scripts[name]; script != "" && keys["scripts."+name] == nil {
				keys["scripts."+name] = script
				calls, _ := splitCalls(script, fromScript)
				pending = append(pending, calls...)
			}
		}
	}
	return keys, nil
}
