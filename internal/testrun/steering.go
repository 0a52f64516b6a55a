package testrun

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Steering reports whether the file at this path can steer the runner, with a
// digest of the part that does. The digest ignores line endings, and is "" for
// an absent file (nil content) or one with no such part.
func (s Suite) Steering(file string, content []byte) (digest string, steers bool) {
	if len(s.Parts) > 0 {
		for _, p := range s.Parts {
			if own, ok := p.steeredBy(file); ok {
				sum, steersPart := p.Steering(own, content)
				digest, steers = digest+sum, steers || steersPart
			}
		}
		return digestOf(digest), steers
	}
	r := runnerNamed(s.Runner)
	name := path.Base(file)
	whole := slices.Contains(s.Named, file) || matchAny(r.steering, file)
	manifest := slices.Contains(r.manifest, name) || file == "package.json" && s.usesScripts()
	if !whole && !manifest {
		return "", false
	}
	if content == nil {
		return "", true
	}
	text := cleanText(content)
	if !whole {
		// A manifest that does not parse counts whole: the runner may still read it.
		if keys, err := manifestKeys(name)(s, text); err == nil {
			if len(keys) == 0 {
				return "", true
			}
			text = fmt.Sprintf("%#v", keys) // which sorts maps
		}
	}
	return digestOf(text + "\n"), true
}

func digestOf(text string) string {
	if text == "" {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
}

// MayHoldTests is true of Rust source, which can have tests among its code.
func (s Suite) MayHoldTests(file string) bool {
	if path.Ext(file) != ".rs" {
		return false
	}
	if len(s.Parts) > 0 {
		return slices.ContainsFunc(s.Parts, func(p Part) bool {
			own, inside := p.own(file)
			return inside && p.MayHoldTests(own)
		})
	}
	return slices.Contains(runnerNamed(s.Runner).manifest, "Cargo.toml") && !s.IsTest(file)
}

func (s Suite) usesScripts() bool {
	calls, _ := splitCalls(s.Command, fromLine)
	return slices.ContainsFunc(calls, func(c call) bool { return c.script() != "" })
}

// manifestKeys returns the function that picks the steering keys from the
// manifest of this name, or nil if it is no manifest.
func manifestKeys(name string) func(s Suite, text string) (map[string]any, error) {
	switch name {
	case "package.json":
		return packageKeys
	case "pyproject.toml":
		return pyprojectKeys
	case "setup.cfg", "tox.ini":
		return iniKeys
	case "go.mod":
		return goModKeys
	case "Cargo.toml":
		return cargoKeys
	case "pom.xml":
		return pomKeys
	}
	return nil
}

// pick returns the values at those of the dotted keys that a document has.
func pick(document map[string]any, keys string) map[string]any {
	picked := map[string]any{}
	for key := range strings.FieldsSeq(keys) {
		var value any = document
		for part := range strings.SplitSeq(key, ".") {
			table, _ := value.(map[string]any)
			value = table[part]
		}
		if value != nil {
			picked[key] = value
		}
	}
	return picked
}
