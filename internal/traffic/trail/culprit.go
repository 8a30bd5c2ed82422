package trail

import (
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/body"
)

// traceFieldThroughHTTP finds one written value in the HTTP requests and responses, and decides whether the provider or the
// API lost it.
func (t *ValueTracer) traceFieldThroughHTTP(s *httpFieldSearch, stored cty.Value, calls applyAndReadBackTraffic) ValueTrace {
	sent, atFirst, answered := t.findFieldInRequestsAndResponses(s, calls)
	// If the response has a value that is neither the written nor the stored one, it probably belongs to another
	// field of the same name. Ignore it.
	if answered.presence == Other && answered.node != nil && !compare.IsEmpty(stored) && !s.withValue(stored).nodeHoldsConfiguredValue(answered.node) {
		answered = searchResultWithExchange{}
	}
	// A zero value that is missing from a response proves nothing. An API may leave it out, and still hold it.
	if answered.presence == Absent && compare.IsEmpty(s.value) && !compare.IsEmpty(stored) {
		answered = searchResultWithExchange{}
	}
	// A field counts as missing only if we would have recognised it: the API's name for it is known, or its value
	// is unusual enough to find under any name.
	if isRecognisable := s.distinctive || sent.presence == Same || sent.byName || answered.byName; !isRecognisable {
		sent, answered = discardIfValueNotFound(sent), discardIfValueNotFound(answered)
	}
	trail := ValueTrace{
		Sent: s.toFieldMatch(sent), Answered: s.toFieldMatch(answered),
		// A create always writes. If no write was seen then, the provider must have a client that does not log.
		NoWrite:     !calls.creates && madeOnlyReadRequests(calls.applying),
		Overwritten: atFirst.presence == Same && (answered.presence == Absent || answered.presence == Other),
	}
	if _, respelled := spelling.DifferOnlyInSpelling(s.value, stored); respelled {
		trail.LostBy = trail.whoReformattedValue()
	} else {
		trail.LostBy = trail.whoLostValue()
	}
	return trail
}

// findFieldInRequestsAndResponses looks for a field in three places: the requests of the apply, the responses during
// the apply, and the responses when the resource was read back.
func (t *ValueTracer) findFieldInRequestsAndResponses(s *httpFieldSearch, calls applyAndReadBackTraffic) (sent, atFirst, atLast searchResultWithExchange) {
	sent = t.findInRequests(s, calls.applying)
	var write *traffic.Exchange
	if sent.presence == Same {
		write = sent.exchange
		if !sent.byName && !s.inList {
			s.alias = apiFieldName(sent.node)
		}
	}
	atFirst = t.findInResponses(s, calls.applying, write)
	if len(calls.rereading.Own) == 0 {
		return sent, atFirst, atFirst
	}
	atLast = t.findInResponses(s, calls.rereading, nil)
	// If reading back shows nothing clear, use the apply's response, unless that had the written value. Such a
	// value may have been overwritten since.
	if atLast.presence == Unclear && atFirst.presence != Same {
		atLast = atFirst
	}
	return sent, atFirst, atLast
}

// apiFieldName returns the API's name for the field in which a request sent a value. It returns "" for a generic name
// such as "Value", unless a neighbouring field gives the real name.
func apiFieldName(n *body.Node) string {
	if strings.HasSuffix(strings.ToLower(n.Name), "value") {
		// For a pair such as Name=Delay&Value=5, body.UnpackEmbeddedFields has added a field Delay as the last sibling.
		if last := n.Parent.Children[len(n.Parent.Children)-1]; last != n && last.Text == n.Text {
			return normaliseFieldName(last.Name)
		}
		return ""
	}
	return normaliseFieldName(n.Name)
}

func discardIfValueNotFound(found searchResultWithExchange) searchResultWithExchange {
	if found.presence == Absent {
		return searchResultWithExchange{}
	}
	return found
}

func (s *httpFieldSearch) withValue(value cty.Value) *httpFieldSearch {
	other := *s
	other.value = value
	return &other
}

func (s *httpFieldSearch) toFieldMatch(found searchResultWithExchange) ValueInHTTPMessage {
	described := ValueInHTTPMessage{Presence: found.presence, Value: compare.Absent, Exchange: found.exchange}
	if found.node == nil || !found.node.IsLeaf || !s.value.Type().IsPrimitiveType() {
		return described
	}
	described.Respelled = found.presence == Same && !valueEqualsBodyText(s.value, found.node.Text)
	if found.presence == Other || described.Respelled {
		described.Value = cty.StringVal(body.UnescapeJSONDocument(found.node.Text))
		if typed, err := convert.Convert(described.Value, s.value.Type()); err == nil {
			described.Value = typed
		}
	}
	return described
}

func (t ValueTrace) whoLostValue() finding.LostValueCulprit {
	sent, answered := t.Sent.Presence, t.Answered.Presence
	switch {
	case t.Overwritten:
		return ""
	case answered == Same, t.NoWrite:
		return finding.ByProvider
	case sent == Same && answered != Unclear:
		return finding.ByAPI
	case sent == Absent:
		return finding.ByProvider
	case sent == Other && answered == Other && spelling.Same(t.Sent.Value, t.Answered.Value):
		// The provider sent another value, and the API returned that one. If the API had returned a third value,
		// the provider's might have been a correct translation.
		return finding.ByProvider
	default:
		return ""
	}
}

func (t ValueTrace) whoReformattedValue() finding.LostValueCulprit {
	switch {
	case t.Sent.Respelled, t.Answered.Presence == Same && !t.Answered.Respelled:
		return finding.ByProvider
	case t.Sent.Presence == Same && t.Answered.Respelled:
		return finding.ByAPI
	default:
		return ""
	}
}
