package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"murmur8/internal/testenv"
)

type workflow struct {
	Env  map[string]string
	Jobs map[string]struct {
		Env, Permissions map[string]string
		Defaults         struct{ Run map[string]string }
		Steps            []struct {
			If, Uses, Run string
			Env, With     map[string]string
		}
	}
}

// A hub stands in for GitHub Actions: a bare remote, and a new clone for each job.
// It runs a job's own commands, and plays the three actions that they use.
type hub struct {
	*shop
	context map[string]string // the values of expressions
	jobs    int
}

func newHub(t *testing.T, slugs ...string) *hub {
	h := &hub{shop: newTally(t, slugs...)}
	h.env = append(h.env, "PATH="+binDir+":"+h.work+"/bin", "GITHUB_REF=refs/heads/main")
	h.must(`mkdir "$WORK/bin" "$WORK/artifacts"; ln -s ` + testenv.Program(t, "bash") + " " + testenv.Program(t, "jq") + ` "$WORK/bin"`)
	h.context = map[string]string{"github.ref": "main", "vars.MURMUR8_SOURCE": "", "vars.MURMUR8_COMMIT": "", "secrets.ANTHROPIC_API_KEY": "dummy"}
	h.must(`set -e; murmur8 init --ci github
		sed 's/npm install.*/:/' .github/murmur8-setup.sh >"$WORK/setup"
		echo 'mkdir -p .claude; cp "$WORK"/tally/.claude/*-config.json .claude' | cat "$WORK/setup" - >.github/murmur8-setup.sh
		git add -A; git commit -qm Workflows; git clone -q --bare . "$WORK/remote"; git remote add origin "$WORK/remote"`)
	return h
}

var expression = regexp.MustCompile(`\$\{\{ (.*?) \}\}`)

func (h *hub) expand(text string) string {
	return expression.ReplaceAllStringFunc(text, func(match string) string {
		value, isKnown := h.context[expression.FindStringSubmatch(match)[1]]
		if !isKnown {
			h.t.Fatalf("no value for %s", match)
		}
		return value
	})
}

