package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"murmur8/internal/blueprint"
	"murmur8/internal/demo"
	"murmur8/internal/flow"
	"murmur8/internal/tui"
	"murmur8/internal/workload"
)

func (a *app) demoCommand() *cobra.Command {
	var refines bool
	cmd := &cobra.Command{
		Use: "demo [folder]", Short: "Watch one feature being built and proven, with no login",
		Long: `Builds late fees for a small library program, in a new folder. The engine, git and the tests are
real. The agents' replies are replayed from a recording, so no model is called. It needs Go.`,
		Example: "  murmur8 demo\n  murmur8 demo ~/murmur8-demo --refine",
		Args:    needsArgs(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := interruptible(cmd)
			defer stop()
			return a.demo(ctx, strings.Join(args, ""), refines)
		},
	}
	cmd.Flags().BoolVar(&refines, "refine", false, "go on to refine the feature, which asks for your approval twice")
	return cmd
}

func (a *app) demo(ctx context.Context, dir string, refines bool) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if dir, err = demo.Create(ctx, dir, shellWord(self)+" demo-replay"); err != nil {
		return err
	}
	fmt.Fprintf(a.stderr, "Demo in %s\nThe agents' replies are REPLAYED from a recording; no model is called.\nThe engine, git and the tests are real.\n\n", tui.Clean(dir))
	p, err := a.openProject(dir)
	if err != nil {
		return err
	}
	if err := a.implement(ctx, p, workload.Slug, runOptions{Options: flow.Options{Request: workload.Request(), Yes: true}}); err != nil {
		return err
	}
	feature := blueprint.Feature{Slug: workload.Slug}
	if refines {
		feedback := workload.Refinements()[0].Feedback
		fmt.Fprintf(a.stderr, "\nNow a refinement, also REPLAYED, in %s\nThe feedback: %s\n\n", tui.Clean(dir), feedback)
		if err := a.start(ctx, p, flow.Refine, feature, runOptions{Options: flow.Options{Request: feedback, Yes: true}}); err != nil {
			return err
		}
	}
	evidence, err := os.ReadFile(p.Repo.Abs(feature.Evidence()))
	if err != nil {
		return err
	}
	_, proof, _ := strings.Cut(string(evidence), "\n# ")
	proof, _, _ = strings.Cut(proof, "\n## Locked files")
	fmt.Fprint(a.stdout, tui.Clean(fmt.Sprintf(`
# %s
Where to look:
  cd %s
  git show --stat
  ls %s
  murmur8 logs %s --full

For a feature of your own, with a real agent, run `+"`murmur8 init`"+` in your project.
`, proof, shellWord(dir), feature.Dir(), feature.Slug)))
	return nil
}

// replayCommand is the agent that the demo runs.
func (a *app) replayCommand() *cobra.Command {
	return &cobra.Command{
		Use: "demo-replay", Hidden: true, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if os.Getenv("MURMUR8_SLUG") != workload.Slug {
				return errors.New("the demo's agent only replays " + workload.Slug + ". For a real one: murmur8 agent-config reset")
			}
			stage := os.Getenv("MURMUR8_STAGE")
			reply := workload.Reply(strings.Split(stage, ","))
			if os.Getenv("MURMUR8_FLOW") == flow.Refine {
				read := func(path string) string {
					data, _ := os.ReadFile(path)
					return string(data)
				}
				refinement, found := workload.Pending(stage, read)
				if !found {
					return errors.New("the demo has no further refinement recorded")
				}
				reply = refinement.Reply(stage, read)
			}
			_, err := io.WriteString(a.stdout, reply)
			return err
		},
	}
}
