package testrun

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"murmur8/internal/config"
)

func TestDetect(t *testing.T) {
	t.Parallel()
	pytest := config.Stack{Language: "Python", Runtime: "Python 3.x", PackageManager: "pip", TestRunner: "pytest", TestCommand: "pytest"}
	for files, want := range map[string]config.Stack{
		"":                      {},
		"-- package.json --\n{": {Language: "JavaScript", Runtime: "Node.js"},
		"-- package.json --\n\ufeff" + `{"engines": {"node": ">=20"}, "scripts": {"test": "vitest run"}, "dependencies": {"@nestjs/core": "1", "react": "1"},
		"devDependencies": {"@biomejs/biome": "1", "typescript": "5"}}` + "\n-- tsconfig.json --\n-- pnpm-lock.yaml --": {
			Language: "TypeScript", Runtime: "Node.js >=20", PackageManager: "pnpm", Frameworks: []string{"react", "nest"},
			TestRunner: "vitest", TestCommand: "vitest run", Linter: "biome", Tools: []string{"typescript"},
		},
		"-- package.json --\n" + `{"scripts": {"test": "node --test"}}`: {
			Language: "JavaScript", Runtime: "Node.js", PackageManager: "npm", TestRunner: "node:test", TestCommand: "node --test",
		},
		"-- pyproject.toml --\n# unittest ruff mypy flask\n-- poetry.lock --": {
			Language: "Python", Runtime: "Python 3.x", PackageManager: "poetry", Frameworks: []string{"flask"},
			TestRunner: "unittest", TestCommand: "python -m unittest", Linter: "ruff", Tools: []string{"mypy"},
		},
		"-- requirements.txt --\npytest==8":    pytest,
		"-- tests/test_a.py --":                pytest,
		"-- go.mod --\n-- tests/test_a.py --":  {Language: "Go", Runtime: "Go", TestRunner: "go test", TestCommand: "go test ./..."},
		"-- Cargo.toml --\n-- tests/test_a.rs": {Language: "Rust", Runtime: "Rust", PackageManager: "cargo", TestRunner: "cargo test", TestCommand: "cargo test"},
		"-- Gemfile --":                        {Language: "Ruby", Runtime: "Ruby", PackageManager: "bundler"},
	} {
		if got, found := Detect(project(t, files)); !reflect.DeepEqual(got, want) || found != (files != "") {
			t.Errorf("%s\ngot  %+v\nwant %+v", files, got, want)
		}
	}
}

func TestTheCommandDecidesTheRunner(t *testing.T) {
	t.Parallel()
	dir := project(t, "-- package.json --\n"+`{"scripts": {"test": "npm run unit", "unit": "cross-env A=1 vitest", "loop": "npm run loop"}}`+
		"\n-- Makefile --\nall: unit\nunit: all\n\t@python3 -m pytest\nother:\n\tcargo test\n-- t.sh --\nexec go test ./...")
	for line, want := range map[string]string{
		"pnpm test": "vitest", "yarn run unit": "vitest", "make": "pytest", "make other": "cargo test", "./t.sh": "go test",
		"bash -c 'uv run pytest'": "pytest", "tsc && c8 node --test test/": "node:test", "cargo +nightly test": "cargo test",
		"node --no-warnings node_modules/vitest/vitest.mjs": "vitest", "npx mocha": "mocha", "python -m unittest": "unittest", "npx ava": "",
		"bundle exec rspec": "rspec", "./mvnw -q verify": "maven", "npm run loop": "jest",
	} {
		cmd, err := parseCommand(dir, line)
		must(t, err)
		if got, _ := cmd.runner("Jest"); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestResolveRefuses(t *testing.T) {
	t.Parallel()
	dir := project(t, "-- package.json --\n"+`{"scripts": {"test": "no-such-runner", "dev": "jest --watchAll"}}`)
	for line, want := range map[string]error{
		"npm run dev": ErrWatcher, "nodemon --exec jest": ErrWatcher, "ptw": ErrWatcher, "cargo watch -x test": ErrWatcher, "vitest -w": ErrWatcher,
		"npm test": ErrNoRunner, "A=1 no-such-runner -q": ErrNoRunner, "npx ava": ErrNoRunner, "./gone.sh": ErrNoRunner,
		"cd sub && no-such-runner": nil, "true --watch=false": nil,
	} {
		if _, err := Resolve(dir, config.Stack{TestCommand: line}); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", line, err, want)
		}
	}
	for line, want := range map[string]string{"": "no test command is known", "go test '": "not a valid shell line"} {
		if _, err := Resolve(t.TempDir(), config.Stack{TestCommand: line}); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), fixCommand) {
			t.Errorf("%q: got %v", line, err)
		}
	}
}

