package trail

import (
	"net/http"
	"regexp"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/document"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/body"
)

// minPolls is how often a provider must have repeated a read after its last write, for that to count as waiting.
const minPolls = 2

var (
	statusFieldName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(status|state|phase)$`) })
	// busyStatus matches a status which says that the API is still at work, such as "creating" or "UPDATE_IN_PROGRESS".
	busyStatus = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^[a-z_ -]{0,30}(creating|updating|modifying|deleting|pending|provisioning|starting|terminating|in.?progress)[a-z_ -]{0,30}$`)
	})
)

// Wait describes what a provider was doing when it gave up: it repeated one read request, and the API kept giving answers
// that it did not accept.
type Wait struct {
	// Polls is the number of those reads, and is 0 if the provider was not waiting. LastPoll is the latest of them.
	Polls    int
	LastPoll *traffic.HTTPExchange
	// IsNotFound is set if every answer said that the object does not exist.
	IsNotFound bool
	// StatusField and Status are set if every answer had a field which says that the API is still at work.
	StatusField, Status string
	// Values holds the configured values that the provider sent, and that no answer had.
	Values []AwaitedValue
}

// AwaitedValue is a configured value that a provider sent, and that did not come back while the provider waited.
type AwaitedValue struct {
	Path    cty.Path
	Written cty.Value
	// Member is set if the value is a member of the JSON or YAML document at Path.
	Member *document.Difference
	Trail  ValueTraceThroughHTTP
}

// FindWhatProviderWaitedFor works out what the provider waited for in an apply call that timed out or was interrupted. It uses only the
// exchanges that were already recorded.
func (t *HTTPValueTracer) FindWhatProviderWaitedFor(applyCall *record.Call, config cty.Value) Wait {
	exchanges := t.httpExchangesOfApplyAndReadBack(applyCall, nil)
	lastWrite := indexOfLastWrite(exchanges.applying.Own)
	if lastWrite < 0 {
		return Wait{}
	}
	polls := mostRepeatedRead(exchanges.applying.Own[lastWrite+1:])
	if len(polls) < minPolls {
		return Wait{}
	}
	wait := Wait{Polls: len(polls), LastPoll: polls[len(polls)-1]}
	wait.IsNotFound = !slices.ContainsFunc(polls, func(e *traffic.HTTPExchange) bool { return e.Status != http.StatusNotFound })
	// An object is often not found for a moment after it was created. Those answers say nothing about its values.
	answers := slices.DeleteFunc(slices.Clone(polls), func(e *traffic.HTTPExchange) bool { return !e.Succeeded() })
	if len(answers) < minPolls || !wait.LastPoll.Succeeded() {
		return wait
	}
	if status := t.inProgressStatusInEveryResponse(answers); status != nil {
		// While an API is at work, it is normal that it still shows the old values.
		wait.StatusField, wait.Status = status.Name, status.Text
	} else if compare.IsKnownNonNull(config) {
		wait.Values = t.sentValuesMissingFromEveryResponse(config, exchanges, answers)
	}
	return wait
}

// mostRepeatedRead returns the answered read requests for the URL path or API operation that was read most often.
func mostRepeatedRead(exchanges []*traffic.HTTPExchange) (most []*traffic.HTTPExchange) {
	byRequest := map[string][]*traffic.HTTPExchange{}
	for _, e := range exchanges {
		if e.IsWriteRequest() || e.Status == 0 {
			continue
		}
		request := e.MethodWithPathOrOperation()
		byRequest[request] = append(byRequest[request], e)
		if len(byRequest[request]) >= len(most) {
			most = byRequest[request]
		}
	}
	return most
}

