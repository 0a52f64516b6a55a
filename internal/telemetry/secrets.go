package telemetry

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/DefangLabs/secret-detector/pkg/detectors/aws"
	"github.com/DefangLabs/secret-detector/pkg/detectors/github"
	"github.com/DefangLabs/secret-detector/pkg/detectors/jwt"
	"github.com/DefangLabs/secret-detector/pkg/detectors/mailchimp"
	"github.com/DefangLabs/secret-detector/pkg/detectors/npm"
	"github.com/DefangLabs/secret-detector/pkg/detectors/sendgrid"
	"github.com/DefangLabs/secret-detector/pkg/detectors/slack"
	"github.com/DefangLabs/secret-detector/pkg/detectors/square"
	"github.com/DefangLabs/secret-detector/pkg/detectors/stripe"
	"github.com/DefangLabs/secret-detector/pkg/detectors/twilio"
	"github.com/DefangLabs/secret-detector/pkg/secrets"
	"github.com/google/uuid"
	"github.com/tidwall/gjson"
)

// A secret is known by its kind and place. Its value is never kept.
type secret struct{ category, location string }

func (s secret) Error() string {
	return fmt.Sprintf("blocked by a possible secret (%s) in %s", s.category, s.location)
}

// findSecret checks every string in a payload, and returns the first secret.
func findSecret(value gjson.Result, location, apiKey string) error {
	if !value.IsObject() && !value.IsArray() {
		return nil
	}
	for key, child := range value.ForEach {
		if category := newScanner().category(key.Str, apiKey); category != "" {
			return secret{category, "a field name"}
		}
		at := strings.TrimPrefix(location+"."+key.String(), ".")
		for i, line := range strings.Split(key.Str+": "+child.Str, "\n") {
			if category := newScanner().category(line, apiKey); category != "" {
				return secret{category, fmt.Sprintf("%s, line %d", labelled(at, value), i+1)}
			}
		}
		if err := findSecret(child, at, apiKey); err != nil {
			return err
		}
	}
	return nil
}

// labelled adds the name of a story or a diff to its location.
// The name comes first in the payload, so it has already passed the scan.
func labelled(location string, parent gjson.Result) string {
	name := parent.Get("title").Str + parent.Get("path").Str
	if name == "" || !strings.HasSuffix(location, ".content") && !strings.HasSuffix(location, ".diff") {
		return location
	}
	return location + " (" + name + ")"
}

// A rule's pattern captures the value that would be the secret.
type rule struct {
	category string
	pattern  *regexp.Regexp
	confirm  func(value string) bool // nil if the match is enough
}

type scanner struct {
	vendors           []secrets.Detector
	rules             []rule
	word, placeholder *regexp.Regexp
}

// The library knows vendors' token formats. Its entropy, keyword and HTTP
// detectors fire on prose and digests, so the rules here stand in for those.
var newScanner = sync.OnceValue(func() scanner {
	const (
		quotes   = "[\"'`*]*"
		assigned = quotes + `\s*(?::=|=>|[:=])[\s*]*` + quotes + "([^\\s\"'`,;&]{8,})"
	)
	re := regexp.MustCompile
	code := re(`^[A-Za-z_]\w*(\.\w+)*[(\[]|^[A-Za-z_]\w*(\.[A-Za-z_]\w*)+\W*$|^[A-Z0-9]+(_[A-Z0-9]+)+$|^\d+-[a-z]+$|^\d{4}-\d\d-\d\d|^\.*/|://`)
	mixed := re(`\pL.*\d|\d.*\pL`)
	literal := func(value string) bool { return !code.MatchString(value) }
	random := func(value string) bool { return literal(value) && mixed.MatchString(value) }
	return scanner{
		vendors: []secrets.Detector{
			aws.NewClientIdDetector(), aws.NewMWSKeyDetector(), github.NewDetector(), jwt.NewDetector(), mailchimp.NewDetector(),
			npm.NewDetector(), sendgrid.NewDetector(), slack.NewDetector(), square.NewDetector(), stripe.NewDetector(), twilio.NewDetector(),
		},
		rules: []rule{
			{"private key", re(`(BEGIN [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File)`), nil},
			{"API key", re(`\b((?:sk-|[rs]k_live_|AIza|github_pat_|glpat-)[\w-]{20,})`), re(`[A-Z0-9]{2}.*[A-Z0-9]{2}|[a-z]\d.*[a-z]\d`).MatchString},
			{"Slack webhook", re(`hooks\.slack\.com/services/T\w+/B\w+/(\w+)`), nil},
			{"connection string", re(`\w://[^\s:/@]*:([^\s@/]+)@`), nil},
			{"authorization header", re(`(?i)\b(?:bearer|authorization\W+basic)\s+([\w.+/=~-]{16,})`), mixed.MatchString},
			{"password", re(`(?i)(?:password|passwd|passphrase|pwd|_pass)` + assigned), random},
			{"key or secret", re(`(?i)(?:secret|(?:api|access|account|auth|private|secret|signing)[ _-]?key)` + assigned), random},
			{"token", re(`(?i)token` + assigned), func(value string) bool { return random(value) && uuid.Validate(value) != nil }},
			{"password", re(`[A-Z_]*(?:PASSWORD|PASSWD|SECRET)=` + quotes + "([^\\s\"'`]{6,})"), literal},
		},
		word: re(`\w[\w.-]{18,}\w`),
		placeholder: re(`(?i)example|placeholder|change.?me|replace.?me|your[_-]|dummy|redacted|xxxx|\*\*\*|\.\.\.|…|^[<{\[]|^[$%][{(a-z_]+[})%]?$|^\$\{` +
			`|^(fake|sample|test|mock)[_-]|^(my|test|new|old|wrong)?[_-]?(pass|password|pwd|secret|token)[\d!]*$`),
	}
})

// category names the kind of secret in a line, or is "" for a clean one.
func (s scanner) category(line, apiKey string) string {
	if len(apiKey) >= 12 && strings.Contains(line, apiKey) {
		return "the telemetry key"
	}
	for _, word := range s.word.FindAllString(line, -1) {
		for _, vendor := range s.vendors {
			// These detectors return no errors.
			if found, _ := vendor.ScanMap(map[string]string{"": word}); len(found) > 0 && !s.placeholder.MatchString(word) {
				return vendor.SecretType()
			}
		}
	}
	for _, rule := range s.rules {
		for _, match := range rule.pattern.FindAllStringSubmatch(line, -1) {
			if value := match[1]; !s.placeholder.MatchString(value) && (rule.confirm == nil || rule.confirm(value)) {
				return rule.category
			}
		}
	}
	return ""
}
