package testrun

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

func mochaRunner() runner {
	r := jsRunner("mocha", "mocha")
	r.matches = func(c call) bool { return oneOf(c.program(), "mocha _mocha") }
	r.prepare, r.read, r.settings = prepareMocha, readRecords(jsFault), mochaSettings
	r.steering = append(r.steering, ".mocharc.*")
	r.naming = "Mocha finds the files directly in test/, unless its command or config says otherwise. " +
		"Start each test's title with its id: it('T-1.1 what it checks', ...)."
	return r
}

func prepareMocha(j *job) error {
	if _, err := j.install("mocha.cjs"); err != nil {
		return err
	}
	return prepareJest(j)
}

// mochaSettings adds the test files and the preloaded ones that the command or a config names.
func mochaSettings(s *Suite, cmd *command) {
	pkg, _ := readPackage(cmd.root)
	var specs []string
	for _, config := range append(jsConfigs(s, cmd.root, ".mocharc.*"), jsConfig{".", string(pkg.Mocha)}) {
		config.text = quoteYAML(config.text)
		specs = append(specs, config.globs("spec")...)
		s.Named = append(s.Named, config.files(cmd.root, "require|file|reporter")...)
	}
	for _, c := range cmd.calls {
		if mochaRunner().matches(c) {
			specs = append(specs, c.operands()...)
			for _, name := range c.values("--file") {
				s.Named = append(s.Named, jsConfig{dir: "."}.resolve(cmd.root, name)...)
			}
		}
	}
	for _, spec := range specs {
		if spec = path.Clean(spec); spec == "spec" {
			s.Patterns = append(s.Patterns, "spec/")
		} else if (IsSource(spec) || strings.Contains(spec, "*")) && !slices.Contains(s.Named, spec) {
			s.Patterns = append(s.Patterns, "./"+spec)
		}
	}
}

// quoteYAML rewrites YAML's unindented keys with plain values or lists as
// JavaScript would have them.
func quoteYAML(text string) string {
	entry := regexp.MustCompile(`(?m)^(\w+):(.*(?:\n\s*- .*)*)`)
	return entry.ReplaceAllStringFunc(text, func(found string) string {
		m := entry.FindStringSubmatch(found)
		return m[1] + `: ["` + strings.Join(regexp.MustCompile(`[^\s'",\[\]-][^\s'"\[\]]*`).FindAllString(m[2], -1), `", "`) + `"]`
	})
}
