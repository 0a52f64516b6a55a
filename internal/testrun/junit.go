package testrun

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding/ianaindex"
)

// junitRunner stands for any command that is none of the known runners.
func junitRunner(others []runner) runner {
	r := runner{
		prepare: func(*job) error { return nil },
		read:    func(*job) (Report, error) { return Report{}, nil },
		tests: []string{
			"**/{test,tests,spec,testdata,__tests__,__mocks__,__snapshots__,__fixtures__}/**", "**/*.Tests/**",
			"*{.,_,-}{test,spec}.{js,jsx,mjs,cjs,ts,tsx,mts,cts,py,rb,go,rs,exs,dart,lua,sh,c,cc,cpp}", "test_*.{py,rb,sh,c,cpp}",
			"{test,tests}.{js,py,sh}", "*{Test,Tests,Spec}.{java,kt,scala,groovy,cs,php,swift}", "*.{snap,bats}",
		},
		steering: []string{"ava.config.*", "phpunit.xml{,.dist}", "karma.conf.*", "playwright.config.*"},
		caches:   []string{".gradle"},
		naming: "Put tests where the project's test command finds them. Put the id in each test's name, as T-1.1, " +
			"or as T1_1 where a name cannot hold punctuation.",
	}
	for _, known := range others { // any of them may be behind the command
		r.steering = append(r.steering, known.steering...)
		r.manifest = append(r.manifest, known.manifest...)
	}
	return r
}

func (j *job) junitFile() string { return filepath.Join(j.scratch, "junit.xml") }

// junitFiles returns the JUnit reports that exist, with when each was written.
func (j *job) junitFiles() map[string]time.Time {
	names := []string{j.junitFile()}
	for _, report := range j.reportGlobs {
		base, pattern := doublestar.SplitPattern(path.Clean(report))
		if !filepath.IsAbs(base) {
			base = filepath.Join(j.dir, base)
		}
		for _, name := range glob(base, pattern) {
			names = append(names, filepath.Join(base, name))
		}
	}
	files := map[string]time.Time{}
	for _, name := range names {
		if info, err := os.Stat(name); err == nil {
			files[name] = info.ModTime()
		}
	}
	return files
}

// readJUnit adds the reports written during the run, and says if there were any.
func (j *job) readJUnit(report *Report) bool {
	fresh := j.junitFiles()
	maps.DeleteFunc(fresh, func(name string, written time.Time) bool { return written.Equal(j.stale[name]) })
	if len(fresh) == 0 {
		return false
	}
	classes := classIndex{job: j}
	for _, name := range slices.Sorted(maps.Keys(fresh)) {
		suite, err := parseJUnit(name)
		if err != nil {
			fmt.Fprintf(&j.log, "\nThe report %s is not valid JUnit XML: %v\n", filepath.Base(name), err)
			continue
		}
		for _, c := range suite.cases() {
			t := c.test()
			if t.File = j.relative(c.File); c.File == "" {
				t.File = classes.file(c.Class, name)
			}
			report.Tests = append(report.Tests, t)
		}
	}
	return true
}

type junitSuite struct {
	Name   string       `xml:"name,attr"`
	File   string       `xml:"file,attr"`
	Suites []junitSuite `xml:"testsuite"`
	Cases  []junitCase  `xml:"testcase"`
}

type junitCase struct {
	Name     string         `xml:"name,attr"`
	Class    string         `xml:"classname,attr"`
	File     string         `xml:"file,attr"`
	Status   string         `xml:"status,attr"`
	Failures []junitProblem `xml:"failure"`
	Errors   []junitProblem `xml:"error"`
	Skipped  *struct{}      `xml:"skipped"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func parseJUnit(name string) (junitSuite, error) {
	var suite junitSuite
	file, err := os.Open(name)
	if err != nil {
		return suite, err
	}
	defer file.Close()
	err = decodeXML(file, &suite)
	return suite, err
}

func decodeXML(input io.Reader, into any) error {
	decoder := xml.NewDecoder(input)
	decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		encoding, _ := ianaindex.IANA.Encoding(label)
		if encoding == nil {
			return nil, fmt.Errorf("unknown encoding %q", label)
		}
		return encoding.NewDecoder().Reader(input), nil
	}
	return decoder.Decode(into)
}

func (s junitSuite) cases() []junitCase {
	cases := slices.DeleteFunc(s.Cases, func(c junitCase) bool { return c.Name == "" }) // left by an interrupted test
	for _, inner := range s.Suites {
		cases = append(cases, inner.cases()...)
	}
	for i := range cases {
		cases[i].File = cmp.Or(cases[i].File, s.File)
		cases[i].Class = cmp.Or(cases[i].Class, s.Name)
	}
	return cases
}

func (c junitCase) test() Test {
	t := Test{Name: c.Name, Status: Passed}
	if c.Class != "" && c.Class != c.Name {
		t.Name = c.Class + " > " + c.Name
	}
	if c.Skipped != nil || oneOf(c.Status, "skipped notrun disabled pending") {
		t.Status = Skipped
	}
	if oneOf(c.Status, "fail failed error") {
		t.Status = Failed
	}
	for _, problem := range slices.Concat(c.Failures, c.Errors) {
		t.Status = Failed
		if !strings.Contains(problem.Text, problem.Message) {
			t.Output += problem.Message + "\n"
		}
		t.Output += problem.Text + "\n"
	}
	return t
}

// A classIndex finds the source of a class that a report names.
type classIndex struct {
	job    *job
	byStem map[string][]string // test sources, by their name without the extension
}

// file returns the one source that a class name such as com.shop.CartTest or
// tests.test_cart.TestTotals points to, or "".
func (x *classIndex) file(class, report string) string {
	j := x.job
	if filepath.IsLocal(class) && IsSource(class) && exists(j.dir, class) {
		return class
	}
	class, _, _ = strings.Cut(class, "$")
	stem := path.Clean("/" + strings.ReplaceAll(class, ".", "/"))
	// The usual layouts need no search: a report is in target/ or build/ of its module.
	for module := path.Dir(j.relative(report)); filepath.IsLocal(module); module = path.Dir(module) {
		if file := path.Join(module, "src/test/java", stem+".java"); exists(j.dir, file) {
			return file
		}
		if module == "." {
			break
		}
	}
	withoutExtension := func(file string) string { return "/" + strings.TrimSuffix(file, path.Ext(file)) }
	if x.byStem == nil {
		x.byStem = map[string][]string{}
		for _, file := range j.testSources() {
			name := path.Base(withoutExtension(file))
			x.byStem[name] = append(x.byStem[name], file)
		}
	}
	for ; stem != "/"; stem = path.Dir(stem) {
		found := slices.DeleteFunc(slices.Clone(x.byStem[path.Base(stem)]), func(file string) bool { return !strings.HasSuffix(withoutExtension(file), stem) })
		if len(found) == 1 {
			return found[0]
		}
	}
	return ""
}
