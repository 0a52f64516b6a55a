package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const exitCodes = "0 means done or cleanly aborted, 1 failed or bad usage, 3 waiting or still running, and 130 interrupted."

// reference is docs/commands.md.
func reference(root *cobra.Command) string {
	var page strings.Builder
	fmt.Fprintf(&page, "# Commands\n\n<!-- Generated from the commands' help. To refresh it: go run ./packaging/manual -->\n\n"+
		"Every command takes `--help`. Exit code %s\n\n| Command | Job |\n|---|---|\n", exitCodes)
	for _, cmd := range listed(root) {
		fmt.Fprintf(&page, "| [`%s`](#murmur8-%[1]s) | %s |\n", cmd.Name(), prose(cmd.Short))
	}
	describeAll(&page, root, "| Flag | Meaning |\n|---|---|\n", func(flag, meaning string) string {
		return fmt.Sprintf("| `%s` | %s |\n", strings.ReplaceAll(flag, "|", `\|`), meaning)
	})
	return page.String()
}

// manPage is Markdown for md2man.
func manPage(root *cobra.Command) string {
	var page strings.Builder
	fmt.Fprintf(&page, "# MURMUR8 1\n\n# NAME\n\nmurmur8 - %s\n\n# SYNOPSIS\n\n**murmur8** *command* [*flags*]\n\n# DESCRIPTION\n\n%s\n%s\n# COMMANDS\n",
		root.Short, paragraphs(root.Long), fenced("sh", root.Example))
	describeAll(&page, root, "", func(flag, meaning string) string { return fmt.Sprintf("`%s`\n: %s\n\n", flag, meaning) })
	fmt.Fprintf(&page, "\n# EXIT STATUS\n\n%s\n", exitCodes)
	return page.String()
}

func listed(parent *cobra.Command) []*cobra.Command {
	return slices.DeleteFunc(slices.Clone(parent.Commands()), func(cmd *cobra.Command) bool { return !cmd.IsAvailableCommand() })
}

func describeAll(page *strings.Builder, parent *cobra.Command, flagHeader string, flagRow func(flag, meaning string) string) {
	for _, cmd := range listed(parent) {
		depth := strings.Count(cmd.CommandPath(), " ")
		fmt.Fprintf(page, "\n#%s %s\n\n`%s`", strings.Repeat("#", depth), cmd.CommandPath(), cmd.UseLine())
		if len(cmd.Aliases) > 0 {
			fmt.Fprintf(page, " (also `%s`)", strings.Join(cmd.Aliases, "`, `"))
		}
		page.WriteString("\n\n" + paragraphs(cmp.Or(cmd.Long, cmd.Short+".")))
		if cmd.Example != "" {
			page.WriteString("\n" + fenced("sh", cmd.Example))
		}
		if cmd.HasAvailableLocalFlags() {
			page.WriteString("\n" + flagHeader)
		}
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if !f.Hidden {
				page.WriteString(flagRow(describeFlag(f)))
			}
		})
		describeAll(page, cmd, flagHeader, flagRow)
	}
}

func describeFlag(f *pflag.Flag) (flag, meaning string) {
	value, meaning := pflag.UnquoteUsage(f)
	flag = strings.TrimSpace("--" + f.Name + " " + strings.ToUpper(value))
	if f.Shorthand != "" {
		flag = "-" + f.Shorthand + ", " + flag
	}
	if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, f.DefValue) {
		meaning += " (default " + f.DefValue + ")"
	}
	return flag, prose(meaning)
}

// paragraphs turns help text into Markdown. A paragraph with indented lines keeps its layout.
func paragraphs(help string) string {
	var blocks []string
	for block := range strings.SplitSeq(strings.TrimSpace(help), "\n\n") {
		if strings.Contains("\n"+block, "\n  ") {
			blocks = append(blocks, fenced("", block))
		} else {
			blocks = append(blocks, prose(block)+"\n")
		}
	}
	return strings.Join(blocks, "\n")
}

func fenced(language, text string) string {
	if strings.HasPrefix(text, "  ") {
		text = strings.ReplaceAll(text[2:], "\n  ", "\n")
	}
	return "```" + language + "\n" + text + "\n```\n"
}

// prose keeps code spans, and escapes what Markdown would take for markup between them.
func prose(text string) string {
	parts := strings.Split(text, "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.NewReplacer("<", `\<`, "*", `\*`, "|", `\|`).Replace(parts[i])
	}
	return strings.Join(parts, "`")
}
