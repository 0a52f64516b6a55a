package mockmodel

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// openAI is what OpenAI's two APIs have in common.
type openAI struct{}

func (openAI) refusal(status int, message string) object {
	codes := map[int]string{401: "invalid_api_key", 404: "model_not_found", 429: "rate_limit_exceeded"}
	return object{"error": object{"type": "invalid_request_error", "code": codes[status], "message": message}}
}

// chat is the Chat Completions API, which Copilot CLI and opencode speak.
type chat struct{ openAI }

func (chat) parse(body gjson.Result) (req Request) {
	for _, tool := range body.Get("tools").Array() {
		req.count(tool)
		req.Tools = append(req.Tools, tool.Get(tool.Get("type").Str+".name").Str)
	}
	for _, message := range body.Get("messages").Array() {
		req.count(message)
		text := textOf(message.Get("content"))
		req.hear(message.Get("role").Str, text)
		req.returned(message.Get("tool_call_id").Str, text, false)
		for _, call := range message.Get("tool_calls").Array() {
			req.called(call.Get("id").Str, call.Get(call.Get("type").Str+".name").Str)
		}
	}
	return req
}

func (chat) send(w http.ResponseWriter, a answer) {
	chunk := func(delta object, finish, usage any) {
		writeData(w, object{
			"id": fmt.Sprint("chatcmpl_", a.id), "object": "chat.completion.chunk", "model": a.model, "usage": usage,
			"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}},
		})
	}
	finish := "stop"
	for _, piece := range pieces(a.Text) {
		chunk(object{"role": "assistant", "content": piece}, nil, nil)
	}
	for i, call := range a.Calls {
		function := object{"name": call.Tool, "arguments": string(compact(call.Input))}
		chunk(object{"role": "assistant", "tool_calls": []object{{"index": i, "id": "call_" + a.callID(i), "type": "function", "function": function}}}, nil, nil)
		finish = "tool_calls"
	}
	if a.Cut {
		return
	}
	chunk(object{}, cmp.Or(a.Stop, finish), object{
		"prompt_tokens": a.New + a.Cached, "prompt_tokens_details": object{"cached_tokens": a.Cached},
		"completion_tokens": a.Output, "total_tokens": a.New + a.Cached + a.Output,
	})
	fmt.Fprint(w, "data: [DONE]\n\n")
}

// responses is the Responses API, which Codex speaks.
type responses struct{ openAI }

func (responses) parse(body gjson.Result) (req Request) {
	var offer func(tools gjson.Result)
	offer = func(tools gjson.Result) {
		for _, tool := range tools.Array() {
			if inner := tool.Get("tools"); inner.Exists() {
				offer(inner)
			} else {
				req.Tools = append(req.Tools, cmp.Or(tool.Get("name").Str, tool.Get("type").Str))
			}
		}
	}
	for _, tool := range body.Get("tools").Array() {
		req.count(tool)
	}
	offer(body.Get("tools"))
	if instructions := body.Get("instructions"); instructions.Str != "" {
		req.count(instructions)
		req.hear("system", instructions.Str)
	}
	for _, item := range body.Get("input").Array() {
		req.count(item)
		offer(item.Get("tools"))
		switch kind := item.Get("type").Str; {
		case strings.HasSuffix(kind, "_call"):
			req.called(item.Get("call_id").Str, item.Get("name").Str)
		case strings.HasSuffix(kind, "_call_output"):
			req.returned(item.Get("call_id").Str, textOf(item.Get("output")), false)
		default:
			req.hear(item.Get("role").Str, textOf(item.Get("content")))
		}
	}
	return req
}

func (responses) send(w http.ResponseWriter, a answer) {
	response := object{"id": fmt.Sprint("resp_", a.id), "model": a.model}
	writeEvent(w, "response.created", object{"response": response})
	var output []object
	if a.Text != "" {
		output = append(output, object{
			"type": "message", "id": fmt.Sprint("msg_", a.id), "role": "assistant",
			"content": []object{{"type": "output_text", "text": a.Text}},
		})
	}
	for i, call := range a.Calls {
		item := object{"type": "function_call", "call_id": "call_" + a.callID(i), "name": call.Tool}
		if text, ok := call.Input[freeform]; ok {
			item["type"], item["input"] = "custom_tool_call", text
		} else {
			item["arguments"] = string(compact(call.Input))
		}
		output = append(output, item)
	}
	for i, item := range output {
		if a.Cut && i == len(output)-1 {
			return
		}
		writeEvent(w, "response.output_item.done", object{"output_index": i, "item": item})
	}
	response["status"], response["output"] = "completed", output
	response["usage"] = object{
		"input_tokens": a.New + a.Cached, "input_tokens_details": object{"cached_tokens": a.Cached},
		"output_tokens": a.Output, "total_tokens": a.New + a.Cached + a.Output,
	}
	writeEvent(w, "response.completed", object{"response": response})
}
