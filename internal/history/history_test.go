package history

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"murmur8/internal/statefile"
)

func projectWith(t *testing.T, content string) string {
	t.Helper()
	root := t.TempDir()
	if err := os.CopyFS(root, fstest.MapFS{".claude/pipeline-history.json": {Data: []byte(content)}}); err != nil {
		t.Fatal(err)
	}
	return root
}

func compact(t *testing.T, root string) string {
	t.Helper()
	data, err := os.ReadFile(Path(root))
	if err != nil {
		t.Fatal(err)
	}
	if laidOut, _ := statefile.Marshal(json.RawMessage(data)); !bytes.Equal(data, laidOut) {
		t.Errorf("not laid out with two spaces:\n%s", data)
	}
	return gjson.GetBytes(data, "@ugly").Raw
}

func TestStoredShape(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	at := Time{time.Date(2026, 3, 2, 10, 0, 0, 0, time.FixedZone("", 3600))}
	err := Record(root, Entry{Slug: "é<&>", Status: "paused", StartedAt: at, Stages: map[string]Stage{
		"codey-plan": {Feedback: &Feedback{About: "nigel", Rating: 4}},
		"nigel-spec": {SharedWith: "nigel-tests"},
		"0":          {DurationMs: 1},
		"alex":       {DurationMs: 5, Cost: new(0.0)},
	}})
	want := `[{"slug":"é<&>","status":"paused","startedAt":"2026-03-02T09:00:00.000Z","totalDurationMs":0,"commitHash":null,"stages":{` +
		`"alex":{"durationMs":5,"cost":0},"nigel-spec":{"durationMs":0,"sharedWith":"nigel-tests"},` +
		`"codey-plan":{"feedback":{"about":"nigel","rating":4,"issues":[]}},"0":{"durationMs":1}}}]`
	if got := compact(t, root); err != nil || got != want {
		t.Errorf("got  %s (%v)\nwant %s", got, err, want)
	}
}

// fill sets every field, so a field that decode forgets fails the round trip.
func fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString("x")
	case reflect.Int, reflect.Int64:
		v.SetInt(3)
	case reflect.Float64:
		v.SetFloat(0.5)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case reflect.Map:
		element := reflect.New(v.Type().Elem()).Elem()
		fill(element)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("cass"), element)
	default:
		if at, ok := reflect.TypeAssert[*Time](v.Addr()); ok {
			at.Time = time.UnixMilli(1e12 + 7).UTC()
			return
		}
		for _, field := range v.Fields() {
			fill(field)
		}
	}
}

func TestEveryFieldComesBack(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	var e Entry
	fill(reflect.ValueOf(&e).Elem())
	if err := Record(root, e); err != nil {
		t.Fatal(err)
	}
	if got, _, err := Load(root); err != nil || !reflect.DeepEqual(got, []Entry{e}) {
		t.Errorf("got %+v (%v), want %+v", got, err, e)
	}
}

