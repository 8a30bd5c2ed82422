package examine

import (
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/term"
)

const (
	progressDelay = time.Second
	progressTick  = 200 * time.Millisecond
	clearLine     = "\r\x1b[K"
)

// progressCounter shows on a terminal how many resources have been verified so far. It appears only after
// progressDelay, so a quick run prints nothing.
type progressCounter struct {
	done           atomic.Int64
	quit, finished chan struct{}
}

func startProgress(output io.Writer, total int) *progressCounter {
	p := &progressCounter{quit: make(chan struct{}), finished: make(chan struct{})}
	if file, ok := output.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		close(p.finished)
		return p
	}
	go func() {
		defer close(p.finished)
		for wait := progressDelay; ; wait = progressTick {
			select {
			case <-time.After(wait):
				_, _ = fmt.Fprintf(output, "%stfwitness: reading back, %d of %d done", clearLine, p.done.Load(), total)
			case <-p.quit:
				if wait == progressTick {
					_, _ = io.WriteString(output, clearLine)
				}
				return
			}
		}
	}()
	return p
}

func (p *progressCounter) advance() { p.done.Add(1) }

func (p *progressCounter) stop() {
	close(p.quit)
	<-p.finished
}
