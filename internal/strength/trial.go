package strength

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"murmur8/internal/proof"
	"murmur8/internal/scratch"
	"murmur8/internal/testrun"
)

func (s *search) newCopy() (*scratch.Copy, error) {
	if !s.isLean {
		return s.source.Copy()
	}
	c, err := s.source.CopyNear(slices.AppendSeq(slices.Clone(s.TestFiles), maps.Keys(s.lines)))
	if err != nil || s.Suite.Runner != "node:test" {
		return c, err
	}
	// This runner cannot be told which files to run.
	for _, file := range c.Files {
		if strings.Contains(path.Base(file), ".test.") && testrun.IsSource(file) && !slices.Contains(s.TestFiles, file) {
			_ = os.Remove(filepath.Join(c.Root, file))
		}
	}
	return c, nil
}

// control tests the unbroken copy, as only a test that passes there can notice anything.
func (s *search) control(ctx context.Context, c *scratch.Copy) error {
	start := time.Now()
	report, err := s.test(ctx, c, nil)
	if err != nil {
		return fmt.Errorf("%w (%.200s)", errControl, err.Error())
	}
	passed := slices.DeleteFunc(report.Tests, func(t testrun.Test) bool {
		return t.Status != testrun.Passed || t.File != "" && !slices.Contains(s.TestFiles, t.File)
	})
	if report.ExitOnly {
		return fmt.Errorf("%w with a result for each test", errControl)
	}
	if len(passed) == 0 || slices.ContainsFunc(s.Unseen, func(c proof.Claim) bool { return !hasAny(c, passed) }) {
		return errControl
	}
	s.passing, s.patience = map[string]bool{}, 3*time.Since(start)+2*time.Second
	for _, t := range passed {
		s.passing[t.Key()] = true
	}
	close(s.controlled)
	return nil
}

// try runs the tests on other versions of files. ran is false if they did not build, load or end.
func (s *search) try(ctx context.Context, c *scratch.Copy, versions map[string]string, aim []proof.Claim) (report testrun.Report, ran bool, err error) {
	for file, text := range versions {
		if err := c.Write(file, text); err != nil {
			return report, false, err
		}
	}
	limited, giveUp := context.WithCancel(ctx)
	defer giveUp()
	go func() {
		if s.awaitControl(limited) {
			select {
			case <-time.After(s.patience):
				giveUp()
			case <-limited.Done():
			}
		}
	}()
	report, runErr := s.test(limited, c, aim)
	for file := range versions {
		err = cmp.Or(err, c.Write(file, s.code[file]))
	}
	if !s.awaitControl(ctx) {
		return testrun.Report{}, false, err
	}
	isOurs := func(u testrun.Unbuilt) bool {
		return slices.ContainsFunc(u.Files, func(file string) bool { return slices.Contains(s.TestFiles, file) })
	}
	hasResults := slices.ContainsFunc(report.Tests, func(t testrun.Test) bool { return s.passing[t.Key()] })
	return report, runErr == nil && hasResults && !slices.ContainsFunc(report.Unbuilt, isOurs), err
}

func (s *search) awaitControl(ctx context.Context) bool {
	select {
	case <-s.controlled:
		return true
	case <-ctx.Done():
		return false
	}
}

func (s *search) test(ctx context.Context, c *scratch.Copy, aim []proof.Claim) (testrun.Report, error) {
	files, functions := s.TestFiles, []string(nil)
	if len(aim) > 0 {
		files = nil
	}
	for _, claim := range aim {
		files, functions = append(files, claim.Files...), append(functions, claim.Names...)
	}
	files = slices.Compact(slices.Sorted(slices.Values(files)))
	if s.Suite.Runner != "go test" && !slices.ContainsFunc(s.Suite.Parts, func(p testrun.Part) bool { return p.Runner == "go test" }) {
		return c.Run(ctx, s.Suite, files)
	}
	// Go would run the package's other tests too, and vet would refuse many a mutant.
	var names []string
	for _, file := range files {
		for _, match := range regexp.MustCompile(`(?m)^func ((?:Test|Example|Fuzz)[\pL\pN_]*)\(`).FindAllStringSubmatch(s.tests[file], -1) {
			if len(aim) == 0 || slices.ContainsFunc(functions, func(name string) bool { return strings.HasPrefix(name+"/", match[1]+"/") }) {
				names = append(names, match[1])
			}
		}
	}
	return c.Run(ctx, s.Suite, files, `GOFLAGS="$(go env GOFLAGS)"' -vet=off -run=^(`+strings.Join(names, "|")+`)$'`)
}
