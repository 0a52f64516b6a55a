package mockmodel

import (
	"regexp"
	"slices"
	"strings"
)

// Host is the script of a model to which a user types a slash command. It knows
// only what it is shown, and obeys the command's file and the engine's output.
// Its subagents, and the CLIs that the engine launches, follow personas.
func Host(typed string, personas Script) Script {
	name, arguments, _ := strings.Cut(strings.TrimPrefix(typed, "/"), " ")
	return func(req Request) Turn {
		if task := find(`Read (.*) and do what it says`, req.Prompt); task != "" {
			return subagent(req, task, personas)
		} else if len(stagesOf(req.Prompt)) > 0 {
			return personas(req)
		}
		last := Result{}
		if n := len(req.Results); n > 0 {
			last = req.Results[n-1]
		}
		if last.Tool == "" || last.Tool == "skill" {
			if command := find(`(murmur8 \w+ --host) <arguments>`, req.Prompt+last.Text); command != "" {
				return patiently(req, command+" "+arguments)
			} else if last.Tool == "" { // a headless Copilot CLI leaves it to the model to load the file
				return Turn{Calls: []Call{{"skill", object{"skill": name}}}}
			}
		}
		return obey(req)
	}
}

// obey follows the engine's latest instruction.
func obey(req Request) Turn {
	for i, result := range slices.Backward(req.Results) {
		outcome, next, found := strings.Cut(result.Text, "NEXT: ")
		if !found {
			if result.Tool == req.Shell("").Tool {
				return Turn{Text: result.Text}
			}
			continue
		}
		task := find(`(Read .* and do what it says\.)`, next)
		switch command := find(`(?m)^  (murmur8 (submit|resume) .*)`, next); {
		case task != "" && i == len(req.Results)-1:
			return Turn{Calls: []Call{req.Delegate(task)}}
		case command != "":
			return patiently(req, command)
		case strings.HasPrefix(next, "show the user"):
			return Turn{Text: find(`(?s)=====\n(.*)\n=====`, next)}
		}
		return Turn{Text: outcome}
	}
	return Turn{Text: "I was not told what to do."}
}

// patiently runs a command. By default, Copilot CLI waits only 30 seconds for one.
func patiently(req Request, command string) Turn {
	call := req.Shell(command)
	if call.Tool == "bash" && strings.Contains(req.Prompt, "two minutes") {
		call.Input["initial_wait"] = 120
	}
	return Turn{Calls: []Call{call}}
}

// subagent reads a task's file, and takes that for its prompt.
func subagent(req Request, file string, personas Script) Turn {
	if len(req.Results) == 0 {
		read := req.Read(file)
		if read.Tool == "view" && strings.Contains(req.System, "forceReadLargeFiles") { // or it stops at 20 KB
			read.Input["forceReadLargeFiles"] = true
		}
		return Turn{Calls: []Call{read}}
	}
	req.Prompt = withoutLineNumbers(req.Results[0])
	replyFile := find("to `(.*)`, in one write", req.Prompt)
	if replyFile == "" {
		return Turn{Text: "I could not read all of the task: " + req.Results[0].Text}
	}
	req.Results = req.Results[1:]
	if slices.ContainsFunc(req.Results, func(r Result) bool { return r.Tool == req.Write("", "", "").Tool }) {
		return Turn{Text: "done"}
	}
	turn := personas(req)
	if turn.Text != "" {
		turn.Calls = slices.Insert(turn.Calls, 0, req.Write(replyFile, "", turn.Text))
	}
	return Turn{Calls: turn.Calls}
}

// withoutLineNumbers is the text of a file that was read. Only Claude Code numbers it.
func withoutLineNumbers(read Result) string {
	if read.Tool != "Read" {
		return read.Text
	}
	return regexp.MustCompile(`(?m)^ *\d+\t`).ReplaceAllString(read.Text, "")
}

// find returns the first group of the first match, or "".
func find(pattern, text string) string {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
