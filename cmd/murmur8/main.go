// Murmur8 takes a feature from an idea to tested code, and proves the result.
package main

import (
	"os"

	"murmur8/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
