package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"murmur8/internal/history"
)

// kind is a type of value. Typed and stored values go through the same parse,
// so a number that a file holds as a string reads as that number.
type kind struct {
	wants   string   // what a valid value is, for help and errors
	Choices []string // the valid values, if they can be listed
	textual bool     // a file must hold it as a JSON string
	parse   func(text string) (value any, ok bool)
}

func text() kind {
	return kind{wants: "text", textual: true, parse: func(s string) (any, bool) { return s, true }}
}

func textThat(wants string, valid func(string) bool) kind {
	return kind{wants: wants, textual: true, parse: func(s string) (any, bool) { return s, valid(s) }}
}

func filled(s string) bool { return strings.TrimSpace(s) != "" }

func oneOf(choices ...string) kind {
	return kind{wants: strings.Join(choices, " or "), Choices: choices, parse: func(s string) (any, bool) {
		s = strings.ToLower(strings.TrimSpace(s))
		return s, slices.Contains(choices, s)
	}}
}

func boolean() kind {
	k := oneOf("true", "false")
	word := k.parse
	k.parse = func(s string) (any, bool) {
		value, ok := word(s)
		return value == "true", ok
	}
	return k
}

func parseNumber(s string, low, high float64) (float64, bool) {
	n, err := strconv.ParseFloat(strings.TrimSpace(s), 64)
	return n, err == nil && n >= low && n <= high
}

func between(low, high float64) kind {
	return kind{
		wants: fmt.Sprintf("a number from %v to %v", low, high),
		parse: func(s string) (any, bool) { return parseNumber(s, low, high) },
	}
}

func amount() kind {
	k := between(0, math.MaxFloat64)
	k.wants = "a number, 0 or more"
	return k
}

func whole(low float64) kind {
	return kind{wants: fmt.Sprintf("a whole number, %v or more", low), parse: func(s string) (any, bool) {
		n, ok := parseNumber(s, low, math.MaxInt32)
		return n, ok && n == math.Trunc(n)
	}}
}

const durationWants = "a time above zero, in minutes (30, 0.5) or with a unit (90s, 10m)"

// ParseDuration reads a positive time: minutes ("30", "0.5"), or "90s", "10m".
func ParseDuration(text string) (time.Duration, error) {
	withUnit := strings.ToLower(strings.TrimSpace(text))
	if _, err := strconv.ParseFloat(withUnit, 64); err == nil {
		withUnit += "m"
	}
	d, err := time.ParseDuration(withUnit)
	if err != nil || d <= 0 {
		return 0, fmt.Errorf("%q is not %s", text, durationWants)
	}
	return d, nil
}

// duration is stored as it was typed: a number of minutes, or text with a unit.
type duration struct {
	value time.Duration
	typed string
}

func (d duration) MarshalJSON() ([]byte, error) {
	if minutes, err := strconv.ParseFloat(d.typed, 64); err == nil {
		return json.Marshal(minutes)
	}
	return json.Marshal(d.typed)
}

func timeLimit() kind {
	return kind{wants: durationWants, parse: func(s string) (any, bool) {
		d, err := ParseDuration(s)
		return duration{d, strings.TrimSpace(s)}, err == nil
	}}
}

// structured is JSON of type T. It is kept raw, so that its key order survives.
func structured[T any](wants string, valid func(T) bool) kind {
	return kind{wants: wants, parse: func(s string) (any, bool) {
		var value *T
		return json.RawMessage(s), json.Unmarshal([]byte(s), &value) == nil && value != nil && valid(*value)
	}}
}

func every(items []string, valid func(string) bool) bool {
	return !slices.ContainsFunc(items, func(item string) bool { return !valid(item) })
}

func list(example string) kind {
	return structured("a JSON array of strings, such as "+example, func(items []string) bool { return every(items, filled) })
}

func globs() kind {
	return structured(`a JSON array of globs, such as ["test/**"]`, func(items []string) bool {
		return every(items, filled) && every(items, doublestar.ValidatePattern)
	})
}

func suites() kind {
	const wants = `a JSON array of objects with a dir inside the project and, if needed, command, format and report, such as [{"dir": "web", "command": "npm test"}]`
	return structured(wants, func(entries []map[string]string) bool {
		return !slices.ContainsFunc(entries, func(entry map[string]string) bool {
			known := every(slices.Collect(maps.Keys(entry)), func(key string) bool { return slices.Contains([]string{"dir", "command", "format", "report"}, key) })
			return !known || !filepath.IsLocal(entry["dir"]) || !doublestar.ValidatePattern(entry["report"])
		})
	})
}

var strategyNames = []string{"retry", "simplify-prompt", "reduce-stories", "simplify-tests", "add-context", "incremental", "rollback"}

func isStrategy(name string) bool { return slices.Contains(strategyNames, name) }

func strategyLists() kind {
	wants := fmt.Sprintf("a JSON object from stage (%s) to an array of strategies (%s)", strings.Join(history.StageNames(), ", "), strings.Join(strategyNames, ", "))
	return structured(wants, func(lists map[string][]string) bool {
		for stage, strategies := range lists {
			if !slices.Contains(history.StageNames(), stage) || !every(strategies, isStrategy) {
				return false
			}
		}
		return true
	})
}

func strategyMap() kind {
	wants := fmt.Sprintf("a JSON object from issue code to strategy (%s)", strings.Join(strategyNames, ", "))
	return structured(wants, func(mappings map[string]string) bool {
		return every(slices.Collect(maps.Values(mappings)), isStrategy)
	})
}
