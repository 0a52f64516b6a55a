package mockmodel

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
)

// Request is what the model is shown.
type Request struct {
	Model   string
	System  string
	Tools   []string
	Prompt  string   // all text that is not the model's own or a tool's
	Results []Result // of the model's calls so far, in the order of the calls

	input  []byte // what counts as input; see Figures
	stream bool
}

// Result is what a tool returned.
type Result struct {
	Tool, Text string
	Failed     bool
}

// blocks is a list of content blocks, for which the API also accepts a string.
type blocks []object

func (b *blocks) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*b = blocks{{"type": "text", "text": text}}
		return nil
	}
	return json.Unmarshal(data, (*[]object)(b))
}

func parseRequest(r io.Reader) (Request, error) {
	var body struct {
		Model         string
		Stream        bool
		Tools, System blocks
		Messages      []struct {
			Role    string
			Content blocks
		}
	}
	if err := json.NewDecoder(r).Decode(&body); err != nil {
		return Request{}, err
	}
	req := Request{Model: body.Model, stream: body.Stream}
	for _, tool := range body.Tools {
		req.count(tool)
		req.Tools = append(req.Tools, field(tool, "name"))
	}
	for _, block := range body.System {
		if text := field(block, "text"); !strings.HasPrefix(text, "x-anthropic-billing-header") {
			req.count(block)
			req.System += text + "\n"
		}
	}
	calls := map[any]int{} // results come back in any order
	for _, message := range body.Messages {
		for _, block := range message.Content {
			req.count(block)
			switch {
			case block["type"] == "tool_use":
				calls[block["id"]] = len(req.Results)
				req.Results = append(req.Results, Result{Tool: field(block, "name")})
			case block["type"] == "tool_result":
				result := &req.Results[calls[block["tool_use_id"]]]
				result.Text, result.Failed = field(block, "content"), block["is_error"] == true
			case message.Role != "assistant":
				req.Prompt += field(block, "text") + "\n"
			}
		}
	}
	return req, nil
}

func (r *Request) count(block object) {
	delete(block, "cache_control")
	r.input = append(r.input, compact(block)...)
}

// field returns a string as it is, and any other value as JSON.
func field(block object, key string) string {
	if text, ok := block[key].(string); ok {
		return text
	}
	return string(compact(block[key]))
}

func compact(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // only strings, numbers, maps and slices get here
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}
