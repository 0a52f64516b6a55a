package history

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// TestMain doubles as a writer process, which records entries until it is
// killed and prints each one's slug once Record has returned.
func TestMain(m *testing.M) {
	root := os.Getenv("HISTORY_TEST_WRITER")
	if root == "" {
		os.Exit(m.Run())
	}
	for i := 0; ; i++ {
		slug := fmt.Sprint(os.Getpid(), "-", i)
		if err := Record(root, Entry{Slug: slug, Status: "success"}); err != nil {
			panic(err)
		}
		fmt.Println(slug)
		time.Sleep(time.Millisecond) // let the others have the lock
	}
}

// killWriter kills a writer as soon as it has acknowledged an entry and ready
// is true, and returns all that it acknowledged.
func killWriter(t *testing.T, root string, ready func() bool) (acknowledged []string) {
	writer := exec.CommandContext(t.Context(), os.Args[0])
	writer.Env, writer.Stderr = append(os.Environ(), "HISTORY_TEST_WRITER="+root), os.Stderr
	out, _ := writer.StdoutPipe()
	if err := writer.Start(); err != nil {
		t.Error(err)
		return nil
	}
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if acknowledged = append(acknowledged, lines.Text()); len(acknowledged) == 1 {
			for !ready() {
				time.Sleep(50 * time.Microsecond)
			}
			_ = writer.Process.Kill()
		}
	}
	if err := writer.Wait(); acknowledged == nil {
		t.Errorf("the writer recorded nothing: %v", err)
	}
	return acknowledged
}

func wantAllRecorded(t *testing.T, root string, acknowledged []string) {
	t.Helper()
	if err := Record(root, Entry{Slug: "last", Status: "success"}); err != nil {
		t.Fatal(err)
	}
	entries, skipped, err := Load(root)
	if err != nil || skipped != nil {
		t.Fatal(err, skipped)
	}
	for _, slug := range acknowledged {
		if !slices.ContainsFunc(entries, func(e Entry) bool { return e.Slug == slug }) {
			t.Errorf("%s is lost", slug)
		}
	}
	if files, _ := os.ReadDir(filepath.Dir(Path(root))); len(files) != 1 {
		t.Errorf("litter in .claude: %v", files)
	}
}

func TestTwentyWritersLoseNothing(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	acknowledged := make([][]string, 20)
	var allWrote, writers sync.WaitGroup
	allWrote.Add(len(acknowledged))
	for i := range acknowledged {
		writers.Go(func() {
			wrote := sync.OnceFunc(allWrote.Done)
			defer wrote()
			acknowledged[i] = killWriter(t, root, func() bool { wrote(); allWrote.Wait(); return true })
		})
	}
	writers.Wait()
	wantAllRecorded(t, root, slices.Concat(acknowledged...))
}

func TestKillDuringTheWriteLosesNothing(t *testing.T) {
	t.Parallel()
	root := projectWith(t, `[{"slug":"old","status":"success","note":"`+strings.Repeat("x", 4<<20)+`"}]`)
	writing := func() bool {
		files, _ := os.ReadDir(filepath.Dir(Path(root)))
		return len(files) > 1
	}
	acknowledged := []string{"old"}
	for tries := 0; !writing(); tries++ { // until a kill has left half a write behind
		if tries == 100 {
			t.Fatal("no kill landed during a write")
		}
		acknowledged = append(acknowledged, killWriter(t, root, writing)...)
	}
	wantAllRecorded(t, root, acknowledged)
}
