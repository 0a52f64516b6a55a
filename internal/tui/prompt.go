package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"murmur8/internal/plain"
	"murmur8/internal/run"
)

// readLines leaves the editing to the terminal: for closed questions, and where the cursor cannot move.
func (p *person) readLines(ctx context.Context, q run.Question) (string, error) {
	early, err := p.typedAhead()
	if err != nil {
		return "", err
	}
	if !q.Open {
		fmt.Fprint(p.out, painterFor(p.out).paint(bold, strings.TrimSpace(hint(q)+" >"))+" ")
		return p.keyboard.line(ctx)
	}
	kept := unsent(q.Unsent)
	text := kept.load() + early
	if text != "" {
		text = strings.TrimSuffix(text, "\n") + "\n"
	}
	fmt.Fprint(p.out, strings.TrimSpace(hint(q)+"\nEnter sends · a backslash before it adds a line"), "\n", hang("> ", "> ", text))
	for pasting := false; ; {
		if !pasting {
			if err := kept.save([]byte(text)); err != nil {
				fmt.Fprintln(p.out, plain.Clean(err.Error()))
			}
		}
		line, err := p.keyboard.line(ctx)
		if err != nil {
			return "", err
		}
		line = plain.Clean(line)
		// Lines that arrive together are a paste, which waits for an Enter of its own.
		pasted := pasting
		if IsTerminal(p.keyboard.file) {
			if len(p.keyboard.pending) == 0 && p.keyboard.gather(keyGap) {
				p.keyboard.gather(pasteGap)
			}
			pasting = slices.Contains(p.keyboard.pending, '\n')
		}
		switch start, continued := strings.CutSuffix(line, `\`); {
		case pasted || pasting:
			text += line + "\n"
		case continued:
			text += start + "\n"
		case slices.Contains(q.Choices, line): // earlier lines cannot be deleted here, so they must not hide a choice
			return line, nil
		default:
			return text + line, nil
		}
		if !pasting {
			fmt.Fprint(p.out, "> ")
		}
	}
}

func (p *person) typedAhead() (string, error) {
	if !IsTerminal(p.keyboard.file) {
		return "", nil
	}
	restore, err := p.keyboard.raw()
	if err != nil {
		return "", err
	}
	defer restore()
	return p.keyboard.typedAhead()
}
