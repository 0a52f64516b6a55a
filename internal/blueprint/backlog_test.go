package blueprint

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func backlogRows(t rapid.TB, text string) []BacklogRow {
	t.Helper()
	rows, err := ParseBacklog(text)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return rows
}

func TestABacklogReadsTheSameInAnyStyle(t *testing.T) {
	t.Parallel()
	clean := sample(t, "BACKLOG.md")
	want := []BacklogRow{
		{"reading-challenge", "Summer reading badges for young members", "", UnderWay, "P0", "M"},
		{"shelf-map", "Show where a title sits in the building", "", Ready, "P1", "S"},
		{"shelf-map-print", "Printable floor plan, builds on shelf-map", "", Ready, "P1", "L"},
		{"fine-waiver", "Staff can cancel a late fee", "Undecided: which roles may waive, and up to what amount.", Unclear, "P2", "M"},
		{"self-checkout", "Kiosk lending without a librarian", "", Ready, "P3", "XL"},
	}
	const other = "| Status | Slug |\n|-|-|\n| ⏳ | other |\n"
	for _, text := range []string{
		clean,
		bom + strings.ReplaceAll(clean, "\n", "\r\n"),
		strings.NewReplacer("⏳", "Ready", "🚧", "in progress", "❓", "not ready", "Slug", "SLUG", "| P1", "| p1", "XL", "xl", "## Backlog", "## 2. BACKLOG").Replace(clean),
		strings.NewReplacer("| shelf-map |", "| `shelf-map` |", "| fine-waiver |", "| [Fine Waiver](#x) |", "# fine-waiver", "# `fine-waiver` — open", "| self-", "| feature_self-").Replace(clean),
		strings.ReplaceAll(clean, "| ❓", "\n|  |  |\n<!-- | ⏳ | P0 | S | hidden | x | -->\n| ✅ | P0 | S | built | x |\n| ❓"),
		strings.ReplaceAll(clean, "## Backlog\n", "## Backlog\n```\n"+other+"```\n") + "\n## Icebox\n" + other,
		strings.ReplaceAll(clean, "## Backlog\n", "## Planned\n"),
	} {
		equal(t, backlogRows(t, text), want)
	}
}

func TestBacklogOrderAndColumns(t *testing.T) {
	t.Parallel()
	equal(t, backlogRows(t, "Slug | Description | Priority | Status\n:-|-|-|-\nz | none | | ⏳\nb | a | b | P2 | ⏳\na | x | 2 | 🚧\nc | y | P0 |"), []BacklogRow{
		{Slug: "c", Description: "y", Status: Unclear, Priority: "P0"},
		{Slug: "b", Description: "a | b", Status: Ready, Priority: "P2"},
		{Slug: "a", Description: "x", Status: UnderWay, Priority: "P2"},
		{Slug: "z", Description: "none", Status: Ready},
	})
}

func TestBacklogFaultsAreNamed(t *testing.T) {
	t.Parallel()
	clean := sample(t, "BACKLOG.md")
	_, err := ParseBacklog(strings.NewReplacer("| shelf-map-print |", "| Shelf Map |", "self-checkout", "").Replace(clean))
	problems(t, err, ":18: shelf-map is also on line 17", ":20: the row needs a slug")
	_, err = ParseBacklog("# Ideas\n- one\n")
	problems(t, err, "no table of features")
	for _, c := range []struct {
		content string
		row     BacklogRow
		want    string
	}{
		{clean, BacklogRow{Slug: "Shelf Map"}, "already in the backlog"},
		{clean, BacklogRow{Slug: "!"}, "cannot name a feature"},
		{clean, BacklogRow{Slug: "a", Status: "soon"}, "not a status"},
		{clean, BacklogRow{Slug: "a", Details: "x\n## Backlog"}, "do not fit under one heading"},
		{"```\n", BacklogRow{Slug: "a"}, "never closed"},
		{"\xff\xfe#\x00", BacklogRow{Slug: "a"}, "save it as UTF-8"},
		{"| Status | Slug |\n|-|-|\n", BacklogRow{Slug: "a"}, "lacks a column"},
	} {
		_, err := WithBacklogRow([]byte(c.content), c.row)
		problems(t, err, c.want)
	}
}

