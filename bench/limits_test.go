package bench

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"murmur8/internal/testenv"
)

// inputs are shell commands that enlarge one input of a run. $WORK/agent.sh runs before each
// agent call, $WORK/suite.sh before each test run, and "text N" prints N kilobytes.
var inputs = []struct{ name, setUp, refusal string }{
	{"nothing large", "", ""},
	{"request, 250 KB", `text 250 >"$WORK/request"`, ""},
	{"request, 100 MB", `text 100000 >"$WORK/request"`, "256 KB"},
	{"spec, 200 KB", `spec 200`, ""},
	{"spec, 100 MB", `spec 100000`, "1 MB"},
	{"AGENTS.md, 100 MB", `text 100000 >AGENTS.md; git add -A; git commit -qm Rules`, "1 MB"},
	{"each reply, 500 KB", `agent 'text 500'`, ""},
	{"one reply, 30 MB", `codey 'text 30000'`, ""},
	{"one reply, endless", `codey 'text 99999999'`, "32 MB"},
	{"one reply, 200 files", `codey 'files 200'`, ""},
	{"one reply, 100,000 files", `codey 'files 100000'`, "1000 files"},
	{"agent's log, 50 MB", `codey 'text 50000 >&2'`, ""},
	{"agent's log, endless", `codey 'text 99999999 >&2'`, "256 MB"},
	{"test output, 20 MB", `echo 'text 20000' | cat "$WORK/tools.sh" - >"$WORK/suite.sh"`, ""},
	{"10,000 tests", `seq 10000 | sed 's/.*/check "old &" true/' >test/old.test.sh; git add -A; git commit -qm Tests`, ""},
	{"untracked file, 100 MB", `head -c 100000000 /dev/urandom >data.bin`, ""},
}

const inputTools = `text() { yes 'A line of forty bytes, to fill a file..' | head -c $(($1 * 1000)); }
files() { seq $1 | sed 's|.*|<murmur8-file path="src/part&.txt">\ntext\n</murmur8-file>|'; }
spec() {
	murmur8 implement a --describe Value --yes --pause-after alex || murmur8 abort a
	{ echo '## Notes'; text $1; } >>.blueprint/features/feature_a/FEATURE_SPEC.md
	echo --from-stage=cass >"$WORK/flags"
}
agent() { echo "$1" | cat "$WORK/tools.sh" - >"$WORK/agent.sh"; }
codey() { agent "case \$MURMUR8_STAGE in codey*) $1;; esac"; }
`

// BenchmarkLimits builds one feature for each input, with an agent and tests that are shell scripts.
func BenchmarkLimits(b *testing.B) {
	program := build(b)
	row := newTable(b, "input", "wall s", "CPU s", "peak MB", "refused by")
	for _, input := range inputs {
		b.Run(input.name, func(b *testing.B) {
			d := delivery{dir: newTally(b, program)}
			run(b, d.dir, "sh", "-ec", `printf %s "$0" >../tools.sh; . ../tools.sh; echo Value >../request; murmur8 retry-config set maxRetries 0;`+input.setUp, inputTools)
			code, messages := d.try(b, nil, "sh", "-c", `exec murmur8 implement a --from ../request --yes $(cat ../flags 2>/dev/null)`)
			if (input.refusal == "") != (code == 0) || !strings.Contains(messages, input.refusal) {
				b.Fatalf("exit code %d:\n%.3000s", code, messages)
			}
			row(input.name, d.wall.Seconds(), d.cpu.Seconds(), d.peakKB/1024, input.refusal)
			b.SkipNow() // once is enough, and the table has the figures
		})
	}
}

// newTally makes the project of e2e/testdata/tally, with a backlog row for each slug.
func newTally(b *testing.B, program string, slugs ...string) (dir string) {
	b.Helper()
	work := b.TempDir()
	b.Setenv("WORK", work)
	b.Setenv("HOME", work)
	b.Setenv("PATH", filepath.Dir(program)+":"+os.Getenv("PATH"))
	run(b, work, "sh", "-ec", `git config --file .gitconfig user.name Bench; git config --file .gitconfig user.email bench@example.com
		sh "$0" tally `+strings.Join(slugs, " "), filepath.Join(testenv.Root(), "e2e", "testdata", "tally", "setup.sh"))
	return filepath.Join(work, "tally")
}