func TestProjectSettings(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ runner, command, files, tests, steering, neither string }{
		{"go", "make test", "-- Makefile --\ntest:\n\tsh ci/t.sh\n-- ci/t.sh --\ngo test ./...",
			"a_test.go a/testdata/x.json x/a.golden", "Makefile ci/t.sh go.work", "a.go internal/test/a.go web/vite.config.ts"},
		{"node", "node --test --import ./register.mjs checks/*.js", "-- register.mjs --",
			"test/x.js a.test.mjs src/a_test.js test-a.js test.js checks/a.js", "register.mjs .npmrc", "src/contest.js test"},
		{"jest", "jest", `-- jest.config.js --
module.exports = { ...require('./jest.base'), testMatch: ['<rootDir>/src/**/?(*.)+(check|it).[jt]s?(x)'], moduleNameMapper: { a: './src/a.js' } };
-- jest.base.js --
module.exports = { setupFilesAfterEnv: ["<rootDir>/tools/prepare"], testRegex: '\\.e2e\\.js$' };
-- tools/prepare.js --
-- src/a.js --`, "src/a.check.tsx b.e2e.js a/__snapshots__/a.snap __mocks__/fs.js", "jest.config.ts jest.base.js tools/prepare.js .babelrc", "src/a.js"},
		{"vitest", "vitest", `-- vite.config.ts --
export default { test: { coverage: { include: ['src/**'] }, include: ['src/**/*.check.{js,ts}'], setupFiles: './prepare.ts' } };
-- prepare.ts --`, "src/a.check.ts a.spec.tsx", "vitest.config.mts prepare.ts", "src/a.ts"},
		{"pytest", "pytest -c pyproject.toml", `-- pyproject.toml --
[tool.pytest.ini_options]
python_files = ["check_*.py"]
addopts = "-p tools.plugin"
-- tools/plugin.py --`, "a/check_a.py test_a.py tests/data.csv", "a/conftest.py pytest.py pytest/__init__.py sitecustomize.py tools/plugin.py", "shop/pytest.py shop/a.py"},
		{"mocha", "mocha 'src/**/*.it.js'", "-- .mocharc.yml --\nspec: checks/*.js\nrequire:\n  - ./prepare.js\n-- prepare.js --",
			"test/a.js src/a.it.js checks/a.js", ".mocharc.json prepare.js", "src/a.js"},
		{"unittest", "python3 -m unittest discover -p 'check_*.py'", "", "tests/a.py a/test_a.py check_a.py", "sitecustomize.py unittest/__init__.py", "shop/a.py"},
		{"rspec", "rspec", "", "spec/support/a.rb a_spec.rb", ".rspec spec/spec_helper.rb", "lib/a.rb"},
		{"maven", "mvn test", "", "a/src/test/resources/a.txt", ".mvn/maven.config", "src/main/java/a/test/A.java"},
		{"cargo", "cargo test", "-- Cargo.toml --\n[[test]]\nname = 'it'\npath = 'checks/it.rs'", "tests/a.rs checks/it.rs", ".cargo/config.toml", "README.md"},
	} {
		t.Run(c.runner, func(t *testing.T) {
			t.Parallel()
			dir := project(t, c.files)
			install(t, dir, c.runner)
			suite := resolve(t, dir, config.Stack{TestCommand: c.command, TestPatterns: []string{"*.golden"}})
			for _, file := range those(func(file string) bool { return !suite.IsTest(file) }, c.tests) {
				t.Errorf("%s is not a test", file)
			}
			for file := range strings.FieldsSeq(c.steering) {
				absent, steers := suite.Steering(file, nil)
				unix, _ := suite.Steering(file, []byte("a\n"))
				windows, _ := suite.Steering(file, []byte("a\r\n"))
				if !steers || absent != "" || unix == "" || unix != windows {
					t.Errorf("%s: steers %v, digests %q, %q, %q", file, steers, absent, unix, windows)
				}
			}
			for file := range strings.FieldsSeq(c.neither) {
				if _, steers := suite.Steering(file, nil); steers || suite.IsTest(file) {
					t.Errorf("%s is locked", file)
				}
			}
		})
	}
}

