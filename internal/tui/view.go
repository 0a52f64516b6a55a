package tui

import (
	"io"
	"os"
	"sync"
	"time"

	"murmur8/internal/plain"
	"murmur8/internal/run"
)

// A View shows a run's events. Show is safe from several goroutines and never
// waits for the output. Close writes whatever is left, and may be called again.
type View interface {
	Show(run.Event)
	Close()
}

type view struct{ *feed[run.Event] }

// NewView returns a live view on a terminal and plain lines anywhere else.
// Elapsed is the time that the run had taken before it was resumed.
func NewView(out io.Writer, title string, elapsed time.Duration) View {
	return view{newFeed(out, &board{title: plain.OneLine(title), elapsed: elapsed}, indented)}
}

func (v view) Show(e run.Event) { v.send(e, e.Kind != run.Activity) }

// A display is one way of drawing a run. Only one goroutine uses it at a time.
// Each method is given the events that have not been shown yet.
type display[E any] interface {
	draw(events []E)
	// suspend leaves the terminal to others until the next draw.
	suspend(events []E)
	finish(events []E)
}

// A feed queues events for a display, so that a slow terminal or a full pipe holds up nothing else.
type feed[E any] struct {
	queueLock sync.Mutex
	queue     []E

	displayLock sync.Mutex
	display     display[E]

	wake chan struct{}
	stop func()
}

func newFeed[E any](out io.Writer, board scene[E], lines func(E) string) *feed[E] {
	f := &feed[E]{display: lineLog[E]{out, lines}, wake: make(chan struct{}, 1)}
	var frames <-chan time.Time
	if takesEscapes(out) {
		f.display = newLive(out.(*os.File), board)
		frames = time.Tick(frameInterval)
	}
	closing := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for {
			select {
			case <-f.wake:
			case <-frames:
			case <-closing:
				f.flush(f.display.finish)
				return
			}
			f.flush(f.display.draw)
		}
	})
	f.stop = sync.OnceFunc(func() {
		close(closing)
		drawing.Wait()
	})
	return f
}

// send queues an event. One that is not urgent waits for the next frame.
func (f *feed[E]) send(e E, urgent bool) {
	f.queueLock.Lock()
	f.queue = append(f.queue, e)
	f.queueLock.Unlock()
	if !urgent {
		return
	}
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

func (f *feed[E]) Close() { f.stop() }

// flush hands the queued events to show. Nothing else is drawn until it returns.
func (f *feed[E]) flush(show func([]E)) {
	f.displayLock.Lock()
	defer f.displayLock.Unlock()
	f.queueLock.Lock()
	events := f.queue
	f.queue = nil
	f.queueLock.Unlock()
	show(events)
}

// whilePaused gives the terminal to use. Events that arrive meanwhile are shown afterwards.
func (f *feed[E]) whilePaused(use func()) {
	f.flush(func(events []E) {
		f.display.suspend(events)
		use()
	})
}
