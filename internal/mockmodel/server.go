// Package mockmodel stands in for a model behind a real agent CLI: a scripted
// server on loopback, which speaks each vendor's API and measures what it is sent.
package mockmodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// A Script decides the model's next turn.
type Script func(Request) Turn

// Turn is the answer to one request.
type Turn struct {
	Text  string
	Calls []Call
	Stop  string // the stop reason, when it is not the natural one
	Cut   bool   // the connection closes before the message ends
	// Paced makes the reply take its modelled time, so that requests which overlap do so on the clock.
	Paced bool

	Status int // an HTTP error, with Text as its message
	Header http.Header
}

// Call is one use of a tool.
type Call struct {
	Tool  string
	Input map[string]any
}

// freeform is the key of the Input of a tool that takes plain text.
const freeform = ""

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
	cached   []Request // those whose reply has begun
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
	mux.Handle("POST /v1/messages", s.serve(messages{}))
	mux.Handle("POST /v1/chat/completions", s.serve(chat{}))
	mux.Handle("POST /v1/responses", s.serve(responses{}))
	mux.Handle("POST /v1beta/models/{call}", s.serve(gemini{}))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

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

// An api is one vendor's way to carry requests and turns.
type api interface {
	parse(body gjson.Result) Request
	send(w http.ResponseWriter, a answer)
	refusal(status int, message string) object
}

// An answer is a turn on its way out.
type answer struct {
	Turn
	Tokens
	id     int
	model  string
	stream bool
}

func (a answer) callID(i int) string { return fmt.Sprintf("%d_%d", a.id, i) }

func (s *Server) serve(via api) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		data, err := io.ReadAll(r.Body)
		if err != nil || !gjson.ValidBytes(data) {
			writeJSON(w, http.StatusBadRequest, via.refusal(http.StatusBadRequest, "the body is not JSON"))
			return
		}
		body := gjson.ParseBytes(data)
		req := via.parse(body)
		inPath, _, _ := strings.Cut(r.PathValue("call"), ":")
		req.Model, req.stream = cmp.Or(inPath, body.Get("model").Str), body.Get("stream").Bool()
		a := s.play(req)
		maps.Copy(w.Header(), a.Header)
		if a.Status != 0 {
			writeJSON(w, a.Status, via.refusal(a.Status, a.Text))
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		via.send(w, a)
	}
}

func (s *Server) play(req Request) answer {
	s.mu.Lock()
	turn := s.script(req)
	cost := measure(s.cached, req, turn)
	s.requests = append(s.requests, req)
	s.figures.add(cost)
	id := len(s.requests)
	if turn.Paced {
		s.mu.Unlock()
		time.Sleep(requestDelay)
		s.mu.Lock()
	}
	s.cached = append(s.cached, req)
	s.mu.Unlock()
	time.Sleep(cost.Waited - requestDelay)
	return answer{turn, cost.Tokens(), id, req.Model, req.stream}
}

// pieces cuts text small, as a model sends it, but into a bounded number.
func pieces(text string) (all []string) {
	for piece := range slices.Chunk([]rune(text), max(50, len(text)/500)) {
		all = append(all, string(piece))
	}
	return all
}

func writeEvent(w io.Writer, kind string, event object) {
	event["type"] = kind
	fmt.Fprintf(w, "event: %s\n", kind)
	writeData(w, event)
}

func writeData(w io.Writer, data object) { fmt.Fprintf(w, "data: %s\n\n", compact(data)) }

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the CLI may have been stopped
}