func TestWithoutBacklogRowKeepsEveryOtherByte(t *testing.T) {
	t.Parallel()
	const mapDetails, printDetails = "### shelf-map\n\n#### Floors\n```\n## two\n```\n\n", "### shelf-map-print\nOn A4.\n\n"
	text := strings.Replace(sample(t, "BACKLOG.md"), "### fine", printDetails+mapDetails+"### fine", 1) + "\n### shelf-map\nA note."
	for slug, removed := range map[string][]string{
		"shelf":       nil,
		"":            nil,
		"shelf-map":   {"| ⏳ | P1 | S | shelf-map | Show where a title sits in the building |\n", mapDetails},
		"Fine_Waiver": {"| ❓ | P2 | M | fine-waiver | Staff can cancel a late fee |\n", "### fine-waiver\n\nUndecided: which roles may waive, and up to what amount.\n\n"},
	} {
		want := text
		for _, part := range removed {
			want = strings.Replace(want, part, "", 1)
		}
		for _, eol := range []string{"\n", "\r\n"} {
			saved := func(s string) string { return bom + strings.ReplaceAll(s, "\n", eol) }
			equal(t, string(WithoutBacklogRow([]byte(saved(text)), slug)), saved(want))
		}
	}
}

func TestAnAddedRowReadsBackAndLeavesCleanly(t *testing.T) {
	t.Parallel()
	clean := sample(t, "BACKLOG.md")
	scraps := rapid.SliceOf(rapid.SampledFrom([]string{"a", "借", " ", "|", `\`, "\n", "<br>", "<", "<!--", "`", "```", "## b", "---", "$1"}))
	rapid.Check(t, func(t *rapid.T) {
		eol := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "eol")
		start := rapid.SampledFrom([]string{clean, "", "# Ideas\n\nNone yet", "## Backlog\n## Details\n## Notes\n", "Description | Slug | E | P | Status\n-|-|-|-|-\nx | old | S | P1 | ⏳"}).Draw(t, "file")
		before := strings.ReplaceAll(start, "\n", eol)
		row := BacklogRow{
			Slug: rapid.SampledFrom([]string{"shelf", "借阅", "notes"}).Draw(t, "slug"), Priority: "P3", Effort: "L",
			Description: strings.TrimSpace(strings.Join(scraps.Draw(t, "description"), "")),
			Details:     rapid.SampledFrom([]string{"", "One.\n\n#### Two\n```\n## three\n```"}).Draw(t, "details"),
			Status:      rapid.SampledFrom([]string{Ready, UnderWay, Unclear}).Draw(t, "status"),
		}
		after, err := WithBacklogRow([]byte(before), row)
		if err != nil {
			t.Fatal(err)
		}
		old, _ := ParseBacklog(before) // some of these files have no table yet
		equal(t, backlogRows(t, string(after)), append(slices.Clone(old), row))
		if before != "" {
			equal(t, strings.Count(string(after), eol), strings.Count(string(after), "\n"))
		}
		removed := string(WithoutBacklogRow(after, row.Slug))
		equal(t, backlogRows(t, removed), old)
		if start == clean {
			equal(t, removed, before)
		}
	})
}

func TestAnyTextIsSafeAsABacklog(t *testing.T) {
	t.Parallel()
	scraps := rapid.SliceOf(rapid.SampledFrom([]string{backlogHeader + "\n|-|-|\n", "| ⏳ | P1 | S | a | b |", "\n", "\r", "|", `\`, "-", "## Backlog", "## Details", "### a", "---", "```", "\xff", " "}))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(scraps.Draw(t, "text"), "")
		rows, _ := ParseBacklog(text)
		for _, r := range rows {
			equal(t, r.Slug, slugOf(r.Slug))
		}
		equal(t, string(WithoutBacklogRow([]byte(text), "absent")), text)
	})
}
