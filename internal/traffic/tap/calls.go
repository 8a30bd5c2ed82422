package tap

import (
	"slices"
	"sync"
	"time"
)

// callSpans holds the calls of one process that a line of its log may still be from.
type callSpans struct {
	mu    sync.Mutex
	spans []*span
}

// span has a zero end while its call is running.
type span struct{ begin, end time.Time }

func (c *callSpans) begin() (end func()) {
	s := &span{begin: time.Now()}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.spans = append(c.spans, s)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		s.end = time.Now()
	}
}

// runningAt is a logformat.Calls. The log is read in order, so it forgets the calls that had ended.
func (c *callSpans) runningAt(at time.Time) (running int, firstBegan time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.spans = slices.DeleteFunc(c.spans, func(s *span) bool { return !s.end.IsZero() && s.end.Before(at.Add(-pipeLag)) })
	for _, s := range c.spans {
		if s.begin.After(at) {
			break
		}
		running++
		if running == 1 {
			firstBegan = s.begin
		}
	}
	return running, firstBegan
}
