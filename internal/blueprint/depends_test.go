package blueprint

import (
	"strings"
	"testing"
)

func TestDependsOn(t *testing.T) {
	t.Parallel()
	slugs := []string{"shelf-map", "shelf-map-print", "search", "User_Auth", "借阅"}
	const section = "# Spec\n## 7. Dependencies\n"
	for text, want := range map[string]string{
		"---\ndependsOn: [search, 'shelf-map'] # not user-auth\n---\n":                  "shelf-map search",
		"---\ndependsOn:\n  - search\n\n- feature_user-auth\nrelated: shelf-map\n---\n": "search User_Auth",
		"---\ndependsOn: 借阅\ntitle: search\n---\n":                                      "借阅",

		"Printable floor plan, builds on shelf-map":                       "shelf-map",
		"Requires `shelf-map-print` and feature_search. Like user-auth.":  "shelf-map-print search",
		"This depends directly on the\nlayout from **shelf-map**.":        "shelf-map",
		"Blocked by [search](../feature_search/FEATURE_SPEC.md)":          "search",
		"**Depends on:** search\n**Related:** shelf-map":                  "search",
		"It does not depend on search, but requires shelf-map.":           "shelf-map",
		"Depends on search, not shelf-map; used by user-auth":             "search",
		"Lending without a librarian requires search":                     "search",
		"Needs search and shelf-map first":                                "shelf-map search",
		"Depends on:\n- search\n- shelf-map\n\nAnd then:\n- user-auth\n":  "shelf-map search",
		"## Depends on\n- search\n## Scope\n- shelf-map\n":                "search",
		section + "- `search`: for titles, unlike shelf-map\n- Data\n":    "search",
		section + "- **shelf-map**:\n  - its floor plan\n- search\n":      "shelf-map search",
		section + "| # | Feature |\n|-|-|\n| 1 | search |\n":              "search",
		section + "- search\n\nUsed by:\n- shelf-map\n":                   "search",
		section + "### Blocks\n- search\n### Features\n- shelf-map\n":     "shelf-map",
		section + "- Upstream:\n  - search\n- Downstream:\n  - shelf-map": "search",

		"Looks like shelf-map, and links to search.":                         "",
		"It doesn't require search. Nothing depends on shelf-map.":           "",
		"It has no hard dependency on search. It no longer needs shelf-map.": "",
		"Used by search. Required by shelf-map.":                             "",
		"search depends on this and on shelf-map":                            "",
		"A member needs to search. It requires a login. See search.":         "",
		"Depends on shelf-map-v2 and research":                               "",
		"Depends on: none (search comes later)":                              "",
		"```\ndepends on search\n```\n<!-- requires shelf-map -->\n":         "",
		section + "- search depends on this feature\n":                       "",
		section + "- search: not needed\n- A copy of shelf-map\n":            "",
		section + "None.\n## 8. Other\n- search\n":                           "",
		"# Update dependencies\n## Scope\n- search\n":                        "",
	} {
		for _, saved := range []string{text, bom + strings.ReplaceAll(text, "\n", "\r\n")} {
			if got := strings.Join(DependsOn(saved, slugs), " "); got != want {
				t.Errorf("%q: got %q, want %q", saved, got, want)
			}
		}
	}
}
