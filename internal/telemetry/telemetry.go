// Package telemetry sends a record of each run to the user's own server.
// It is off unless MURMUR8_TELEMETRY_URL is set.
package telemetry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"murmur8/internal/history"
	"murmur8/internal/plain"
)

// Diff is what a refinement changed in one file.
type Diff struct {
	Path string `json:"path"`
	Diff string `json:"diff"`
}

// Report sends a finished run, or queues it for later. It returns one line for
// the user, which is "" when telemetry is off.
func Report(ctx context.Context, root string, e history.Entry, diffs []Diff) (message string) {
	return Load(root).report(ctx, root, e, diffs)
}

func (s Settings) report(ctx context.Context, root string, e history.Entry, diffs []Diff) string {
	if s.URL == nil {
		return ""
	}
	if e.RunID == "" {
		e.RunID = uuid.NewString()
	}
	return "[murmur8] telemetry " + plain.OneLine(s.deliver(ctx, root, e, diffs))
}

func (s Settings) deliver(ctx context.Context, root string, e history.Entry, diffs []Diff) string {
	body, err := payload(ctx, root, e, diffs)
	if err != nil {
		return fmt.Sprintf("NOT recorded: %v (not queued)", err)
	}
	id, err := s.send(ctx, body)
	switch {
	case err == nil && id == "":
		return "recorded"
	case err == nil:
		return "recorded as " + id
	case isFinal(err):
		return fmt.Sprintf("NOT recorded: %v (not queued)", err)
	}
	if queueErr := s.enqueue(e.RunID, body); queueErr != nil {
		return fmt.Sprintf("NOT recorded: %v (not queued: %v)", err, queueErr)
	}
	return fmt.Sprintf("NOT recorded: %v (queued; `murmur8 validate` sends it again)", err)
}

// A refusal is an answer other than 2xx.
type refusal struct {
	status int
	body   string
}

func (r refusal) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", r.status, r.body))
	switch {
	case r.status == http.StatusUnauthorized || r.status == http.StatusForbidden:
		text += "; check MURMUR8_TELEMETRY_KEY"
	case r.status/100 == 3:
		text += "; redirects are not followed, so set MURMUR8_TELEMETRY_URL to the final address"
	}
	return text
}

// isFinal reports whether the fault is in the payload, so that no resend can help.
func isFinal(err error) bool {
	r, _ := errors.AsType[refusal](err)
	switch r.status {
	case http.StatusBadRequest, http.StatusConflict, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return true
	}
	_, isSecret := errors.AsType[leak](err)
	return isSecret
}

// send posts one payload, unless it holds a secret, and returns the server's id for it.
func (s Settings) send(ctx context.Context, body []byte) (id string, err error) {
	if err := findSecret(gjson.ParseBytes(body), "", s.key); err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL.String(), bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	if s.key != "" {
		request.Header.Set("Authorization", "Bearer "+s.key)
	}
	client := http.Client{
		Timeout:       s.timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		if failure.Timeout() {
			return "", fmt.Errorf("%s did not answer within %s", s.URL.Host, s.timeout)
		}
		return "", failure.Err // without the URL, whose query may hold a token
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // the status decides
	if response.StatusCode/100 != 2 {
		return "", refusal{response.StatusCode, s.excerpt(string(answer))}
	}
	return s.excerpt(gjson.GetBytes(answer, "id").String()), nil
}

// excerpt shortens a server's text, which may echo the key.
func (s Settings) excerpt(text string) string {
	if s.key != "" {
		text = strings.ReplaceAll(text, s.key, "****")
	}
	return fmt.Sprintf("%.300s", plain.OneLine(text))
}
