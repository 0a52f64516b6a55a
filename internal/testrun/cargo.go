package testrun

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

func cargoRunner() runner {
	return runner{
		name:    "cargo test",
		command: "cargo test",
		matches: func(c call) bool {
			args := slices.DeleteFunc(c.operands(), func(arg string) bool { return strings.HasPrefix(arg, "+") })
			return c.program() == "cargo" && len(args) > 0 && oneOf(args[0], "test t")
		},
		prepare: prepareCargo,
		read:    readCargo,
		settings: func(s *Suite, cmd *command) {
			for _, target := range cargoTargets(cmd.root) {
				if target.Path != "" {
					s.Patterns = append(s.Patterns, "./"+path.Clean(target.Path))
				}
			}
		},
		tests:    []string{"**/{tests,testdata}/**", "{tests,*_tests,*_test}.rs", "*.snap"},
		steering: []string{"**/.cargo/config{,.toml}", "rust-toolchain{,.toml}"},
		manifest: []string{"Cargo.toml"},
		commands: []string{"cargo test", "cargo build", "cargo check", "cargo clippy", "cargo fmt"},
		caches:   []string{"/target"},
		naming: "New tests get a file of their own under tests/, never a #[cfg(test)] block in src/. " +
			"Put the id in the function's name: T-1.1 becomes fn t1_1_what_it_checks().",
	}
}

type cargoTarget struct {
	Path    string
	Harness *bool
}

// cargoTargets returns the [[test]] entries of the package and of its members.
func cargoTargets(root string) []cargoTarget {
	var targets []cargoTarget
	for _, file := range glob(root, "{,*/,*/*/}Cargo.toml") {
		var manifest struct{ Test []cargoTarget }
		_ = toml.Unmarshal([]byte(readText(root, file)), &manifest) // Cargo reports a broken one
		for _, target := range manifest.Test {
			if target.Path != "" {
				target.Path = path.Join(path.Dir(file), target.Path)
			}
			targets = append(targets, target)
		}
	}
	return targets
}

func (j *job) verdicts() string { return filepath.Join(j.scratch, "verdicts") }

func prepareCargo(j *job) error {
	j.env = append(j.env, "CARGO_TERM_COLOR=never", "CARGO_TERM_QUIET=false", "CARGO_TERM_VERBOSE=false", "INSTA_UPDATE=no", "RUST_BACKTRACE=0", "MURMUR8_VERDICTS=")
	targets := cargoTargets(j.dir)
	// A harness of the project's own may refuse --logfile.
	if !slices.ContainsFunc(targets, func(t cargoTarget) bool { return t.Harness != nil && !*t.Harness }) {
		j.env = append(j.env, "MURMUR8_VERDICTS="+j.verdicts())
	}
	var flags []string
	for _, file := range j.only {
		if dir := path.Dir(file); path.Base(dir) == "tests" && path.Ext(file) == ".rs" && findsOwnTests(j.dir, path.Dir(dir)) {
			flags = append(flags, "--test="+strings.TrimSuffix(path.Base(file), ".rs"))
		}
	}
	if len(flags) == len(j.only) {
		j.narrow(flags)
	}
	j.cleanup = append(j.cleanup, dropNewCargoLock(j.dir))
	return j.intercept("cargo")
}

// findsOwnTests reports whether a folder is a package in which each file of tests/ is a target.
func findsOwnTests(root, folder string) bool {
	manifest := readText(root, path.Join(folder, "Cargo.toml"))
	return manifest != "" && !strings.Contains(manifest, "autotests") && !strings.Contains(manifest, "[[test]]")
}

// cargoCommand takes in a workspace's members, which Cargo leaves out when the root is a package too.
func cargoCommand(root string) string {
	if keys := pick(parseTOML(readText(root, "Cargo.toml")), "package workspace.members workspace.default-members"); len(keys) == 2 && keys["workspace.default-members"] == nil {
		return "cargo test --workspace"
	}
	return "cargo test"
}

// dropNewCargoLock returns the undoing of the lock file that Cargo gives a project that keeps none.
func dropNewCargoLock(dir string) func() {
	if exists(dir, "Cargo.lock") {
		return func() {}
	}
	return func() { _ = os.Remove(filepath.Join(dir, "Cargo.lock")) }
}

func cargoKeys(_ Suite, text string) (map[string]any, error) {
	var all map[string]any
	err := toml.Unmarshal([]byte(text), &all)
	keys := pick(all, "test patch replace package.autotests lib.test lib.doctest lib.harness profile.test workspace.default-members")
	bins, _ := all["bin"].([]any)
	for _, bin := range bins {
		table, _ := bin.(map[string]any)
		if name, _ := table["name"].(string); len(pick(table, "test harness")) > 0 {
			keys["bin."+name] = pick(table, "test harness")
		}
	}
	return keys, err
}
