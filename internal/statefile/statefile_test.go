package statefile

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func fileWith(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "state.json")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("file holds %q, want %q", got, want)
	}
}

func reformat(current []byte) ([]byte, error) { return Marshal(json.RawMessage(current)) }

func TestAbsentFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, path := range []string{filepath.Join(dir, ".claude", "x.json"), fileWith(t, ""), fileWith(t, "\uFEFF \r\n")} {
		if found, err := Read(path, new(any)); found || err != nil {
			t.Errorf("Read(%s) = %v, %v", path, found, err)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 0 {
		t.Errorf("reading created %v", entries)
	}
}

func TestUpdateKeepsOrderTextAndLineEndings(t *testing.T) {
	t.Parallel()
	const clean = "{\n  \"z\": \"<é&>\",\n  \"a\": []\n}"
	crlf := strings.ReplaceAll(clean+"\n", "\n", "\r\n")
	for saved, want := range map[string]string{
		`{"z":"<é&>","a":[]}`: clean, clean + "\n": clean + "\n", crlf: crlf, "\uFEFF" + crlf: crlf,
	} {
		path := fileWith(t, saved)
		var got struct{ Z string }
		if found, err := Read(path, &got); !found || err != nil || got.Z != "<é&>" {
			t.Errorf("Read(%q) = %v, %v, %v", saved, got, found, err)
		}
		if err := Update(path, reformat); err != nil {
			t.Fatal(err)
		}
		wantContent(t, path, want)
	}
}

func TestCorruptFileIsNamedAndKept(t *testing.T) {
	t.Parallel()
	for content, line := range map[string]string{
		"{\n  \"a\": 1,\n}": ":3: JSON allows no comma", "{\n// a\n}": ":2: JSON allows no comments", "\xff\xfe{\x00}\x00": ":1: it is saved as UTF-16",
		"[\r\n1,\r\n2": ":3:", "{}\n{}": ":2:", "\x00\x00": ":1:", "{\"a\": \"one\ntwo\"}": ":1:",
	} {
		path := fileWith(t, content)
		_, readErr := Read(path, new(any))
		for _, err := range []error{readErr, Update(path, func([]byte) ([]byte, error) { return []byte("{}"), nil })} {
			if err == nil || !strings.Contains(err.Error(), path+line) {
				t.Errorf("%q: got %v, want line %s", content, err, line)
			}
		}
		wantContent(t, path, content)
	}
}

func TestWrongTypeIsNamed(t *testing.T) {
	t.Parallel()
	_, err := Read(fileWith(t, "{\n\"N\": \"x\"}"), new(struct{ N int }))
	if err == nil || !strings.Contains(err.Error(), "state.json:2: N cannot be a JSON string") {
		t.Errorf("got %v", err)
	}
}

func TestFailedChangeWritesNothing(t *testing.T) {
	t.Parallel()
	path, refusal := fileWith(t, "[1]"), errors.New("no")
	if err := Update(path, func([]byte) ([]byte, error) { return nil, refusal }); !errors.Is(err, refusal) {
		t.Errorf("got %v", err)
	}
	wantContent(t, path, "[1]")
}

func TestUpdateKeepsLinksAndPermissions(t *testing.T) {
	t.Parallel()
	target, link := fileWith(t, "[1]"), filepath.Join(t.TempDir(), "link.json")
	if err := errors.Join(os.Symlink(target, link), Update(link, reformat)); err != nil {
		t.Fatal(err)
	}
	wantContent(t, target, "[\n  1\n]")
	if info, _ := os.Stat(target); info.Mode().Perm() != 0o600 {
		t.Errorf("mode is %v", info.Mode())
	}
}

func TestUpdateRemovesOnlyItsOwnLeftovers(t *testing.T) {
	t.Parallel()
	path := fileWith(t, "[]")
	dir := filepath.Dir(path)
	err := errors.Join(
		os.WriteFile(filepath.Join(dir, ".state.json4711"), nil, 0o600),
		os.WriteFile(filepath.Join(dir, ".state.json.swp"), nil, 0o600),
		Update(path, reformat))
	if entries, _ := os.ReadDir(dir); err != nil || len(entries) != 2 || entries[0].Name() != ".state.json.swp" {
		t.Errorf("folder holds %v (%v)", entries, err)
	}
}
