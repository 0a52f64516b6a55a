package mockmodel

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// messages is Anthropic's Messages API, which Claude Code speaks.
type messages struct{}

func (messages) parse(body gjson.Result) (req Request) {
	for _, tool := range body.Get("tools").Array() {
		req.count(tool)
		req.Tools = append(req.Tools, tool.Get("name").Str)
	}
	for _, block := range blocksOf(body.Get("system")) {
		if text := block.Get("text").Str; !strings.HasPrefix(text, "x-anthropic-billing-header") {
			req.count(block)
			req.hear("system", text)
		}
	}
	for _, message := range body.Get("messages").Array() {
		for _, block := range blocksOf(message.Get("content")) {
			req.count(block)
			switch {
			case block.Get("type").Str == "tool_use":
				req.called(block.Get("id").Str, block.Get("name").Str)
			case block.Get("type").Str == "tool_result":
				req.returned(block.Get("tool_use_id").Str, textOf(block.Get("content")), block.Get("is_error").Bool())
			case message.Get("role").Str != "assistant":
				req.hear("user", block.Get("text").Str)
			}
		}
	}
	return req
}

// blocksOf reads a list of content blocks, for which the API also accepts a string.
func blocksOf(content gjson.Result) []gjson.Result {
	if content.Type == gjson.String {
		content = gjson.Parse(`{"type":"text","text":` + content.Raw + `}`)
	}
	return content.Array()
}

func (messages) send(w http.ResponseWriter, a answer) {
	var content []object
	stop := "end_turn"
	if a.Text != "" {
		content = append(content, object{"type": "text", "text": a.Text})
	}
	for i, call := range a.Calls {
		content = append(content, object{"type": "tool_use", "id": "toolu_" + a.callID(i), "name": call.Tool, "input": call.Input})
		stop = "tool_use"
	}
	message := object{
		"id": fmt.Sprint("msg_", a.id), "type": "message", "role": "assistant", "model": a.model,
		"content": content, "stop_reason": cmp.Or(a.Stop, stop),
		"usage": object{
			"input_tokens":                1, // real replies, too, leave a few tokens past the last cache mark
			"cache_creation_input_tokens": a.New,
			"cache_read_input_tokens":     a.Cached,
			"output_tokens":               a.Output,
		},
	}
	switch {
	case a.stream:
		streamMessage(w, message, content, a.Cut)
	case a.Cut:
		panic(http.ErrAbortHandler)
	default: // how Claude Code asks again after a broken stream
		writeJSON(w, http.StatusOK, message)
	}
}

func streamMessage(w http.ResponseWriter, message object, content []object, cut bool) {
	stop := message["stop_reason"]
	message["content"], message["stop_reason"] = []object{}, nil
	writeEvent(w, "message_start", object{"message": message})
	for i, block := range content {
		deltaType, field, whole := "text_delta", "text", ""
		if text, ok := block["text"].(string); ok {
			whole, block["text"] = text, ""
		} else {
			deltaType, field = "input_json_delta", "partial_json"
			whole, block["input"] = string(compact(block["input"])), object{}
		}
		writeEvent(w, "content_block_start", object{"index": i, "content_block": block})
		for _, piece := range pieces(whole) {
			writeEvent(w, "content_block_delta", object{"index": i, "delta": object{"type": deltaType, field: piece}})
		}
		if cut && i == len(content)-1 {
			return
		}
		writeEvent(w, "content_block_stop", object{"index": i})
	}
	writeEvent(w, "message_delta", object{"delta": object{"stop_reason": stop}, "usage": message["usage"]})
	writeEvent(w, "message_stop", object{})
}

func (messages) refusal(status int, message string) object {
	kinds := map[int]string{400: "invalid_request_error", 401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error", 529: "overloaded_error"}
	return object{"type": "error", "error": object{"type": cmp.Or(kinds[status], "api_error"), "message": message}}
}
