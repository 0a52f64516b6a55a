package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"murmur8/internal/mockmodel"
	"murmur8/internal/testenv"
)

type pullRequest struct{ BaseRefName, HeadRefName, Title, Body string }

// A forge is as much of GitHub's API as gh needs to open a pull request.
type forge struct {
	opened chan pullRequest
	isDown atomic.Bool
}

const pullRequestURL = "http://github.localhost/library/tally/pull/7"

// connectForge gives the project a bare remote in $WORK/remote, and logs the real gh in to a forge.
func (s *shop) connectForge() *forge {
	testenv.Program(s.t, "gh")
	f := &forge{opened: make(chan pullRequest, 10)}
	server := httptest.NewUnstartedServer(f)
	_ = server.Listener.Close()
	s.t.Chdir(s.dir) // a socket's path must be short
	var err error
	if server.Listener, err = net.Listen("unix", filepath.Join(".git", "forge")); err != nil {
		s.t.Fatal(err)
	}
	server.Start()
	s.t.Cleanup(server.Close)
	s.env = append(s.env, "GH_HOST=github.localhost", "GH_TOKEN=dummy")
	s.must(`set -e; gh config set http_unix_socket .git/forge; git clone -q --bare . "$WORK/remote"
		git remote add origin http://github.localhost/library/tally.git; git remote set-url --push origin "$WORK/remote"`)
	return f
}

func (f *forge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Query     string
		Variables struct{ Input pullRequest }
	}
	_ = json.NewDecoder(r.Body).Decode(&request)
	switch {
	case !strings.Contains(request.Query, "createPullRequest"):
		fmt.Fprint(w, `{"data": {"repository": {"id": "1", "name": "tally", "owner": {"login": "library"}, "viewerPermission": "WRITE",
			"defaultBranchRef": {"name": "main"}, "pullRequests": {"nodes": []}}}}`)
	case f.isDown.Load():
		http.Error(w, "down", http.StatusBadGateway)
	default:
		f.opened <- request.Variables.Input
		fmt.Fprintf(w, `{"data": {"createPullRequest": {"pullRequest": {"id": "7", "url": %q}}}}`, pullRequestURL)
	}
}

func TestABatchEndsInOnePullRequest(t *testing.T) { //nolint:paralleltest // it changes directory
	if !mockmodel.Isolated(t) {
		return
	}
	s := newTally(t, "a", "b", "c")
	if output, code := s.run("murmur8 murm a b --yes --pr"); code != 1 || !strings.Contains(output, "no remote to push to") || exists(s.work+"/stages") {
		t.Fatalf("with no remote, it must stop before any call:\n%s", output)
	}
	f := s.connectForge()
	const pushed = `git -C "$WORK/remote" for-each-ref --format='%(refname:short) %(subject)' | sed 's/-[0-9a-f]* / /'`

	// Nothing is pushed without the flag, nor while a feature waits.
	s.must(`murmur8 murm c --yes; touch "$WORK/b.asks"`)
	if output, code := s.run("murmur8 murm a b --yes --pr"); code != 3 {
		t.Fatalf("exit code %d:\n%s", code, output)
	}
	s.want(pushed, "main Start the tally")

	// A resume makes up for a forge that was down.
	f.isDown.Store(true)
	if output, code := s.run("murmur8 answer b Any"); code != 1 || !strings.Contains(output, "its pull request is not open") {
		t.Fatalf("exit code %d:\n%s", code, output)
	}
	f.isDown.Store(false)
	s.must(`murmur8 resume b --json | grep '"pullRequest": "` + pullRequestURL + `"' && murmur8 murm status | grep ` + pullRequestURL)
	s.want(pushed, "main Start the tally\nmurmur8/batch feat(b): Add b feature")
	s.want("git log -1 --format=%s; git status --porcelain", "feat(c): Add c feature")
	if len(f.opened) != 1 {
		t.Fatalf("%d pull requests were opened", len(f.opened))
	}
	pr := <-f.opened
	if pr.BaseRefName != "main" || !strings.HasPrefix(pr.HeadRefName, "murmur8/batch-") || pr.Title != "feat: Add a, b" || strings.Count(pr.Body, "| failed | passed |") != 2 {
		t.Errorf("the pull request is %+v", pr)
	}
}
