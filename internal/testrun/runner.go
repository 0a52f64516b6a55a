package testrun

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// A runner is all that this package knows about one test runner.
type runner struct {
	name    string
	command string // the usual command, for a stack that names only the runner
	matches func(call) bool

	// prepare arranges for the runner to write into the job's reports folder,
	// wherever in the command it is started. read turns that into results.
	prepare func(*job) error
	read    func(*job) (Report, error)
	// settings, if set, adds the test patterns and setup files of the project's config.
	settings func(*Suite, *command)

	tests    []string // globs for tests and their fixtures
	steering []string // globs for files that steer the runner as a whole
	manifest []string // names of files in which some keys do
	commands []string
	caches   []string
	naming   string
}

// table is built on first use, to keep it out of the program's start.
var table struct {
	once  sync.Once
	known []runner
	other runner
}

// runners lists the known runners. A new one needs a file and an entry here.
func runners() []runner {
	table.once.Do(func() {
		table.known = []runner{
			goRunner(), nodeRunner(), jestRunner(), vitestRunner(), mochaRunner(),
			pytestRunner(), unittestRunner(), cargoRunner(), mavenRunner(), rspecRunner(),
		}
		table.other = junitRunner(table.known)
	})
	return table.known
}

func runnerNames() (names []string) {
	for _, r := range runners() {
		names = append(names, r.name)
	}
	return names
}

// runnerNamed returns the runner with this label, or the one for any other command.
func runnerNamed(label string) runner {
	label = strings.ToLower(strings.TrimSpace(label))
	for _, r := range runners() {
		if label == r.name || label == r.command || label == strings.TrimSuffix(r.name, " test") {
			return r
		}
	}
	return table.other
}

// runner decides which runner the command starts. The label only chooses among
// several, or stands in when the command shows none.
func (cmd *command) runner(label string) (name string, guessed bool) {
	labelled := runnerNamed(label).name
	var found []string
	for _, c := range cmd.calls {
		for _, r := range runners() {
			if r.matches(c) {
				found = append(found, r.name)
			}
		}
	}
	switch {
	case slices.Contains(found, labelled):
		return labelled, false
	case len(found) > 0 || slices.ContainsFunc(cmd.calls, isOtherRunner):
		return cmp.Or(found...), false
	}
	return labelled, labelled != ""
}

// isOtherRunner recognises runners whose results come only through JUnit XML.
func isOtherRunner(c call) bool {
	return oneOf(c.program(), "ava tap jasmine karma nose2 phpunit ctest bats") ||
		oneOf(c.program(), "gradle gradlew dotnet deno bun mix rake swift playwright") && slices.Contains(c.args(), "test") ||
		c.program() == "cargo" && slices.Contains(c.args(), "nextest")
}

// oneOf reports whether word is in a list that is separated by spaces.
func oneOf(word, list string) bool {
	return strings.Contains(list, word) && slices.Contains(strings.Fields(list), word)
}
