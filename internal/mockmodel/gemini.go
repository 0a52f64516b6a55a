package mockmodel

import (
	"cmp"
	"net/http"

	"github.com/tidwall/gjson"
)

// gemini is Google's generateContent API, which Gemini CLI speaks.
type gemini struct{}

func (gemini) parse(body gjson.Result) (req Request) {
	for _, tool := range body.Get("tools.#.functionDeclarations|@flatten").Array() {
		req.count(tool)
		req.Tools = append(req.Tools, tool.Get("name").Str)
	}
	for _, part := range body.Get("systemInstruction.parts").Array() {
		req.count(part)
		req.hear("system", part.Get("text").Str)
	}
	for _, content := range body.Get("contents").Array() {
		for _, part := range content.Get("parts").Array() {
			req.count(part)
			if call := part.Get("functionCall"); call.Exists() {
				req.called(call.Get("id").Str, call.Get("name").Str)
			} else if result := part.Get("functionResponse"); result.Exists() {
				failure := result.Get("response.error")
				req.returned(result.Get("id").Str, result.Get("response.output").String()+failure.String(), failure.Exists())
			} else {
				req.hear(content.Get("role").Str, part.Get("text").Str)
			}
		}
	}
	return req
}

func (gemini) send(w http.ResponseWriter, a answer) {
	var parts []object
	for _, piece := range pieces(a.Text) {
		parts = append(parts, object{"text": piece})
	}
	for i, call := range a.Calls {
		parts = append(parts, object{"functionCall": object{"id": "call_" + a.callID(i), "name": call.Tool, "args": call.Input}})
	}
	for i, part := range parts {
		candidate := object{"content": object{"role": "model", "parts": []object{part}}}
		frame := object{"candidates": []object{candidate}}
		if i == len(parts)-1 && !a.Cut {
			candidate["finishReason"] = cmp.Or(a.Stop, "STOP")
			frame["usageMetadata"] = object{
				"promptTokenCount": a.New + a.Cached, "cachedContentTokenCount": a.Cached,
				"candidatesTokenCount": a.Output, "totalTokenCount": a.New + a.Cached + a.Output,
			}
		}
		writeData(w, frame)
	}
}

func (gemini) refusal(status int, message string) object {
	names := map[int]string{400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}
	return object{"error": object{"code": status, "status": cmp.Or(names[status], "INTERNAL"), "message": message}}
}
