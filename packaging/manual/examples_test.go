package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"murmur8/internal/cli"
	"murmur8/internal/config"
	"murmur8/internal/testenv"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")
	typedLine = regexp.MustCompile(`(?m)^(?:\$ |(?:.*[|&] )?murmur8 ).*`)
	mention   = regexp.MustCompile("`(murmur8 [^`]+)`")
	stopgap   = regexp.MustCompile(`<[\w -]+>|\[[^"\]]*\]|\\\||…`) // <slug>, [--all], a\|b
	link      = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
)

// manual returns the text of each page by its path. The command reference has every example of --help.
func manual(t *testing.T) map[string]string {
	files, _ := filepath.Glob(filepath.Join(testenv.Root(), "docs", "*.md"))
	pages := map[string]string{}
	for _, file := range append(files, filepath.Join(testenv.Root(), "README.md")) {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		pages[file] = string(data)
	}
	return pages
}

func TestExamplesAreValidCommands(t *testing.T) {
	count := 0
	for file, text := range manual(t) {
		check := func(script string, isWhole bool) {
			calls, err := callsIn(script)
			if err != nil {
				t.Errorf("%s: %v in:\n%s", file, err, script)
			}
			for _, args := range calls {
				if err := accepts(args, isWhole); err != nil {
					t.Errorf("%s: murmur8 %s: %v", file, strings.Join(args, " "), err)
				}
				count++
			}
		}
		for _, block := range codeBlock.FindAllStringSubmatch(text, -1) {
			script := block[2]
			if block[1] != "sh" { // a transcript
				script = strings.Join(typedLine.FindAllString(script, -1), "\n")
			}
			check(strings.ReplaceAll("\n"+script, "\n$ ", "\n"), true)
		}
		for _, span := range mention.FindAllStringSubmatch(codeBlock.ReplaceAllString(text, ""), -1) {
			check(stopgap.ReplaceAllString(strings.ReplaceAll(span[1], "\n", " "), "1"), false)
		}
	}
	if t.Logf("%d examples", count); count < 100 {
		t.Error("most examples were not found")
	}
}

func TestWrongExamplesAreNoticed(t *testing.T) {
	for _, line := range []string{"implemnt a", "implement a --nope", "answer", "init --ci nope", "retry-config set nope 1", "retry-config set maxRetries x"} {
		if accepts(strings.Fields(line), true) == nil {
			t.Errorf("murmur8 %s passed", line)
		}
	}
}

// callsIn returns the arguments of each call of murmur8 in a shell script. Every variable holds 1.
func callsIn(script string) (calls [][]string, err error) {
	parsed, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	shell := &expand.Config{Env: expand.FuncEnviron(func(string) string { return "1" })}
	for node := range syntax.Preorder(parsed) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "murmur8" {
			args := make([]string, len(call.Args)-1)
			for i, word := range call.Args[1:] {
				if args[i], err = expand.Literal(shell, word); err != nil {
					return nil, err
				}
			}
			calls = append(calls, args)
		}
	}
	return calls, nil
}

// accepts does all that the program does before it runs a command. In prose, arguments may be left out.
func accepts(args []string, isWhole bool) error {
	root := cli.Commands()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	cmd, rest, err := root.Find(args)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	if !isWhole {
		return knowsFlags(cmd, rest)
	}
	if err := cmd.ParseFlags(rest); err != nil || cmd.Flags().Changed("help") {
		return err
	}
	if err := cmd.ValidateFlagGroups(); err != nil {
		return err
	}
	if err := cmd.ValidateArgs(cmd.Flags().Args()); err != nil || cmd.Name() != "set" {
		return err
	}
	return acceptsSetting(cmd.Parent().Name(), cmd.Flags().Args())
}

func knowsFlags(cmd *cobra.Command, args []string) error {
	for _, arg := range args {
		if name, isFlag := strings.CutPrefix(strings.Split(arg, "=")[0], "--"); isFlag && name != "" && cmd.Flag(name) == nil {
			return fmt.Errorf("unknown flag %s", arg)
		}
	}
	return nil
}

func acceptsSetting(command string, args []string) error {
	file := config.Files()[slices.IndexFunc(config.Files(), func(f config.File) bool { return f.Name+"-config" == command })]
	key, err := file.Key(args[0])
	if err == nil {
		_, err = key.Parse(strings.Join(args[1:], " "))
	}
	return err
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, punctuation := manual(t), regexp.MustCompile(`[^\w -]`)
	for file, text := range pages {
		for _, m := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(text, ""), -1) {
			target := file
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(file), m[1])
			}
			_, err := os.Stat(target)
			isHeading := func(line string) bool {
				return strings.HasPrefix(line, "#") && strings.ReplaceAll(strings.TrimSpace(punctuation.ReplaceAllString(strings.ToLower(line), "")), " ", "-") == m[2]
			}
			if err != nil || m[2] != "" && !slices.ContainsFunc(strings.Split(pages[target], "\n"), isHeading) {
				t.Errorf("%s: the link %s leads nowhere", file, m[0][1:])
			}
		}
	}
}
