package tui

import (
	"io"
	"os"
	"sync"
	"time"

	"murmur8/internal/run"
)

// A View shows a run's events. Show is safe from several goroutines and never
// waits for the output. Close writes whatever is left, and may be called again.
type View interface {
	Show(run.Event)
	Close()
}

// A display is one way of drawing a run. Only one goroutine uses it at a time.
// Each method is given the events that have not been shown yet.
type display interface {
	draw(events []run.Event)
	// suspend leaves the terminal to others until the next draw.
	suspend(events []run.Event)
	finish(events []run.Event)
}

// view queues events for a display, so that a slow terminal or a full pipe holds up nothing else.
type view struct {
	queueLock sync.Mutex
	queue     []run.Event

	displayLock sync.Mutex
	display     display

	wake chan struct{}
	stop func()
}

// NewView returns a live view on a terminal and plain lines anywhere else.
// Elapsed is the time that the run had taken before it was resumed.
func NewView(out io.Writer, title string, elapsed time.Duration) View {
	v := &view{display: lineLog{out}, wake: make(chan struct{}, 1)}
	var frames <-chan time.Time
	if takesEscapes(out) {
		v.display = newLive(out.(*os.File), title, elapsed)
		frames = time.Tick(frameInterval)
	}
	closing := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for {
			select {
			case <-v.wake:
			case <-frames:
			case <-closing:
				v.flush(v.display.finish)
				return
			}
			v.flush(v.display.draw)
		}
	})
	v.stop = sync.OnceFunc(func() {
		close(closing)
		drawing.Wait()
	})
	return v
}

func (v *view) Show(e run.Event) {
	v.queueLock.Lock()
	v.queue = append(v.queue, e)
	v.queueLock.Unlock()
	if e.Kind == run.Activity {
		return // the next frame is soon enough
	}
	select {
	case v.wake <- struct{}{}:
	default:
	}
}

func (v *view) Close() { v.stop() }

// flush hands the queued events to show. Nothing else is drawn until it returns.
func (v *view) flush(show func([]run.Event)) {
	v.displayLock.Lock()
	defer v.displayLock.Unlock()
	v.queueLock.Lock()
	events := v.queue
	v.queue = nil
	v.queueLock.Unlock()
	show(events)
}

// whilePaused gives the terminal to use. Events that arrive meanwhile are shown afterwards.
func (v *view) whilePaused(use func()) {
	v.flush(func(events []run.Event) {
		v.display.suspend(events)
		use()
	})
}
