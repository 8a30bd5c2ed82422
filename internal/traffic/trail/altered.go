package trail

import (
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/document"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/traffic"
)

// maxFields limits how many configured values of one resource are looked for in the API's responses.
const maxFields = 500

// ValueAlteredByAPI is a configured value that the API silently changed: the provider sent the value in a field, and
// the API returned that field with a different value.
type ValueAlteredByAPI struct {
	Path    cty.Path
	Written cty.Value
	// Trail holds the HTTP request that sent the configured value, and the response that returned a different one. The
	// value that the API returned is in Trail.Answered.Value.
	Trail ValueTraceThroughHTTP
}

// FindValuesAlteredByAPI finds configured values that the API changed during an apply without the provider noticing.
// The provider sent such a value unchanged and also saved it unchanged in the state, so no later plan shows a
// difference. readBackCall is the provider call that refreshed the resource after the apply, and may be nil.
func (t *HTTPValueTracer) FindValuesAlteredByAPI(applyCall, readBackCall *record.Call) []ValueAlteredByAPI {
	calls := t.httpExchangesOfApplyAndReadBack(applyCall, readBackCall)
	if len(calls.applying.Own) == 0 {
		return nil
	}
	values, err := applyCall.DecodeValues()
	if err != nil || !compare.IsKnownNonNull(values.Config) {
		return nil
	}
	census := countConfigValuesAndNames(values.Config)
	fields := configuredValueAtPath(values.Config, nil, values.Config).flattenIntoLeafValues(false)
	var alterations []ValueAlteredByAPI
	for _, f := range fields[:min(len(fields), maxFields)] {
		_, isDocument := document.Parse(f.value)
		if f.inList || isDocument || f.lowerCaseValueText() == "" || !compare.Equal(compare.ValueAtPath(values.Result, f.path), f.value) {
			continue
		}
		s := census.newSearchForArgument(f)
		sent, _, answered := t.findFieldInRequestsAndResponses(s, calls)
		// Report an argument only if the HTTP request sent the configured value in a field named like the argument, and
		// the response has a different value in that field. Without the match in the request, the API's field might
		// have nothing to do with the argument.
		if sent.presence != Same || !sent.byName || answered.presence != Other || answered.node == nil {
			continue
		}
		trail := ValueTraceThroughHTTP{Sent: s.describeValueInHTTPMessage(sent), Answered: s.describeValueInHTTPMessage(answered)}
		if isConfiguredTTLCountingDown(f.value, answered.node.Text, sent.exchange, answered.exchange) {
			continue
		}
		if apiChangedValueBeyondFormatting(f.value, sent.node.Text, answered.node.Text) &&
			t.responseDescribesWrittenObject(answered.exchange, sent.exchange, values.Result) {
			trail.LostBy = trail.blameProviderOrAPIForLoss()
			alterations = append(alterations, ValueAlteredByAPI{f.path, f.value, trail})
		}
	}
	return alterations
}

// responseDescribesWrittenObject reports whether an HTTP response describes the same remote object that a write request
// created or updated. It returns true if the two exchanges have the same URL path, or if responseExchange contains
// every word of the object's id. The test is strict because a provider also reads other objects, and mistaking one of
// those for this object would produce a false finding.
func (t *HTTPValueTracer) responseDescribesWrittenObject(responseExchange, writeExchange *traffic.HTTPExchange, object cty.Value) bool {
	if responseExchange.Path() == writeExchange.Path() && responseExchange.Path() != "/" {
		return true
	}
	id := compare.IDAttribute(object)
	if id == "" {
		return strings.HasPrefix(responseExchange.Path(), writeExchange.Path())
	}

	if isInAnotherCollection(responseExchange.Path(), writeExchange.Path(), id) {
		return false
	}
	words := splitAtPunctuation(t.parsedRequest(responseExchange).raw + " " + t.parsedResponse(responseExchange).raw)
	return !slices.ContainsFunc(splitAtPunctuation(strings.ToLower(id)), func(part string) bool { return !slices.Contains(words, part) })
}

