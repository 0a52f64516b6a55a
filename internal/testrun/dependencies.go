package testrun

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/mod/modfile"
)

// IsManifest reports whether a project-relative path lists dependencies, or is
// the lock file of such a list.
func IsManifest(file string) bool {
	const locks = "package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb go.sum go.work.sum " +
		"Cargo.lock poetry.lock uv.lock pdm.lock Gemfile.lock"
	return dependencyReader(file) != nil || oneOf(path.Base(file), locks)
}

// NewDependencies names the dependencies that a change to a manifest adds, or
// asks for in another version or from another source. A lock file has none,
// and nor has a manifest that no longer parses.
func NewDependencies(file string, before, after []byte) []string {
	read := dependencyReader(file)
	if read == nil {
		return nil
	}
	old, now := dependencies{}, dependencies{}
	read(cleanText(before), old)
	read(cleanText(after), now)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(now)), func(name string) bool {
		return !slices.ContainsFunc(now[name], func(wanted string) bool { return !slices.Contains(old[name], wanted) })
	})
}

// dependencies holds, by name, each way in which a manifest asks for one.
type dependencies map[string][]string

func (d dependencies) add(name string, wanted any) {
	d[name] = append(d[name], strings.Join(strings.Fields(fmt.Sprint(wanted)), ""))
}

// addTables adds the entries of the tables at the dotted keys.
func (d dependencies) addTables(document any, keys string) {
	for _, table := range pick(asTable(document), keys) {
		for name, wanted := range asTable(table) {
			d.add(name, wanted)
		}
	}
}

func asTable(value any) map[string]any {
	table, _ := value.(map[string]any)
	return table
}

func dependencyReader(file string) func(text string, into dependencies) {
	if matchAny([]string{"*requirements*.txt", "**/requirements/*.txt"}, file) {
		return readRequirements
	}
	return map[string]func(string, dependencies){
		"package.json": readPackageDependencies, "go.mod": readGoDependencies, "Cargo.toml": readCargoDependencies,
		"pyproject.toml": readPyproject, "Gemfile": readGemfile, "pom.xml": readPom,
	}[path.Base(file)]
}

func readPackageDependencies(text string, d dependencies) {
	var all any
	_ = json.Unmarshal([]byte(text), &all)
	d.addTables(all, "dependencies devDependencies optionalDependencies peerDependencies overrides resolutions pnpm.overrides")
}

func readGoDependencies(text string, d dependencies) {
	mod, err := modfile.Parse("go.mod", []byte(text), nil)
	if err != nil {
		return
	}
	for _, r := range mod.Require {
		d.add(r.Mod.Path, r.Mod.Version)
	}
	for _, r := range mod.Replace {
		d.add(r.Old.Path, r.New)
	}
}

func parseTOML(text string) map[string]any {
	var all map[string]any
	if toml.Unmarshal([]byte(text), &all) != nil {
		return nil
	}
	return all
}

func readCargoDependencies(text string, d dependencies) {
	all := parseTOML(text)
	for _, table := range slices.AppendSeq([]any{all, all["workspace"]}, maps.Values(asTable(all["target"]))) {
		d.addTables(table, "dependencies dev-dependencies build-dependencies")
	}
}

func readPyproject(text string, d dependencies) {
	all := parseTOML(text)
	lists := slices.Collect(maps.Values(pick(all, "project.dependencies build-system.requires tool.uv.dev-dependencies")))
	for _, groups := range pick(all, "project.optional-dependencies dependency-groups tool.pdm.dev-dependencies") {
		lists = slices.AppendSeq(lists, maps.Values(asTable(groups)))
	}
	for _, list := range lists {
		items, _ := list.([]any)
		for _, item := range items {
			requirement, _ := item.(string)
			readRequirements(requirement, d)
		}
	}
	d.addTables(all, "tool.poetry.dependencies tool.poetry.dev-dependencies tool.uv.sources")
	for _, group := range asTable(pick(all, "tool.poetry.group")["tool.poetry.group"]) {
		d.addTables(group, "dependencies")
	}
	delete(d, "python")
}

// readRequirements names an option, a path or an address by its whole line.
func readRequirements(text string, d dependencies) {
	comment, named := regexp.MustCompile(`(^|\s)#.*`), regexp.MustCompile(`^(\w[\w.-]*)\s*($|[\[(<>=!~;@].*)`)
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		line = strings.TrimSpace(comment.ReplaceAllString(line, ""))
		if m := named.FindStringSubmatch(line); m != nil {
			d.add(strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(m[1])), m[2])
		} else if line != "" {
			d.add(line, "")
		}
	}
}

func readGemfile(text string, d dependencies) {
	gem := regexp.MustCompile(`(?m)^\s*(?:gem|source)[ (]\s*"([^"]+)"((?:,\s*\n|[^#\n])*)`)
	for _, m := range gem.FindAllStringSubmatch(strings.ReplaceAll(text, "'", `"`), -1) {
		d.add(m[1], m[2])
	}
}

func readPom(text string, d dependencies) {
	var pom xmlElement
	if decodeXML(strings.NewReader(text), &pom) != nil {
		return
	}
	var properties []string
	for _, property := range pom.child("properties").Children {
		properties = append(properties, "${"+property.XMLName.Local+"}", property.Text)
	}
	expand := strings.NewReplacer(properties...)
	pom.walk(func(e xmlElement) {
		if id := e.child("artifactId").text(); id != "" && oneOf(e.XMLName.Local, "dependency plugin parent extension") {
			d.add(cmp.Or(e.child("groupId").text(), "org.apache.maven.plugins")+":"+id, expand.Replace(e.child("version").Text))
		}
	})
}

// An xmlElement is any element, without its attributes.
type xmlElement struct {
	XMLName  xml.Name
	Text     string       `xml:",chardata"`
	Children []xmlElement `xml:",any"`
}

func (e xmlElement) text() string { return strings.TrimSpace(e.Text) }

func (e xmlElement) child(name string) xmlElement {
	if i := slices.IndexFunc(e.Children, func(c xmlElement) bool { return c.XMLName.Local == name }); i >= 0 {
		return e.Children[i]
	}
	return xmlElement{}
}

func (e xmlElement) walk(visit func(xmlElement)) {
	visit(e)
	for _, child := range e.Children {
		child.walk(visit)
	}
}