func TestResumedRunReplacesItsEntry(t *testing.T) {
	t.Parallel()
	root := projectWith(t, `[{"slug":"a","status":"failed","runId":"r1","failedStage":"alex","my.note":[1],
		"stages":{"alex":{"durationMs":1,"attempts":4,"mine":true}}}, 7, {"slug":"r1","status":"success","runId":"r10"}]`)
	if err := Record(root, Entry{Slug: "a", Status: "success", RunID: "r1", Stages: Stages{"alex": {DurationMs: 2}}}); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(Path(root))
	want := `[{"slug":"a","status":"success","totalDurationMs":0,"commitHash":null,"stages":{"alex":{"durationMs":2,"mine":true}},` +
		`"runId":"r1","my.note":[1]},7,{"slug":"r1","status":"success","runId":"r10"}]`
	if got := gjson.GetBytes(data, "@ugly").Raw; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestMalformedEntriesHideNoOther(t *testing.T) {
	t.Parallel()
	root := projectWith(t, `
[null,
{"slug":"a","status":"success","completedAt":"2026-03-02T10:00:00+01:00","totalDurationMs":"12","stages":{"alex":7,"cass":{"durationMs":{},"feedback":{"rating":9}}}},
{"slug":"b","status":"success","completedAt":"yesterday"},
{"status":"success"}, 1e999, "x",
{"slug":"c","status":"failed","totalDurationMs":1e999},
{"slug":"d","status":"paused"}]`)
	entries, skipped, err := Load(root)
	if err != nil || len(entries) != 2 || len(skipped) != 6 {
		t.Fatalf("got %+v, %v, %v", entries, skipped, err)
	}
	if a := entries[0]; a.TotalDurationMs != 12 || a.CompletedAt.Hour() != 9 || !reflect.DeepEqual(a.Stages, Stages{"cass": {}}) {
		t.Errorf("got %+v", a)
	}
	if want := `:4: entry 3 is left out: completedAt cannot be "yesterday"`; !strings.HasSuffix(skipped[1].Error(), want) {
		t.Errorf("got %v, want %s", skipped[1], want)
	}
}

func TestMergeTakesAnyKeyLiterally(t *testing.T) {
	t.Parallel()
	names := rapid.OneOf(rapid.StringN(1, 6, -1), rapid.StringMatching(`[-01:.*?#@|\\"!\[{]{1,3}`))
	rapid.Check(t, func(t *rapid.T) {
		stage, key := names.Draw(t, "stage"), names.Draw(t, "key")
		got := `{"stages":null}`
		for _, fields := range []map[string]int{{key: 1, "other-key": 1}, {key: 2}} {
			raw, _ := json.Marshal(fields)
			var err error
			if got, err = mergeAt(gjson.Parse(got), []string{"stages", stage}, gjson.ParseBytes(raw)); err != nil {
				t.Fatal(err)
			}
		}
		var entry struct{ Stages map[string]map[string]int }
		err := json.Unmarshal([]byte(got), &entry)
		if want := map[string]map[string]int{stage: {key: 2, "other-key": 1}}; err != nil || !reflect.DeepEqual(entry.Stages, want) {
			t.Fatalf("got %s (%v)", got, err)
		}
	})
}

func TestCSVKeepsAnySlugAsText(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		slug := rapid.StringMatching(`[-=+@a,"\n é]{1,6}`).Draw(t, "slug")
		var out bytes.Buffer
		if err := WriteCSV(&out, []*Stored{{Entry: Entry{Slug: slug}}}); err != nil {
			t.Fatal(err)
		}
		rows, err := csv.NewReader(&out).ReadAll()
		if err != nil || strings.TrimPrefix(rows[1][0], "'") != slug || strings.ContainsAny(rows[1][0][:1], "=+-@") {
			t.Fatalf("got %q (%v)", rows, err)
		}
	})
}

func TestTimesAsAgentsWriteThem(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"2026-03-02T09:00:00.000Z", "2026-03-02 09:00:00Z", "2026-03-02T10:00:00+0100", "2026-03-02 14:30:00+05:30", "2026-03-02 09:00:00"} {
		s, err := decode(`{"slug":"a","status":"success","startedAt":"` + text + `"}`)
		if err != nil || s.StartedAt.Unix() != 1772442000 {
			t.Errorf("%s: got %v, %v", text, s, err)
		}
	}
}

func TestFormats(t *testing.T) {
	t.Parallel()
	got := []string{Duration(999), Duration(59999), Duration(60000), Duration(4460595), Money(nil), Money(new(0.0625))}
	if want := []string{"0s", "59s", "1m 0s", "74m 20s", "N/A", "$0.063"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

// Entries are read while the file is still being checked.
func TestADamagedFileIsAnErrorWhereverItBreaks(t *testing.T) {
	t.Parallel()
	const whole = `[{"slug":"a","status":"success","stages":{"alex":{"feedback":{"rating":4,"issues":["a"]}}}}, "x", {"slug":"b\"","baseBranch":"main"}]`
	root := t.TempDir()
	if err := os.Mkdir(filepath.Dir(Path(root)), 0o700); err != nil {
		t.Fatal(err)
	}
	for i := 1; i < len(whole); i++ {
		for _, text := range []string{whole[:i], whole[i:]} {
			if err := os.WriteFile(Path(root), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			if entries, _, err := Load(root); err == nil || entries != nil {
				t.Errorf("%s was read as %v", text, entries)
			}
		}
	}
}
