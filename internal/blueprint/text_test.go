package blueprint

import (
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestWithFeatureID(t *testing.T) {
	t.Parallel()
	for before, after := range map[string]string{
		"# A\n":                               "---\nfeatureId: x\n---\n# A\n",
		bom + "# A\r\n":                       bom + "---\r\nfeatureId: x\r\n---\r\n# A\r\n",
		"---\r\nowner: me\r\n---\r\n# A\r\n":  "---\r\nowner: me\r\nfeatureId: x\r\n---\r\n# A\r\n",
		"---\nfeatureId: ''\nb: c\n---\n":     "---\nfeatureId: x\nb: c\n---\n",
		"---\n---\nkey: text\n---\n":          "---\nfeatureId: x\n---\nkey: text\n---\n",
		"---\n# A\nProse.\n---\n":             "---\nfeatureId: x\n---\n---\n# A\nProse.\n---\n",
		"# A\n---\nfeatureId: example\n---\n": "---\nfeatureId: x\n---\n# A\n---\nfeatureId: example\n---\n",
	} {
		equal(t, FeatureID(before), "")
		equal(t, string(WithFeatureID([]byte(before), "x")), after)
		equal(t, FeatureID(after), "x")
	}
	equal(t, FeatureID("---\nfeatureId: \"a-1\" # keep\n---"), "a-1")
}

func TestUTF16KeepsItsEncoding(t *testing.T) {
	t.Parallel()
	saved, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte("# Café\r\n"))
	got := WithFeatureID(saved, "x")
	equal(t, got[:2], saved[:2])
	equal(t, Text(got), "---\nfeatureId: x\n---\n# Café\n")
}

func TestDroppedLines(t *testing.T) {
	t.Parallel()
	before := "## 1. Intent\r\nStop  queues.\r\n\r\nTBD\r\n1. <step>\r\nSay why.\r\n---\r\nOwner: TBD\r\nWait <n> days\r\nThe limit is 10\r\nShow <b>all</b> fees\r\n"
	after := "### 2. INTENT\nStop queues.\nOwner: the desk\nWait 3 days\nThe limit is 100\n"
	equal(t, DroppedLines(before, after, "Say why.\n"), []string{"The limit is 10", "Show <b>all</b> fees"})
	equal(t, DroppedLines(before, before, ""), nil)
}
