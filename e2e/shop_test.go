package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"murmur8/internal/testenv"
)

// A shop is the sample project and its scripted agent, for tests that loop.
type shop struct {
	t         *testing.T
	work, dir string
	env       []string
}

func newShop(t *testing.T) *shop {
	t.Helper()
	testenv.Program(t, "node")
	s := &shop{t: t, work: t.TempDir()}
	s.dir = filepath.Join(s.work, "shop")
	var err error
	if s.env, err = environment(s.work); err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(s.dir, 0o755); err != nil {
		t.Fatal(err)
	}
	s.must(`sh "$SHOP/setup.sh" .`)
	return s
}

func (s *shop) command(line string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", "-c", line)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

func (s *shop) run(line string) (output string, code int) {
	s.t.Helper()
	out, err := s.command(line).CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else if err != nil {
		s.t.Fatal(err)
	}
	return strings.TrimSpace(string(out)), code
}

func (s *shop) must(line string) string {
	s.t.Helper()
	output, code := s.run(line)
	if code != 0 {
		s.t.Fatalf("%s: exit code %d\n%s", line, code, output)
	}
	return output
}

func (s *shop) want(line, want string) {
	s.t.Helper()
	if got := s.must(line); got != want {
		s.t.Errorf("%s printed %q, want %q", line, got, want)
	}
}

// script replaces a persona's behaviour; see testdata/shop/agent.sh.
func (s *shop) script(name, text string) {
	s.t.Helper()
	if err := os.WriteFile(filepath.Join(s.work, name+".sh"), []byte(text+"\n"), 0o644); err != nil {
		s.t.Fatal(err)
	}
}

const implement = "murmur8 implement bulk --describe Discounts --yes"