// job returns a job's log, followed by its outputs and summary.
func (h *hub) job(file, name string) (log string, passed bool) {
	h.t.Helper()
	var w workflow
	if err := yaml.Unmarshal([]byte(h.must("cat .github/workflows/murmur8-"+file+".yml")), &w); err != nil || w.Jobs[name].Steps == nil {
		h.t.Fatalf("no job %s: %v", name, err)
	}
	h.jobs++
	job, temp := w.Jobs[name], filepath.Join(h.work, "job"+strconv.Itoa(h.jobs))
	clone, mayWrite := filepath.Join(temp, "clone"), job.Permissions["contents"] == "write"
	h.context["runner.temp"], h.context["env.PROJECT"], passed = temp, w.Env["PROJECT"], true
	for _, step := range job.Steps {
		if !map[string]bool{"": passed, "failure()": !passed, "always()": true}[step.If] {
			continue
		}
		switch action, _, _ := strings.Cut(step.Uses, "@"); action {
		case "actions/checkout":
			depth := map[string]string{"": "--depth=1"}[step.With["fetch-depth"]]
			h.must(fmt.Sprintf(`git clone -q %s --branch %s "file://$WORK/remote" %s`, depth, h.context["github.ref"], clone))
			if !mayWrite || step.With["persist-credentials"] == "false" {
				h.must("git -C " + clone + " remote remove origin")
			}
		case "actions/upload-artifact":
			h.must(fmt.Sprintf(`cp -R %s "$WORK/artifacts/%s"`, h.expand(step.With["path"]), h.expand(step.With["name"])))
		case "actions/download-artifact":
			h.must(fmt.Sprintf(`mkdir %s; for dir in "$WORK"/artifacts/%s; do cp -R "$dir/." %[1]s; done`, h.expand(step.With["path"]), h.expand(step.With["pattern"])))
		case "":
			if strings.Contains(step.Run, "${{") || mayWrite && strings.Contains(step.Run, "murmur8") {
				h.t.Fatalf("this step takes an expression as text, or runs the project's code with the right to write:\n%s", step.Run)
			}
			cmd := exec.Command(filepath.Join(h.work, "bin", "bash"), "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run)
			cmd.Dir = filepath.Join(clone, h.expand(job.Defaults.Run["working-directory"]))
			cmd.Env = slices.Concat(h.env, []string{"RUNNER_TEMP=" + temp, "GITHUB_WORKSPACE=" + clone, "GITHUB_OUTPUT=" + temp + "/told", "GITHUB_STEP_SUMMARY=" + temp + "/told"})
			for _, env := range []map[string]string{w.Env, job.Env, step.Env} {
				for key, value := range env {
					cmd.Env = append(cmd.Env, key+"="+h.expand(value))
				}
			}
			out, err := cmd.CombinedOutput()
			log, passed = log+string(out), passed && err == nil
		default:
			h.t.Fatalf("unknown action %s", step.Uses)
		}
	}
	told, _ := os.ReadFile(temp + "/told")
	h.t.Logf("%s:\n%s%s", name, log, told)
	return log + string(told), passed
}

// wave runs murmur8-wave.yml, and names the jobs that failed.
func (h *hub) wave(number int, slugs []string) (failed []string) {
	list, _ := json.Marshal(slugs)
	h.context["inputs.wave"], h.context["inputs.slugs"] = strconv.Itoa(number), string(list)
	run := func(job string) {
		if _, passed := h.job("wave", job); !passed {
			failed = append(failed, job)
		}
	}
	for i, slug := range slugs {
		h.context["matrix.slug"], h.context["strategy.job-index"] = slug, strconv.Itoa(i)
		run("build")
	}
	run("land")
	run("push")
	return failed
}

func TestTheBatchWorkflow(t *testing.T) {
	t.Parallel()
	h := newHub(t, "a", "b")
	h.must(`murmur8 backlog add c 'Depends on a'; murmur8 backlog add d 'Depends on b'; git commit -qam More; git push -q origin main
		touch "$WORK/a.unplanned" "$WORK/b.unplanned" "$WORK/d.broken"`)

	h.context["inputs.features"] = "a $(touch${IFS}owned) --force"
	if log, passed := h.job("batch", "plan"); passed || !strings.Contains(log, "touch-ifs-owned needs a conversation") {
		t.Error("the plan does not take its input for names")
	}

	h.context["inputs.features"] = ""
	log, _ := h.job("batch", "plan")
	_, output, _ := strings.Cut(log, "waves=")
	var waves [][]string
	if err := json.Unmarshal([]byte(output), &waves); err != nil || fmt.Sprint(waves) != "[[a b] [c d]]" {
		t.Fatalf("the waves are %v: %v", waves, err)
	}
	// The first wave's features conflict, and Codey mends that. In the second, one fails and the other lands.
	for i, want := range [][]string{nil, {"build"}} {
		if failed := h.wave(i+1, waves[i]); !slices.Equal(failed, want) {
			t.Fatalf("in wave %d these jobs failed: %v", i+1, failed)
		}
	}
	h.must(`git pull -q --ff-only origin main; git fetch -q; sh check.sh; grep -q src/d.sh "$WORK"/artifacts/*/d.unfinished.patch`)
	h.want("git log -3 --format=%s | cut -c1-7; git branch -r --list '*feature*' | wc -l | tr -d ' '", "feat(c)\nfeat(b)\nfeat(a)\n3")
	h.want("grep -c '^# [ab]$' src/index.sh; grep -c '| [a-d] |' .blueprint/features/BACKLOG.md", "2\n1")
}

func TestTheSetUpOfAJobBuildsTheNamedSource(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	commit := h.must(`set -e; ln -s ` + binDir + `/git ` + binDir + `/go "$WORK/bin"; mkdir -p "$WORK/source/cmd/murmur8"; cd "$WORK/source"; git init -q
		echo 'module murmur8' >go.mod; echo 'package main; func main() { println("from source") }' >cmd/murmur8/main.go
		git add -A; git commit -qm Source; git rev-parse HEAD`)
	const setUp = `PATH=$WORK/bin RUNNER_TEMP=$WORK GITHUB_PATH=$WORK/path bash "$WORK/setup"`
	if output, code := h.run(setUp); code == 0 || !strings.Contains(output, "Set the repository variables") {
		t.Errorf("with no source: %s", output)
	}
	h.want(`export MURMUR8_SOURCE=$WORK/source MURMUR8_COMMIT=`+commit+"; "+setUp+` && "$(cat "$WORK/path")/murmur8"`, "from source")
}
