package testrun

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"murmur8/internal/config"
)

// Detect reads the stack from the files at the project's root. Where several
// languages match, a later one overwrites the fields that it sets.
func Detect(root string) (config.Stack, bool) {
	var s config.Stack
	if exists(root, "package.json") {
		detectNode(root, &s)
	}
	if exists(root, "tsconfig.json") {
		s.Language, s.Runtime = "TypeScript", cmp.Or(s.Runtime, "Node.js")
	}
	s = detectOthers(root, s)
	return s, s.Language != ""
}

// detectOthers adds what the languages other than Node's show.
func detectOthers(root string, s config.Stack) config.Stack {
	if exists(root, "pyproject.toml", "requirements.txt") || s.Language == "" && !exists(root, "go.mod", "Cargo.toml", "Gemfile", "pom.xml") && (exists(root, "setup.py") || usesPytest(root) || usesUnittest(root)) {
		detectPython(root, &s)
	}
	if exists(root, "go.mod") {
		s.Language, s.Runtime, s.TestRunner, s.TestCommand = "Go", "Go", "go test", "go test ./..."
	}
	if exists(root, "Cargo.toml") {
		s.Language, s.Runtime, s.PackageManager = "Rust", "Rust", "cargo"
		s.TestRunner, s.TestCommand = "cargo test", cargoCommand(root)
	}
	if exists(root, "Gemfile") {
		s.Language, s.Runtime, s.PackageManager = "Ruby", "Ruby", "bundler"
	}
	if exists(root, ".rspec", "spec/spec_helper.rb") || len(glob(root, "spec/*_spec.rb")) > 0 {
		s.Language, s.Runtime, s.TestRunner, s.TestCommand = "Ruby", "Ruby", "rspec", "rspec"
	}
	if exists(root, "pom.xml") {
		s.Language, s.Runtime, s.PackageManager, s.TestRunner, s.TestCommand = "Java", "JVM", "maven", "maven", "mvn test"
		if exists(root, "mvnw") {
			s.TestCommand = "./mvnw test"
		}
	}
	return s
}

func detectNode(root string, s *config.Stack) {
	s.Language, s.Runtime = "JavaScript", "Node.js"
	pkg, ok := readPackage(root)
	if !ok {
		return
	}
	if engines, _ := pkg.Engines.(map[string]any); engines != nil {
		version, _ := engines["node"].(string)
		s.Runtime = strings.TrimSpace("Node.js " + version)
	}
	s.PackageManager = nodeManager(root, ".")
	script := pkg.Scripts["test"]
	s.Frameworks = those(pkg.dependsOn, "express fastify koa react next vue angular hapi nest")
	s.TestRunner = cmp.Or(append(those(pkg.dependsOn, nodeRunners), those(mentionedIn(script), nodeRunners)...)...)
	if calls, _ := splitCalls(script, fromScript); s.TestRunner == "" && slices.ContainsFunc(calls, nodeRunner().matches) {
		s.TestRunner = nodeRunner().name
	}
	s.TestCommand = cmp.Or(script, "npm test")
	s.Linter = cmp.Or(those(pkg.dependsOn, "eslint biome oxlint")...)
	s.Tools = those(pkg.dependsOn, "nodemon supertest prettier typescript")
}

// nodeManager names the package manager of a folder, which a workspace above it may decide.
func nodeManager(root, dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		folder := filepath.Join(root, dir)
		pkg, _ := readPackage(folder)
		switch declared, _, _ := strings.Cut(pkg.PackageManager, "@"); {
		case isPackageManager(declared):
			return declared
		case exists(folder, "yarn.lock"):
			return "yarn"
		case exists(folder, "pnpm-lock.yaml", "pnpm-workspace.yaml"):
			return "pnpm"
		case exists(folder, "bun.lock", "bun.lockb"):
			return "bun"
		case exists(folder, "package-lock.json") || dir == filepath.Dir(dir):
			return "npm"
		}
	}
}

