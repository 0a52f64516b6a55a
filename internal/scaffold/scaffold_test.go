package scaffold

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestOnlyShippedContextIsUntouched(t *testing.T) {
	t.Parallel()
	for content, want := range map[string]bool{
		contextReadme: true,
		"\uFEFF" + strings.ReplaceAll(contextReadme, "\n", "\r\n"): true,
		contextReadme + "Members pay yearly.\n":                    false,
	} {
		if IsUntouchedContext([]byte(content)) != want {
			t.Errorf("%q: want %v", content, want)
		}
	}
}

func TestTheOriginalsDigestsCoverWhatItInstalls(t *testing.T) {
	t.Parallel()
	for _, name := range []string{agentsDir + "/AGENT_BA_CASS.md", ".blueprint/templates/FEATURE_SPEC.md", ".blueprint/prompts/TEMPLATE.md", contextReadmePath,
		".claude/commands/implement-feature.md", ".claude/commands/refine-feature.md"} {
		before, _, _ := strings.Cut(originalDigests, "  "+name+"\n")
		sum := before[strings.LastIndex(before, "\n")+1:]
		if len(sum) != len(digest(nil)) || !shippedByOriginal(name, sum) || shippedByOriginal(name, digest(nil)) {
			t.Errorf("%s has the digest %q", name, sum)
		}
	}
}

func TestIgnoreLinesAreAddedOnceAfterWhatIsThere(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	file := filepath.Join(root, ".gitignore")
	rapid.Check(t, func(t *rapid.T) {
		ending := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending")
		lines := rapid.SliceOf(rapid.SampledFrom([]string{"", "dist", ".env", ".env.local", "# .env", "# murmur8", "caf\xe9"})).Draw(t, "lines")
		before := strings.Join(lines, ending)
		if err := os.WriteFile(file, []byte(before), 0o666); err != nil {
			t.Fatal(err)
		}
		for range 2 {
			if err := (&installer{root: root}).addIgnoreLines(); err != nil {
				t.Fatal(err)
			}
		}
		after, _ := os.ReadFile(file)
		if len(lines) < 2 {
			ending = "\n"
		}
		text := ending + string(after)
		if !strings.HasPrefix(string(after), before) || strings.Count(text, "\n") != strings.Count(text, ending) ||
			!strings.Contains(text, ending+".env"+ending) || strings.Count(text, ending+".claude/worktrees/"+ending) != 1 {
			t.Fatalf("%q became %q", before, after)
		}
	})
}

func TestCommandsAreSmallAndNeverGrantAnAnswer(t *testing.T) {
	t.Parallel()
	for _, file := range commandFiles() {
		if front := strings.Split(file.content, "---\n")[1]; len(file.content) > 3000 || strings.Contains(front, "answer") || strings.Contains(front, "murmur8:*") {
			t.Errorf("%s has %d bytes, and starts:\n%s", file.path, len(file.content), front)
		}
	}
}

// It is not parallel, because it adds a stand-in to the original's digests.
func TestUpdateReplacesEveryCopyOfTheOriginalsCommand(t *testing.T) {
	const source, shipped = ".claude/commands/implement-feature.md", "Run the pipeline yourself.\n"
	defer func(digests string) { originalDigests = digests }(originalDigests)
	originalDigests += digest([]byte(shipped)) + "  " + source + "\n"
	in := installer{root: t.TempDir(), installed: map[string]string{}}
	for _, name := range []string{source, ".github/skills/implement-feature/SKILL.md", "SKILL.md", "REFINE_SKILL.md", ".blueprint/x"} {
		if err := in.write(name, []byte(shipped), Created); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := Update(in.root); err != nil {
		t.Fatal(err)
	}
	if missing, foreign := FaultyCommands(in.root); len(missing)+len(foreign) > 0 || !in.isMissing("SKILL.md") || in.isMissing("REFINE_SKILL.md") {
		t.Errorf("missing %q and foreign %q, or the wrong copy in the root was removed", missing, foreign)
	}
}
