package blueprint

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func equal[T any](t rapid.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

// problems checks that err has one line for each wanted phrase.
func problems(t rapid.TB, err error, phrases ...string) {
	t.Helper()
	var lines []string
	if err != nil {
		lines = strings.Split(err.Error(), "\n")
	}
	if len(lines) != len(phrases) {
		t.Fatalf("want problems %q, got: %v", phrases, err)
	}
	for i, phrase := range phrases {
		if !strings.Contains(lines[i], phrase) {
			t.Errorf("%q lacks %q", lines[i], phrase)
		}
	}
}

func folders(t *testing.T, names ...string) string {
	t.Helper()
	root := t.TempDir()
	for _, name := range names {
		if err := os.MkdirAll(filepath.Join(root, name), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestFindRoot(t *testing.T) {
	t.Parallel()
	root := folders(t, ".blueprint", "repo/.git", "repo/my app/.blueprint", "repo/my app/src", "repo/lib")
	for dir, want := range map[string]string{"repo/my app/src": "repo/my app", "repo/lib": "repo", "repo": "repo", ".": "."} {
		equal(t, FindRoot(filepath.Join(root, dir)), filepath.Join(root, want))
	}
}

func TestSlug(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"User Auth": "user-auth", "用户登录": "用户登录", "Cafe\u0301": "café", "हिन्दी खोज": "हिन्दी-खोज",
		`$(rm -rf "x")`: "rm-rf-x", "../../etc": "etc", "--force": "force", "❤️ likes": "likes",
	} {
		got, err := Slug(name)
		problems(t, err)
		equal(t, got, want)
	}
	for name, want := range map[string]string{"": "letter or digit", "../❤️": "letter or digit", strings.Repeat("长", 70): "too long"} {
		_, err := Slug(name)
		problems(t, err, want)
	}
}

func TestSlugIsOneStableSegment(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		slug, err := Slug("a" + rapid.StringN(0, 30, -1).Draw(t, "name"))
		problems(t, err)
		again, _ := Slug(slug)
		equal(t, again, slug)
		equal(t, strings.ContainsAny(slug, "/\\.$`'\" \n\x00"), false)
	})
}

func TestFind(t *testing.T) {
	t.Parallel()
	in := featuresDir + "/feature_"
	root := folders(t, in+"User_Auth", in+"a_b", in+"a b", in+"pay", featuresDir+"/notes")
	equal(t, Features(root), []string{"User_Auth", "a b", "a_b", "pay"})
	for name, want := range map[string]string{"user auth": "User_Auth", "a_b": "a_b", "user": "user", "Pay Later": "pay-later", "feature_pay": "pay"} {
		f, err := Find(root, name)
		problems(t, err)
		equal(t, f.Slug, want)
	}
	_, err := Find(root, "A-B")
	problems(t, err, "a b or a_b")
}

func TestFeaturePaths(t *testing.T) {
	t.Parallel()
	f := Feature{"pay"}
	for file, want := range map[string][2]bool{
		f.Dir() + "/story-card.md":       {true, true},
		f.Dir() + "/story-changes.md":    {false, true},
		f.Dir() + "/old/story-card.md":   {false, true},
		f.Dir() + "-later/story-card.md": {false, false},
		f.Dir() + "/../BACKLOG.md":       {false, false},
		f.TestSpec():                     {false, true},
	} {
		if got := [2]bool{f.IsStory(file), f.IsDocument(file)}; got != want {
			t.Errorf("%s: story and document are %v, want %v", file, got, want)
		}
	}
}
