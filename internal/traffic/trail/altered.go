package trail

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/traffic"
)

// maxFields is the most values of one resource that are looked for in the API's responses.
const maxFields = 500

// ValueAlteredByAPI is a configured value that the API silently changed: it returns the same field with another value.
type ValueAlteredByAPI struct {
	Path    cty.Path
	Written cty.Value
	// Trail holds the request and the response that show the change. The API's value is in Trail.Answered.Value.
	Trail ValueTrace
}

// FindValuesAlteredByAPI finds the values of an apply that the API changed without the provider noticing. The provider
// sent each as written and stores it as written, so no plan shows the change. reread is the call that read the resource
// back, and may be nil.
func (t *ValueTracer) FindValuesAlteredByAPI(call, reread *record.Call) []ValueAlteredByAPI {
	calls := t.trafficOf(call, reread)
	if len(calls.applying.Own) == 0 {
		return nil
	}
	values, err := call.Values()
	if err != nil || !compare.IsKnownNonNull(values.Config) {
		return nil
	}
	census := countConfigValuesAndNames(values.Config)
	fields := configuredFieldAt(values.Config, nil, values.Config).leafFields(false)
	var alterations []ValueAlteredByAPI
	for _, f := range fields[:min(len(fields), maxFields)] {
		_, isDocument := parseJSONString(f.value)
		if f.inList || isDocument || f.lowerCaseValueText() == "" || !compare.Equal(compare.Follow(values.Result, f.path), f.value) {
			continue
		}
		s := census.newFieldSearch(f)
		sent, _, answered := t.findFieldInRequestsAndResponses(s, calls)
		// Require that the request had the same field name and the written value. Only that shows that the API's
		// field means the same as the argument.
		if sent.presence != Same || !sent.byName || answered.presence != Other || answered.node == nil {
			continue
		}
		trail := ValueTrace{Sent: s.toFieldMatch(sent), Answered: s.toFieldMatch(answered)}
		if isRemainingTimeOfWrittenTTL(f.value, answered.node.Text, sent.exchange, answered.exchange) {
			continue
		}
		if apiReallyChangedValue(f.value, sent.node.Text, answered.node.Text) && t.isResponseAboutWrittenObject(answered.exchange, sent.exchange, values.Result) {
			trail.LostBy = trail.whoLostValue()
			alterations = append(alterations, ValueAlteredByAPI{f.path, f.value, trail})
		}
	}
	return alterations
}

// isResponseAboutWrittenObject reports whether a response is about the object that a request wrote: it has the same URL
// path, or contains every part of the object's id. This must be certain, because a provider also reads related objects,
// and no plan confirms such a finding.
func (t *ValueTracer) isResponseAboutWrittenObject(answer, write *traffic.Exchange, object cty.Value) bool {
	if answer.Path() == write.Path() && answer.Path() != "/" {
		return true
	}
	id := compare.ID(object)
	if id == "" {
		return strings.HasPrefix(answer.Path(), write.Path())
	}

	words := splitAtPunctuation(t.parsedRequest(answer).raw + " " + t.parsedResponse(answer).raw)
	return !slices.ContainsFunc(splitAtPunctuation(strings.ToLower(id)), func(part string) bool { return !slices.Contains(words, part) })
}

// apiReallyChangedValue reports whether the API's answer is really a different value than the one that was sent. It is
// false for what APIs normally do to a value that they accept, such as spelling it differently.
func apiReallyChangedValue(written cty.Value, sent, answered string) bool {
	sent = strings.ToLower(sent)
	answered = strings.ToLower(answered)
	switch {
	case written.Type() == cty.Bool:
		return answered == "true" || answered == "false"
	case answered == "", spelling.Same(cty.StringVal(sent), cty.StringVal(answered)):
		// APIs return an empty string for a secret.
		return false
	case compare.IsEmpty(written):
		// A zero value often asks the API for its default.
		return false
	}
	if _, err := strconv.ParseFloat(answered, 64); err == nil {
		return true
	}
	// If one contains the other, it is the same value: APIs return a name as a full path or URL, or a path as its
	// last part.
	return !strings.Contains(answered, sent) && !strings.Contains(sent, answered) && written.Type() == cty.String
}

const (
	// clockSlack is the tolerance when a remaining lifetime is compared with the time that has passed. APIs count
	// in whole seconds, and log lines may be read late.
	clockSlack = 2 * time.Second
	// minLifetime and maxUnexplained allow for a lifetime that began at a time which no exchange shows. An answer
	// counts as the remaining lifetime if it is at least minLifetime, and is short of the written value by at most
	// a tenth and at most maxUnexplained.
	minLifetime    = time.Minute
	maxUnexplained = 10 * time.Minute
)

// isRemainingTimeOfWrittenTTL reports whether the API's answer is the seconds that remain of a written lifetime, such
// as 3590 for a TTL of 1h. That is no lost value.
func isRemainingTimeOfWrittenTTL(written cty.Value, answered string, write, answer *traffic.Exchange) bool {
	seconds, err := strconv.ParseFloat(answered, 64)
	if err != nil || seconds < 0 || seconds > math.MaxInt32 {
		return false
	}
	left := time.Duration(seconds) * time.Second
	isWrittenAfter := func(least, most time.Duration) bool {
		for elapsed := max(least, 0).Truncate(time.Second); elapsed <= most; elapsed += time.Second {
			if spelling.Same(written, cty.NumberIntVal(int64((left + elapsed).Seconds()))) {
				return true
			}
		}
		return false
	}
	// This needs some time between the write and the answer. Without it, a number that is one or two less was
	// capped by the API.
	if least := answer.Start.Sub(write.End); least > clockSlack && isWrittenAfter(least-clockSlack, answer.End.Sub(write.Start)+clockSlack) {
		return true
	}
	return left >= minLifetime && isWrittenAfter(0, min(left/9, maxUnexplained))
}
