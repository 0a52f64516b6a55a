// Package mockmodel stands in for a model behind a real agent CLI: a scripted
// Anthropic Messages server on loopback, which measures what it is sent.
package mockmodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// A Script decides the model's next turn.
type Script func(Request) Turn

// Turn is the answer to one request.
type Turn struct {
	Text  string
	Calls []Call
	Stop  string // the stop reason, when it is not the natural one
	Cut   bool   // the connection closes before the message ends

	Status int // an HTTP error, with Text as its message
	Header http.Header
}

// Call is one use of a tool.
type Call struct {
	Tool  string
	Input map[string]string
}

// Turns answers requests in order, and repeats the last turn.
func Turns(turns ...Turn) Script {
	next := 0
	return func(Request) Turn {
		next++
		return turns[min(next, len(turns))-1]
	}
}

// Server is a running model.
type Server struct {
	url    string
	script Script

	mu       sync.Mutex
	requests []Request
	figures  Figures
}

// Start serves the script until the test ends. The test must be Isolated.
func Start(t testing.TB, script Script) *Server {
	t.Helper()
	if !inside() {
		t.Fatal("an agent CLI may only be driven inside mockmodel.Isolated")
	}
	s := &Server{script: script}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", s.answer)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

// Dummy credentials for Env.
const (
	APIKey     = "ANTHROPIC_API_KEY=dummy"
	OAuthToken = "CLAUDE_CODE_OAUTH_TOKEN=dummy" // what a subscription gives
)

// Env points Claude Code at this server, logged in with APIKey or OAuthToken.
func (s *Server) Env(login string) []string { return []string{"ANTHROPIC_BASE_URL=" + s.url, login} }

// Requests returns the requests so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Figures returns the totals so far.
func (s *Server) Figures() Figures {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.figures
}

type object = map[string]any

func (s *Server) answer(w http.ResponseWriter, r *http.Request) {
	req, err := parseRequest(r.Body)
	if err != nil {
		writeError(w, http.StatusBadRequest, err.Error())
		return
	}
	turn, cost, id := s.play(req)
	maps.Copy(w.Header(), turn.Header)
	if turn.Status != 0 {
		writeError(w, turn.Status, turn.Text)
		return
	}

	var content []object
	stop := "end_turn"
	if turn.Text != "" {
		content = append(content, object{"type": "text", "text": turn.Text})
	}
	for i, call := range turn.Calls {
		content = append(content, object{"type": "tool_use", "id": fmt.Sprintf("toolu_%d_%d", id, i), "name": call.Tool, "input": call.Input})
		stop = "tool_use"
	}
	message := object{
		"id": fmt.Sprint("msg_", id), "type": "message", "role": "assistant", "model": req.Model,
		"content": content, "stop_reason": cmp.Or(turn.Stop, stop), "usage": cost.usage(),
	}
	switch {
	case req.stream:
		writeStream(w, message, content, turn.Cut)
	case turn.Cut:
		panic(http.ErrAbortHandler)
	default: // how Claude Code asks again after a broken stream
		writeJSON(w, http.StatusOK, message)
	}
}

func (s *Server) play(req Request) (turn Turn, cost Figures, id int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	turn = s.script(req)
	cost = measure(s.requests, req, turn)
	s.requests = append(s.requests, req)
	s.figures.add(cost)
	return turn, cost, len(s.requests)
}

func writeStream(w http.ResponseWriter, message object, content []object, cut bool) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(kind string, event object) {
		event["type"] = kind
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, compact(event))
	}
	stop := message["stop_reason"]
	message["content"], message["stop_reason"] = []object{}, nil
	send("message_start", object{"message": message})
	for i, block := range content {
		deltaType, field, whole := "text_delta", "text", ""
		if text, ok := block["text"].(string); ok {
			whole, block["text"] = text, ""
		} else {
			deltaType, field = "input_json_delta", "partial_json"
			whole, block["input"] = string(compact(block["input"])), object{}
		}
		send("content_block_start", object{"index": i, "content_block": block})
		// Small pieces, as a model sends them, but a bounded number.
		for piece := range slices.Chunk([]rune(whole), max(50, len(whole)/500)) {
			send("content_block_delta", object{"index": i, "delta": object{"type": deltaType, field: string(piece)}})
		}
		if cut && i == len(content)-1 {
			return
		}
		send("content_block_stop", object{"index": i})
	}
	send("message_delta", object{"delta": object{"stop_reason": stop}, "usage": message["usage"]})
	send("message_stop", object{})
}

func writeError(w http.ResponseWriter, status int, message string) {
	kinds := map[int]string{400: "invalid_request_error", 401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error", 529: "overloaded_error"}
	writeJSON(w, status, object{"type": "error", "error": object{"type": cmp.Or(kinds[status], "api_error"), "message": message}})
}

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the CLI may have been stopped
}
