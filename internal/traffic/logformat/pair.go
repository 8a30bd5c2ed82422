package logformat

import (
	"bytes"
	"maps"
	"slices"
	"time"

	"github.com/tfwitness/tfwitness/internal/traffic"
)

// maxWaiting limits how many logged HTTP requests are kept while they wait for a response. The requests are grouped by
// a key such as a request id. The limit applies to the number of groups, and also to the size of each group.
const maxWaiting = 256

// CountRunningProviderCallsFunc returns how many gRPC calls from Terraform the provider was handling at a given time,
// and when the oldest of those calls began. The log parser stops waiting for the response to any HTTP request that is
// older than that, because the gRPC call that sent the request has already ended.
type CountRunningProviderCallsFunc func(at time.Time) (running int, firstBegan time.Time)

// requestResponsePairer joins each logged HTTP response to its request. If it cannot tell for certain which request a
// response belongs to, it emits the requests and the response separately.
type requestResponsePairer struct {
	emit    func(*traffic.HTTPExchange)
	calls   CountRunningProviderCallsFunc
	waiting map[string]*requestsAwaitingResponse
}

// requestsAwaitingResponse holds logged HTTP requests that have the same pairing key (see LoggedRequestOrResponse.Key).
// The next response with that key may belong to any of them.
type requestsAwaitingResponse struct {
	requests []*pendingRequest
	// unanswered is how many of the HTTP requests in this struct still await a response. It can be less than
	// len(requests). When a response could belong to several of the requests, the count goes down by one, but all the
	// requests stay in the list because it is not known which one was answered.
	unanswered int
}

type pendingRequest struct {
	*traffic.HTTPExchange
	emitted bool
}

func (p *requestResponsePairer) add(record LoggedRequestOrResponse) {
	switch {
	case record.Method != "" && record.Status != 0, record.ResponseIsNotLogged:
		p.emit(&record.HTTPExchange)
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
	p.stopWaitingForResponses(w, func(earlier *pendingRequest) bool {
		// Decide whether the new HTTP request is a retry of an earlier, identical request, which will then never get a
		// response. It is a retry if the log says so, or if the provider is handling at most one gRPC call from
		// Terraform. With several gRPC calls running, two of them may each have sent the same request.
		isRetried := (record.Retry || running <= 1) && isSameRequest(earlier.HTTPExchange, &record.HTTPExchange)
		return isFull || isRetried || earlier.Start.Before(firstBegan)
	})
	w.requests = append(w.requests, &pendingRequest{HTTPExchange: &record.HTTPExchange})
	w.unanswered++
}

func (p *requestResponsePairer) addResponse(record LoggedRequestOrResponse) {
	response, w := &record.HTTPExchange, p.waiting[record.Key]
	if w == nil {
		p.emit(response)
		return
	}
	w.unanswered--
	if w.unanswered == 0 {
		delete(p.waiting, record.Key)
	}
	// Give the HTTP response to the oldest request that is waiting for one. That is safe only if all the waiting
	// requests are identical, so that it does not matter which one is chosen.
	first := w.requests[0]
	isGuess := slices.ContainsFunc(w.requests, func(other *pendingRequest) bool {
		return other.emitted || !isSameRequest(first.HTTPExchange, other.HTTPExchange)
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
	p.emit(first.HTTPExchange)
}

func isSameRequest(a, b *traffic.HTTPExchange) bool {
	return a.Method == b.Method && a.Target == b.Target && bytes.Equal(a.Request.Body, b.Request.Body)
}

// stopWaitingForResponses removes from the waiting list each request for which shouldGiveUp returns true, and emits
// that request without a response.
func (p *requestResponsePairer) stopWaitingForResponses(waiting *requestsAwaitingResponse, shouldGiveUp func(*pendingRequest) bool) {
	for _, r := range waiting.requests {
		if shouldGiveUp(r) {
			p.emitWithoutResponse(r)
		}
	}
	waiting.requests = slices.DeleteFunc(waiting.requests, shouldGiveUp)
	waiting.unanswered = min(waiting.unanswered, len(waiting.requests))
}

// emitWithoutResponse passes each HTTP request to the emit callback without a response, unless the request has already
// been emitted. It passes a copy, because the callback may modify its argument.
func (p *requestResponsePairer) emitWithoutResponse(requests ...*pendingRequest) {
	for _, r := range requests {
		if !r.emitted {
			r.emitted = true
			alone := *r.HTTPExchange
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
