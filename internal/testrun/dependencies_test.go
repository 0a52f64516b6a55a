package testrun

import (
	"strings"
	"testing"
)

func TestNewDependencies(t *testing.T) {
	t.Parallel()
	const pom = "<project><properties><v>%</v></properties><dependencies><dependency><groupId>g</groupId><artifactId>a</artifactId><version>${v}</version></dependency></dependencies></project>"
	for _, c := range []struct{ file, before, after, want string }{
		{"web/package.json", `{"dependencies": {"a": "1", "b": "1", "gone": "1"}}`, "\ufeff" + `{"version": "2", "devDependencies": {"a": "1", "b": "2", "c": "1"}}`, "b c"},
		{"package.json", `{}`, `{"dependencies": {"a"`, ""},
		{"package-lock.json", `{}`, `{"dependencies": {"a": "1"}}`, ""},
		{"go.mod", "module a\nrequire b.io/b v1.0.0 // indirect", "module a\r\nrequire (\r\nb.io/b v1.0.0\r\nb.io/c v1.0.0\r\n)", "b.io/c"},
		{"Cargo.toml", "[dependencies]\na = '1'", "[dependencies]\na = '1'\n[target.'cfg(unix)'.dev-dependencies.b]\nversion = '1'", "b"},
		{"pyproject.toml", "[project]\ndependencies = ['A_b >= 1']", "[project]\ndependencies = ['a-b>=1', 'c[x]']\n[dependency-groups]\nt = ['d', {include-group = 'e'}]\n[tool.poetry.group.x.dependencies]\nf = '1'", "c d f"},
		{"requirements-dev.txt", "a==1\n", "# why\na==1 # pinned\n\nb\n-e ./c", "-e ./c b"},
		{"Gemfile", "gem 'a', '1'", "gem \"a\", \"1\" # same\n# gem 'no'\ngroup :test do\n  gem 'b'\nend", "b"},
		{"pom.xml", strings.Replace(pom, "%", "1", 1), strings.Replace(pom, "%", "2", 1), "g:a"},
	} {
		if got := strings.Join(NewDependencies(c.file, []byte(c.before), []byte(c.after)), " "); got != c.want || !IsManifest(c.file) {
			t.Errorf("%s: got %q, want %q", c.file, got, c.want)
		}
	}
}

func TestInstallCommand(t *testing.T) {
	t.Parallel()
	dir := project(t, "-- pnpm-lock.yaml --\n-- own/yarn.lock --\n-- py/pyproject.toml --\n[project.optional-dependencies]\ntest = []\ndocs = []")
	for file, want := range map[string]string{
		"apps/web/package.json": "pnpm install --no-frozen-lockfile", "own/package.json": "yarn install", "Cargo.toml": "", "go.sum": "", "notes.txt": "",
		"py/pyproject.toml": "python3 -m pip install -e '.[test]'", "requirements $(a).txt": "python3 -m pip install -r 'requirements $(a).txt'",
	} {
		if got := InstallCommand(dir, file); got != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
}

func TestInstall(t *testing.T) {
	t.Parallel()
	dir := project(t, "-- web/package.json --\n"+`{"dependencies": {"fees": "file:../fees"}}`+"\n-- web/.npmrc --\noffline=true\naudit=false\n"+
		"-- fees/package.json --\n"+`{"name": "fees", "version": "1.0.0"}`+"\n-- broken/go.mod --\nmodel a")
	install(t, dir, "npm")
	must(t, Install(t.Context(), dir, "web/package.json"))
	if !exists(dir, "web/node_modules/fees/package.json") {
		t.Error("fees is not installed")
	}
	if err := Install(t.Context(), dir, "broken/go.mod"); err == nil || !strings.Contains(err.Error(), "unknown directive") {
		t.Errorf("got %v", err)
	}
}
