package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"murmur8/internal/testenv"
)

// The README's commands for a project of one's own, from init on. Each stop must print the command that comes next.
func TestTheQuickStartEndsInAProvenCommit(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile(filepath.Join(testenv.Root(), "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	s := newShop(t)
	s.must(`find . -path './.blueprint/*' -type f ! -name SYSTEM_SPEC.md | xargs rm && git commit -qam "Undo init"`)
	nextCommand := regexp.MustCompile(`murmur8 answer \S+ (?:approve|commit)`)
	for line := range strings.Lines(string(regexp.MustCompile(`(?m)^murmur8 init\b.*\n(?:murmur8 .*\n)*`).Find(readme))) {
		output, code := s.run(line)
		for code == 3 && nextCommand.MatchString(output) {
			output, code = s.run(nextCommand.FindString(output))
		}
		if code != 0 {
			t.Fatalf("%s: exit code %d\n%s", line, code, output)
		}
	}
	s.must(`git show HEAD | grep '^+2 of 2 criteria went from red to green'`)
}
