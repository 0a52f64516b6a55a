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
	return &cobra.Command{
		Use: "demo [folder]", Short: "Watch one feature being built and proven, with no login",
		Long: `Builds late fees for a small library program, in a new folder. The engine, git and the tests are
real. The agents' replies are replayed from a recording, so no model is called. It needs Go.`,
		Example: "  murmur8 demo\n  murmur8 demo ~/murmur8-demo",
		Args:    needsArgs(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := interruptible(cmd)
			defer stop()
			return a.demo(ctx, strings.Join(args, ""))
		},
	}
}

func (a *app) demo(ctx context.Context, dir string) error {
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
	if err := a.implement(ctx, p, workload.Slug, implementOptions{Options: flow.Options{Request: workload.Request(), Yes: true}}); err != nil {
		return err
	}
	feature := blueprint.Feature{Slug: workload.Slug}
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
			_, err := io.WriteString(a.stdout, workload.Reply(strings.Split(os.Getenv("MURMUR8_STAGE"), ",")))
			return err
		},
	}
}
