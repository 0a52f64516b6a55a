package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"murmur8/internal/plain"
)

// An exitCode ends a command that has already said all there is to say.
type exitCode int

const (
	exitFailed      exitCode = 1
	exitWaiting     exitCode = 3
	exitInterrupted exitCode = 130
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// Main runs one command and returns the process's exit code.
func Main(args []string) int {
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, args: args, isDetached: os.Getenv(detachedVariable) != ""}
	_ = os.Unsetenv(detachedVariable) // it is not for the agents and tests that we start
	root := a.rootCommand()
	root.SetArgs(args)
	err := root.Execute()
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	switch {
	case errors.Is(err, context.Canceled):
		return int(exitInterrupted)
	case err != nil:
		fmt.Fprintln(a.stderr, "Error:", plain.Clean(strings.TrimSpace(err.Error())))
		return int(exitFailed)
	}
	return 0
}

// Commands returns the tree of commands, from which the manual is generated.
func Commands() *cobra.Command { return (&app{}).rootCommand() }

// interruptible returns a context that ends when the process is told to stop.
// Only commands with children or state to settle need one.
func interruptible(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "murmur8",
		Short: "Take a feature from an idea to tested code, and prove the result",
		Long: `murmur8 takes a feature through four agents: Alex (spec), Cass (stories), Nigel (tests)
and Codey (code). It runs the tests itself, and commits only when each criterion has a
test that failed before the code, was not touched, and passes after.`,
		Example: `  murmur8 demo
  murmur8 init
  murmur8 implement late-fees --describe "Charge a fee for overdue books"`,
		Version: version(), SilenceErrors: true, SilenceUsage: true,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetVersionTemplate("{{.Version}}\n")
	root.Flags().BoolP("version", "V", false, "print the version")
	root.SetFlagErrorFunc(suggestFlag)
	cobra.EnableCommandSorting = false

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("Build", a.implementCommand(), a.refineCommand(), a.fixCommand(), a.murmCommand(), a.rollbackCommand(), a.backlogCommand(), a.demoCommand())
	group("Follow a run", a.statusCommand(), a.answerCommand(), a.resumeCommand(), a.abortCommand(), a.logsCommand(), a.submitCommand())
	group("Look back", a.verifyCommand(), a.reportCommand(), a.historyCommand(), a.insightsCommand(), a.queueCommand())
	group("Set up", a.initCommand(), a.updateCommand(), a.validateCommand())
	group("Configure", append(a.configCommands(), a.telemetryConfigCommand())...)
	root.AddCommand(a.replayCommand(), &cobra.Command{
		Use: "version", Short: "Print the version", Example: "  murmur8 version", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) { fmt.Fprintln(a.stdout, version()) },
	})
	return root
}

// suggestFlag adds the nearest flags to the error for an unknown one.
func suggestFlag(cmd *cobra.Command, err error) error {
	var guesses []string
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
		for _, name := range nearest(unknown.GetSpecifiedName(), names) {
			guesses = append(guesses, "--"+name)
		}
	}
	return fmt.Errorf("%w.%s See `%s --help`", err, didYouMean(guesses), cmd.CommandPath())
}

// nearest returns the names that typed may be a slip for, by cobra's rule for commands.
func nearest(typed string, names []string) []string {
	parent := &cobra.Command{SuggestionsMinimumDistance: 2}
	for _, name := range names {
		parent.AddCommand(&cobra.Command{Use: name, Run: func(*cobra.Command, []string) {}})
	}
	guesses := parent.SuggestionsFor(typed)
	slices.Sort(guesses)
	return slices.Compact(guesses)
}
