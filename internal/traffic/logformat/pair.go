package logformat

import (
	"bytes"
	"maps"
	"slices"
	"time"

	"github.com/tfwitness/tfwitness/internal/traffic"
)

// maxWaiting bounds the keys, and the requests of one key, that wait for a response.
const maxWaiting = 256

// Calls tells of the calls that the provider may have been serving at a time: how many, and when
// the first of them began. A request from before that will get no response any more.
type Calls func(at time.Time) (running int, firstBegan time.Time)

// pairer joins each response to its request. Where that would be a guess, it hands them over apart.
type pairer struct {
	emit    func(*traffic.Exchange)
	calls   Calls
	waiting map[string]*waiting
}

// waiting holds the requests of one key that a response may still be for.
type waiting struct {
	requests []*request
	// unanswered is how many of them have had no response. After an overlap, it is not known which.
	unanswered int
}

type request struct {
	*traffic.Exchange
	emitted bool
}

func (p *pairer) add(record Record) {
	switch {
	case record.Method != "" && record.Status != 0:
		p.emit(&record.Exchange)
	case record.Method != "":
		p.addRequest(record)
	default:
		p.addResponse(record)
	}
}

func (p *pairer) addRequest(record Record) {
	if len(p.waiting) >= maxWaiting {
		p.flush()
	}
	if p.waiting[record.Key] == nil {
		p.waiting[record.Key] = &waiting{}
	}
	running, firstBegan := 0, time.Time{}
	if p.calls != nil {
		running, firstBegan = p.calls(record.Start)
	}
	w := p.waiting[record.Key]
	isFull := len(w.requests) >= maxWaiting
	p.giveUp(w, func(earlier *request) bool {
		// With several calls running, an equal request may be another call's and no retry.
		isRetried := (record.Retry || running <= 1) && isSameRequest(earlier.Exchange, &record.Exchange)
		return isFull || isRetried || earlier.Start.Before(firstBegan)
	})
	w.requests = append(w.requests, &request{Exchange: &record.Exchange})
	w.unanswered = w.unanswered + 1
}

func (p *pairer) addResponse(record Record) {
	response, w := &record.Exchange, p.waiting[record.Key]
	if w == nil {
		p.emit(response)
		return
	}
	if w.unanswered--; w.unanswered == 0 {
		delete(p.waiting, record.Key)
	}
	// Among equal requests it does not matter which one is taken.
	first := w.requests[0]
	isGuess := slices.ContainsFunc(w.requests, func(other *request) bool { return other.emitted || !isSameRequest(first.Exchange, other.Exchange) })
	if isGuess {
		p.emitAlone(w.requests...)
		p.emit(response)
		return
	}
	w.requests = w.requests[1:]
	first.End = response.End
	first.Line = response.Line
	first.Status = response.Status
	first.Response = response.Response
	p.emit(first.Exchange)
}

func isSameRequest(a, b *traffic.Exchange) bool {
	return a.Method == b.Method && a.Target == b.Target && bytes.Equal(a.Request.Body, b.Request.Body)
}

// giveUp stops waiting for a response to some of the requests.
func (p *pairer) giveUp(w *waiting, on func(*request) bool) {
	w.requests = slices.DeleteFunc(w.requests, func(r *request) bool {
		if !on(r) {
			return false
		}
		p.emitAlone(r)
		return true
	})
	w.unanswered = min(w.unanswered, len(w.requests))
}

// emitAlone hands over a copy of each request, once, since the receiver may change what it gets.
func (p *pairer) emitAlone(requests ...*request) {
	for _, r := range requests {
		if !r.emitted {
			r.emitted = true
			alone := *r.Exchange
			p.emit(&alone)
		}
	}
}

func (p *pairer) flush() {
	for _, key := range slices.Sorted(maps.Keys(p.waiting)) {
		p.emitAlone(p.waiting[key].requests...)
	}
	clear(p.waiting)
}
