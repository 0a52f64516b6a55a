package agent

import (
	"bytes"
	"errors"
	"os"
	"path"
	"strings"
	"testing"
)

func FuzzReply(f *testing.F) {
	f.Add("a\n```\n" + block("a.md", block("b", "x\n")) + "```\n  " + block("./c.go", "```go\n  y\n```\n"))
	f.Fuzz(func(t *testing.T, text string) {
		files, _, err := SplitReply(text)
		seen := map[string]bool{}
		for _, file := range files {
			if seen[file.Path] || file.Path != path.Clean(file.Path) || len(file.Content) > len(text) {
				t.Errorf("bad file %q", file)
			}
			seen[file.Path] = true
		}
		// Whatever was said before it, a file arrives whole.
		last := File{"last.txt", "whole\n"}
		if files, _, again := SplitReply(text + "\n" + block(last.Path, last.Content)); err == nil && (again != nil || files[len(files)-1] != last) {
			t.Errorf("got %q, %v", files, again)
		}
	})
}

// FuzzStream gives the same output to the adapter of each CLI.
func FuzzStream(f *testing.F) {
	recorded, err := os.ReadFile("testdata/claude-fail-401.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(recorded)
	for _, events := range [][]string{
		{`"assistant","message":{"content":[{"type":"text","text":"a"},{"type":"tool_use","name":"Bash"}]}`, `"result","modelUsage":{"m":{"outputTokens":2}}`},
		{`"stream_event","event":{"type":"content_block_delta","delta":{"text":"a\n"}}`, `"result","is_error":true`},
		{`"item.completed","item":{"type":"agent_message","text":"a"}`, `"turn.completed","usage":{"input_tokens":1}`},
		{`"assistant.message","data":{"content":"a"}`, `"result","exitCode":0`},
		{`"message","role":"assistant","content":"a"`, `"tool_use"`, `"result","status":"success"`},
		{`"text","part":{"text":"a"}`, `"step_finish","part":{"reason":"stop"}`, `"error"`},
	} {
		f.Add([]byte(`{"type":` + strings.Join(events, "}\n{\"type\":") + "}\n"))
	}
	f.Fuzz(func(t *testing.T, output []byte) {
		for _, program := range clis() {
			heard := newTranscript(program, Request{Env: []string{"HOME=/nonexistent", "GEMINI_CLI_HOME=/nonexistent"}})
			call := program.adapt(heard)
			var err error
			for line := range bytes.Lines(output) {
				err = errors.Join(err, call.(interface{ read([]byte) error }).read(line))
			}
			err = errors.Join(err, call.conclude(ending{}))
			if _, isNamed := errors.AsType[*Failure](err); err != nil && !isNamed {
				t.Errorf("%s: a failure of no kind: %v", program.name, err)
			}
			if err == nil && !bytes.Contains(output, []byte("{")) {
				t.Errorf("%s: success with no event", program.name)
			}
		}
	})
}
