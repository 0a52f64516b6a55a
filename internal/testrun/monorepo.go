package testrun

import (
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"murmur8/internal/config"
	"murmur8/internal/plain"
)

const maxPackageDepth = 3 // of folders, for packages that no workspace lists

// detectSuites finds the packages of a monorepo that have a test command: those
// that a workspace lists, and others near the top.
func detectSuites(root string) []config.Suite {
	const manifests = "package.json go.mod Cargo.toml pyproject.toml setup.py requirements.txt Gemfile pom.xml"
	listed := slices.Concat(goWorkspace(root), nodeWorkspace(root))
	var suites []config.Suite
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(append(nearbyPackages(root, ".", manifests, listed), listed...)))) {
		dir := filepath.Join(root, folder)
		if pkg, ok := readPackage(dir); ok && !pkg.lacksScriptFor("npm test") {
			suites = append(suites, config.Suite{Dir: folder, Command: nodeManager(root, folder) + " run test"})
		}
		if stack := detectOthers(dir, config.Stack{}); stack.TestCommand != "" {
			suites = append(suites, config.Suite{Dir: folder, Command: stack.TestCommand})
		}
		if exists(dir, "go.mod") {
			suites = append(suites, goSuites(nestedGoModules(root, folder)...)...)
		}
	}
	return suites
}

// nearbyPackages lists the folders below top with one of the manifests, and looks inside none of them.
func nearbyPackages(root, top, manifests string, known []string) []string {
	const notOurs = "node_modules vendor third_party venv target dist build testdata fixtures __fixtures__ example examples samples templates"
	var packages []string
	var search func(folder string, depth int)
	search = func(folder string, depth int) {
		entries, _ := os.ReadDir(filepath.Join(root, folder))
		if depth > 0 && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return oneOf(e.Name(), manifests) }) {
			packages = append(packages, folder)
			return
		}
		for _, e := range entries {
			if inner := path.Join(folder, e.Name()); e.IsDir() && depth < maxPackageDepth && e.Name()[0] != '.' && e.Name()[0] != '_' &&
				!oneOf(e.Name(), notOurs) && !slices.Contains(known, inner) {
				search(inner, depth+1)
			}
		}
	}
	search(top, 0)
	return packages
}

// nestedGoModules lists the modules with tests below a module, at whose edges ./... stops.
func nestedGoModules(root, folder string) (modules []string) {
	if exists(root, "go.work") { // go works in none but those that it lists
		return nil
	}
	for _, inner := range nearbyPackages(root, folder, "go.mod", nil) {
		if len(glob(filepath.Join(root, inner), "{,*/,*/*/}*_test.go")) > 0 {
			modules = append(modules, inner)
		}
		modules = append(modules, nestedGoModules(root, inner)...)
	}
	return modules
}

func goSuites(folders ...string) (suites []config.Suite) {
	for _, folder := range folders {
		suites = append(suites, config.Suite{Dir: folder, Command: goRunner().command})
	}
	return suites
}

// goWorkspace lists the project's modules in go.work.
func goWorkspace(root string) (folders []string) {
	work, err := modfile.ParseWork("go.work", []byte(readText(root, "go.work")), nil)
	if err != nil {
		return nil
	}
	for _, use := range work.Use {
		if filepath.IsLocal(use.Path) {
			folders = append(folders, path.Clean(use.Path))
		}
	}
	return folders
}

// nodeWorkspace lists the packages of an npm, Yarn or pnpm workspace, in its own order.
func nodeWorkspace(root string) (folders []string) {
	pkg, _ := readPackage(root)
	var listed struct{ Packages []string }
	if json.Unmarshal(pkg.Workspaces, &listed) != nil {
		_ = json.Unmarshal(pkg.Workspaces, &listed.Packages)
	}
	pnpm := regexp.MustCompile(`#.*`).ReplaceAllString(readText(root, "pnpm-workspace.yaml"), "")
	if m := regexp.MustCompile(`(?m)^packages:(.*(?:\n(?:[ \t-].*)?)*)`).FindStringSubmatch(pnpm); m != nil {
		listed.Packages = append(listed.Packages, regexp.MustCompile(`[^\s'",\[\]-][^\s'",\[\]]*`).FindAllString(m[1], -1)...)
	}
	excluded := []string{"**/node_modules/**"}
	for _, pattern := range listed.Packages {
		if pattern, isExcluded := strings.CutPrefix(pattern, "!"); isExcluded {
			excluded = append(excluded, path.Join(pattern, "package.json"))
			continue
		}
		for _, file := range glob(root, path.Join(strings.ReplaceAll(pattern, "**", "{*,*/*,*/*/*}"), "package.json")) {
			if folder := path.Dir(file); folder != "." && !slices.Contains(folders, folder) {
				folders = append(folders, folder)
			}
		}
	}
	return slices.DeleteFunc(folders, func(folder string) bool { return matchAny(excluded, folder+"/package.json") })
}

