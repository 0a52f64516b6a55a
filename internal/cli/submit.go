package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"murmur8/internal/run"
	"murmur8/internal/tui"
)

const maxReply = 32 << 20

func (a *app) submitCommand() *cobra.Command {
	var with resumption
	var file, taskID string
	cmd := &cobra.Command{
		Use: "submit <slug>", Short: "Hand in the reply to a task, for an agent that hosts the run",
		Long: `With --agent host, a run hands out tasks instead of calling an agent. The reply is read from --file,
else from the task's reply file, else from standard input. A repeated or stale submit changes nothing.`,
		Example: "  murmur8 submit late-fees --task 01-alex\n  murmur8 submit late-fees --file reply.md",
		Args:    needsArgs(1, 1),
	}
	cmd.Flags().StringVar(&file, "file", "", "read the reply from a `FILE`")
	cmd.Flags().StringVar(&taskID, "task", "", "do nothing unless the task with this `ID` is the one waiting")
	return a.resumer(cmd, &with, func(ctx context.Context, p *project, state run.State, _ []string) (bool, error) {
		a.hosted = true
		ignore := func(why string) (bool, error) {
			fmt.Fprintln(a.stderr, why+", so nothing was submitted.")
			return true, a.await(ctx, p, state, with.asJSON)
		}
		if state.Task == nil || taskID != "" && taskID != state.Task.ID {
			return ignore("That task is not waiting")
		}
		if _, err := os.Stat(state.Task.ReplyFile); file == "" && err == nil {
			file, taskID = state.Task.ReplyFile, state.Task.ID
		}
		reply := ""
		if file != "" || !tui.IsTerminal(a.stdin) {
			var err error
			if reply, err = a.readText(cmp.Or(file, "-"), maxReply); err != nil {
				return true, err
			}
		}
		// Without an id, only its text tells a repeat. Codey's may be the same for different work in the tree.
		if stage := state.StageOfReply(reply); taskID == "" && stage != "" && (stage != "codey-implement" || state.Task.Stage != stage) {
			return ignore("This repeats an earlier reply and has no --task " + state.Task.ID)
		}
		with.reply, with.taskID = &reply, state.Task.ID
		return false, nil
	})
}
