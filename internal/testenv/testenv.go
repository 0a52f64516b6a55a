// Package testenv finds the outside programs that the tests drive.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Root is the top of this checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// NodeModules holds the pinned npm packages that .ci/run installs.
func NodeModules() string { return filepath.Join(Root(), ".ci", "tools", "node_modules") }

// Pinned returns our own copy of an npm program, never one found on PATH.
func Pinned(t testing.TB, name string) string {
	t.Helper()
	return Program(t, filepath.Join(NodeModules(), ".bin", name))
}

// Program returns a program's path. Without the program the test is skipped,
// except in CI, where nothing may go untested.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Unavailable(t, filepath.Base(name)+" is not installed; .ci/run installs it")
	}
	return path
}

// Unavailable skips the test with the reason, or fails it in CI.
func Unavailable(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}
