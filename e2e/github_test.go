package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"murmur8/internal/mockmodel"
	"murmur8/internal/testenv"
)

type pullRequest struct{ BaseRefName, HeadRefName, Title, Body string }

// A forge is as much of GitHub's API as gh needs to read issue 42 and open a pull request.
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
		Variables struct {
			Input  pullRequest
			Number int
		}
	}
	_ = json.NewDecoder(r.Body).Decode(&request)
	switch {
	case strings.Contains(request.Query, "IssueByNumber") && request.Variables.Number == 42:
		fmt.Fprint(w, `{"data": {"repository": {"hasIssuesEnabled": true, "issue": {"__typename": "Issue", "id": "42", "number": 42, "title": "Bulk",
			"body": "Quantities are wrong. $(touch owned) --no-commit", "comments": {"nodes": [{"body": "Seen here too, @someone"}]}}}}}`)
	case strings.Contains(request.Query, "CommentsForIssue"):
		fmt.Fprint(w, `{"data": {"node": {"comments": {"nodes": [{"body": "Seen here too, @someone"}]}}}}`)
	case strings.Contains(request.Query, "IssueByNumber"):
		fmt.Fprint(w, `{"data": {"repository": {"hasIssuesEnabled": true}}, "errors": [{"type": "NOT_FOUND", "message": "Could not resolve to an issue"}]}`)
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

func TestFromAnIssueToAPullRequest(t *testing.T) { //nolint:paralleltest // it changes directory
	if !mockmodel.Isolated(t) {
		return
	}
	s := newShop(t)
	f := s.connectForge()
	const pushed = `git -C "$WORK/remote" for-each-ref --format='%(refname:short) %(subject)'`
	opened := func(base, head, title string, parts ...string) {
		t.Helper()
		if len(f.opened) != 1 {
			t.Fatalf("%d pull requests were opened", len(f.opened))
		}
		pr := <-f.opened
		isMissing := func(part string) bool { return !strings.Contains(pr.Body, part) }
		if pr.BaseRefName != base || pr.HeadRefName != head || pr.Title != title || slices.ContainsFunc(parts, isMissing) {
			t.Errorf("the pull request is %+v", pr)
		}
	}
	if output, code := s.run("murmur8 fix --issue 9"); code != 1 || !strings.Contains(output, "--issue 9: gh issue: GraphQL: Could not resolve") {
		t.Errorf("exit code %d:\n%s", code, output)
	}

	// The issue is the request and names the feature. Its words are only text, and nothing is pushed without the flag.
	s.must(`murmur8 implement --issue 42 --yes && grep -F '$(touch owned)' "$WORK/alex.1.prompt" && grep 'Seen here too' "$WORK/alex.1.prompt"`)
	s.want(`git log -1 --format=%B | grep Closes; git status --porcelain; `+pushed, "Closes #42\nmain Start the shop")

	s.run("murmur8 refine bulk --feedback 'Round up' --yes --pr; murmur8 answer bulk approve")
	s.must("murmur8 answer bulk proceed")
	opened("main", "murmur8/bulk", "refine(bulk): Round the discount up", "| discount AC-2 |", "| failed | passed |")

	// A resume makes up for a forge that was down, with no second commit.
	f.isDown.Store(true)
	if output, code := s.run("git switch -q main && murmur8 fix --issue 42 --yes --pr"); code != 1 || !strings.Contains(output, "could not be opened") {
		t.Fatalf("exit code %d:\n%s", code, output)
	}
	f.isDown.Store(false)
	s.must("murmur8 resume fix-42 2>&1 | grep " + pullRequestURL)
	opened("main", "murmur8/fix-42", "fix: Refuse a negative quantity", "refuses a negative quantity", "Closes #42")
	s.want("git log -1 --format=%s main; git rev-list --count main..; "+pushed, "feat(bulk): Add bulk feature\n1\n"+
		"main Start the shop\nmurmur8/bulk refine(bulk): Round the discount up\nmurmur8/fix-42 fix: Refuse a negative quantity")

	// An abort at that point owns up to the commit.
	f.isDown.Store(true)
	s.run("git switch -q main && murmur8 fix --issue 42 --yes --pr")
	s.must("murmur8 abort fix-42-2 2>&1 | grep 'Its commit stays on murmur8/fix-42-2'")

	// A branch that is left only on the remote keeps its name, as a push to it would be refused.
	f.isDown.Store(false)
	s.run("git switch -q main && git branch -qD murmur8/bulk && murmur8 refine bulk --feedback 'Round up' --yes --pr; murmur8 answer bulk approve")
	s.must("murmur8 answer bulk proceed")
	s.want("git branch --show-current", "murmur8/bulk-2")
}
