package testrun

import (
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

type cargoMessage struct {
	Reason, Executable string
	Target             struct {
		Source string `json:"src_path"`
	}
	Message struct {
		Level, Message, Rendered string
		Code                     *struct{}
	}
}

// cargoResults reads Cargo's JSON messages and the text of the test programs.
type cargoResults struct {
	*job
	running, result, section *regexp.Regexp

	logged  map[string]int    // lines of the harness's log; nil without one
	sources map[string]string // the root source file of each test program
	broken  map[string]*Unbuilt
	tests   []Test

	source  string         // of the program that is running; "" for doc tests
	current map[string]int // its tests, as indexes
	failure *excerpt
	outputs map[int]*excerpt
}

func readCargo(j *job) (Report, error) {
	r := cargoResults{
		job:     j,
		running: regexp.MustCompile(`^ +(?:Running .* \((.+)\)|Doc-tests \S+)$`),
		result:  regexp.MustCompile(`test (\S+|.+? - .*?\(line \d+\))(?: - [a-z ]+)? \.\.\. (ok|FAILED|ignored)?`),
		section: regexp.MustCompile(`^---- (.+) stdout ----$`),
		sources: map[string]string{}, broken: map[string]*Unbuilt{}, current: map[string]int{}, outputs: map[int]*excerpt{},
	}
	if exists(j.scratch, "verdicts") {
		r.logged = map[string]int{}
		if err := eachLine([]string{j.verdicts()}, func(line []byte) { r.logged[string(line)]++ }); err != nil {
			return Report{}, err
		}
	}
	if err := eachLine(j.reportFiles(), r.add); err != nil {
		return Report{}, err
	}
	for i, output := range r.outputs {
		r.tests[i].Output = output.String()
	}
	return Report{Tests: r.tests, Unbuilt: r.unbuilt()}, nil
}

func (r *cargoResults) add(raw []byte) {
	var message cargoMessage
	if json.Unmarshal(raw, &message) == nil && message.Reason != "" {
		r.addMessage(message)
		return
	}
	line := string(raw[:min(len(raw), maxFailure)]) + "\n"
	_, _ = r.log.Write([]byte(line))
	line = strings.TrimSuffix(line, "\n")
	if m := r.running.FindStringSubmatch(line); m != nil {
		r.source, r.current, r.failure = r.sources[filepath.Base(m[1])], map[string]int{}, nil
	} else if m := r.section.FindStringSubmatch(line); m != nil {
		r.failure = &excerpt{}
		if i, ok := r.current[m[1]]; ok {
			r.tests[i].Status, r.outputs[i] = Failed, r.failure
		}
	} else if line == "failures:" || line == "successes:" {
		r.failure = &excerpt{} // what follows is no test's, and no result
	} else if r.failure != nil {
		r.failure.add(line + "\n")
	} else if m := r.result.FindStringSubmatch(line); m != nil {
		r.addResult(m[1], m[2])
	}
}

func (r *cargoResults) addMessage(m cargoMessage) {
	source := r.relative(m.Target.Source)
	if m.Executable != "" {
		r.sources[filepath.Base(m.Executable)] = source
	}
	if m.Message.Level != "error" || strings.HasPrefix(m.Message.Message, "aborting due to") {
		return
	}
	if r.broken[source] == nil {
		r.broken[source] = &Unbuilt{Files: []string{source}}
	}
	// Errors of syntax have no code. Nor has a missing macro.
	u := r.broken[source]
	u.Fault = u.Fault || r.IsTest(source) && m.Message.Code == nil && !wantsFeature(m.Message.Message)
	if !strings.Contains(u.Output, m.Message.Rendered) { // a library is built twice
		u.Output += m.Message.Rendered
	}
}

func (r *cargoResults) addResult(name, printed string) {
	var status Status
	switch _, seen := r.current[name]; {
	case seen:
		return
	case r.logged["ok "+name] > 0 && (printed == "ok" || printed == ""), r.logged == nil && printed == "ok":
		status = Passed
		if r.logged != nil {
			r.logged["ok "+name]--
		}
	case printed == "FAILED" || r.logged["failed "+name] > 0:
		status = Failed
	case printed == "ignored":
		status = Skipped
	default:
		return
	}
	test := Test{File: r.moduleFile(name), Name: name, Status: status}
	if file, item, ok := strings.Cut(name, " - "); ok { // a doc test, whose line moves with every edit
		item, _, _ = strings.Cut(item, "(line ")
		test.File, test.Name = r.relative(file), strings.TrimSpace("doc "+item)
	}
	r.current[name] = len(r.tests)
	r.tests = append(r.tests, test)
}

// moduleFile follows a test's module path from the program's root source file.
func (r *cargoResults) moduleFile(name string) string {
	file, dir := r.source, path.Dir(r.source)
	modules := strings.Split(name, "::")
	for _, module := range modules[:len(modules)-1] {
		if !strings.Contains(readText(r.dir, file), "mod "+module+";") {
			break
		}
		dir = path.Join(dir, module)
		if exists(r.dir, dir+".rs") {
			file = dir + ".rs"
		} else if exists(r.dir, dir+"/mod.rs") {
			file = dir + "/mod.rs"
		}
	}
	return file
}

// unbuilt lists the targets that did not compile. Cargo then runs nothing, so
// it lists every other file with tests as well.
func (r *cargoResults) unbuilt() []Unbuilt {
	if len(r.broken) == 0 {
		return nil
	}
	var unbuilt []Unbuilt
	culprits := slices.Sorted(maps.Keys(r.broken))
	for _, source := range culprits {
		unbuilt = append(unbuilt, *r.broken[source])
	}
	others := slices.Clone(r.only)
	if len(others) == 0 {
		others = r.sourceFiles()
	}
	others = slices.DeleteFunc(others, func(file string) bool {
		return path.Ext(file) != ".rs" || r.broken[file] != nil ||
			!r.IsTest(file) && len(those(mentionedIn(readText(r.dir, file)), "#[test] ::test] ```")) == 0
	})
	if len(others) > 0 {
		unbuilt = append(unbuilt, heldUp(others, culprits))
	}
	return unbuilt
}
