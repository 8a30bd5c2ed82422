package trail

import (
	"cmp"
	"slices"

	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/match"
)

// searchResultWithExchange is the result of looking for a written value in an HTTP exchange, together with that exchange.
type searchResultWithExchange struct {
	fieldSearchResult
	exchange *traffic.Exchange
}

// findInRequests looks for a written value in the write requests of a provider call. One create is often many
// requests, so the value counts as not sent only if all of them were seen whole and none has it.
func (t *ValueTracer) findInRequests(s *httpFieldSearch, calls match.CallTraffic) searchResultWithExchange {
	var best searchResultWithExchange
	conclusive := calls.AllWrites
	for _, e := range calls.Own {
		if !e.IsWriteRequest() {
			continue
		}
		found := searchResultWithExchange{s.findIn(t.parsedRequest(e), true), e}
		switch {
		case e.Status != 0 && !e.Succeeded():
			// The API refused this request. If it held the value, the provider did try to send it, and may have
			// carried on without it.
			conclusive = conclusive && found.presence == Absent
		case found.presence == Unclear:
			conclusive = false
		case found.presence == Same, found.presence == Other && best.presence != Same:
			best = found
		case best.presence == Unclear, best.presence == Absent && len(e.Request.Body) > len(best.exchange.Request.Body):
			best = found
		}
	}
	mayHoldIt := func(e *traffic.Exchange) bool {
		return e.IsWriteRequest() && s.findIn(t.parsedRequest(e), true).presence != Absent
	}
	if best.presence != Same && (!conclusive || slices.ContainsFunc(calls.Ambiguous, mayHoldIt)) {
		return searchResultWithExchange{}
	}
	return best
}

// findInResponses looks for a written value in the API's responses, starting at the given write. If write is nil,
// it starts at the call's last write. A response to a read counts for more than a write's own response.
func (t *ValueTracer) findInResponses(s *httpFieldSearch, calls match.CallTraffic, write *traffic.Exchange) searchResultWithExchange {
	from := slices.Index(calls.Own, write)
	for i, e := range calls.Own {
		if write == nil && e.IsWriteRequest() {
			from = i
		}
	}
	hasWrites := from >= 0 || slices.ContainsFunc(calls.Ambiguous, (*traffic.Exchange).IsWriteRequest)

	var echo, fullest searchResultWithExchange
	// latest holds the last result from each distinct read request. Earlier ones do not count, because a provider
	// may poll until a value appears.
	var latest []searchResultWithExchange
	conclusive := calls.AllReads
	for _, e := range calls.Own[max(0, from):] {
		if !e.Succeeded() {
			continue
		}
		found := searchResultWithExchange{s.findIn(t.parsedResponse(e), false), e}
		switch {
		case e.IsWriteRequest():
			if found.presence == Same || found.presence == Other {
				echo = found
			}
		case found.presence == Same || found.presence == Other:
			latest = append(slices.DeleteFunc(latest, func(earlier searchResultWithExchange) bool {
				return earlier.exchange.RequestLabel() == e.RequestLabel()
			}), found)
		case found.presence == Unclear:
			conclusive = false
		case e.Method == "" && hasWrites:
			// This response has no known request. It may just acknowledge a write, so it proves nothing.
		case fullest.exchange == nil || t.betterProvesFieldIsMissing(s, e, fullest.exchange):
			fullest = found
		}
	}
	if len(latest) > 0 {
		if slices.ContainsFunc(latest, func(found searchResultWithExchange) bool { return found.presence != latest[0].presence }) {
			return searchResultWithExchange{}
		}
		return latest[len(latest)-1]
	}
	mayHoldIt := func(e *traffic.Exchange) bool {
		return e.Succeeded() && !e.IsWriteRequest() && s.findIn(t.parsedResponse(e), false).presence != Absent
	}
	switch {
	case !conclusive || slices.ContainsFunc(calls.Ambiguous, mayHoldIt):
		return searchResultWithExchange{}
	case fullest.exchange != nil && len(fullest.exchange.Response.Body) > 0:
		return fullest
	default:
		return echo
	}
}

// betterProvesFieldIsMissing reports whether one read response shows better than another that a field is missing. A
// provider also reads other things, such as server settings. So the response with more of the resource's own
// values wins, and then the larger one.
func (t *ValueTracer) betterProvesFieldIsMissing(s *httpFieldSearch, read, other *traffic.Exchange) bool {
	own := func(e *traffic.Exchange) int {
		return s.census.countConfigValuesInText(t.parsedRequest(e).raw + t.parsedResponse(e).raw)
	}
	return cmp.Or(cmp.Compare(own(read), own(other)), cmp.Compare(len(read.Response.Body), len(other.Response.Body))) > 0
}

// madeOnlyReadRequests reports whether a provider call is known to have made read requests only.
func madeOnlyReadRequests(calls match.CallTraffic) bool {
	hasRequest := slices.ContainsFunc(calls.Own, func(e *traffic.Exchange) bool { return e.Method != "" })
	possible := slices.Concat(calls.Own, calls.Ambiguous)
	// Count the responses whose request was not logged, because any of them may have been a write. Some providers
	// do not log a request without a body.
	unseenRequests := 0
	for _, e := range possible {
		if e.Method == "" && !e.Printed {
			unseenRequests++
		} else if e.Method != "" && e.Status == 0 {
			unseenRequests--
		}
	}
	return calls.AllWrites && hasRequest && unseenRequests <= 0 && !slices.ContainsFunc(possible, (*traffic.Exchange).IsWriteRequest)
}
