// Package cli turns arguments into calls, and results into output and exit codes.
package cli

import (
	"io"
	"os"
	"time"

	"murmur8/internal/blueprint"
)

// app holds what commands share. Nothing is opened until a command needs it.
type app struct {
	stdin          *os.File
	stdout, stderr io.Writer
	args           []string
	piped          string // what has been read from stdin, for a detached twin to read again

	hosted     bool // an agent, not a person, reads the output
	isDetached bool
	verbose    bool
	wait       time.Duration
}

// root returns the project root for the current folder.
func (a *app) root() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return blueprint.FindRoot(dir), nil
}
