package mockmodel

import (
	"regexp"
	"slices"
	"strings"

	"murmur8/internal/workload"
)

// Refiner is the script of a model that makes one recorded refinement. It first
// reads any attachment, and each file to change that the prompt does not hold.
func Refiner(refinement workload.Refinement) Script {
	return func(req Request) (turn Turn) {
		stages := stagesOf(req.Prompt)
		stage := stages[len(stages)-1]
		var unread []string
		read := func(path string) string {
			if shown := find(`(?s)<file path="`+regexp.QuoteMeta(path)+`">\n(.*?\n)</file>`, req.Prompt); shown != "" {
				return shown
			}
			if !slices.Contains(unread, path) {
				unread = append(unread, path)
			}
			if i := slices.Index(unread, path); i < len(req.Results) {
				return withoutLineNumbers(req.Results[i])
			}
			return ""
		}
		reply := refinement.Reply(stage, read)
		if attached := find(`Read these attachments first: (.*)`, req.Prompt); attached != "" {
			unread = append(unread, strings.Split(attached, ", ")...)
		}
		switch trouble := troubleIn(req.Results, nil); {
		case trouble != "":
			turn.Text = "I gave up, because " + trouble
		case len(req.Results) < len(unread):
			for _, path := range unread {
				turn.Calls = append(turn.Calls, req.Read(path))
			}
		default:
			turn.Text = reply
		}
		return turn
	}
}
