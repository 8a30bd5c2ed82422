// Package trail follows a configured value through the provider's HTTP requests and the API's responses, and says
// which of the two lost it. Without clear evidence it blames neither.
package trail

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/match"
)

// ValuePresenceInHTTP says whether a written value was found in the HTTP requests, or in the responses.
type ValuePresenceInHTTP int

// The results of looking for a written value.
const (
	// Unclear means that there is no evidence: no exchange was seen, a body was incomplete, or the field is
	// ambiguous.
	Unclear ValuePresenceInHTTP = iota
	// Absent means that the field is not there. The bodies were seen whole, and the field would have been
	// recognised.
	Absent
	// Same means that the value is there as written, or in another spelling.
	Same
	// Other means that the field is there with a different value.
	Other
)

// ValueInHTTPMessage says how a written value appeared in one HTTP request or response. The zero value means that nothing
// is known.
type ValueInHTTPMessage struct {
	Presence ValuePresenceInHTTP
	// Respelled is set if Presence is Same but the exchange spells the value differently, such as "60s" for "1m".
	Respelled bool
	// Value is the value in the exchange, if it is a primitive that differs from the written one or is respelled.
	// It may be secret.
	Value    cty.Value
	Exchange *traffic.Exchange
}

// ValueTrace shows what happened to a written value: what the provider sent, what the API answered, and who lost it.
type ValueTrace struct {
	Sent, Answered ValueInHTTPMessage
	// NoWrite is set if the provider made only read requests while it applied the resource.
	NoWrite bool
	// Overwritten is set if the API returned the written value at first, but no longer did when the resource was
	// read back.
	Overwritten bool
	// LostBy says whether the provider or the API lost the value, or is empty if that is not clear. For a value
	// that only came back in another spelling, it says who changed the spelling.
	LostBy finding.LostValueCulprit
}

// LostValue is a written value that does not read back as written.
type LostValue struct {
	// Call is the provider call that applied the resource. Reread is the call that read it back, and may be nil.
	Call, Reread *record.Call
	// Config is the resource's whole configuration. Path leads through it to the value Written, which was read
	// back as Stored.
	Config          cty.Value
	Path            cty.Path
	Written, Stored cty.Value
}

// ValueTracer follows written values through the HTTP exchanges of one run. It is not safe for concurrent use.
type ValueTracer struct {
	matcher *match.Matcher
	// call is the provider call that was traced last. documents caches its parsed requests and responses.
	call      *record.Call
	documents map[*traffic.Message]*parsedHTTPMessage
}

// New returns a ValueTracer that gets each provider call's HTTP exchanges from the matcher.
func New(matcher *match.Matcher) *ValueTracer { return &ValueTracer{matcher: matcher} }

// applyAndReadBackTraffic holds the HTTP exchanges of the call that applied a resource, and of the call that read it back.
type applyAndReadBackTraffic struct {
	applying, rereading match.CallTraffic
	creates             bool
}

func (t *ValueTracer) trafficOf(call, reread *record.Call) applyAndReadBackTraffic {
	if t.call != call {
		t.call = call
		t.documents = map[*traffic.Message]*parsedHTTPMessage{}
	}
	calls := applyAndReadBackTraffic{applying: t.matcher.TrafficOf(call), creates: call.CreatesObject()}
	if reread != nil {
		calls.rereading = t.matcher.TrafficOf(reread)
	}
	return calls
}

func (t *ValueTracer) parsedRequest(e *traffic.Exchange) *parsedHTTPMessage {
	return t.parseMessageCached(&e.Request, e.Target)
}
func (t *ValueTracer) parsedResponse(e *traffic.Exchange) *parsedHTTPMessage {
	return t.parseMessageCached(&e.Response, "")
}

func (t *ValueTracer) parseMessageCached(message *traffic.Message, target string) *parsedHTTPMessage {
	if t.documents[message] == nil {
		t.documents[message] = parseMessage(*message, target)
	}
	return t.documents[message]
}

// TraceLostValue finds a lost value in the HTTP exchanges, and says who lost it. For a collection or a JSON document it
// follows each missing element, and blames the provider or the API only if they all agree.
func (t *ValueTracer) TraceLostValue(loss LostValue) ValueTrace {
	if len(loss.Path) == 0 || !compare.IsKnownNonNull(loss.Written) {
		return ValueTrace{}
	}
	calls := t.trafficOf(loss.Call, loss.Reread)
	census := countConfigValuesAndNames(loss.Config)
	written := configuredFieldAt(loss.Config, loss.Path, loss.Written)
	if written.isTracedAsWhole(loss.Stored) {
		return t.traceFieldThroughHTTP(census.newFieldSearch(written), loss.Stored, calls)
	}
	var trails []ValueTrace
	for _, part := range elementsMissingFromState(written, loss.Stored, census) {
		trails = append(trails, t.traceFieldThroughHTTP(census.newFieldSearch(part.configuredField), part.stored, calls))
	}
	return combineElementTraces(trails, compare.IsEmpty(loss.Stored))
}
