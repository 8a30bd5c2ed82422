package tap

import (
	"slices"
	"sync"
	"time"
)

// providerCallTimes records when Terraform's gRPC calls to one provider process began and ended. A call is forgotten
// once the provider's log has been read past the end of that call.
type providerCallTimes struct {
	mu    sync.Mutex
	spans []*providerCallInterval
}

// providerCallInterval is the time during which a provider served one call. end is zero while the call is running.
type providerCallInterval struct{ begin, end time.Time }

func (c *providerCallTimes) recordCallStart() (recordCallEnd func()) {
	s := &providerCallInterval{begin: time.Now()}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.spans = append(c.spans, s)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		s.end = time.Now()
	}
}

// callsRunningAt returns how many provider calls were running at the given time, and when the oldest of them began. It
// also discards the calls that had ended by that time. They are not needed again, because the times come from log
// lines, which are read in order.
func (c *providerCallTimes) callsRunningAt(at time.Time) (running int, firstBegan time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.spans = slices.DeleteFunc(c.spans, func(s *providerCallInterval) bool { return !s.end.IsZero() && s.end.Before(at.Add(-pipeLag)) })
	for running < len(c.spans) && !c.spans[running].begin.After(at) {
		running++
	}
	if running == 0 {
		return 0, time.Time{}
	}
	return running, c.spans[0].begin
}
