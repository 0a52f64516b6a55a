// Package demo sets up a project in which the recorded feature can be built.
package demo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"murmur8/internal/scaffold"
	"murmur8/internal/statefile"
	"murmur8/internal/workload"
)

// Create makes a repository in dir, or in a new temporary folder, with these
// agent settings. It returns the folder.
func Create(ctx context.Context, dir string, agentConfig map[string]string) (_ string, err error) {
	for _, program := range []string{"git", "go"} {
		if _, err := exec.LookPath(program); err != nil {
			return "", fmt.Errorf("the demo really builds and tests a Go program, so it needs %s on PATH", program)
		}
	}
	if dir == "" {
		dir, err = os.MkdirTemp("", "murmur8-demo-")
	} else if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		err = fmt.Errorf("%s is not empty. Name a new folder, or none", dir)
	}
	if err != nil {
		return "", err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return "", err
	}
	if err := workload.WriteProject(dir); err != nil {
		return "", err
	}
	_, err = scaffold.Init(dir)
	configure := func(file string, settings map[string]string) error {
		return statefile.Update(filepath.Join(dir, ".claude", file), func([]byte) ([]byte, error) { return statefile.Marshal(settings) })
	}
	// With time to spare, a cold Go cache or a busy machine does not cut the proof short.
	stack := map[string]string{"strengthTimeout": "10m"}
	if err := errors.Join(err, configure("agent-config.json", agentConfig), configure("stack-config.json", stack)); err != nil {
		return "", err
	}
	// The demo must not depend on the user's identity, signing key or hooks.
	for _, args := range [][]string{
		{"init", "--quiet", "--initial-branch=main"},
		{"config", "user.name", "murmur8 demo"}, {"config", "user.email", "demo@noreply.invalid"},
		{"config", "commit.gpgSign", "false"}, {"config", "core.hooksPath", filepath.Join(dir, ".git", "hooks")},
		{"add", "--all"}, {"commit", "--quiet", "--message", "Start the library program"},
	} {
		if out, err := exec.CommandContext(ctx, "git", append([]string{"-C", dir}, args...)...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("git %s: %w\n%s", args[0], err, out)
		}
	}
	return dir, nil
}
