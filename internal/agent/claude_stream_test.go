package agent

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"testing"
)

// replay reads the first lines of a recorded stream, among lines that are no events.
func replay(t *testing.T, name string, lines int, req Request) (Reply, error) {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	req.Dir = "/project"
	stream := &claudeCall{transcript: newTranscript(claude(), req)}
	for _, line := range slices.Collect(bytes.Lines(data))[:lines] {
		if err := errors.Join(stream.read([]byte("a warning\n")), stream.read([]byte(`{"type":"new","message":1}`)), stream.read(line)); err != nil {
			return stream.reply(), err
		}
	}
	err = stream.conclude(ending{})
	return stream.reply(), err
}

func TestRecordedSuccess(t *testing.T) {
	t.Parallel()
	var activity []string
	reply, err := replay(t, "claude-success.jsonl", 7, Request{Activity: func(s string) { activity = append(activity, s) }})
	if err != nil || reply.Text != "done" || len(activity) != 2 || activity[0] != "writing hello.txt" {
		t.Fatalf("got %+v, %v, activity %q", reply, err, activity)
	}
	want := Usage{Input: 300, Output: 60, CacheRead: 150, CacheWrite: 90, Cost: reply.Usage.Cost, Model: "claude-opus-5-6"}
	if *reply.Usage != want || float32(*want.Cost) != 0.00288 {
		t.Errorf("got %+v costing %v", reply.Usage, *want.Cost)
	}
}

func TestRecordedFailures(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name  string
		lines int
		want  FailureKind
	}{
		{"claude-success.jsonl", 6, Broken},       // all but the result
		{"claude-fail-401.jsonl", 3, NotLoggedIn}, // known by the second retry
	} {
		reply, err := replay(t, c.name, c.lines, Request{})
		if failure, ok := errors.AsType[*Failure](err); !ok || failure.Kind != c.want || reply.Usage != nil {
			t.Errorf("%s: got %+v, %v", c.name, reply, err)
		}
	}
}
