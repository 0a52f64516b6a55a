package agent

import (
	"cmp"
	"encoding/json"
	"net/http"
	"path/filepath"
	"strings"
)

// claudeEvent holds the fields that we read from a line of stream-json.
type claudeEvent struct {
	Type, Subtype string
	Error         string // the CLI's own class of an API error
	ErrorStatus   int    `json:"error_status"`
	IsAPIError    bool   `json:"is_api_error_message"`
	Cwd           string
	Message       claudeMessage
	Event         struct { // the API's own event, passed through
		Type         string
		Message      claudeMessage
		ContentBlock struct{ Type string } `json:"content_block"`
		Usage        claudeTokens
		Delta        struct {
			Text       string
			StopReason string `json:"stop_reason"`
		}
	}

	// The closing "result" event.
	IsError    bool `json:"is_error"`
	Result     string
	Errors     []string
	StopReason string   `json:"stop_reason"`
	APIStatus  int      `json:"api_error_status"`
	Cost       *float64 `json:"total_cost_usd"`
	ModelUsage map[string]struct {
		InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens int64
	}
	Denials []struct {
		Name  string          `json:"tool_name"`
		Input claudeToolInput `json:"tool_input"`
	} `json:"permission_denials"`
}

type claudeMessage struct {
	Model      string
	StopReason string `json:"stop_reason"`
	Usage      claudeTokens
	Content    []struct {
		Type, Text, Name string
		Input            claudeToolInput
	}
}

type claudeTokens struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
}

type claudeToolInput struct {
	FilePath         string `json:"file_path"`
	Command, Pattern string
}

// A claudeStream turns Claude Code's events into a reply or a failure.
// What the model says never decides a failure; only the CLI's own fields do.
type claudeStream struct {
	req  Request
	cwd  string
	text replyText
	live lineWriter // text as it is generated, which the CLI may yet abandon

	inText    bool   // the latest block is text
	midText   bool   // the output token limit cut the text, and the next continues it
	rejected  int    // requests in a row that met a 401
	errorKind string // of the API error that ended the run
	streamed  Usage  // counted on the way, for a run that ends without a result
	result    *claudeEvent
}

func newClaudeStream(req Request) *claudeStream {
	return &claudeStream{req: req, live: lineWriter{onLine: func(line []byte) error {
		req.reportBlock(string(line))
		return nil
	}}}
}

func (s *claudeStream) read(line []byte) error {
	var event claudeEvent
	_ = json.Unmarshal(line, &event) // unknown lines, and fields of another shape, stay empty
	switch {
	case event.Type == "stream_event":
		return s.readPartial(&event)
	case event.Type == "assistant" && event.IsAPIError:
		s.errorKind = event.Error
	case event.Type == "assistant":
		s.rejected = 0
		return s.readMessage(event.Message)
	case event.Type == "result":
		s.result = &event
	case event.Subtype == "init":
		s.cwd = event.Cwd
	case event.Subtype == "api_retry" && event.ErrorStatus == http.StatusUnauthorized:
		// One retry may bring a refreshed token. The other nine only take three minutes.
		if s.rejected++; s.rejected > 1 {
			return failf(NotLoggedIn, "Claude Code's login was rejected (401): %s", loginClaude)
		}
	}
	return nil
}

func (s *claudeStream) readPartial(line *claudeEvent) error {
	switch event := &line.Event; event.Type {
	case "message_start":
		s.streamed.Model = event.Message.Model
		s.streamed.Input += event.Message.Usage.Input
		s.streamed.CacheRead += event.Message.Usage.CacheRead
		s.streamed.CacheWrite += event.Message.Usage.CacheWrite
	case "content_block_start":
		s.inText = event.ContentBlock.Type == "text"
		if strings.HasSuffix(event.ContentBlock.Type, "thinking") {
			s.req.report("thinking")
		}
	case "content_block_delta":
		return s.live.write([]byte(event.Delta.Text))
	case "content_block_stop":
		return s.live.flush()
	case "message_delta":
		s.streamed.Output += event.Usage.Output
		if s.inText {
			s.midText = event.Delta.StopReason == "max_tokens"
		}
	}
	return nil
}

