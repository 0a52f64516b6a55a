package telemetry

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"murmur8/internal/secret"
)

// A leak is known by its kind and place. Its value is never kept.
type leak struct{ category, location string }

func (s leak) Error() string {
	return fmt.Sprintf("blocked by a possible secret (%s) in %s", s.category, s.location)
}

// findSecret checks every string in a payload, and returns the first secret.
func findSecret(value gjson.Result, location, apiKey string) error {
	if !value.IsObject() && !value.IsArray() {
		return nil
	}
	for key, child := range value.ForEach {
		if category := kindOf(key.Str, apiKey); category != "" {
			return leak{category, "a field name"}
		}
		at := strings.TrimPrefix(location+"."+key.String(), ".")
		for i, line := range strings.Split(key.Str+": "+child.Str, "\n") {
			if category := kindOf(line, apiKey); category != "" {
				return leak{category, fmt.Sprintf("%s, line %d", labelled(at, value), i+1)}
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

func kindOf(line, apiKey string) string {
	if len(apiKey) >= 12 && strings.Contains(line, apiKey) {
		return "the telemetry key"
	}
	return secret.Suspect(line)
}
