// Package cli turns arguments into calls, and results into output and exit codes.
package cli

import (
	"io"
	"os"

	"murmur8/internal/blueprint"
)

// app holds what commands share. Nothing is opened until a command needs it.
type app struct {
	stdin          *os.File
	stdout, stderr io.Writer
}

// root returns the project root for the current folder.
func (a *app) root() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return blueprint.FindRoot(dir), nil
}
