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
)

const maxPackageDepth = 3 // of folders, for packages that no workspace lists

// detectSuites finds the packages of a monorepo that have a test command: those
// that a workspace lists, and others near the top.
func detectSuites(root string) []config.Suite {
	listed := slices.Concat(goWorkspace(root), nodeWorkspace(root))
	var suites []config.Suite
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(append(nearbyPackages(root, listed), listed...)))) {
		dir := filepath.Join(root, folder)
		if pkg, ok := readPackage(dir); ok && !pkg.lacksScriptFor("npm test") {
			suites = append(suites, config.Suite{Dir: folder, Command: nodeManager(root, folder) + " run test"})
		}
		if stack := detectOthers(dir, config.Stack{}); stack.TestCommand != "" {
			suites = append(suites, config.Suite{Dir: folder, Command: stack.TestCommand})
		}
	}
	return suites
}

// nearbyPackages lists the folders with a manifest, and looks inside none of them.
func nearbyPackages(root string, known []string) []string {
	const manifests = "package.json go.mod Cargo.toml pyproject.toml setup.py requirements.txt Gemfile pom.xml"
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
			if inner := path.Join(folder, e.Name()); e.IsDir() && depth < maxPackageDepth && e.Name()[0] != '.' &&
				!oneOf(e.Name(), notOurs) && !slices.Contains(known, inner) {
				search(inner, depth+1)
			}
		}
	}
	search(".", 0)
	return packages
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
	everywhere := len(those(func(word string) bool { return slices.Contains(words, word) }, "--workspaces -ws --ws -r --recursive workspaces foreach")) > 0
	some := slices.ContainsFunc(words, func(word string) bool {
		flag, _, _ := strings.Cut(word, "=")
		return oneOf(flag, "-- -w --workspace --filter -F --include --exclude --since --from --include-workspace-root")
	})
	operands := slices.DeleteFunc(c.operands(), func(word string) bool { return oneOf(word, "run run-script workspaces foreach") })
	if !isPackageManager(c.program()) || !everywhere || some || len(operands) != 1 {
		return ""
	}
	return operands[0]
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
			for _, folder := range nodeWorkspace(cmd.root) {
				if member, _ := readPackage(filepath.Join(cmd.root, folder)); !member.lacksScriptFor(member.Scripts[c.workspaceScript()]) && member.Scripts[c.workspaceScript()] != "" {
					before, _, _ := strings.Cut(c.text, c.program()+" ")
					entries = append(entries, config.Suite{Dir: folder, Command: before + c.program() + " run " + quote(c.workspaceScript())})
				}
			}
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
