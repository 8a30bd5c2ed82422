// Package trail investigates a configured value that did not take effect. It looks for the value in the provider's HTTP
// requests and the API's responses, to tell whether the provider or the API lost it. Without clear evidence it
// blames neither.
package trail

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/match"
)

// ValuePresenceInHTTP says whether a configured value was found in the HTTP requests, or in the responses.
type ValuePresenceInHTTP int

// These are the possible results of searching HTTP requests or responses for a configured value.
const (
	// Unclear means that the search for a configured value was inconclusive: no HTTP exchange was recorded, a body was
	// truncated, or it is not clear which field of the body corresponds to the argument.
	Unclear ValuePresenceInHTTP = iota
	// Absent means that the HTTP messages certainly do not contain the field: their bodies were captured completely,
	// and the search would have found the field if it had been there.
	Absent
	// Same means that the HTTP message contains the configured value, or an equivalent value such as "60s" for "1m".
	Same
	// Other means that the HTTP message contains the field, but with a value other than the configured one.
	Other
)

// ValueInHTTPMessage says how a configured value appeared in one HTTP request or response. The zero value means that
// nothing is known.
type ValueInHTTPMessage struct {
	Presence ValuePresenceInHTTP
	// Respelled is true if the HTTP message has the configured value in another notation, such as "60s" for "1m".
	Respelled bool
	// Value is the string, number or boolean that the HTTP message has in place of the configured value. It is set only
	// if the two differ, even if just in notation. It may be secret.
	Value    cty.Value
	Exchange *traffic.HTTPExchange
}

// ValueTraceThroughHTTP shows what happened to a configured value during an apply: what the provider sent, what the API
// returned, and which of the two lost the value.
type ValueTraceThroughHTTP struct {
	Sent, Answered ValueInHTTPMessage
	// NoWrite is set if the provider made only read requests while it applied the resource.
	NoWrite bool
	// Overwritten is set if the API returned the configured value at first, but no longer did when the resource was
	// read back.
	Overwritten bool
	// LostBy says whether the provider or the API lost the value, and is empty if that is not clear. If the value only
	// came back in another notation, such as "60s" for "1m", LostBy says which of the two changed the notation.
	LostBy finding.PartyThatLostValue
}

// ConfiguredValueLostInApply is a configured value that was applied, but was missing or different when the resource was
// read back.
type ConfiguredValueLostInApply struct {
	// Call is the provider call that applied the resource. Reread is the call that read it back, and may be nil.
	Call, Reread *record.Call
	// Config is the resource's whole configuration, and Path is the attribute path of the lost value in it. Written is
	// the configured value at that path, and Stored is the value that was read back after the apply.
	Config          cty.Value
	Path            cty.Path
	Written, Stored cty.Value
}

// HTTPValueTracer follows configured values through the HTTP exchanges of one run. It is not safe for concurrent use.
type HTTPValueTracer struct {
	matcher *match.ExchangeToCallMatcher
	// call is the provider call whose HTTP exchanges were searched most recently. documents caches the parsed HTTP
	// requests and responses of that call.
	call      *record.Call
	documents map[*traffic.HTTPMessage]*parsedHTTPMessage
}

// New returns an HTTPValueTracer that gets each provider call's HTTP exchanges from the matcher.
func New(matcher *match.ExchangeToCallMatcher) *HTTPValueTracer {
	return &HTTPValueTracer{matcher: matcher}
}

// applyAndReadBackTraffic holds the HTTP exchanges of the call that applied a resource, and of the call that read
// it back.
type applyAndReadBackTraffic struct {
	applying, rereading match.HTTPExchangesOfProviderCall
	creates             bool
}

func (t *HTTPValueTracer) httpExchangesOfApplyAndReadBack(applyCall, readBackCall *record.Call) applyAndReadBackTraffic {
	if t.call != applyCall {
		t.call = applyCall
		t.documents = map[*traffic.HTTPMessage]*parsedHTTPMessage{}
	}
	calls := applyAndReadBackTraffic{applying: t.matcher.HTTPExchangesOfCall(applyCall), creates: applyCall.CreatesObject()}
	if readBackCall != nil {
		calls.rereading = t.matcher.HTTPExchangesOfCall(readBackCall)
	}
	return calls
}

func (t *HTTPValueTracer) parsedRequest(e *traffic.HTTPExchange) *parsedHTTPMessage {
	return t.parseMessageCached(&e.Request, e.Target)
}
func (t *HTTPValueTracer) parsedResponse(e *traffic.HTTPExchange) *parsedHTTPMessage {
	return t.parseMessageCached(&e.Response, "")
}

func (t *HTTPValueTracer) parseMessageCached(message *traffic.HTTPMessage, pathAndQuery string) *parsedHTTPMessage {
	if t.documents[message] == nil {
		t.documents[message] = parseMessage(*message, pathAndQuery)
	}
	return t.documents[message]
}

// TraceLostValue searches the HTTP exchanges for a configured value that did not take effect, and says whether the
// provider or the API lost it. For a collection or a JSON document, it searches for each missing element, and blames
// the provider or the API only if the elements' results do not contradict each other.
func (t *HTTPValueTracer) TraceLostValue(loss ConfiguredValueLostInApply) ValueTraceThroughHTTP {
	if len(loss.Path) == 0 || !compare.IsKnownNonNull(loss.Written) {
		return ValueTraceThroughHTTP{}
	}
	return t.traceValueOrItsLostElements(configuredValueAtPath(loss.Config, loss.Path, loss.Written), loss.Stored, loss)
}

func (t *HTTPValueTracer) traceValueOrItsLostElements(written configuredValueWithContext, stored cty.Value, loss ConfiguredValueLostInApply) ValueTraceThroughHTTP {
	calls := t.httpExchangesOfApplyAndReadBack(loss.Call, loss.Reread)
	census := countConfigValuesAndNames(loss.Config)
	if written.shouldSearchWholeInsteadOfByElement(stored) {
		return t.traceFieldThroughHTTP(census.newSearchForArgument(written), stored, calls)
	}
	var trails []ValueTraceThroughHTTP
	for _, part := range elementsMissingFromState(written, stored, census) {
		trails = append(trails, t.traceFieldThroughHTTP(census.newSearchForArgument(part.configuredValueWithContext), part.stored, calls))
	}
	return mergeTracesOfCollectionElements(trails, compare.IsNullOrZeroValue(stored))
}