func detectPython(root string, s *config.Stack) {
	s.Language, s.Runtime = "Python", "Python 3.x"
	switch {
	case exists(root, "poetry.lock"):
		s.PackageManager = "poetry"
	case exists(root, "Pipfile", "Pipfile.lock"):
		s.PackageManager = "pipenv"
	default:
		s.PackageManager = "pip"
	}
	mentioned := mentionedIn(readText(root, "pyproject.toml"))
	found := cmp.Or(those(mentioned, "pytest unittest")...)
	if found == "" && usesUnittest(root) {
		found = "unittest"
	} else if found == "" && usesPytest(root) {
		found = "pytest"
	}
	s.TestRunner = cmp.Or(found, s.TestRunner)
	s.TestCommand = cmp.Or(s.TestCommand, map[string]string{"pytest": "pytest", "unittest": unittestCommand(root)}[found])
	s.Linter = cmp.Or(append(those(mentioned, "ruff flake8"), s.Linter)...)
	if tools := those(mentioned, "black mypy"); len(tools) > 0 {
		s.Tools = tools
	}
	if frameworks := those(mentioned, "django flask fastapi"); len(frameworks) > 0 {
		s.Frameworks = frameworks
	}
}

func usesPytest(root string) bool {
	return declaresPytest(root) || len(glob(root, "{,test/,tests/}{test_*,*_test}.py")) > 0
}

func declaresPytest(root string) bool {
	if len(glob(root, "{pytest.ini,.pytest.ini,pytest.toml,{,test/,tests/}conftest.py}")) > 0 {
		return true
	}
	return slices.ContainsFunc(glob(root, "{*requirements*.txt,requirements/*.txt,setup.cfg,tox.ini,Pipfile}"), func(file string) bool {
		return strings.Contains(readText(root, file), "pytest")
	})
}

const nodeRunners = "jest mocha vitest ava"

type packageJSON struct {
	Scripts                       map[string]string
	Dependencies, DevDependencies map[string]any
	Engines                       any
	PackageManager                string
	Jest, Mocha, Workspaces       json.RawMessage
}

func readPackage(root string) (pkg packageJSON, ok bool) {
	err := json.Unmarshal([]byte(readText(root, "package.json")), &pkg)
	return pkg, err == nil
}

func (p packageJSON) dependsOn(name string) bool {
	scoped := map[string]string{"hapi": "@hapi/hapi", "nest": "@nestjs/core", "biome": "@biomejs/biome"}[name]
	return cmp.Or(p.Dependencies[name], p.DevDependencies[name], p.Dependencies[scoped], p.DevDependencies[scoped]) != nil
}

// lacksScriptFor reports whether line is npm's placeholder, or only runs a
// test script that is missing or is that placeholder.
func (p packageJSON) lacksScriptFor(line string) bool {
	const placeholder = "no test specified"
	words := strings.Fields(line)
	if c := (call{words: words}); len(words) <= 3 && c.script() == "test" && c.workspaceScript() == "" {
		line = cmp.Or(p.Scripts["test"], placeholder)
	}
	return strings.Contains(line, placeholder)
}

// defaultCommand stands in for a missing test script.
func (p packageJSON) defaultCommand(label string) string {
	return cmp.Or(runnerNamed(label).command, cmp.Or(those(p.dependsOn, nodeRunners)...), nodeRunner().command)
}

// those returns the names in a space-separated list that pass the test.
func those(test func(string) bool, names string) []string {
	var kept []string
	for name := range strings.FieldsSeq(names) {
		if test(name) {
			kept = append(kept, name)
		}
	}
	return kept
}

func mentionedIn(text string) func(string) bool {
	return func(name string) bool { return strings.Contains(text, name) }
}

// exists reports whether any of the names is a file under dir.
func exists(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		info, err := os.Stat(filepath.Join(dir, name))
		return err == nil && info.Mode().IsRegular()
	})
}
