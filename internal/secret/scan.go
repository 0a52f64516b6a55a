// Package secret finds credentials in text, and masks them.
package secret

import (
	"regexp"
	"slices"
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
)

// A rule's pattern captures the value that would be the secret.
type rule struct {
	category string
	pattern  *regexp.Regexp
	confirm  func(value string) bool // nil if the match is enough
}

type scanner struct {
	vendors           []secrets.Detector
	formats, guesses  []rule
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
	stock := re(`^(postgres|mysql|redis|root|admin|guest|test|dev|app|user)$|^#\{`) // as development set-ups and templates have them
	literal := func(value string) bool { return !code.MatchString(value) }
	random := func(value string) bool { return literal(value) && mixed.MatchString(value) }
	return scanner{
		vendors: []secrets.Detector{
			aws.NewClientIdDetector(), aws.NewMWSKeyDetector(), github.NewDetector(), jwt.NewDetector(), mailchimp.NewDetector(),
			npm.NewDetector(), sendgrid.NewDetector(), slack.NewDetector(), square.NewDetector(), stripe.NewDetector(), twilio.NewDetector(),
		},
		formats: []rule{
			{"private key", re(`(PuTTY-User-Key-File)`), nil},
			{"API key", re(`\b((?:sk-|[rs]k_live_|AIza|github_pat_|glpat-)[\w-]{20,})`), re(`[A-Z0-9]{2}.*[A-Z0-9]{2}|[a-z]\d.*[a-z]\d`).MatchString},
			{"Slack webhook", re(`hooks\.slack\.com/services/T\w+/B\w+/(\w+)`), nil},
			{"connection string", re(`\w://[^\s:/@"']*:([^\s@/"']+)@`), func(value string) bool { return !stock.MatchString(value) }},
			{"authorization header", re(`(?i)\b(?:bearer|authorization\W+basic)\s+([\w.+/=~-]{16,})`), mixed.MatchString},
		},
		guesses: []rule{
			{"private key", re(`(BEGIN [A-Z0-9 ]*PRIVATE KEY)`), nil},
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

type finding struct{ category, value string }

// find lists the vendors' tokens in a line, and what the rules match.
func (s scanner) find(line string, rules []rule) (found []finding) {
	for _, word := range s.word.FindAllString(line, -1) {
		for _, vendor := range s.vendors {
			// These detectors return no errors.
			if hits, _ := vendor.ScanMap(map[string]string{"": word}); len(hits) > 0 && !s.placeholder.MatchString(word) {
				found = append(found, finding{vendor.SecretType(), word})
			}
		}
	}
	for _, rule := range rules {
		for _, match := range rule.pattern.FindAllStringSubmatch(line, -1) {
			if value := match[1]; !s.placeholder.MatchString(value) && (rule.confirm == nil || rule.confirm(value)) {
				found = append(found, finding{rule.category, value})
			}
		}
	}
	return found
}

// Suspect names the kind of secret that a line may hold, or is "" for a clean one. It errs on the side of caution.
func Suspect(line string) string {
	s := newScanner()
	return append(s.find(line, slices.Concat(s.formats, s.guesses)), finding{})[0].category
}
