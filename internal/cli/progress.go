package cli

import (
	"io"
	"sync"
	"time"
)

const (
	terminalInterval = 100 * time.Millisecond
	eraseLine        = "\r\x1b[K"
)

// progressLine shows how far a long command has come. On a terminal it keeps rewriting one line. In a log it
// prints a new line now and then.
type progressLine struct {
	w          io.Writer
	isTerminal bool
	// interval is the shortest time between two updates of the progress line, and next is the earliest time at which
	// the line may be updated again.
	interval time.Duration
	next     time.Time
	// needsErasing is set once the line has been drawn on a terminal.
	needsErasing bool
}

// newProgressLine returns a progress display that writes to w. If w is a terminal, the display first appears after
// terminalDelay. Otherwise it prints at most one line every logInterval.
func newProgressLine(w io.Writer, terminalDelay, logInterval time.Duration) *progressLine {
	if isTerminal(w) {
		return &progressLine{w: w, isTerminal: true, interval: terminalInterval, next: time.Now().Add(terminalDelay)}
	}
	return &progressLine{w: w, interval: logInterval, next: time.Now().Add(logInterval)}
}

// show prints text as the current progress, unless the progress line was updated less than p.interval ago.
func (p *progressLine) show(text string) {
	if time.Now().Before(p.next) {
		return
	}
	p.next = time.Now().Add(p.interval)
	if p.isTerminal {
		p.needsErasing = true
		_, _ = io.WriteString(p.w, eraseLine+"tfwitness: "+text)
	} else {
		_, _ = io.WriteString(p.w, "tfwitness: "+text+"\n")
	}
}

func (p *progressLine) erase() {
	if p.needsErasing {
		_, _ = io.WriteString(p.w, eraseLine)
	}
}

// showElapsedTime prints the name of an activity, such as "planning". On a terminal, it also shows the elapsed time and
// updates that every second, until the caller calls stop.
func showElapsedTime(w io.Writer, activity string) (stop func()) {
	if !isTerminal(w) {
		_, _ = io.WriteString(w, "tfwitness: "+activity+"\n")
		return func() {}
	}
	line := newProgressLine(w, 0, 0)
	started := time.Now()
	done := make(chan struct{})
	var showing sync.WaitGroup
	showing.Go(func() {
		defer line.erase()
		for {
			line.show(activity + " (" + time.Since(started).Truncate(time.Second).String() + ")")
			select {
			case <-done:
				return
			case <-time.After(time.Second):
			}
		}
	})
	return func() {
		close(done)
		showing.Wait()
	}
}
