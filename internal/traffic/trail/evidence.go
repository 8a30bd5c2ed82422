package trail

import (
	"cmp"
	"slices"

	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/match"
)

// fieldSearchResultInExchange is the result of searching an HTTP exchange for a configured value, together with the
// exchange that was searched.
type fieldSearchResultInExchange struct {
	fieldSearchResult
	exchange *traffic.HTTPExchange
}

// findFieldInWriteRequests looks for a configured value in the HTTP write requests of a provider call. Creating one
// resource often takes many requests. So the value is reported as not sent only if every request was captured
// completely, and none contains the value.
func (t *HTTPValueTracer) findFieldInWriteRequests(search *searchForArgumentInHTTPMessages, exchanges match.HTTPExchangesOfProviderCall) fieldSearchResultInExchange {
	var best fieldSearchResultInExchange
	conclusive := exchanges.AllWrites
	for _, e := range exchanges.Own {
		if !e.IsWriteRequest() {
			continue
		}
		found := fieldSearchResultInExchange{search.findInHTTPMessage(t.parsedRequest(e), true), e}
		switch {
		case e.Status != 0 && !e.Succeeded():
			// The API rejected this request. If the request may have contained the value, do not conclude that the
			// provider never sent it. The provider may have tried to send the value, and then retried without it.
			conclusive = conclusive && found.presence == Absent
		case found.presence == Unclear:
			conclusive = false
		case found.presence == Same, found.presence == Other && best.presence != Same:
			best = found
		case best.presence == Unclear, best.presence == Absent && len(e.Request.Body) > len(best.exchange.Request.Body):
			best = found
		}
	}
	mayHoldIt := func(e *traffic.HTTPExchange) bool {
		return e.IsWriteRequest() && search.findInHTTPMessage(t.parsedRequest(e), true).presence != Absent
	}
	if best.presence != Same && (!conclusive || slices.ContainsFunc(exchanges.Ambiguous, mayHoldIt)) {
		return fieldSearchResultInExchange{}
	}
	return best
}

// findFieldInResponses looks for a configured value in the API's responses, from the given write request onwards. If
// startAtWrite is nil, it starts at the provider call's last write request. The response to a later read request is
// trusted more than the response to the write itself.
func (t *HTTPValueTracer) findFieldInResponses(
	search *searchForArgumentInHTTPMessages,
	exchanges match.HTTPExchangesOfProviderCall,
	startAtWrite *traffic.HTTPExchange,
) fieldSearchResultInExchange {
	from := slices.Index(exchanges.Own, startAtWrite)
	for i, e := range exchanges.Own {
		if startAtWrite == nil && e.IsWriteRequest() {
			from = i
		}
	}
	hasWrites := from >= 0 || slices.ContainsFunc(exchanges.Ambiguous, (*traffic.HTTPExchange).IsWriteRequest)

	var echo, fullest fieldSearchResultInExchange
	// latest holds the most recent search result for each distinct read request. Earlier responses to the same request
	// are ignored, because a provider may poll until the value appears.
	var latest []fieldSearchResultInExchange
	conclusive := exchanges.AllReads
	for _, e := range exchanges.Own[max(0, from):] {
		if !e.Succeeded() {
			continue
		}
		found := fieldSearchResultInExchange{search.findInHTTPMessage(t.parsedResponse(e), false), e}
		switch {
		case e.IsWriteRequest():
			if found.presence == Same || found.presence == Other {
				echo = found
			}
		case found.presence == Same || found.presence == Other:
			latest = append(slices.DeleteFunc(latest, func(earlier fieldSearchResultInExchange) bool {
				return earlier.exchange.MethodWithPathOrOperation() == e.MethodWithPathOrOperation()
			}), found)
		case found.presence == Unclear:
			conclusive = false
		case e.Method == "" && hasWrites:
			// Skip an HTTP response that lacks the searched field, if the request that it answers is missing from the
			// provider's log. That request may have been a write, and the response to a write often omits the
			// object's fields.
		case fullest.exchange == nil || t.isLikelierToDescribeResource(search, e, fullest.exchange):
			fullest = found
		}
	}
	if len(latest) > 0 {
		if slices.ContainsFunc(latest, func(found fieldSearchResultInExchange) bool { return found.presence != latest[0].presence }) {
			return fieldSearchResultInExchange{}
		}
		return latest[len(latest)-1]
	}
	mayHoldIt := func(e *traffic.HTTPExchange) bool {
		return e.Succeeded() && !e.IsWriteRequest() && search.findInHTTPMessage(t.parsedResponse(e), false).presence != Absent
	}
	switch {
	case !conclusive || slices.ContainsFunc(exchanges.Ambiguous, mayHoldIt):
		return fieldSearchResultInExchange{}
	case fullest.exchange != nil && len(fullest.exchange.Response.Body) > 0:
		return fullest
	default:
		return echo
	}
}

// isLikelierToDescribeResource compares two responses that both lack a field, and reports whether the first is more
// likely to describe the resource itself. A provider also reads other things, such as server settings. The response
// that contains more of the resource's configured values is preferred. In a tie, the larger response is preferred.
func (t *HTTPValueTracer) isLikelierToDescribeResource(search *searchForArgumentInHTTPMessages, response, otherResponse *traffic.HTTPExchange) bool {
	own := func(e *traffic.HTTPExchange) int {
		return search.census.countConfigValuesInText(t.parsedRequest(e).raw + t.parsedResponse(e).raw)
	}
	return cmp.Or(cmp.Compare(own(response), own(otherResponse)), cmp.Compare(len(response.Response.Body), len(otherResponse.Response.Body))) > 0
}

// madeOnlyReadRequests reports whether a provider call is known to have made read requests only.
func madeOnlyReadRequests(exchanges match.HTTPExchangesOfProviderCall) bool {
	hasRequest := slices.ContainsFunc(exchanges.Own, func(e *traffic.HTTPExchange) bool { return e.Method != "" })
	possible := slices.Concat(exchanges.Own, exchanges.Ambiguous)
	// unseenRequests counts the HTTP responses whose request is missing from the provider's log, as happens with
	// providers that do not log requests without a body. Any such request may have been a write.
	unseenRequests := 0
	for _, e := range possible {
		if e.Method == "" && !e.Printed {
			unseenRequests++
		} else if e.Method != "" && e.Status == 0 {
			unseenRequests--
		}
	}
	return exchanges.AllWrites && hasRequest && unseenRequests <= 0 && !slices.ContainsFunc(possible, (*traffic.HTTPExchange).IsWriteRequest)
}
