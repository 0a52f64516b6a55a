package workload_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"murmur8/internal/agent"
	"murmur8/internal/testenv"
	"murmur8/internal/workload"
)

func TestReplyHoldsTheRatingAndTheFiles(t *testing.T) {
	t.Parallel()
	for call, count := range map[string]int{"alex": 2, "cass": 4, "nigel-spec nigel-tests": 6, "codey-plan codey-implement": 7} {
		var want []agent.File
		for stage := range strings.FieldsSeq(call) {
			want = append(want, workload.Files(stage)...)
		}
		reply := workload.Reply(strings.Fields(call))
		files, _, err := agent.SplitReply(reply)
		if err != nil || len(files) != count || !slices.Equal(files, want) || strings.HasPrefix(reply, "FEEDBACK: {") == (call == "alex") {
			t.Errorf("%s: got %d files, %v, from %.80q", call, len(files), err, reply)
		}
	}
}

func TestProjectGoesFromGreenToRedToGreen(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := workload.WriteProject(dir); err != nil {
		t.Fatal(err)
	}
	for _, stage := range []string{"alex", "nigel-tests", "codey-implement"} {
		for _, file := range workload.Files(stage) {
			path := filepath.Join(dir, file.Path)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(file.Content), 0o644)); err != nil {
				t.Fatal(err)
			}
		}
		cmd := exec.Command(testenv.Program(t, "go"), "test", "-trimpath", "./...")
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); (err != nil) != (stage == "nigel-tests") {
			t.Errorf("after %s: %v\n%s", stage, err, out)
		}
	}
}
