package trail

import (
	"net/http"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/document"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/body"
)

// TraceLostMember is like TraceLostValue, for one member of the JSON or YAML document that an argument holds. If a response
// is already known to show the member's fault, pass it as shownIn. Otherwise pass nil.
func (t *HTTPValueTracer) TraceLostMember(loss ConfiguredValueLostInApply, member document.Difference, shownIn *traffic.HTTPExchange) ValueTraceThroughHTTP {
	written := configuredValueAtPath(loss.Config, loss.Path, loss.Written)
	written.value, written.inDocument = parseIfJSONOrYAML(loss.Written), true
	for _, step := range member.Member {
		written = written.nestedValueAtKey(compare.StepKey(step), compare.ValueAtPath(written.value, cty.Path{step}))
	}
	var trace ValueTraceThroughHTTP
	if compare.IsKnownNonNull(written.value) {
		trace = t.traceValueOrItsLostElements(written, member.Other, loss)
	}
	if shownIn != nil {
		trace.Answered = ValueInHTTPMessage{Presence: Other, Value: member.Other, Exchange: shownIn}
		if member.Kind == document.Missing {
			trace.Answered.Presence = Absent
		}
		trace.LostBy = trace.blameProviderOrAPIForLoss()
	}
	return trace
}

func parseIfJSONOrYAML(value cty.Value) cty.Value {
	if parsed, isDocument := document.Parse(value); isDocument {
		return parsed.Value
	}
	return value
}

// FindDocumentInResponse returns the API's version of a document that an apply wrote, and the exchange that holds it.
// The exchange is nil if there is none. readBackCall may be nil.
//
// A response counts if it describes the written object, and has at least half of the document's values in the same
// places. An object may have several documents that look alike, such as the policies of a role. So of the latest answers
// to the provider's different requests, the function takes the one that is closest to the written document.
func (t *HTTPValueTracer) FindDocumentInResponse(applyCall, readBackCall *record.Call, written, newState cty.Value) (closest cty.Value, in *traffic.HTTPExchange) {
	calls := t.httpExchangesOfApplyAndReadBack(applyCall, readBackCall)
	lastWrite := indexOfLastWrite(calls.applying.Own)
	if lastWrite < 0 {
		return compare.Absent, nil
	}
	write := calls.applying.Own[lastWrite]
	sentAs := t.namesOfFieldsThatSentDocument(written, calls.applying.Own[:lastWrite+1])
	closest = compare.Absent
	answered := map[string]bool{}
	for _, e := range slices.Backward(slices.Concat(calls.applying.Own[lastWrite+1:], calls.rereading.Own)) {
		request := e.Method + " " + e.Target + " " + string(e.Request.Body)
		if e.IsWriteRequest() || !e.Succeeded() || e.Response.Partial || answered[request] {
			continue
		}
		answered[request] = true
		held, found := t.findCopyOfDocument(written, sentAs, e)
		if !found || !t.responseDescribesWrittenObject(e, write, newState) {
			continue
		}
		if in == nil || countLostMembers(written, held) < countLostMembers(written, closest) {
			closest, in = held, e
		}
	}
	return closest, in
}

func countLostMembers(written, other cty.Value) int {
	return len(slices.DeleteFunc(document.Compare(written, other), func(d document.Difference) bool { return d.Kind == document.Added }))
}

// namesOfFieldsThatSentDocument returns the names, in lower case, of the requests' fields that hold a document as a string.
func (t *HTTPValueTracer) namesOfFieldsThatSentDocument(written cty.Value, exchanges []*traffic.HTTPExchange) (names []string) {
	for _, e := range exchanges {
		for _, leaf := range t.parsedRequest(e).root.Leaves() {
			if sent, isDocument := documentInField(leaf); isDocument && countLostMembers(written, sent) == 0 {
				names = append(names, strings.ToLower(leaf.Name))
			}
		}
	}
	return names
}

func documentInField(leaf *body.Node) (cty.Value, bool) {
	parsed, isDocument := document.Parse(cty.StringVal(body.DecodePercentEncodedJSON(leaf.Text)))
	return parsed.Value, isDocument
}

// findCopyOfDocument looks for a version of a document in the body of a response. Only if the body itself has none does it
// look in the documents that the body holds as strings. Such a string may be a record of what was sent, and not of what
// the API kept. If the document was sent as a string, sentAs names its field, and no other field of the response counts.
func (t *HTTPValueTracer) findCopyOfDocument(written cty.Value, sentAs []string, e *traffic.HTTPExchange) (cty.Value, bool) {
	if whole, isDocument := document.Parse(cty.StringVal(string(e.Response.Body))); isDocument {
		if held, found := document.FindCopy(written, whole.Value); found {
			return held, true
		}
	}
	embedded := map[string]cty.Value{}
	for _, leaf := range t.parsedResponse(e).root.Leaves() {
		if len(sentAs) > 0 && !slices.Contains(sentAs, strings.ToLower(leaf.Name)) {
			continue
		}
		if inner, isDocument := documentInField(leaf); isDocument {
			embedded[leaf.Text] = inner
		}
	}
	return document.FindCopy(written, cty.ObjectVal(embedded))
}

// indexOfLastWrite returns the position of the last request that writes and that the API did not refuse, or -1.
func indexOfLastWrite(exchanges []*traffic.HTTPExchange) int {
	for i, e := range slices.Backward(exchanges) {
		if e.IsWriteRequest() && (e.Status == 0 || e.Succeeded()) {
			return i
		}
	}
	return -1
}

// APIMergedUpdateIntoOldDocument reports whether an update was a PATCH request that does not mention the given member names. Such a request
// leaves those members as they were. A server-side apply of Kubernetes does not count, because it removes the members
// that it no longer mentions.
func (t *HTTPValueTracer) APIMergedUpdateIntoOldDocument(applyCall *record.Call, memberNames []string) bool {
	exchanges := t.httpExchangesOfApplyAndReadBack(applyCall, nil).applying
	writes := slices.DeleteFunc(slices.Concat(exchanges.Own, exchanges.Ambiguous), func(e *traffic.HTTPExchange) bool { return !e.IsWriteRequest() })
	return exchanges.AllWrites && len(writes) > 0 && !slices.ContainsFunc(writes, func(e *traffic.HTTPExchange) bool {
		request := t.parsedRequest(e)
		isMentioned := func(name string) bool { return request.mayContainText(strings.ToLower(name) + `"`) }
		isServerSideApply := strings.Contains(e.Request.Header.Get("Content-Type"), "apply-patch")
		return e.Method != http.MethodPatch || isServerSideApply || !request.whole || slices.ContainsFunc(memberNames, isMentioned)
	})
}