// workspaceScript returns the script that the call runs in every package of a workspace.
func (c call) workspaceScript() string {
	words := append([]string{c.program()}, c.args()...)
	everywhere := c.isTaskRunner() || len(those(func(word string) bool { return slices.Contains(words, word) }, "--workspaces -ws --ws -r --recursive workspaces foreach")) > 0
	some := slices.ContainsFunc(words, func(word string) bool {
		flag, _, _ := strings.Cut(word, "=")
		return oneOf(flag, "-- -w --workspace --filter -F --include --exclude --since --from --include-workspace-root --scope --ignore --affected")
	})
	operands := slices.DeleteFunc(c.operands(), func(word string) bool { return oneOf(word, "run run-script workspaces foreach") })
	if !isPackageManager(c.program()) && !c.isTaskRunner() || !everywhere || some || len(operands) != 1 {
		return ""
	}
	return operands[0]
}

func (c call) isTaskRunner() bool { return oneOf(c.program(), "turbo lerna") }

// inEachMember returns the call as each package of the workspace would make it.
func (c call) inEachMember(root string) (entries []config.Suite) {
	script := c.workspaceScript()
	if script == "" {
		return nil
	}
	launcher, _, _ := strings.Cut(c.text, c.words[0]) // with any variables that it sets
	for _, folder := range nodeWorkspace(root) {
		manager := c.program()
		if c.isTaskRunner() {
			manager = nodeManager(root, folder)
		}
		if member, _ := readPackage(filepath.Join(root, folder)); member.Scripts[script] != "" && !member.lacksScriptFor(member.Scripts[script]) {
			entries = append(entries, config.Suite{Dir: folder, Command: launcher + manager + " run " + plain.ShellWord(script)})
		}
	}
	return entries
}

// turboSteps returns the tasks that Turborepo would run before the call's script.
func (c call) turboSteps(root string) (entries []config.Suite) {
	task := regexp.MustCompile(`"` + regexp.QuoteMeta(c.workspaceScript()) + `"\s*:\s*\{[^{}]*?"dependsOn"\s*:\s*\[([^\]]*)`)
	m := task.FindStringSubmatch(readText(root, "turbo.json") + readText(root, "turbo.jsonc"))
	if c.program() != "turbo" || m == nil {
		return nil
	}
	var tasks []string
	for _, name := range regexp.MustCompile(`"\^?([\w@/#:.-]+)"`).FindAllStringSubmatch(m[1], -1) {
		if name[1] != c.workspaceScript() && !slices.Contains(tasks, name[1]) {
			tasks = append(tasks, name[1])
		}
	}
	if len(tasks) == 0 {
		return nil
	}
	return []config.Suite{{Dir: ".", Command: "turbo run " + strings.Join(tasks, " ")}}
}

// splitWorkspace turns a command that runs a test script in every package into
// a suite for each, as the packages may use different runners. Its other calls
// keep their place, as steps. Any other command gives no parts.
func splitWorkspace(cmd *command) (Suite, error) {
	fansOut := func(c call) bool { return strings.HasPrefix(c.workspaceScript(), "test") }
	if !slices.ContainsFunc(cmd.calls, fansOut) {
		return Suite{}, nil
	}
	pkg, _ := readPackage(cmd.root)
	var entries []config.Suite
	for _, c := range cmd.calls {
		switch {
		case c.source == fromFile:
		case len(c.words) == 0 || isBuiltin(c.words[0]) || isShell(c.program()) && len(c.values("-c")) > 0:
			return Suite{}, nil // the calls after it cannot stand alone
		case fansOut(c):
			entries = slices.Concat(entries, c.turboSteps(cmd.root), c.inEachMember(cmd.root))
		case len(c.scripts(pkg.Scripts)) == 0:
			entries = append(entries, config.Suite{Dir: ".", Command: c.text})
		}
	}
	s, err := resolveParts(cmd.root, entries)
	for i, p := range s.Parts {
		s.Parts[i].Step = p.Dir == "." && (p.Runner == "" || p.Guessed)
	}
	s.Command = cmd.line
	return s, err
}
