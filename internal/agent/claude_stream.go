package agent

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// claudeEvent holds the fields that we read from a line of stream-json.
type claudeEvent struct {
	Type, Subtype string
	Error         string // the CLI's own class of an API error
	ErrorStatus   int    `json:"error_status"`
	IsAPIError    bool   `json:"is_api_error_message"`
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
		Input json.RawMessage `json:"tool_input"`
	} `json:"permission_denials"`
}

type claudeMessage struct {
	Model      string
	StopReason string `json:"stop_reason"`
	Usage      claudeTokens
	Content    []struct {
		Type, Text, Name string
		Input            json.RawMessage
	}
}

type claudeTokens struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
}

// A claudeCall turns Claude Code's events into a reply or a failure.
type claudeCall struct {
	*transcript
	inText    bool   // the latest block is text
	errorKind string // of the API error that ended the run
	result    *claudeEvent
}

func (s *claudeCall) read(line []byte) error {
	var event claudeEvent
	_ = json.Unmarshal(line, &event) // unknown lines, and fields of another shape, stay empty
	switch {
	case event.Type == "stream_event":
		return s.readPartial(&event)
	case event.Type == "assistant" && event.IsAPIError:
		s.errorKind = event.Error
	case event.Type == "assistant":
		s.refusals = 0
		return s.readMessage(event.Message)
	case event.Type == "result":
		s.result = &event
	case event.Subtype == "api_retry" && event.ErrorStatus == http.StatusUnauthorized:
		return s.retrying(s.notLoggedIn("401"))
	}
	return nil
}

func (s *claudeCall) readPartial(line *claudeEvent) error {
	switch event := &line.Event; event.Type {
	case "message_start":
		s.usage.Model = event.Message.Model
		s.usage.Input += event.Message.Usage.Input
		s.usage.CacheRead += event.Message.Usage.CacheRead
		s.usage.CacheWrite += event.Message.Usage.CacheWrite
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
		s.usage.Output += event.Usage.Output
		if s.inText {
			s.midText = event.Delta.StopReason == "max_tokens"
		}
	}
	return nil
}

func (s *claudeCall) readMessage(message claudeMessage) error {
	for _, block := range message.Content {
		switch block.Type {
		case "tool_use":
			s.midText = false
			s.req.report(s.describe(block.Name, gjson.ParseBytes(block.Input)))
		case "text":
			if err := s.say(block.Text); err != nil {
				return err
			}
			s.midText = message.StopReason == "max_tokens" // set here only when not streamed
		}
	}
	return nil
}

func (s *claudeCall) conclude(end ending) error {
	if s.result == nil {
		return s.stopped(end)
	}
	for _, denial := range s.result.Denials {
		s.denied = append(s.denied, s.describe(denial.Name, gjson.ParseBytes(denial.Input)))
	}
	s.countResult()
	return s.failure(end)
}

// countResult replaces what was counted on the way. Unlike the result's
// "usage", its "modelUsage" covers abandoned responses, as the cost does.
func (s *claudeCall) countResult() {
	if len(s.result.ModelUsage) > 0 {
		s.usage = Usage{Cost: s.result.Cost}
	}
	for model, used := range s.result.ModelUsage {
		s.count(Usage{
			Input: used.InputTokens, Output: used.OutputTokens, Model: model,
			CacheRead: used.CacheReadInputTokens, CacheWrite: used.CacheCreationInputTokens,
		})
	}
}

func (s *claudeCall) failure(end ending) error {
	result := s.result
	if !result.IsError && end.code != 0 {
		return s.stopped(end)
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
		return s.notLoggedIn(said)
	case s.errorKind == "model_not_found":
		return failf(Broken, "Claude Code cannot use the model (%s); choose another with `murmur8 agent-config set model <name>`", said)
	case s.errorKind == "billing_error":
		return failf(UsageLimit, "Claude Code cannot be paid for (%s); add credit, then resume", said)
	case s.errorKind == "rate_limit",
		// The API reports a spending cap as a plain bad request.
		result.APIStatus == http.StatusBadRequest && strings.Contains(said, "API usage limits"):
		return s.limited(said)
	}
	return s.broken(said)
}
