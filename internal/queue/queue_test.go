package queue

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"
)

func projectWith(t *testing.T, content string) string {
	t.Helper()
	root := t.TempDir()
	if err := os.Mkdir(filepath.Dir(path(root)), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path(root), []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return root
}

func view(root string) gjson.Result {
	data, _ := os.ReadFile(path(root))
	return gjson.ParseBytes(data)
}

func TestMoveWritesTheOriginalsShapeAndKeepsTheRest(t *testing.T) {
	t.Parallel()
	root := projectWith(t, `{"lastUpdated":"x","current":null,"alexQueue":[],"cassQueue":[{"slug":"fees","by":"me"},{"slug":"fees-2"}],
		"nigelQueue":[],"codeyQueue":[],"completed":["bare"],"failed":[],"note":"<é>"}`)
	for _, p := range []Position{
		{Slug: "done", State: Completed, TestCount: 3, CommitHash: "abc"},
		{Slug: "bad", Stage: "nigel-tests", State: Failed, Reason: "not red", Attempts: 2},
		{Slug: "held", Stage: "commit", State: Waiting},
		{Slug: "fees", Stage: "cass", State: Working, BusinessContext: true},
	} {
		if err := Move(root, p); err != nil {
			t.Fatal(err)
		}
	}
	got := regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]{8}\.\d{3}Z`).ReplaceAllString(view(root).Get("@ugly").Raw, "T")
	want := `{"lastUpdated":"T","current":{"slug":"fees","stage":"cass","startedAt":"T","featureType":"user-facing","skippedCass":false,"needsBusinessContext":true},` +
		`"alexQueue":[],"cassQueue":[{"slug":"fees","by":"me"},{"slug":"fees-2"}],"nigelQueue":[],"codeyQueue":[{"slug":"held","movedAt":"T"}],` +
		`"completed":["bare",{"slug":"done","completedAt":"T","testCount":3,"commitHash":"abc"}],` +
		`"failed":[{"slug":"bad","stage":"nigel-tests","reason":"not red","failedAt":"T","attemptCount":2}],"note":"<é>"}`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAFeatureIsInOneListAtATime(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	queues := map[string]string{"alex": "alexQueue", "cass": "cassQueue", "nigel-spec": "nigelQueue", "codey-plan": "codeyQueue", "commit": "codeyQueue"}
	rapid.Check(t, func(t *rapid.T) {
		p := Position{
			Slug:  rapid.SampledFrom([]string{"a", "a-b", "a.b", "罚款"}).Draw(t, "slug"),
			Stage: rapid.SampledFrom([]string{"alex", "cass", "nigel-spec", "codey-plan", "commit"}).Draw(t, "stage"),
			State: rapid.SampledFrom([]State{Working, Waiting, Completed, Failed, Dropped}).Draw(t, "state"),
		}
		if err := Move(root, p); err != nil {
			t.Fatal(err)
		}
		var in []string
		for _, list := range append(lists(), "current") {
			for _, entry := range view(root).Get(list).Array() {
				if SlugOf(entry) == p.Slug {
					in = append(in, list)
				}
			}
		}
		want := map[State][]string{Working: {queues[p.Stage], "current"}, Waiting: {queues[p.Stage]}, Completed: {"completed"}, Failed: {"failed"}}[p.State]
		if !slices.Equal(in, want) {
			t.Fatalf("%+v is in %v", p, in)
		}
	})
}

func TestMovesAtOnceAllSurvive(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	var writers sync.WaitGroup
	for i := range 20 {
		writers.Go(func() {
			if err := Move(root, Position{Slug: fmt.Sprint("f", i), State: Completed}); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if n := view(root).Get("completed.#").Int(); n != 20 {
		t.Errorf("%d of 20 are left", n)
	}
}

func TestABadFileIsNamedAndLeftAlone(t *testing.T) {
	t.Parallel()
	for content, line := range map[string]string{"{\n\"a\": oops}": ":2:", "[]": ":1:", "{\n\n\"failed\": 3}": ":3:"} {
		root := projectWith(t, content)
		_, readErr := Read(root)
		for _, err := range []error{readErr, Reset(root), Move(root, Position{Slug: "a", State: Completed})} {
			if err == nil || !strings.Contains(err.Error(), "implement-queue.json"+line) {
				t.Errorf("%q gave %v", content, err)
			}
		}
		if after, _ := os.ReadFile(path(root)); string(after) != content {
			t.Errorf("%q became %q", content, after)
		}
	}
}