// inProgressStatusInEveryResponse returns the field of the last answer which says that the API is still at work, if every answer has
// such a field. Otherwise it returns nil.
func (t *HTTPValueTracer) inProgressStatusInEveryResponse(answers []*traffic.HTTPExchange) (status *body.Node) {
	for _, e := range answers {
		leaves := t.parsedResponse(e).root.Leaves()
		found := slices.IndexFunc(leaves, func(leaf *body.Node) bool {
			return statusFieldName().MatchString(leaf.Name) && busyStatus().MatchString(leaf.Text)
		})
		if found < 0 {
			return nil
		}
		status = leaves[found]
	}
	return status
}

// sentValuesMissingFromEveryResponse returns the configured values that were sent, and in whose place every answer had another value.
// Only if there is none does it return the values that every answer lacked. Those are weaker evidence, because an API
// never returns some of the values that it accepts.
func (t *HTTPValueTracer) sentValuesMissingFromEveryResponse(config cty.Value, exchanges applyAndReadBackTraffic, answers []*traffic.HTTPExchange) []AwaitedValue {
	census := countConfigValuesAndNames(config)
	fields := configuredValueAtPath(config, nil, config).flattenIntoLeafValues(true)
	var replaced, absent []AwaitedValue
	for _, f := range fields[:min(len(fields), maxFields)] {
		search := census.newSearchForArgument(f)
		sent := t.findFieldInWriteRequests(search, exchanges.applying)
		if f.lowerCaseValueText() == "" || sent.presence != Same {
			continue
		}
		search.learnAPIFieldName(sent)
		answered := t.findValueRepeatedInEveryResponse(search, answers)
		awaited := AwaitedValue{Path: f.path, Written: compare.ValueAtPath(config, f.path)}
		awaited.Trail = ValueTraceThroughHTTP{Sent: search.describeValueInHTTPMessage(sent), Answered: search.describeValueInHTTPMessage(answered)}
		awaited.Trail.LostBy = awaited.Trail.blameProviderOrAPIForLoss()
		if f.inDocument {
			awaited.Member = &document.Difference{Member: f.member, Written: f.value, Other: awaited.Trail.Answered.Value}
		}
		isNamedInRequest := sent.byName || search.headerName != ""
		switch {
		case answered.presence == Other && answered.node != nil && apiChangedValueBeyondFormatting(f.value, sent.node.Text, answered.node.Text):
			replaced = append(replaced, awaited)
		case answered.presence == Absent && isNamedInRequest && !compare.IsNullOrZeroValue(f.value) && !redact.NameLooksSecret(f.name):
			if awaited.Member != nil {
				awaited.Member.Kind = document.Missing
			}
			absent = append(absent, awaited)
		}
	}
	if len(replaced) > 0 {
		return replaced
	}
	// Answers that have none of the configured values do not describe the object, but a job or an operation.
	if census.countConfigValuesInText(t.parsedResponse(answers[len(answers)-1]).raw) == 0 || len(absent) > maxAbsentWhileWaiting {
		return nil
	}
	return absent
}

// maxAbsentWhileWaiting is the greatest number of absent values that are reported as what a provider waited for. If more
// are absent, the answers are probably not meant to have them.
const maxAbsentWhileWaiting = 3

// findValueRepeatedInEveryResponse looks for a configured value in the answers. It returns the result for the last one, if every answer
// gave the same result. Otherwise it returns an inconclusive result.
func (t *HTTPValueTracer) findValueRepeatedInEveryResponse(search *searchForArgumentInHTTPMessages, answers []*traffic.HTTPExchange) fieldSearchResultInExchange {
	lastAnswer := answers[len(answers)-1]
	last := search.findInHTTPMessage(t.parsedResponse(lastAnswer), false)
	if last.presence != Other && last.presence != Absent {
		return fieldSearchResultInExchange{}
	}
	for _, e := range answers[:len(answers)-1] {
		found := search.findInHTTPMessage(t.parsedResponse(e), false)
		if found.presence != last.presence || found.node != nil && last.node != nil && found.node.Text != last.node.Text {
			return fieldSearchResultInExchange{}
		}
	}
	return fieldSearchResultInExchange{last, lastAnswer}
}
