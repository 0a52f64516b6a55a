package agent

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// SuppliedUsage returns the usage that the environment states for the stages,
// or nil. It is how a program that cannot be measured reports its tokens.
// The result covers every attempt so far, so it replaces an earlier one.
// An error means only that the usage is unknown.
func SuppliedUsage(root string, stages ...string) (*Usage, error) {
	events, err := suppliedEvents(root)
	var sum Usage
	var cost float64
	found, priced := false, true
	for _, event := range events {
		if !slices.Contains(stages, event.stage) {
			continue
		}
		found, priced = true, priced && event.cost.Exists()
		sum.Input += event.input.Int()
		sum.Output += event.output.Int()
		cost += event.cost.Num
	}
	if !found {
		return nil, err
	}
	if priced {
		sum.Cost = &cost
	}
	return &sum, nil
}

type usageEvent struct {
	stage               string
	input, output, cost gjson.Result
}

// suppliedEvents reads the first source that is set: events, then totals by stage.
func suppliedEvents(root string) (events []usageEvent, err error) {
	list := jsonVariable("MURMUR8_ON_LLM_END_EVENTS_JSON")
	if !list.IsArray() {
		if list, err = eventsFile(root); err != nil {
			return nil, err
		}
	}
	if !list.IsArray() {
		list = jsonVariable("MURMUR8_ON_LLM_END_USAGE_JSON")
	}
	add := func(stage string, event gjson.Result) {
		e := usageEvent{stageNamed(stage), tokenCount(event, "input"), tokenCount(event, "output"), firstOfType(event, gjson.Number, "cost", "estimatedCost")}
		if e.stage != "" && (e.input.Exists() || e.output.Exists()) {
			events = append(events, e)
		}
	}
	for _, event := range list.Array() {
		add(firstOfType(event, gjson.String, "stage", "stageName", "pipelineStage",
			"metadata.stage", "metadata.stageName", "metadata.pipelineStage", "stage_id").Str, event)
	}
	if len(events) == 0 {
		for stage, totals := range jsonVariable("MURMUR8_RUNTIME_STAGE_ECONOMICS_JSON").ForEach {
			add(stage.Str, totals)
		}
	}
	return events, nil
}

func jsonVariable(name string) gjson.Result {
	if value := os.Getenv(name); gjson.Valid(value) {
		return gjson.Parse(value)
	}
	return gjson.Result{}
}

// eventsFile reads a JSON array or JSON Lines. One bad line voids the file,
// since a partial count would pass for the whole.
func eventsFile(root string) (gjson.Result, error) {
	name := os.Getenv("MURMUR8_ON_LLM_END_EVENTS_FILE")
	if name == "" {
		return gjson.Result{}, nil
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(root, name)
	}
	data, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return gjson.Result{}, nil
	} else if err != nil {
		return gjson.Result{}, err
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if whole := gjson.ParseBytes(data); whole.IsArray() && gjson.ValidBytes(data) {
		return whole, nil
	}
	var events []string
	for i, line := range strings.Split(string(data), "\n") {
		if gjson.Valid(line) {
			events = append(events, line)
		} else if strings.TrimSpace(line) != "" {
			return gjson.Result{}, fmt.Errorf("%s:%d: this line is not JSON, so the file's usage is not counted", name, i+1)
		}
	}
	return gjson.Parse("[" + strings.Join(events, ",") + "]"), nil
}

func stageNamed(name string) string {
	switch name = strings.ToLower(strings.TrimSpace(name)); name {
	case "nigel":
		return "nigel-tests"
	case "codey":
		return "codey-implement"
	}
	return name
}

func tokenCount(event gjson.Result, kind string) gjson.Result {
	return firstOfType(event, gjson.Number, "usage."+kind+"Tokens", "usage."+kind+"_tokens",
		kind+"Tokens", kind+"_tokens", "usage_"+kind+"_tokens", "usage."+kind, "tokens."+kind)
}

func firstOfType(event gjson.Result, want gjson.Type, paths ...string) gjson.Result {
	for _, path := range paths {
		if value := event.Get(path); value.Type == want && value.Num >= 0 {
			return value
		}
	}
	return gjson.Result{}
}
