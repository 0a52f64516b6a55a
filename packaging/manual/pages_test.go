package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"murmur8/internal/blueprint"
	"murmur8/internal/cli"
	"murmur8/internal/testenv"
)

func TestTheReferenceIsCurrent(t *testing.T) {
	stored, err := os.ReadFile(filepath.Join(testenv.Root(), referenceFile))
	if err != nil {
		t.Fatal(err)
	}
	if diff := udiff.Unified(referenceFile, "the commands", blueprint.Text(stored), reference(cli.Commands())); diff != "" {
		t.Errorf("%s is stale. Refresh it with: go run ./packaging/manual\n%s", referenceFile, diff)
	}
}
