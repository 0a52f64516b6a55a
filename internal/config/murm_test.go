package config

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestMurmAsTheOriginalStoresIt(t *testing.T) {
	t.Parallel()
	all, err := Load(projectWith(t, murmFile(), `{"maxConcurrency": null, "maxFeatures": "6", "timeout": "0.5", "cli": "./agent.sh",
		"queueFile": ".claude/parallel-queue.json", "copy": ["certs/**"], "setup": "make deps"}`))
	if !strings.Contains(all.Murm.Notice, `"./agent.sh"`) {
		t.Errorf("notice: %q", all.Murm.Notice)
	}
	want := Murm{3, 6, 30 * time.Second, 500, ".claude/worktrees", ".claude/murm-queue.json", []string{"certs/**"}, "make deps", all.Murm.Notice}
	if err != nil || !reflect.DeepEqual(all.Murm, want) {
		t.Errorf("got %+v, %v", all.Murm, err)
	}
	if all, err := Load(projectWith(t, murmFile(), `{"cli": "npx claude", "skill": "run"}`)); err != nil || all.Murm.Notice != "" {
		t.Errorf("with the default cli: %q, %v", all.Murm.Notice, err)
	}
}
