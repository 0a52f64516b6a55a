package tui

import (
	"fmt"
	"os"

	"murmur8/internal/plain"
)

// unsent names the file that keeps what has been typed and not sent. If empty, nothing is kept.
type unsent string

func (u unsent) load() string {
	text, _ := os.ReadFile(string(u)) // there is seldom one
	return plain.Clean(string(text))
}

// save replaces the file in one step. It runs on every key, so it does not wait for the disk.
func (u unsent) save(text []byte) error {
	if u == "" || len(text) == 0 {
		u.forget()
		return nil
	}
	next := string(u) + ".new"
	err := os.WriteFile(next, text, 0o600)
	if err == nil {
		err = os.Rename(next, string(u))
	}
	if err != nil {
		return fmt.Errorf("what you type is not being saved: %w", err)
	}
	return nil
}

func (u unsent) forget() { _ = os.Remove(string(u)) }