// isInAnotherCollection reports whether a URL path names an object that has the same name as the written one, but is of
// another kind. For example, /deployments/web is not the object that a write to /autoscalers has created as "web".
func isInAnotherCollection(readPath, writePath, id string) bool {
	name, collection := path.Base(readPath), path.Base(path.Dir(readPath))
	endsInName := name == id || strings.HasSuffix(id, "/"+name)
	return endsInName && writePath != "/" && !slices.Contains(strings.Split(writePath, "/"), collection)
}

// apiChangedValueBeyondFormatting reports whether the value that the API returned differs in meaning from the value
// that was sent. It returns false for the harmless changes that APIs often make, such as changing the case or
// the notation.
func apiChangedValueBeyondFormatting(configured cty.Value, sent, returned string) bool {
	sent = strings.ToLower(sent)
	returned = strings.ToLower(returned)
	switch {
	case configured.Type() == cty.Bool:
		return returned == "true" || returned == "false"
	case returned == "", spelling.EqualIgnoringNotation(cty.StringVal(sent), cty.StringVal(returned)):
		// Do not report a change if the returned value is the sent value in another notation. Do not report an empty
		// string either, because APIs return one in place of a secret.
		return false
	case compare.IsNullOrZeroValue(configured):
		// Sending a zero value often means "use the default", so the API is expected to return something else.
		return false
	}
	if _, err := strconv.ParseFloat(returned, 64); err == nil {
		return true
	}
	// Treat two strings as the same value if one contains the other. APIs often expand a name to a full path or URL, or
	// shorten a path to its last part.
	return !strings.Contains(returned, sent) && !strings.Contains(sent, returned) && configured.Type() == cty.String
}

const (
	// clockSlack is the tolerance for checking that a TTL in an API response has counted down by the time that has
	// passed since it was written. It is needed because APIs count in whole seconds, and log lines may be read late.
	clockSlack = 2 * time.Second
	// minLifetime and maxUnexplained are limits for guessing that an API returns the remaining seconds of a time to
	// live (TTL), such as 3590 for a configured 3600, when the start of the countdown is not known. minLifetime is the
	// lowest returned TTL that is accepted. maxUnexplained is the most by which the returned TTL may be below the
	// configured one, and that gap must also be at most a tenth of the configured TTL.
	minLifetime    = time.Minute
	maxUnexplained = 10 * time.Minute
)

// isConfiguredTTLCountingDown reports whether the number that the API returned is the remaining seconds of a configured
// time to live, such as 3590 for a TTL of 1h. In that case the API did store the configured value.
func isConfiguredTTLCountingDown(configuredTTL cty.Value, returnedValue string, writeExchange, readExchange *traffic.HTTPExchange) bool {
	seconds, err := strconv.ParseFloat(returnedValue, 64)
	if err != nil || seconds < 0 || seconds > math.MaxInt32 {
		return false
	}
	left := time.Duration(seconds) * time.Second
	isWrittenAfter := func(least, most time.Duration) bool {
		for elapsed := max(least, 0).Truncate(time.Second); elapsed <= most; elapsed += time.Second {
			if spelling.EqualIgnoringNotation(configuredTTL, cty.NumberIntVal(int64((left + elapsed).Seconds()))) {
				return true
			}
		}
		return false
	}
	// Check whether the returned time to live equals the configured one minus the time that has passed since the write
	// request. Skip this check if only a second or two has passed, because a number that is only that much lower more
	// likely means that the API capped the value.
	if least := readExchange.Start.Sub(writeExchange.End); least > clockSlack && isWrittenAfter(least-clockSlack, readExchange.End.Sub(writeExchange.Start)+clockSlack) {
		return true
	}
	return left >= minLifetime && isWrittenAfter(0, min(left/9, maxUnexplained))
}
