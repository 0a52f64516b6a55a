package agent

import (
	"context"

	"murmur8/internal/proc"
)

const (
	exitTempFail      = 75  // EX_TEMPFAIL of sysexits.h
	exitNotExecutable = 126 // from the shell
	exitNotFound      = 127 // from the shell
)

// command runs any shell command line: the prompt is its stdin and the reply its stdout.
type command struct{ line string }

// Check has the shell parse the line. Only running it could tell more.
func (c command) Check(ctx context.Context) error {
	end, err := child{args: []string{"/bin/sh", "-n", "-c", c.line}}.run(ctx, Request{})
	if err == nil && end.code != 0 {
		return c.cannotRun(end)
	}
	return err
}

func (c command) Call(ctx context.Context, req Request) (Reply, error) {
	var text replyText
	end, err := child{args: proc.Shell(c.line), stdin: req.wholePrompt(), onStdout: func(raw []byte) error {
		line := string(raw)
		req.reportBlock(line)
		return text.add(line)
	}}.run(ctx, req)
	if err == nil {
		err = c.failure(end)
	}
	return Reply{Text: text.String()}, err
}

func (c command) failure(end ending) error {
	switch end.code {
	case 0:
		return nil
	case exitTempFail:
		return failf(UsageLimit, "the agent command reached a usage limit (%s); resume when it has reset", end)
	case exitNotExecutable, exitNotFound:
		return c.cannotRun(end)
	}
	return failf(Broken, "the agent command `%s` failed (%s)", c.line, end)
}

func (c command) cannotRun(end ending) error {
	return failf(NotInstalled, "the agent command `%s` cannot be run (%s); correct it with %s", c.line, end, setCommand)
}
