package logformat

import (
	"bytes"
	"maps"
	"slices"
	"time"

	"github.com/tfwitness/tfwitness/internal/traffic"
)

// maxWaiting limits the logged requests that wait for their response: both the number of keys, and the requests
// under one key.
const maxWaiting = 256

// RunningProviderCallsFunc returns how many calls from the engine the provider was serving at a time, and when the
// earliest of them began. An HTTP request from before then will never get a response.
type RunningProviderCallsFunc func(at time.Time) (running int, firstBegan time.Time)

// requestResponsePairer joins each logged HTTP response to its request. If it would have to guess, it emits the two as
// separate exchanges.
type requestResponsePairer struct {
	emit    func(*traffic.Exchange)
	calls   RunningProviderCallsFunc
	waiting map[string]*requestsAwaitingResponse
}

// requestsAwaitingResponse holds the logged requests with one key that a later response may belong to.
type requestsAwaitingResponse struct {
	requests []*pendingRequest
	// unanswered is how many of the requests have had no response yet. Once requests have overlapped, it is not
	// known which ones those are.
	unanswered int
}

type pendingRequest struct {
	*traffic.Exchange
	emitted bool
}

func (p *requestResponsePairer) add(record LoggedRequestOrResponse) {
	switch {
	case record.Method != "" && record.Status != 0:
		p.emit(&record.Exchange)
	case record.Method != "":
		p.addRequest(record)
	default:
		p.addResponse(record)
	}
}

func (p *requestResponsePairer) addRequest(record LoggedRequestOrResponse) {
	if len(p.waiting) >= maxWaiting {
		p.flush()
	}
	if p.waiting[record.Key] == nil {
		p.waiting[record.Key] = &requestsAwaitingResponse{}
	}
	running, firstBegan := 0, time.Time{}
	if p.calls != nil {
		running, firstBegan = p.calls(record.Start)
	}
	w := p.waiting[record.Key]
	isFull := len(w.requests) >= maxWaiting
	p.giveUpOnMatchingRequests(w, func(earlier *pendingRequest) bool {
		// An identical request is a retry of the earlier one, unless several calls are running: then it may come
		// from another call.
		isRetried := (record.Retry || running <= 1) && isSameRequest(earlier.Exchange, &record.Exchange)
		return isFull || isRetried || earlier.Start.Before(firstBegan)
	})
	w.requests = append(w.requests, &pendingRequest{Exchange: &record.Exchange})
	w.unanswered++
}

func (p *requestResponsePairer) addResponse(record LoggedRequestOrResponse) {
	response, w := &record.Exchange, p.waiting[record.Key]
	if w == nil {
		p.emit(response)
		return
	}
	w.unanswered--
	if w.unanswered == 0 {
		delete(p.waiting, record.Key)
	}
	// If all waiting requests are identical, it does not matter which one gets the response.
	first := w.requests[0]
	isGuess := slices.ContainsFunc(w.requests, func(other *pendingRequest) bool {
		return other.emitted || !isSameRequest(first.Exchange, other.Exchange)
	})
	if isGuess {
		p.emitWithoutResponse(w.requests...)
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

// giveUpOnMatchingRequests emits the requests that match, without a response, and removes them from w.
func (p *requestResponsePairer) giveUpOnMatchingRequests(w *requestsAwaitingResponse, on func(*pendingRequest) bool) {
	for _, r := range w.requests {
		if on(r) {
			p.emitWithoutResponse(r)
		}
	}
	w.requests = slices.DeleteFunc(w.requests, on)
	w.unanswered = min(w.unanswered, len(w.requests))
}

// emitWithoutResponse emits each request without a response, unless it has been emitted before. It emits a copy,
// because the receiver may change the exchange.
func (p *requestResponsePairer) emitWithoutResponse(requests ...*pendingRequest) {
	for _, r := range requests {
		if !r.emitted {
			r.emitted = true
			alone := *r.Exchange
			p.emit(&alone)
		}
	}
}

func (p *requestResponsePairer) flush() {
	for _, key := range slices.Sorted(maps.Keys(p.waiting)) {
		p.emitWithoutResponse(p.waiting[key].requests...)
	}
	clear(p.waiting)
}
