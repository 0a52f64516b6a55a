package history

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"io"
	"strings"

	"github.com/tidwall/gjson"
)

// WriteJSON writes the entries as they are stored, with no final newline.
func WriteJSON(w io.Writer, entries []*Stored) error {
	out := bufio.NewWriterSize(w, 64<<10)
	_ = out.WriteByte('[') // Flush reports any error
	for i, e := range entries {
		if i > 0 {
			_ = out.WriteByte(',')
		}
		raw := e.JSON
		if !strings.HasPrefix(raw, "{\n    \"") { // laying out costs more than all else
			raw = indented(raw)
		}
		_, _ = out.WriteString("\n  ")
		_, _ = out.WriteString(raw)
	}
	if len(entries) > 0 {
		_ = out.WriteByte('\n')
	}
	_ = out.WriteByte(']')
	return out.Flush()
}

// WriteCSV writes a row for each entry, with no final newline.
func WriteCSV(w io.Writer, entries []*Stored) error {
	var text bytes.Buffer
	out := csv.NewWriter(&text)
	_ = out.Write([]string{"slug", "status", "startedAt", "completedAt", "totalDurationMs", "failedStage", "pausedAfter"}) // a buffer never fails
	for _, e := range entries {
		stored := func(key string) string { return gjson.Get(e.JSON, key).String() }
		row := []string{e.Slug, e.Status, stored("startedAt"), stored("completedAt"), stored("totalDurationMs"), e.FailedStage, e.PausedAfter}
		for i, cell := range row {
			if cell != "" && strings.ContainsRune("=+-@\t\r", rune(cell[0])) {
				row[i] = "'" + cell // or a spreadsheet would run it as a formula
			}
		}
		_ = out.Write(row)
	}
	out.Flush()
	_, err := w.Write(bytes.TrimSuffix(text.Bytes(), []byte("\n")))
	return err
}
