package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	defaultCLI      = "npx claude"
	defaultQueue    = ".claude/murm-queue.json"
	legacyQueue     = ".claude/parallel-queue.json"
	unusedCLINotice = "murm-config's cli (%q) is not used. Choose the agent with `murmur8 agent-config`, and clear this notice with `murmur8 murm-config reset cli`"
)

// Murm holds the limits of a batch, and how its worktrees are set up.
type Murm struct {
	MaxConcurrency int           `json:"maxConcurrency"`
	MaxFeatures    int           `json:"maxFeatures"`
	Timeout        time.Duration `json:"timeout"`
	MinDiskSpaceMB int           `json:"minDiskSpaceMB"`
	WorktreeDir    string        `json:"worktreeDir"`
	QueueFile      string        `json:"queueFile"`
	Copy           []string      `json:"copy,omitempty"`  // the project's own globs, without the built-in ones
	Setup          string        `json:"setup,omitempty"` // empty for the stack's default
	// Notice tells a user who changed cli that it has no effect.
	Notice string `json:"-"`
}

func cliNotice(cli string) string {
	if cli = strings.TrimSpace(cli); cli == "" || cli == defaultCLI {
		return ""
	}
	return fmt.Sprintf(unusedCLINotice, cli)
}

// queuePath follows the queue file to where MigrateLegacy moves it.
func queuePath() kind {
	return kind{wants: "a path", textual: true, parse: func(s string) (any, bool) {
		if filepath.Clean(s) == legacyQueue {
			s = defaultQueue
		}
		return s, filled(s)
	}}
}

// MigrateLegacy renames the files of versions before 4.0, each only if its new name is free.
func MigrateLegacy(root string) error {
	for _, ending := range []string{"-config.json", "-queue.json", ".lock"} {
		from, to := filepath.Join(root, ".claude", "parallel"+ending), filepath.Join(root, ".claude", "murm"+ending)
		if _, err := os.Lstat(from); err != nil {
			continue
		}
		if _, err := os.Lstat(to); err == nil {
			continue
		}
		if err := os.Rename(from, to); err != nil && !errors.Is(err, fs.ErrNotExist) { // another process may have been first
			return fmt.Errorf("a file from before murmur8 4.0 needs its new name: %w", err)
		}
	}
	return nil
}
