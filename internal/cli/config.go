package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"murmur8/internal/config"
	"murmur8/internal/plain"
	"murmur8/internal/tui"
)

func (a *app) configCommands() (commands []*cobra.Command) {
	for _, file := range config.Files() {
		commands = append(commands, a.configCommand(file))
	}
	return commands
}

func (a *app) configCommand(file config.File) *cobra.Command {
	name := file.Name + "-config"
	var asJSON bool
	cmd := &cobra.Command{
		Use:     name,
		Short:   "Show or change " + file.About,
		Long:    fmt.Sprintf("Show or change %s.\nThe settings are kept in .claude/%s.json.\n\n%s", file.About, name, configKeysHelp(file)),
		Example: fmt.Sprintf("  murmur8 %[1]s\n  murmur8 %[1]s set %[2]s\n  murmur8 %[1]s reset", name, file.Example),
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			return fmt.Errorf("unknown command %q for %q.%s Valid commands: set <key> <value>, reset [key]",
				args[0], cmd.CommandPath(), didYouMean(cmd.SuggestionsFor(args[0])))
		},
		SuggestionsMinimumDistance: 2,
		ValidArgsFunction:          cobra.NoFileCompletions,
		RunE: a.inProject(func(root string, _ []string) error {
			return a.showConfig(root, file, asJSON)
		}),
	}
	if file.Alias != "" {
		cmd.Aliases = []string{file.Alias + "-config"}
	}
	if file.Name == "murm" {
		cmd.PersistentPreRunE = a.inProject(func(root string, _ []string) error { return config.MigrateLegacy(root) })
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the settings as JSON")
	cmd.AddCommand(a.configSetCommand(file), a.configResetCommand(file))
	return cmd
}

func (a *app) configSetCommand(file config.File) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "set <key> <value>",
		Short:   "Change one setting",
		Long:    "Check a value and store it. The other settings stay as they are.\n\n" + configKeysHelp(file),
		Example: fmt.Sprintf("  murmur8 %s-config set %s", file.Name, file.Example),
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 2 {
				return nil
			}
			return fmt.Errorf("usage: %s <key> <value>, with quotes around a value that has spaces. %s", cmd.CommandPath(), file.ValidKeys())
		},
		ValidArgsFunction: completeConfig(file, true),
		RunE: a.inProject(func(root string, args []string) error {
			key, err := file.Key(args[0])
			if err != nil {
				return err
			}
			setting, err := key.Parse(args[1])
			if err == nil {
				err = file.Store(root, setting)
			}
			if err == nil {
				fmt.Fprintf(a.stdout, "Set %s = %s\n", key.Name, plain.Clean(settingText(setting)))
			}
			return err
		}),
	}
	cmd.Flags().SetInterspersed(false) // a value may start with a dash
	return cmd
}

func (a *app) configResetCommand(file config.File) *cobra.Command {
	example, _, _ := strings.Cut(file.Example, " ")
	return &cobra.Command{
		Use:               "reset [key]",
		Short:             "Go back to the defaults",
		Long:              "Replace the file with the defaults. With a key, reset that setting alone.",
		Example:           fmt.Sprintf("  murmur8 %[1]s-config reset\n  murmur8 %[1]s-config reset %[2]s", file.Name, example),
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeConfig(file, false),
		RunE: a.inProject(func(root string, args []string) error {
			if len(args) == 0 {
				err := file.Reset(root)
				if err == nil {
					fmt.Fprintf(a.stdout, "Reset %s-config to its defaults.\n", file.Name)
				}
				return err
			}
			key, err := file.Key(args[0])
			if err == nil {
				err = file.Store(root, key.Default())
			}
			if err == nil {
				fmt.Fprintf(a.stdout, "Reset %s = %s\n", key.Name, settingText(key.Default()))
			}
			return err
		}),
	}
}

func (a *app) showConfig(root string, file config.File, asJSON bool) error {
	settings, warnings, err := file.Read(root)
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		fmt.Fprintln(a.stderr, "Warning:", plain.Clean(warning))
	}
	if asJSON {
		doc, err := config.JSON(settings)
		if err != nil {
			return err
		}
		return a.writeJSON(json.RawMessage(doc))
	}
	var rows [][]string
	for _, s := range settings {
		if raw, _ := s.Value.(json.RawMessage); gjson.ParseBytes(raw).IsObject() {
			rows = append(rows, []string{s.Name})
			for name, value := range gjson.ParseBytes(raw).ForEach {
				rows = append(rows, []string{"- " + name.Str, jsonText(value)})
			}
		} else if s.Value != nil || !strings.Contains(s.Name, ".") { // overrides show once set
			rows = append(rows, []string{s.Name, settingText(s)})
		}
	}
	tui.Table(a.stdout, []string{"KEY", "VALUE"}, rows)
	return nil
}

func settingText(s config.Setting) string {
	raw, _ := json.Marshal(s.Value) // every kind of value encodes
	return jsonText(gjson.ParseBytes(raw))
}

func jsonText(value gjson.Result) string {
	text := value.String()
	if value.IsArray() {
		var items []string
		for _, item := range value.ForEach {
			items = append(items, item.String())
		}
		text = strings.Join(items, ", ")
	}
	if text == "" {
		return "(not set)"
	}
	return text
}

func configKeysHelp(file config.File) string {
	var help strings.Builder
	help.WriteString("Keys:")
	for _, key := range file.Keys {
		fmt.Fprintf(&help, "\n  %-22s %s", key.Name, key.Help)
		if key.Alias != "" {
			fmt.Fprintf(&help, " (also %s)", key.Alias)
		}
	}
	return help.String()
}

func completeConfig(file config.File, takesValue bool) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, typed string) (options []cobra.Completion, _ cobra.ShellCompDirective) {
		if len(args) == 0 {
			for _, key := range file.Keys {
				options = append(options, cobra.CompletionWithDesc(key.Name, key.Help))
			}
		} else if key, err := file.Key(args[0]); err == nil && takesValue && len(args) == 1 {
			options = slices.Clone(key.Choices)
		}
		return slices.DeleteFunc(options, func(o string) bool { return !strings.HasPrefix(o, typed) }), cobra.ShellCompDirectiveNoFileComp
	}
}
