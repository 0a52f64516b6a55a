package testrun

import "regexp"

func vitestRunner() runner {
	r := jsRunner("vitest", "vitest run")
	r.prepare, r.read = prepareJest, readJest
	r.steering = append(r.steering, "vitest.{config,workspace,projects,setup}.*", "vite.config.*", "setupTests.*")
	r.naming = "Vitest finds files named *.test.js or *.test.ts, unless its config says otherwise. " + r.naming
	r.settings = func(s *Suite, cmd *command) {
		for _, config := range jsConfigs(s, cmd.root, "{vitest,vite}.config.*") {
			s.Named = append(s.Named, config.files(cmd.root, "setupFiles|globalSetup|environment|runner|reporters|snapshotSerializers")...)
			// Coverage and plugins have an include too, which names the project's source.
			for _, at := range regexp.MustCompile(`\btest\s*:\s*\{`).FindAllStringIndex(config.text, -1) {
				s.Patterns = append(s.Patterns, jsConfig{config.dir, ownKeys(config.text[at[1]:])}.globs("include")...)
			}
		}
	}
	return r
}

// ownKeys returns an object's text up to its closing brace, without the objects
// nested in it.
func ownKeys(text string) string {
	var own string
	depth := 0
	for _, token := range regexp.MustCompile(jsString+`|(?s:.)`).FindAllString(text, -1) {
		switch {
		case token == "{":
			depth++
		case token == "}":
			if depth--; depth < 0 {
				return own
			}
		case depth == 0:
			own += token
		}
	}
	return own
}
