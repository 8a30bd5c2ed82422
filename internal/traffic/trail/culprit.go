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

// traceFieldThroughHTTP looks for one configured value in the provider's HTTP requests and the API's responses, and
// decides whether the provider or the API lost the value.
func (t *ValueTracer) traceFieldThroughHTTP(search *httpFieldSearch, valueInState cty.Value, calls applyAndReadBackTraffic) ValueTrace {
	sent, atFirst, answered := t.findFieldInRequestsAndResponses(search, calls)
	// Ignore a field in the response whose value is neither the configured value nor the value in the state. It is
	// probably an unrelated field with the same name.
	if answered.presence == Other && answered.node != nil && !compare.IsEmpty(valueInState) && !search.withValue(valueInState).nodeHoldsConfiguredValue(answered.node) {
		answered = searchResultWithExchange{}
	}
	// If the configured value is a zero value such as 0 or false, draw no conclusion from its absence in the response.
	// Many APIs store zero values but omit them from responses.
	if answered.presence == Absent && compare.IsEmpty(search.value) && !compare.IsEmpty(valueInState) {
		answered = searchResultWithExchange{}
	}
	// Conclude that a field is absent from the HTTP messages only if the search would have found it had it been there.
	// That requires knowing the API's name for the field, or a value so unusual that it can be found under any name.
	if isRecognisable := search.distinctive || sent.presence == Same || sent.byName || answered.byName; !isRecognisable {
		sent, answered = discardIfValueNotFound(sent), discardIfValueNotFound(answered)
	}
	trail := ValueTrace{
		Sent: search.toFieldMatch(sent), Answered: search.toFieldMatch(answered),
		// Never claim that a create made no write request. A create must write, so if no write was seen, the provider
		// used an HTTP client that does not log.
		NoWrite:     !calls.creates && madeOnlyReadRequests(calls.applying),
		Overwritten: atFirst.presence == Same && (answered.presence == Absent || answered.presence == Other),
	}
	if _, respelled := spelling.DifferOnlyInSpelling(search.value, valueInState); respelled {
		trail.LostBy = trail.whoReformattedValue()
	} else {
		trail.LostBy = trail.whoLostValue()
	}
	return trail
}

// findFieldInRequestsAndResponses looks for a field in three places: the requests of the apply, the responses during
// the apply, and the responses when the resource was read back.
func (t *ValueTracer) findFieldInRequestsAndResponses(search *httpFieldSearch, calls applyAndReadBackTraffic) (inRequests, inApplyResponses, inReadBackResponses searchResultWithExchange) {
	inRequests = t.findInRequests(search, calls.applying)
	var write *traffic.Exchange
	if inRequests.presence == Same {
		write = inRequests.exchange
		if !inRequests.byName && !search.inList {
			search.alias = apiFieldName(inRequests.node)
		}
	}
	inApplyResponses = t.findInResponses(search, calls.applying, write)
	if len(calls.rereading.Own) == 0 {
		return inRequests, inApplyResponses, inApplyResponses
	}
	inReadBackResponses = t.findInResponses(search, calls.rereading, nil)
	// If the refresh after the apply gave no clear result, fall back to the response that was seen during the apply. Do
	// not fall back if that response had the configured value, because the value may have been overwritten since.
	if inReadBackResponses.presence == Unclear && inApplyResponses.presence != Same {
		inReadBackResponses = inApplyResponses
	}
	return inRequests, inApplyResponses, inReadBackResponses
}

// apiFieldName returns the API's name for a field of a request body. For a name and value pair such as
// Name=Delay&Value=5, it returns the normalised form of "Delay". It returns "" if the field has a generic name such as
// "Value" and is not part of such a pair.
func apiFieldName(n *body.Node) string {
	if strings.HasSuffix(strings.ToLower(n.Name), "value") {
		// When the body was parsed, a pair such as Name=Delay&Value=5 was expanded into an extra field Delay=5. That
		// field is the last child of the same parent, so take the name from there.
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
		// Blame the provider: it sent a value that differs from the configuration, and the API returned exactly what
		// was sent. (If the API had returned yet another value, the provider might just have converted the configured
		// value correctly into the API's format.)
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
