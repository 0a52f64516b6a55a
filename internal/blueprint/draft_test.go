package blueprint

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestDraftsAndPagesLoseNothing(t *testing.T) {
	line := rapid.SampledFrom([]string{"# Title", "## 1. One", "## Two", "### Sub", "```", "", "some more words here", "- item", "---"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(line).Draw(t, "lines"), "\n")
		equal(t, SplitDraft(text).String(), text)
		pages := Pages(text, 10)
		equal(t, strings.Join(strings.Fields(strings.Join(pages, " ")), " "), strings.Join(strings.Fields(text), " "))
		for _, page := range pages {
			equal(t, len(strings.Fields(page)) <= 10, true)
		}
	})
}

func TestMerge(t *testing.T) {
	base := SplitDraft("# T\n\n## 1. Intent\nWhy.\n\n## 4. Behaviour\nOld.\n\n## 10. Gone\nSoon.\n")
	update := SplitDraft("## Behavior\nNew.\n## 10. Gone\n## 2. Scope\nAdded.")
	equal(t, base.Merge(update).String(), "# T\n\n## 1. Intent\nWhy.\n\n## 2. Scope\nAdded.\n\n## 4. Behaviour\nNew.\n\n")
}

func TestACutTableKeepsItsHeader(t *testing.T) {
	equal(t, strings.Join(Pages("|a|\n|-|\n|1|\n|2|", 3), " / "), "|a|\n|-|\n|1| / |a|\n|-|\n|2|")
}

func TestListings(t *testing.T) {
	for note, want := range map[string]Listing{
		"- `story-pay.md`: new cap": ListedChanged, "| Story-Pay | modified |": ListedChanged, "- story-pay-later.md: new": Unlisted,
		"- story-pay.md: unchanged": ListedUnchanged, "## Not affected\n- story-pay.md": ListedUnchanged, "**Unaffected:** story-pay.md": ListedUnchanged,
		"- story-pay.md: the cap rises and the rate is unchanged": Mentioned,
	} {
		equal(t, Listings(note, []string{"x/story-pay.md"}, MentionsStory)["x/story-pay.md"], want)
	}
}
