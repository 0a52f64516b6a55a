package mockmodel

import (
	"fmt"
	"time"
)

// The model of speed and price. Prices are US dollars for a million tokens.
const (
	bytesPerToken   = 4
	requestDelay    = 2 * time.Second
	tokensPerSecond = 60
	newInputPrice   = 3.75
	cachedPrice     = 0.30
	outputPrice     = 15
)

// Figures is the measured traffic of a run, in bytes.
type Figures struct {
	Requests int
	// Input is the compact JSON of tools, system blocks and message blocks, in
	// that order, without cache marks and the billing header.
	Input int
	// NewInput is what follows the longest prefix shared with an earlier
	// request. The rest is taken to be cached.
	NewInput int
	// Unmarked is the cached input that ends at no cache mark of an earlier
	// request. An API that needs such marks, as Anthropic's does, bills it as new.
	Unmarked int
	// Output is reply text, and tool names, argument names and values.
	Output int
	// Waited is the sum of the modelled times that paced requests really took.
	Waited time.Duration
}

// Time models how long a run would take with a real model, given how long it took
// with this one. Paced requests are in wall already. All others count as in sequence.
func (f Figures) Time(wall time.Duration) time.Duration {
	writing := time.Duration(f.Output) * time.Second / (bytesPerToken * tokensPerSecond)
	return wall + time.Duration(f.Requests)*requestDelay + writing - f.Waited
}

// Price models what a run would cost, in US dollars.
func (f Figures) Price() float64 {
	perMillion := float64(f.NewInput)*newInputPrice + float64(f.Input-f.NewInput)*cachedPrice + float64(f.Output)*outputPrice
	return perMillion / bytesPerToken / 1e6
}

// PriceByMarks is Price if only a prefix that ends at a cache mark is cached.
func (f Figures) PriceByMarks() float64 {
	f.NewInput += f.Unmarked
	return f.Price()
}

// measure takes the cache to hold the requests in earlier.
func measure(earlier []Request, req Request, turn Turn) Figures {
	cached, marked := 0, 0
	for _, before := range earlier {
		shared := 0
		for shared < min(len(before.input), len(req.input)) && before.input[shared] == req.input[shared] {
			shared++
		}
		cached = max(cached, shared)
		if len(before.marks) == 0 { // the other APIs cache any prefix
			marked = max(marked, shared)
		}
		for _, mark := range before.marks {
			if mark <= shared {
				marked = max(marked, mark)
			}
		}
	}
	output := len(turn.Text)
	for _, call := range turn.Calls {
		output += len(call.Tool)
		for name, value := range call.Input {
			output += len(name) + len(fmt.Sprint(value))
		}
	}
	f := Figures{Requests: 1, Input: len(req.input), NewInput: len(req.input) - cached, Unmarked: cached - marked, Output: output}
	if turn.Paced {
		f.Waited = f.Time(0)
	}
	return f
}

func (f *Figures) add(more Figures) {
	f.Requests += more.Requests
	f.Input += more.Input
	f.NewInput += more.NewInput
	f.Unmarked += more.Unmarked
	f.Output += more.Output
	f.Waited += more.Waited
}

// Tokens is traffic as an API reports it.
type Tokens struct{ New, Cached, Output int }

// Tokens converts the bytes.
func (f Figures) Tokens() Tokens {
	return Tokens{f.NewInput / bytesPerToken, (f.Input - f.NewInput) / bytesPerToken, f.Output / bytesPerToken}
}
