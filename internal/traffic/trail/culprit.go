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
func (t *HTTPValueTracer) traceFieldThroughHTTP(search *searchForArgumentInHTTPMessages, valueInState cty.Value, calls applyAndReadBackTraffic) ValueTraceThroughHTTP {
	sent, atFirst, answered := t.findFieldInRequestsAndResponses(search, calls)
	// Ignore a field in the response whose value is neither the configured value nor the value in the state. It is
	// probably an unrelated field with the same name.
	if answered.presence == Other && answered.node != nil && !compare.IsNullOrZeroValue(valueInState) &&
		!search.copyWithDifferentValueToFind(valueInState).nodeHoldsConfiguredValue(answered.node) {
		answered = fieldSearchResultInExchange{}
	}
	// If the configured value is a zero value such as 0 or false, draw no conclusion from its absence in the response.
	// Many APIs store zero values but omit them from responses.
	if answered.presence == Absent && compare.IsNullOrZeroValue(search.value) && !compare.IsNullOrZeroValue(valueInState) {
		answered = fieldSearchResultInExchange{}
	}
	// Check whether the search could have recognised the argument in an HTTP message. It could if the API's name for
	// the field is known, or if the value is unusual enough to be found under any name. Otherwise, a failed search does
	// not prove that the argument is missing from the message.
	if isRecognisable := search.distinctive || sent.presence == Same || sent.byName || answered.byName; !isRecognisable {
		sent, answered = treatAbsentAsInconclusive(sent), treatAbsentAsInconclusive(answered)
	}
	trail := ValueTraceThroughHTTP{
		Sent: search.describeValueInHTTPMessage(sent), Answered: search.describeValueInHTTPMessage(answered),
		// NoWrite says that the provider sent no HTTP write request. It is always false when a resource is created:
		// creating requires a write, so the provider must have sent one through an HTTP client that does not log.
		NoWrite:     !calls.creates && madeOnlyReadRequests(calls.applying),
		Overwritten: atFirst.presence == Same && (answered.presence == Absent || answered.presence == Other),
	}
	if _, respelled := spelling.DifferOnlyInNotation(search.value, valueInState); respelled {
		trail.LostBy = trail.blameProviderOrAPIForReformatting()
	} else {
		trail.LostBy = trail.blameProviderOrAPIForLoss()
	}
	return trail
}

// findFieldInRequestsAndResponses looks for a field in three places: the requests of the apply, the responses during
// the apply, and the responses when the resource was read back.
func (t *HTTPValueTracer) findFieldInRequestsAndResponses(
	search *searchForArgumentInHTTPMessages,
	calls applyAndReadBackTraffic,
) (inRequests, inApplyResponses, inReadBackResponses fieldSearchResultInExchange) {
	inRequests = t.findFieldInWriteRequests(search, calls.applying)
	var write *traffic.HTTPExchange
	if inRequests.presence == Same {
		write = inRequests.exchange
		search.learnAPIFieldName(inRequests)
	}
	inApplyResponses = t.findFieldInResponses(search, calls.applying, write)
	if len(calls.rereading.Own) == 0 {
		return inRequests, inApplyResponses, inApplyResponses
	}
	inReadBackResponses = t.findFieldInResponses(search, calls.rereading, nil)
	// If the refresh after the apply gave no clear result, fall back to the response that was seen during the apply. Do
	// not fall back if that response had the configured value, because the value may have been overwritten since.
	if inReadBackResponses.presence == Unclear && inApplyResponses.presence != Same {
		inReadBackResponses = inApplyResponses
	}
	return inRequests, inApplyResponses, inReadBackResponses
}

// learnAPIFieldName records under which name a request had the configured value, so that the same field can be found in
// the responses.
func (s *searchForArgumentInHTTPMessages) learnAPIFieldName(sent fieldSearchResultInExchange) {
	if sent.byName || s.inList {
		return
	}
	s.alias = apiFieldName(sent.node)
	if _, isHeader := sent.exchange.Request.Header[sent.node.Name]; isHeader {
		s.headerName = sent.node.Name
	}
}

// apiFieldName returns the API's name for a field of a request body. For a name and value pair such as
// Name=Delay&Value=5, it returns the normalised form of "Delay". It returns "" if the field has a generic name such as
// "Value" and is not part of such a pair.
func apiFieldName(n *body.Node) string {
	if strings.HasSuffix(strings.ToLower(n.Name), "value") {
		// An HTTP body can give a field as a pair, such as Name=Delay&Value=5. The body parser then appends an extra
		// node Delay=5 as the last child of the pair's parent. If n has such a sibling, take the field's name from
		// that sibling.
		if last := n.Parent.Children[len(n.Parent.Children)-1]; last != n && last.Text == n.Text {
			return normaliseFieldName(last.Name)
		}
		return ""
	}
	return normaliseFieldName(n.Name)
}

func treatAbsentAsInconclusive(found fieldSearchResultInExchange) fieldSearchResultInExchange {
	if found.presence == Absent {
		return fieldSearchResultInExchange{}
	}
	return found
}

func (s *searchForArgumentInHTTPMessages) copyWithDifferentValueToFind(value cty.Value) *searchForArgumentInHTTPMessages {
	other := *s
	other.value = value
	return &other
}

func (s *searchForArgumentInHTTPMessages) describeValueInHTTPMessage(found fieldSearchResultInExchange) ValueInHTTPMessage {
	described := ValueInHTTPMessage{Presence: found.presence, Value: compare.Absent, Exchange: found.exchange}
	if found.node == nil || !found.node.IsLeaf || !s.value.Type().IsPrimitiveType() {
		return described
	}
	described.Respelled = found.presence == Same && !valueEqualsBodyText(s.value, found.node.Text)
	if found.presence == Other || described.Respelled {
		described.Value = cty.StringVal(body.DecodePercentEncodedJSON(found.node.Text))
		if typed, err := convert.Convert(described.Value, s.value.Type()); err == nil {
			described.Value = typed
		}
	}
	return described
}

func (t ValueTraceThroughHTTP) blameProviderOrAPIForLoss() finding.PartyThatLostValue {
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
	case sent == Other && answered == Other && spelling.EqualIgnoringNotation(t.Sent.Value, t.Answered.Value):
		// Blame the provider, because it sent a value other than the configured one, and the API returned exactly what
		// was sent.
		return finding.ByProvider
	default:
		// Blame neither the provider nor the API. For example, if the configured, sent and returned values all differ,
		// the provider may have correctly converted the configured value into the API's format.
		return ""
	}
}

func (t ValueTraceThroughHTTP) blameProviderOrAPIForReformatting() finding.PartyThatLostValue {
	switch {
	case t.Sent.Respelled, t.Answered.Presence == Same && !t.Answered.Respelled:
		return finding.ByProvider
	case t.Sent.Presence == Same && t.Answered.Respelled:
		return finding.ByAPI
	default:
		return ""
	}
}
