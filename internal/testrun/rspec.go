package testrun

import (
	"os"
	"regexp"

	"murmur8/internal/plain"
)

func rspecRunner() runner {
	return runner{
		name:     "rspec",
		command:  "rspec",
		matches:  func(c call) bool { return c.program() == "rspec" },
		prepare:  prepareRSpec,
		read:     readRecords(rspecFault),
		tests:    []string{"*_spec.rb", "**/spec/**"},
		steering: []string{".rspec{,-local}", "{spec,rails}_helper.rb"},
		commands: []string{"rspec", "bundle exec rspec"},
		naming:   "RSpec finds files named *_spec.rb under spec/. Start each example's description with its id: it 'T-1.1 what it checks' do.",
	}
}

func prepareRSpec(j *job) error {
	hook, err := j.install("rspec.rb")
	j.narrowToFiles()
	j.env = append(j.env, "MURMUR8_SPEC_OPTS="+os.Getenv("SPEC_OPTS"), "SPEC_OPTS="+os.Getenv("SPEC_OPTS")+" --require "+plain.ShellWord(hook))
	return err
}

// rspecFault reports whether a spec failed to load by a mistake of its own.
func rspecFault(j *job, file, output string) bool {
	if m := regexp.MustCompile(`^SyntaxError: .*?(/[^:\n]+\.rb)`).FindStringSubmatch(output); m != nil {
		return j.relative(m[1]) == file || j.IsTest(j.relative(m[1]))
	}
	return regexp.MustCompile(`^(NoMethodError|NameError): undefined .* for (main|RSpec|class RSpec)|^RSpec::`).MatchString(output)
}
