package testrun

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"murmur8/internal/plain"
	"murmur8/internal/proc"
)

// InstallCommand returns the line that, in the manifest's folder, installs its
// dependencies. It is "" for a lock file, and where the runner does that itself.
func InstallCommand(root, file string) string {
	dir := filepath.Join(root, path.Dir(file))
	switch name := path.Base(file); {
	case name == "package.json":
		manager := nodeManager(root, path.Dir(file))
		if manager == "pnpm" {
			return "pnpm install --no-frozen-lockfile"
		}
		return manager + " install"
	case name == "go.mod" && exists(dir, "vendor/modules.txt"):
		return "go mod tidy -e && go mod vendor -e"
	case name == "go.mod":
		return "go mod tidy -e" // the tests may import a package that is yet to be written
	case name == "Gemfile":
		return "bundle install"
	case name == "pyproject.toml":
		return pyprojectInstall(root, dir)
	case path.Ext(name) == ".txt" && IsManifest(file):
		return "python3 -m pip install -r " + plain.ShellWord(name)
	}
	return ""
}

func pyprojectInstall(root, dir string) string {
	switch {
	case exists(dir, "uv.lock") || exists(root, "uv.lock"):
		return "uv sync --inexact"
	case exists(dir, "poetry.lock"):
		return "poetry lock && poetry install"
	case exists(dir, "pdm.lock"):
		return "pdm install"
	}
	all := parseTOML(readText(dir, "pyproject.toml"))
	forTests := func(table any) []string {
		return those(func(name string) bool { return asTable(table)[name] != nil }, "test tests testing dev")
	}
	target := "."
	if extras := forTests(asTable(all["project"])["optional-dependencies"]); len(extras) > 0 {
		target = plain.ShellWord(".[" + strings.Join(extras, ",") + "]")
	}
	return strings.Join(append([]string{"python3 -m pip install -e " + target}, forTests(all["dependency-groups"])...), " --group ")
}

// Install runs the manifest's InstallCommand, if it has one.
func Install(ctx context.Context, root, file string) error {
	line := InstallCommand(root, file)
	if line == "" {
		return nil
	}
	dir, err := realPath(filepath.Join(root, path.Dir(file)))
	if err != nil {
		return fmt.Errorf("install the dependencies of %s: %w", file, err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, defaultTimeout,
		fmt.Errorf("%q did not end within %s; run it yourself beside %s", line, defaultTimeout, file))
	defer cancel()
	var log runLog
	code, err := proc.Run(ctx, proc.Spec{
		Args: proc.Shell(line), Dir: dir, Stdout: &log, Stderr: &log,
		Env: plainEnv("YARN_ENABLE_IMMUTABLE_INSTALLS=false", "PATH="+strings.Join(searchPath(dir), ":")),
	})
	if err == nil && code != 0 {
		return fmt.Errorf("%q could not install the dependencies of %s (exit %d):\n%s", line, file, code, clip(log.String(), maxFailure))
	}
	return err
}
