// Package trail follows a written value through the requests of the call that applied it and the
// answers that came back, and says who lost it. Without evidence it gives no verdict.
package trail

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/match"
)

// Presence is what the requests, or the answers, say of a written value.
type Presence int

// The presences.
const (
	// Unclear means no evidence: no exchange, a body that was not seen whole, or a field that is ambiguous.
	Unclear Presence = iota
	// Absent means that the bodies were seen whole, and that the field would have been recognised.
	Absent
	// Same is the value as written, or in another spelling.
	Same
	// Other is the field with another value.
	Other
)

// FieldMatch is a written value as one exchange had it. The zero value is none.
type FieldMatch struct {
	Presence Presence
	// Respelled is set for Same where the exchange has the value in another spelling.
	Respelled bool
	// Value is set for Other and Respelled, where the field held a plain value. It is not redacted.
	Value    cty.Value
	Exchange *traffic.Exchange
}

// Trail is a value's way to the API and back.
type Trail struct {
	Sent, Answered FieldMatch
	// NoWrite is set when the provider read the resource, and wrote nothing at all.
	NoWrite bool
	// Overwritten is set when the API held the value at first, and no longer does.
	Overwritten bool
	// LostBy names who lost the value or, if it only reads back in another spelling, who respelled it.
	LostBy finding.Culprit
}

// LostValue is a written value that does not read back as written.
type LostValue struct {
	// Call applied the resource, and Reread, which may be nil, read it back.
	Call, Reread *record.Call
	// Config is the resource's whole configuration, and Path leads through it to Written.
	Config          cty.Value
	Path            cty.Path
	Written, Stored cty.Value
}

// Tracer follows values through the exchanges of one run. It is not safe for concurrent use.
type Tracer struct {
	matcher *match.Matcher
	// documents holds the parsed messages of call, the latest that was asked about.
	call      *record.Call
	documents map[*traffic.Message]*document
}

// New returns a tracer for the exchanges that a matcher has.
func New(matcher *match.Matcher) *Tracer { return &Tracer{matcher: matcher} }

// resourceTraffic is the exchanges of the call that applied a resource and of the one that read it back.
type resourceTraffic struct {
	applying, rereading match.CallTraffic
	creates             bool
}

func (t *Tracer) trafficOf(call, reread *record.Call) resourceTraffic {
	if t.call != call {
		t.call = call
		t.documents = map[*traffic.Message]*document{}
	}
	calls := resourceTraffic{applying: t.matcher.TrafficOf(call), creates: call.Creates()}
	if reread != nil {
		calls.rereading = t.matcher.TrafficOf(reread)
	}
	return calls
}

func (t *Tracer) request(e *traffic.Exchange) *document  { return t.parsed(&e.Request, e.Target) }
func (t *Tracer) response(e *traffic.Exchange) *document { return t.parsed(&e.Response, "") }

func (t *Tracer) parsed(message *traffic.Message, target string) *document {
	if t.documents[message] == nil {
		t.documents[message] = parseMessage(*message, target)
	}
	return t.documents[message]
}

// Follow returns the trail of a lost value. For a collection or a JSON document it follows the
// parts that are missing from what was stored, and names a culprit only if they agree on one.
func (t *Tracer) Follow(loss LostValue) Trail {
	if len(loss.Path) == 0 || !compare.Present(loss.Written) {
		return Trail{}
	}
	calls := t.trafficOf(loss.Call, loss.Reread)
	census := censusOf(loss.Config)
	written := fieldAt(loss.Config, loss.Path, loss.Written)
	if written.isIndivisible(loss.Stored) {
		return t.follow(census.searchFor(written), loss.Stored, calls)
	}
	var trails []Trail
	for _, part := range missingParts(written, loss.Stored, census) {
		trails = append(trails, t.follow(census.searchFor(part.field), part.stored, calls))
	}
	return combine(trails, compare.IsEmpty(loss.Stored))
}
