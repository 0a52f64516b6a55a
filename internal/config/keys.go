package config

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Files describes the six configuration files.
func Files() []File {
	return []File{agentFile(), stackFile(), retryFile(), feedbackFile(), costFile(), murmFile()}
}

func agentFile() File {
	agent := oneOf("claude", "copilot", "codex", "gemini", "opencode", "command", "host")
	keys := []Key{
		{Name: "agent", kind: agent, optional: true, Help: "Who plays the personas; unset, the first agent CLI on PATH"},
		{Name: "command", kind: text(), Help: `The program to run when agent is "command"`},
		{Name: "model", kind: text(), Help: "The model to ask for; empty leaves it to the agent"},
		{Name: "timeout", kind: timeLimit(), initial: "30", Help: "Minutes (or 90s, 10m) allowed for one agent call"},
		{Name: "budget", kind: amount(), initial: "0", Help: "US dollars that one run may spend; 0 is no limit"},
		{Name: "allow", kind: list(`["make lint"]`), initial: "[]", Help: "More command prefixes that Codey's shell may run"},
	}
	for _, persona := range []string{"Alex", "Cass", "Nigel", "Codey"} {
		for _, key := range keys[:3] {
			keys = append(keys, Key{
				Name: strings.ToLower(persona) + "." + key.Name, under: "stages.", kind: key.kind, optional: true,
				Help: "The " + key.Name + " for " + persona + " alone",
			})
		}
	}
	return File{Name: "agent", About: "which agent and model run, and their limits", Example: "nigel.model opus", Keys: keys}
}

func stackFile() File {
	return File{Name: "stack", About: "the project's language, tools and test command", Example: `testCommand "npm test"`, Keys: []Key{
		{Name: "language", kind: text(), Help: "The main language"},
		{Name: "runtime", kind: text(), Help: "The runtime and its version"},
		{Name: "packageManager", kind: text(), Help: "The package manager"},
		{Name: "frameworks", kind: list(`["express"]`), initial: "[]", Help: "Frameworks that the agents should use"},
		{Name: "testRunner", kind: text(), Help: "The test runner"},
		{Name: "testCommand", kind: text(), Help: "The command that runs the whole suite once"},
		{Name: "linter", kind: text(), Help: "The linter"},
		{Name: "tools", kind: list(`["prettier"]`), initial: "[]", Help: "Other development tools"},
		{Name: "testPatterns", kind: globs(), optional: true, Help: "Which files are tests, in place of the runner's usual patterns"},
		{Name: "testReport", kind: textThat("a glob, such as reports/*.xml", doublestar.ValidatePattern), optional: true, Help: "JUnit XML files that the test command writes"},
		{Name: "testTimeout", kind: timeLimit(), optional: true, Help: "Minutes (or 90s, 10m) allowed for one run of the tests"},
		{Name: "suites", kind: suites(), optional: true, Help: "Several test suites, each in its folder, in place of testCommand"},
		{Name: "checks", kind: list(`["make lint"]`), optional: true, Help: "Lint, type-check and build commands; unset, they are detected"},
		{Name: "strength", kind: boolean(), optional: true, Help: "Whether to check that the tests notice broken code; unset, true"},
		{Name: "strengthTimeout", kind: timeLimit(), optional: true, Help: "Minutes (or 90s, 10m) allowed for that check; unset, 30s"},
	}}
}

func retryFile() File {
	return File{Name: "retry", About: "how a failed stage is retried", Example: "maxRetries 5", Keys: []Key{
		{Name: "maxRetries", kind: whole(0), initial: "3", Help: "Automatic retries of a stage before the run asks"},
		{Name: "windowSize", kind: whole(1), initial: "10", Help: "How many recent runs give a stage's failure rate"},
		{Name: "highFailureThreshold", kind: between(0, 1), initial: "0.2", Help: "Above this failure rate, retries use the stage's strategies"},
		{Name: "strategies", kind: strategyLists(), Help: "What to try at each stage, attempt by attempt", initial: `{
			"alex": ["simplify-prompt", "add-context"],
			"cass": ["reduce-stories", "simplify-prompt"],
			"nigel": ["simplify-tests", "add-context"],
			"codey-plan": ["add-context", "simplify-prompt"],
			"codey-implement": ["incremental", "rollback"]}`},
	}}
}

func feedbackFile() File {
	return File{Name: "feedback", About: "the quality gates between personas", Example: "minRating 3.5", Keys: []Key{
		{Name: "minRatingThreshold", Alias: "minRating", kind: between(1, 5), initial: "3", Help: "A lower rating stops the run at a quality gate"},
		{Name: "enabled", kind: boolean(), initial: "true", Help: "Whether personas rate each other and gates apply"},
		{Name: "issueMappings", kind: strategyMap(), Help: "The retry strategy for each of a reviewer's issue codes", initial: `{
			"missing-error-handling": "add-context",
			"unclear-scope": "simplify-prompt",
			"too-complex": "simplify-prompt",
			"too-many-stories": "reduce-stories",
			"untestable-criteria": "simplify-tests",
			"missing-edge-cases": "add-context"}`},
	}}
}

func costFile() File {
	return File{Name: "cost", About: "token prices, for agents that report no price", Example: "inputPrice 0.8", Keys: []Key{
		{Name: "inputPricePerMillion", Alias: "inputPrice", kind: amount(), initial: "3", Help: "US dollars per million input tokens"},
		{Name: "outputPricePerMillion", Alias: "outputPrice", kind: amount(), initial: "15", Help: "US dollars per million output tokens"},
	}}
}

func murmFile() File {
	const unused = "Unused: agent-config chooses the agent"
	return File{Name: "murm", Alias: "parallel", About: "the limits of parallel runs", Example: "maxConcurrency 2", Keys: []Key{
		{Name: "maxConcurrency", kind: whole(1), initial: "3", Help: "Features that run at once"},
		{Name: "maxFeatures", kind: whole(1), initial: "10", Help: "Features in one batch, at most"},
		{Name: "timeout", kind: timeLimit(), initial: "30", Help: "Minutes (or 90s, 10m) allowed for one feature"},
		{Name: "minDiskSpaceMB", kind: whole(0), initial: "500", Help: "Warn when less disk space is free"},
		{Name: "cli", kind: text(), initial: defaultCLI, Help: unused},
		{Name: "skill", kind: text(), initial: "/implement-feature", Help: unused},
		{Name: "skillFlags", kind: text(), initial: "--no-commit", Help: unused},
		{Name: "worktreeDir", kind: textThat("a path", filled), initial: ".claude/worktrees", Help: "Where the features' worktrees go"},
		{Name: "queueFile", kind: queuePath(), initial: defaultQueue, Help: "Where a batch's state is shown"},
		{Name: "copy", kind: globs(), optional: true, Help: "More ignored files that a worktree needs, besides the usual ones"},
		{Name: "setup", kind: text(), optional: true, Help: "A shell command to run in each new worktree, in place of the stack's own"},
	}}
}
