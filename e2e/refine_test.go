package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// telemetry-lineage AC-5, R5: a refinement reports diffs, not whole files.
func TestTelemetryOfARefinement(t *testing.T) {
	t.Parallel()
	type payload struct {
		RunID, ParentRunID, Type, FeatureSpec string
		Diffs                                 []struct{ Path, Diff string }
	}
	received := make(chan payload, 2)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var p payload
		_ = json.NewDecoder(r.Body).Decode(&p)
		received <- p
	}))
	defer server.Close()
	s := newShop(t)
	s.env = append(s.env, "MURMUR8_TELEMETRY_URL="+server.URL)
	s.must(implement + `; murmur8 refine bulk --feedback "Round up" --yes; murmur8 answer bulk approve; murmur8 answer bulk proceed`)
	if len(received) != 2 {
		t.Fatalf("got %d reports, want one for each run", len(received))
	}
	first, second := <-received, <-received
	if first.Type != "feature" || first.FeatureSpec == "" || second.Type != "refinement" || second.ParentRunID != first.RunID || second.FeatureSpec != "" {
		t.Errorf("got %+v, then %+v", first, second)
	}
	if len(second.Diffs) != 3 || !strings.Contains(second.Diffs[0].Diff, "+| R2") || strings.Contains(second.Diffs[0].Diff, "Coupons") {
		t.Errorf("want diffs of the spec, the story and the test, got %+v", second.Diffs)
	}
}
