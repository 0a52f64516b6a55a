package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"murmur8/internal/agent"
	"murmur8/internal/blueprint"
	"murmur8/internal/config"
	"murmur8/internal/git"
	"murmur8/internal/scaffold"
	"murmur8/internal/telemetry"
	"murmur8/internal/testrun"
)

const (
	checkPassed = "pass"
	checkFailed = "fail"
	checkNote   = "note" // worth knowing, but no obstacle to a run
)

type check struct {
	Name   string `json:"name"`
	Status string `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// checkOf passes with the detail, or fails with the error. Errors read
// "cause; fix" or "cause. Fix"; any other gets the fix given.
func checkOf(name, detail string, err error, fix string) check {
	if err == nil {
		return check{name, checkPassed, detail, ""}
	}
	detail, _, _ = strings.Cut(err.Error(), "\n")
	for _, separator := range []string{"; ", ". "} {
		if at := strings.LastIndex(detail, separator); at >= 0 {
			return check{name, checkFailed, detail[:at], detail[at+len(separator):]}
		}
	}
	return check{name, checkFailed, detail, fix}
}

func projectChecks(root string) []check {
	if info, err := os.Stat(filepath.Join(root, ".blueprint")); err != nil || !info.IsDir() {
		return []check{{"Required directories", checkFailed, root + " has no .blueprint folder", "Run `murmur8 init`"}}
	}
	return append([]check{{"Required directories", checkPassed, ".blueprint is in " + root, ""}}, commandChecks(root)...)
}

// commandChecks never fail, since a run from a terminal needs no slash command.
func commandChecks(root string) (checks []check) {
	const name = "Slash commands"
	missing, foreign := scaffold.FaultyCommands(root)
	if len(missing) > 0 {
		checks = append(checks, check{name, checkNote, "missing: " + strings.Join(missing, ", "), "Run `murmur8 init`"})
	}
	if len(foreign) > 0 {
		checks = append(checks, check{name, checkNote, "not starting the engine, so proving nothing: " + strings.Join(foreign, ", "), "Run `murmur8 update`"})
	}
	if checks == nil {
		return []check{{name, checkPassed, "installed", ""}}
	}
	return checks
}

func gitChecks(root string) []check {
	repo, err := git.Open(root)
	if err != nil {
		return []check{checkOf("Git repository", "", err, "Run `git status` here, and do what it says")}
	}
	checks := []check{checkOf("Git repository", repo.Top, repo.CheckSettled(), "Finish it or abort it")}
	if checks[0].Status == checkPassed {
		checks = append(checks, checkOf("Git identity", "git can commit in your name", repo.CheckReady(), "Set user.name and user.email with `git config`"))
	}
	return checks
}

// configuredChecks covers the settings, and what depends on them.
func configuredChecks(ctx context.Context, root string) (checks []check) {
	for _, file := range config.Files() {
		_, warnings, err := file.Read(root)
		if err != nil {
			checks = append(checks, checkOf("Configuration", "", err, fmt.Sprintf("Correct the file, or run `murmur8 %s-config reset`", file.Name)))
		}
		for _, warning := range warnings {
			checks = append(checks, check{"Configuration", checkNote, warning, ""})
		}
	}
	cfg, err := config.Load(root)
	if !slices.ContainsFunc(checks, func(c check) bool { return c.Status == checkFailed }) {
		checks = append(checks, checkOf("Configuration", "every settings file is valid", err, "Correct the file"))
	}
	if err != nil {
		return append(checks, check{"Agent and test runner", checkNote, "not checked until the configuration is valid", ""})
	}
	suite, err := testrun.Resolve(root, cfg.Stack)
	return append(append(checks, agentChecks(ctx, cfg.Agents)...),
		checkOf("Test runner", suite.Command, err, "Install it, or run `murmur8 stack-config set testCommand '<command>'`"))
}

// agentChecks checks each agent once, however many personas it plays.
func agentChecks(ctx context.Context, agents config.Agents) (checks []check) {
	var choices []config.Choice
	personas := map[config.Choice][]string{}
	for _, persona := range []string{"Alex", "Cass", "Nigel", "Codey"} {
		choice := agents.For(strings.ToLower(persona))
		choice.Agent, choice.Model = cmp.Or(choice.Agent, agent.Default()), ""
		if personas[choice] == nil {
			choices = append(choices, choice)
		}
		personas[choice] = append(personas[choice], persona)
	}
	for _, choice := range choices {
		name := "Agent (" + strings.Join(personas[choice], ", ") + ")"
		if choice.Agent == agent.Host {
			checks = append(checks, check{name, checkPassed, "host, the agent that runs the slash command", ""})
			continue
		}
		chosen, err := agent.New(choice.Agent, choice.Command)
		if err == nil {
			err = chosen.Check(ctx)
		}
		result := checkOf(name, choice.Agent, err, "Choose another with `murmur8 agent-config`")
		if _, ok := errors.AsType[*agent.Failure](err); ok && choice.Agent != "command" {
			if cause, fix, found := strings.Cut(err.Error(), ": "); found { // how a CLI's failures read
				result.Detail, result.Fix = cause, fix
			}
		}
		checks = append(checks, result)
	}
	return checks
}

func specChecks(root string) []check {
	const unreadable = "Make it a file that you can read"
	system := check{"System specification", checkPassed, blueprint.SystemSpec, ""}
	if data, err := os.ReadFile(filepath.Join(root, blueprint.SystemSpec)); errors.Is(err, fs.ErrNotExist) {
		system.Status, system.Detail = checkNote, "there is none yet, so the first run will draft one"
	} else if err != nil {
		system = check{system.Name, checkFailed, err.Error(), unreadable}
	} else if err := blueprint.CheckSystemSpec(blueprint.Text(data)); err != nil {
		system = check{system.Name, checkFailed, err.Error(), "Complete " + blueprint.SystemSpec + ", or move it away and a run will draft one"}
	}

	checks, complete := []check{system}, 0
	for _, slug := range blueprint.Features(root) {
		name := "Feature " + slug
		if data, err := os.ReadFile(filepath.Join(root, blueprint.Feature{Slug: slug}.Spec())); errors.Is(err, fs.ErrNotExist) {
			checks = append(checks, check{name, checkNote, "it has no specification yet", ""})
		} else if err != nil {
			checks = append(checks, check{name, checkFailed, err.Error(), unreadable})
		} else if _, err := blueprint.ParseSpec(blueprint.Text(data)); err != nil {
			checks = append(checks, check{name, checkNote, "Alex will complete the specification: " + err.Error(), ""})
		} else {
			complete++
		}
	}
	if complete > 0 {
		checks = append(checks, check{"Feature specifications", checkPassed, fmt.Sprintf("%d complete", complete), ""})
	}
	return checks
}

// telemetryChecks resends the queue. Telemetry never stops a run, so nothing here fails.
func telemetryChecks(ctx context.Context, root string) (checks []check) {
	const name = "Telemetry queue"
	settings := telemetry.Load(root)
	if settings.BadURL {
		return []check{{"Telemetry", checkNote, badTelemetryURL, ""}}
	}
	resent, err := settings.Resend(ctx)
	if resent.Attempted > 0 {
		summary := check{name, checkPassed, fmt.Sprintf("%d attempted, %d delivered, %d remaining", resent.Attempted, resent.Delivered, resent.Remaining), ""}
		if resent.Obstacle != nil {
			summary.Status, summary.Detail = checkNote, summary.Detail+": "+resent.Obstacle.Error()
		}
		checks = append(checks, summary)
	}
	for _, reason := range resent.Dropped {
		checks = append(checks, check{name, checkNote, "one record was dropped: " + reason.Error(), ""})
	}
	if err != nil {
		checks = append(checks, check{name, checkNote, err.Error(), ""})
	}
	return checks
}
