package scaffold

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"murmur8/internal/blueprint"
	"murmur8/internal/config"
)

const ignoreHeading = "# murmur8"

func (in *installer) addIgnoreLines() error {
	wanted := []string{
		".env", ".claude/implement-queue.json", ".claude/pipeline-history.json", ".claude/telemetry-failed.json",
		".claude/murm-queue.json", ".claude/murm.lock", ".claude/worktrees/", "murmur8-report.html",
	}
	for _, file := range config.Files() {
		wanted = append(wanted, filepath.ToSlash(file.Path("")))
	}
	return in.appendLines(".gitignore", 0o666, func(text string) []string {
		// A line that starts with "!" is the user's choice to commit that file.
		pattern := func(line string) string { return strings.Trim(line, "!/ \t\n") }
		present := map[string]bool{}
		for line := range strings.Lines(text) {
			present[pattern(line)] = true
		}
		missing := slices.DeleteFunc(wanted, func(line string) bool { return present[pattern(line)] })
		if len(missing) > 0 && !present[ignoreHeading] {
			return append([]string{ignoreHeading}, missing...)
		}
		return missing
	})
}

func (in *installer) addTelemetryLines() error {
	return in.appendLines(".env", 0o600, func(text string) []string {
		if strings.Contains(text, "MURMUR8_TELEMETRY_URL") {
			return nil
		}
		return []string{
			"# murmur8 sends a record of each run to this URL, and nothing while it is unset.",
			"# MURMUR8_TELEMETRY_URL=",
			"# MURMUR8_TELEMETRY_KEY=",
			"# MURMUR8_TELEMETRY_QUEUE=.claude/telemetry-failed.json",
		}
	})
}

// appendLines adds to a user's file the lines that it lacks, and rewrites none of it.
func (in *installer) appendLines(name string, mode fs.FileMode, lacking func(text string) []string) error {
	if info, err := os.Stat(in.abs(name)); err == nil && !info.Mode().IsRegular() {
		// .env is also a common name for a Python environment.
		in.record(name, Kept, "It is not an ordinary file, so murmur8's lines were not added.")
		return nil
	}
	action := Updated
	current, err := os.ReadFile(in.abs(name))
	if errors.Is(err, fs.ErrNotExist) {
		action = Created
	} else if err != nil {
		return err
	}
	text := blueprint.Text(current)
	lines := lacking(text)
	if len(lines) == 0 {
		return nil
	}
	addition := strings.Join(lines, "\n") + "\n"
	for text != "" && !strings.HasSuffix(text, "\n\n") {
		text, addition = text+"\n", "\n"+addition
	}
	file, err := os.OpenFile(in.abs(name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(withLineEndingsOf(current, []byte(addition)))
	if err = errors.Join(err, file.Close()); err == nil {
		in.record(name, action, "")
	}
	return err
}