func (s *claudeStream) readMessage(message claudeMessage) error {
	for _, block := range message.Content {
		switch block.Type {
		case "tool_use":
			s.midText = false
			s.req.report(s.describe(block.Name, block.Input))
		case "text":
			if said := s.text.String(); !s.midText && said != "" && !strings.HasSuffix(said, "\n") {
				block.Text = "\n" + block.Text
			}
			s.midText = message.StopReason == "max_tokens" // set here only when not streamed
			if err := s.text.add(block.Text); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *claudeStream) describe(tool string, input claudeToolInput) string {
	verbs := map[string]string{
		"Read": "reading", "Write": "writing", "Edit": "editing",
		"Bash": "running", "Grep": "searching for", "Glob": "listing",
	}
	path := strings.TrimPrefix(input.FilePath, s.cwd+string(filepath.Separator))
	return phrase(cmp.Or(verbs[tool], "using "+tool), cmp.Or(path, input.Command, input.Pattern))
}

func (s *claudeStream) reply() Reply {
	reply := Reply{Text: s.text.String()}
	if s.streamed != (Usage{}) {
		reply.Usage = &s.streamed
	}
	if s.result == nil {
		return reply
	}
	for _, denial := range s.result.Denials {
		reply.Denied = append(reply.Denied, s.describe(denial.Name, denial.Input))
	}
	// Unlike the result's "usage", this covers abandoned responses, as the cost does.
	if len(s.result.ModelUsage) > 0 {
		reply.Usage = &Usage{Cost: s.result.Cost}
	}
	var most int64 = -1
	for model, used := range s.result.ModelUsage {
		reply.Usage.Input += used.InputTokens
		reply.Usage.Output += used.OutputTokens
		reply.Usage.CacheRead += used.CacheReadInputTokens
		reply.Usage.CacheWrite += used.CacheCreationInputTokens
		if used.OutputTokens > most {
			most, reply.Usage.Model = used.OutputTokens, model
		}
	}
	return reply
}

// failure judges a run that ended by itself.
func (s *claudeStream) failure(end ending) error {
	result := s.result
	if result == nil || (!result.IsError && end.code != 0) {
		return failf(Broken, "Claude Code stopped before it finished (%s); if this repeats, run `claude update`", end)
	}
	if !result.IsError {
		return nil
	}
	said := cmp.Or(result.Result, strings.Join(result.Errors, "; "), end.String())
	switch {
	case result.Subtype == "error_max_budget_usd" && result.StopReason == "end_turn":
		return nil // the last request passed the budget, but the reply is whole and paid for
	case result.Subtype == "error_max_budget_usd":
		return failf(OverBudget, "Claude Code reached the $%.2f left in the budget; raise the budget to go on", s.req.BudgetUSD)
	case s.errorKind == "authentication_failed" || result.APIStatus == http.StatusUnauthorized:
		return failf(NotLoggedIn, "Claude Code could not log in (%s): %s", said, loginClaude)
	case s.errorKind == "model_not_found":
		return failf(Broken, "Claude Code cannot use the model (%s); choose another with `murmur8 agent-config set model <name>`", said)
	case s.errorKind == "billing_error":
		return failf(UsageLimit, "Claude Code cannot be paid for (%s); add credit, then resume", said)
	case s.errorKind == "rate_limit",
		// The API reports a spending cap as a plain bad request.
		result.APIStatus == http.StatusBadRequest && strings.Contains(said, "API usage limits"):
		return failf(UsageLimit, "Claude Code reached a usage limit (%s); resume when it has reset", said)
	}
	return failf(Broken, "Claude Code failed: %s", said)
}
