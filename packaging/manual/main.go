// Manual generates what describes the commands. Run it from the top of the checkout.
//
//	go run ./packaging/manual        refreshes docs/commands.md
//	go run ./packaging/manual DIR    writes the man page and the shell completions to DIR
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/cpuguy83/go-md2man/v2/md2man"

	"murmur8/internal/cli"
)

const referenceFile = "docs/commands.md"

func main() {
	var err error
	if len(os.Args) > 1 {
		err = writeExtras(os.Args[1])
	} else {
		err = os.WriteFile(referenceFile, []byte(reference(cli.Commands())), 0o666)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func writeExtras(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root := cli.Commands()
	var page bytes.Buffer
	zipped := gzip.NewWriter(&page)
	_, err := zipped.Write(md2man.Render([]byte(manPage(root))))
	return errors.Join(err, zipped.Close(),
		os.WriteFile(filepath.Join(dir, "murmur8.1.gz"), page.Bytes(), 0o666),
		root.GenBashCompletionFileV2(filepath.Join(dir, "murmur8.bash"), true),
		root.GenZshCompletionFile(filepath.Join(dir, "murmur8.zsh")),
		root.GenFishCompletionFile(filepath.Join(dir, "murmur8.fish"), true))
}