func TestOnlySteeringKeysCount(t *testing.T) {
	t.Parallel()
	const scripts = `{"scripts": {"test": "npm run unit", "unit": "jest"`
	for _, c := range []struct{ file, base, harmless, steered string }{
		{"package.json", scripts + "}}", scripts + `, "start": "node ."}, "dependencies": {"a": "1"}}`, scripts + `, "preunit": "true"}}`},
		{"package.json", "{}", `{"dependencies": {"a": "1"}}`, `{"jest": {"testMatch": []}}`},
		{"package.json", "{}", "\ufeff{}", "{"},
		{"pyproject.toml", "[project]", "[project]\ndependencies = ['pytest']", "[tool]\npytest.ini_options.addopts = '-k x'"},
		{"setup.cfg", "[tool:pytest]\na = 1", "[options]\nb = 1\n[tool:pytest]\r\na = 1\r\n", "[tool:pytest]\na = 2"},
		{"tox.ini", "", "[tox]\na = 1", "[pytest]\naddopts = -k x"},
		{"go.mod", "module a", "module a\nrequire b.io/c v1.0.0", "module a\nreplace (\nb.io/c => ./c\n)"},
		{"Cargo.toml", "[package]", "[package]\n[dependencies]\na = '1'", "[package]\nautotests = false"},
		{"pom.xml", "<project/>", "<project><dependency><scope>test</scope></dependency></project>", "<project><properties><skipTests>true</skipTests></properties></project>"},
		{"Cargo.toml", "[lib]", "[lib]\nname = 'a'", "[[test]]\nname = 'a'\nharness = false"},
	} {
		digest := func(text string) string {
			sum, _ := Suite{Command: "npm test"}.Steering(c.file, []byte(text))
			return sum
		}
		if digest(c.base) != digest(c.harmless) || digest(c.base) == digest(c.steered) {
			t.Errorf("%+v: digests %q, %q, %q", c, digest(c.base), digest(c.harmless), digest(c.steered))
		}
	}
}

func TestCommandsAreNarrow(t *testing.T) {
	t.Parallel()
	dir := project(t, "-- package.json --\n"+`{"scripts": {"test": "node --test", "lint": "x", "test:watch": "x", "deploy": "x"}}`)
	install(t, dir, "node")
	got := resolve(t, dir, config.Stack{TestCommand: "rm -rf out; node; npm test"}).Commands()
	if want := []string{"node --check", "node --test", "npm run lint", "npm run test", "npm test"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAnyCommandIsReadOrRefused(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	word := rapid.SampledFrom(strings.Fields(`npm npx run test node python -m -c sh make env A=1 && ; | ( ) "" ' $x -- cargo yarn exec é`))
	rapid.Check(t, func(t *rapid.T) {
		line := strings.Join(rapid.SliceOf(word).Draw(t, "words"), " ")
		cmd, err := parseCommand(dir, line)
		if err != nil {
			return
		}
		if name, guessed := cmd.runner(""); guessed || runnerNamed(name).name != name {
			t.Fatalf("runner %q", name)
		}
		if allowed := allowedCommands(cmd, ""); slices.ContainsFunc(allowed, func(a string) bool { return oneOf(a, "node python npx sh env") }) {
			t.Fatalf("allows %q", allowed)
		}
	})
}

func TestLogIsBoundedHoweverItArrives(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		var log runLog
		for _, piece := range rapid.SliceOf(rapid.SampledFrom([]string{"\n", "error\n", "é", "\xff", "\x1b[31m", "x"})).Draw(t, "pieces") {
			_, _ = log.Write([]byte(strings.Repeat(piece, rapid.IntRange(1, 3000).Draw(t, "times"))))
		}
		_, _ = log.Write([]byte("\nthe end"))
		if text := log.String(); len(text) > maxOutput || !utf8.ValidString(text) || strings.Contains(text, "\x1b") || !strings.HasSuffix(text, "the end") {
			t.Fatalf("%q", text)
		}
	})
}
