package mockmodel

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Request is what the model is shown, whichever API carried it.
type Request struct {
	Model   string
	System  string
	Tools   []string
	Prompt  string   // all text that is not the model's own or a tool's
	Results []Result // of the model's calls so far, in the order of the calls

	input  []byte // what counts as input; see Figures
	marks  []int  // where in input the CLI asks for a cache entry to end
	stream bool
}

// Result is what a tool returned.
type Result struct {
	Tool, Text string
	Failed     bool // only the Messages and Gemini APIs mark a failure

	id string
}

// Shows reports whether the model was sent this picture.
func (r Request) Shows(picture []byte) bool {
	return bytes.Contains(r.input, []byte(base64.StdEncoding.EncodeToString(picture)))
}

func (r Request) shown() string { return r.System + r.Prompt }

type object = map[string]any

func (r *Request) count(part gjson.Result) {
	value := part.Value()
	if block, ok := value.(object); ok {
		delete(block, "cache_control")
		if block["role"] != nil {
			delete(block, "id") // Codex numbers its messages, which the model does not see
		}
	}
	r.input = append(r.input, compact(value)...)
	if part.Get("cache_control").Exists() {
		r.marks = append(r.marks, len(r.input))
	}
}

func (r *Request) hear(role, text string) {
	switch role {
	case "system", "developer":
		r.System += text + "\n"
	case "user":
		r.Prompt += text + "\n"
	}
}

func (r *Request) called(id, tool string) { r.Results = append(r.Results, Result{Tool: tool, id: id}) }

// returned goes by id, because results come back in any order.
func (r *Request) returned(id, text string, failed bool) {
	if i := slices.IndexFunc(r.Results, func(result Result) bool { return result.id == id }); i >= 0 {
		r.Results[i].Text, r.Results[i].Failed = text, failed
	}
}

// textOf reads content that is a string or a list of text blocks.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.String()
	}
	var texts []string
	for _, text := range content.Get("#.text").Array() {
		texts = append(texts, text.Str)
	}
	return strings.Join(texts, "\n")
}

func compact(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // only strings, numbers, maps and slices get here
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}
