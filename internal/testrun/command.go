package testrun

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"murmur8/internal/plain"
)

// A command is a shell line, read through to the scripts that it starts.
type command struct {
	root, line string
	calls      []call
	files      []string // scripts and config files that it names
	followed   map[string]bool
}

// A call is one simple command.
type call struct {
	text    string
	assigns []string // names of the variables that it sets
	words   []string
	source  source
}

type source int

const (
	fromLine   source = iota
	fromScript        // in package.json
	fromFile          // in a Makefile or shell script, where it may never be reached
)

func parseCommand(root, line string) (*command, error) {
	cmd := &command{root: root, line: line, followed: map[string]bool{}}
	calls, err := splitCalls(line, fromLine)
	if err != nil {
		return nil, fmt.Errorf("the test command %q is not a valid shell line (%w); correct it with: %s", line, err, fixCommand)
	}
	pkg, _ := readPackage(root)
	cmd.follow(calls, pkg.Scripts)
	return cmd, nil
}

func splitCalls(text string, from source) ([]call, error) {
	file, err := syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(text), "")
	if err != nil {
		return nil, err
	}
	written := func(node syntax.Node) string { return text[node.Pos().Offset():node.End().Offset()] }
	unquote := strings.NewReplacer(`"`, "", `'`, "", `\ `, " ")
	var calls []call
	for node := range syntax.Preorder(file) {
		c := call{source: from}
		var assigns []*syntax.Assign
		switch node := node.(type) {
		case *syntax.FuncDecl:
			c.words = []string{"function"}
		case *syntax.DeclClause:
			c.words, assigns = []string{"export"}, node.Args
		case *syntax.CallExpr:
			c.text, assigns = written(node), node.Assigns
			for _, word := range node.Args {
				c.words = append(c.words, unquote.Replace(written(word)))
			}
		default:
			continue
		}
		for _, assign := range assigns {
			if assign.Name != nil {
				c.assigns = append(c.assigns, assign.Name.Value)
			}
		}
		calls = append(calls, c)
	}
	return calls, nil
}

// inFolder is a command line as one would type it at the project's root.
func inFolder(folder, line string) string {
	if folder == "." {
		return line
	}
	return "cd " + plain.ShellWord(folder) + " && " + line
}

// follow records the calls and, after each, those that it leads to.
func (cmd *command) follow(calls []call, scripts map[string]string) {
	for _, c := range calls {
		cmd.calls = append(cmd.calls, c)
		enter := func(text string, from source) {
			if !cmd.followed[text] {
				cmd.followed[text] = true
				inner, _ := splitCalls(text, max(from, c.source))
				cmd.follow(inner, scripts)
			}
		}
		for _, name := range c.scripts(scripts) {
			enter(scripts[name], fromScript)
		}
		if isShell(c.program()) {
			enter(cmp.Or(c.values("-c")...), fromScript)
		}
		for _, file := range c.namedFiles() {
			file = path.Clean(file)
			if !filepath.IsLocal(file) || !exists(cmd.root, file) || strings.Contains(file, "node_modules/") || strings.Contains(file, "venv/") {
				continue
			}
			text := readText(cmd.root, file)
			if strings.ContainsRune(text, 0) { // a built program
				continue
			}
			cmd.files = append(cmd.files, file)
			if first, _, _ := strings.Cut(text, "\n"); c.program() == "make" {
				for _, recipe := range makeRecipes(text, c.operands()) {
					enter(recipe, fromFile)
				}
			} else if isShell(c.program()) || strings.HasPrefix(first, "#!") && strings.HasSuffix(first, "sh") || path.Ext(file) == ".sh" {
				enter(text, fromFile)
			}
		}
	}
}

// makeRecipes returns the lines that make would run for the targets, without
// expanding variables, and the lines that export one.
func makeRecipes(makefile string, targets []string) []string {
	makefile = strings.ReplaceAll(makefile, "\\\n", " ")
	var lines []string
	for _, export := range regexp.MustCompile(`(?m)^export \w+`).FindAllString(makefile, -1) {
		lines = append(lines, export+"=")
	}
	rules := regexp.MustCompile(`(?m)^(\w[^:=\n]*)::?([^=\n]*)((?:\n+\t.*)*)$`).FindAllStringSubmatch(makefile, -1)
	if len(targets) == 0 && len(rules) > 0 {
		targets = strings.Fields(rules[0][1])
	}
	for i := 0; i < len(targets); i++ {
		for _, rule := range rules {
			if !oneOf(targets[i], rule[1]) {
				continue
			}
			targets = append(targets, those(func(name string) bool { return !slices.Contains(targets, name) }, rule[2])...)
			for line := range strings.Lines(rule[3]) {
				lines = append(lines, strings.TrimLeft(line, "\t @-+"))
			}
		}
	}
	return lines
}

// sets reports whether any part of the command assigns the variable.
func (cmd *command) sets(variable string) bool {
	return slices.ContainsFunc(cmd.calls, func(c call) bool {
		return slices.Contains(c.assigns, variable) || len(c.values(variable)) > 0
	})
}
