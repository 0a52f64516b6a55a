package mockmodel

import (
	"fmt"
	"math"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"murmur8/internal/agent"
	"murmur8/internal/workload"
)

func TestIsolated(t *testing.T) {
	t.Setenv("LEAK", os.Getenv("LEAK")+"x")
	if !Isolated(t) {
		return
	}
	if home, err := os.ReadDir(os.Getenv("HOME")); err != nil || len(home) > 0 || os.Getenv("LEAK") != "x" {
		t.Errorf("HOME holds %v (%v), and the environment %q", home, err, os.Environ())
	}
	links, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, link := range links {
		if (link.Flags&net.FlagUp != 0) != (link.Flags&net.FlagLoopback != 0) {
			t.Errorf("%s is %v", link.Name, link.Flags)
		}
	}
}

func TestMeasure(t *testing.T) {
	t.Parallel()
	parse := func(billing, content string) Request {
		return messages{}.parse(gjson.Parse(fmt.Sprintf(`{"messages": [{"role": "user", "content": %s}],
			"system": [{"text": "x-anthropic-billing-header: %s"}, {"text": "<é>", "cache_control": {}}], "tools": [{"name": "T"}]}`, content, billing)))
	}
	const shared, rest = `{"name":"T"}{"text":"<é>"}{"text":"ab`, `X","type":"text"}`
	earlier := []Request{parse("1", `"abc"`), parse("2", `"z"`)}
	got := measure(earlier, parse("3", `[{"type": "text", "text": "abX"}]`), Turn{Text: "é\n", Calls: []Call{{"T", object{"k": `"v"`}}}})
	if want := (Figures{Requests: 1, Input: len(shared + rest), NewInput: len(rest), Unmarked: len(`{"text":"ab`), Output: 8}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestModelGivesTheOriginalsFigures(t *testing.T) {
	t.Parallel()
	f := Figures{Requests: 76, Input: 5203766, NewInput: 464466, Output: 64767}
	if took := f.Time(4500 * time.Millisecond); took.Round(time.Second) != 426*time.Second || math.Round(f.Price()*1000) != 1034 {
		t.Errorf("got %v and $%f", took, f.Price())
	}
}

func TestWorkloadReadsWhatItWasNotShown(t *testing.T) {
	t.Parallel()
	for stage, count := range map[string]int{"alex": 7, "cass": 1, "nigel-spec": 8} {
		files, prompt := LateFees().needs(stage, ""), "Stages: "+stage+"\n"
		if turn := Workload(Request{Prompt: prompt}); turn.Calls[0].Tool != "Glob" {
			t.Errorf("%s, told no file's name: %+v", stage, turn)
		}
		for _, file := range files {
			prompt += file.Path + "\n"
		}
		for i, file := range files {
			if turn := Workload(Request{Prompt: prompt}); len(turn.Calls) != count-i || turn.Text != "" {
				t.Errorf("%s, shown %d files: %+v", stage, i, turn)
			}
			prompt += file.Content
		}
		if turn := Workload(Request{Prompt: prompt}); len(turn.Calls) > 0 || !strings.HasPrefix(turn.Text, "<murmur8-file") {
			t.Errorf("%s, shown everything and not asked to rate: %.80v", stage, turn)
		}
	}
	if turn := Workload(Request{Prompt: "Stages: cass\nFEATURE_SPEC.md", Results: []Result{{Tool: "Read", Failed: true}}}); !strings.Contains(turn.Text, "gave up") {
		t.Errorf("after a failed read: %.80v", turn)
	}
}

func TestWorkloadThroughClaude(t *testing.T) {
	t.Parallel()
	if !Isolated(t, "claude") {
		return
	}
	dir := t.TempDir()
	if err := workload.WriteProject(dir); err != nil {
		t.Fatal(err)
	}
	prompt := "Stages: codey-plan, codey-implement\nFEEDBACK:\nEdit the code with your tools: cli.go, library.go, loans.go\n"
	for _, file := range workload.Files("nigel-tests") {
		prompt += file.Content
	}
	model := Start(t, Workload)
	claude, err := agent.New("claude", "")
	if err != nil {
		t.Fatal(err)
	}
	reply, err := claude.Call(t.Context(), agent.Request{Dir: dir, System: "s", Prompt: prompt, Edits: true, Commands: []string{"go test"}, Env: model.Env(APIKey)})
	files, prose, _ := agent.SplitReply(reply.Text)
	if err != nil || !slices.Equal(files, workload.Files("codey-plan")) || !strings.HasPrefix(prose, "FEEDBACK:") || !strings.HasSuffix(prose, "passes.") {
		t.Fatalf("got %q, %v", reply.Text, err)
	}
	if f := model.Figures(); f.Requests != 3 || f.Output/bytesPerToken-int(reply.Usage.Output) > f.Requests {
		t.Errorf("figures %+v, usage %+v", f, reply.Usage)
	}
}

func TestDelegate(t *testing.T) {
	t.Parallel()
	if !Isolated(t) {
		return
	}
	for cli, args := range map[string][]string{"claude": {"--print", "--permission-mode=dontAsk"}, "copilot": {"--silent"}} {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			model := Start(t, func(req Request) Turn {
				switch {
				case !strings.Contains(req.Prompt, "outer prompt"):
					return Turn{Text: "from the subagent"}
				case len(req.Results) == 0:
					return Turn{Calls: []Call{req.Delegate("inner prompt")}}
				}
				return Turn{Text: req.Results[0].Text}
			})
			cmd := exec.CommandContext(t.Context(), cli, args...)
			cmd.Env = append(os.Environ(), model.Connect(t, cli)...)
			cmd.Dir, cmd.Stdin = t.TempDir(), strings.NewReader("outer prompt")
			if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "from the subagent") {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
}
