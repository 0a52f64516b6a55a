package report

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // for the page
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"strings"
	"time"
	"unicode"

	"murmur8/internal/history"
)

var (
	//go:embed page.tmpl
	pageTemplate string
	//go:embed page.css
	styleSheet string
)

// openFeatures is how many features a page may have for all of them to start unfolded.
const openFeatures = 3

// IsPage reports whether a file that starts so is a report.
func IsPage(start []byte) bool {
	return bytes.Contains(start, []byte(`<meta name="generator" content="murmur8">`))
}

// HTML renders the page. It has no script, and its policy allows nothing but its own style sheet.
func (r *Report) HTML() ([]byte, error) {
	page, err := template.New("page").Funcs(template.FuncMap{
		"around": around, "capital": capital, "money": history.Money, "percent": func(x float64) string { return fmt.Sprintf("%.2f%%", x) },
		"duration": func(ms int64) string { return duration(float64(ms)) },
		"date":     func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") },
	}).Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	features, faults := make([]template.HTML, len(r.Features)), make([]error, len(r.Features))
	inParallel(len(features), func(i int) {
		var text strings.Builder
		faults[i] = page.ExecuteTemplate(&text, "feature", map[string]any{"F": r.Features[i], "IsOpen": len(features) <= openFeatures})
		features[i] = template.HTML(text.String())
	})
	digest := sha256.Sum256([]byte(styleSheet))
	var text bytes.Buffer
	err = page.Execute(&text, map[string]any{
		"R": r, "Features": features, "Style": template.CSS(styleSheet), "StyleDigest": base64.StdEncoding.EncodeToString(digest[:]),
	})
	return bytes.Map(visible, text.Bytes()), errors.Join(append(faults, err)...)
}

// around splits text into what is before a part, the part, and the rest; or not at all.
func around(text, part string) []string {
	if before, after, found := strings.Cut(text, " "+part+" "); found {
		return []string{before + " ", part, " " + after}
	}
	return []string{text}
}

// visible puts a mark in place of control characters and of those that reorder text, with which a diff could lie.
func visible(r rune) rune {
	if r >= ' ' && r < 0x7f || r == '\n' || r == '\t' || !unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
		return r
	}
	return unicode.ReplacementChar
}
