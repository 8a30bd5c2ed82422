package trail

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/traffic"
)

// maxFields is how many values of one resource are looked for in its answers.
const maxFields = 500

// Alteration is a written value that the API holds under the same name with another value.
type Alteration struct {
	Path    cty.Path
	Written cty.Value
	// Trail has the API's value in Answered.Value.
	Trail Trail
}

// Altered returns the values of an apply call that the provider sent as written and stores as
// written, although the API answers with another. No plan shows those. reread may be nil.
func (t *Tracer) Altered(call, reread *record.Call) []Alteration {
	calls := t.trafficOf(call, reread)
	if len(calls.applying.Own) == 0 {
		return nil
	}
	values, err := call.Values()
	if err != nil || !compare.Present(values.Config) {
		return nil
	}
	census := censusOf(values.Config)
	fields := fieldAt(values.Config, nil, values.Config).parts(false)
	var alterations []Alteration
	for _, f := range fields[:min(len(fields), maxFields)] {
		_, isDocument := documentIn(f.value)
		if f.inList || isDocument || f.text() == "" || !compare.Equal(compare.Follow(values.Result, f.path), f.value) {
			continue
		}
		s := census.searchFor(f)
		sent, _, answered := t.gather(s, calls)
		// Only a request with the same name and value shows that the API means the same by that name.
		if sent.presence != Same || !sent.byName || answered.presence != Other || answered.node == nil {
			continue
		}
		trail := Trail{Sent: s.describe(sent), Answered: s.describe(answered)}
		if isCountingDown(f.value, answered.node.Text, sent.exchange, answered.exchange) {
			continue
		}
		if isAlteration(f.value, sent.node.Text, answered.node.Text) && t.isOfSameObject(answered.exchange, sent.exchange, values.Result) {
			trail.LostBy = trail.whoLostIt()
			alterations = append(alterations, Alteration{f.path, f.value, trail})
		}
	}
	return alterations
}

// isOfSameObject reports whether an answer is about the object that was written: it has the write's
// path, or holds every part of the object's id. A provider also reads the objects around its own,
// and no plan is there to back an alteration up.
func (t *Tracer) isOfSameObject(answer, write *traffic.Exchange, object cty.Value) bool {
	if answer.Path() == write.Path() && answer.Path() != "/" {
		return true
	}
	id := compare.ID(object)
	if id == "" {
		return strings.HasPrefix(answer.Path(), write.Path())
	}
	wordsIn := func(text string) []string {
		return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	}
	words := wordsIn(t.request(answer).raw + " " + t.response(answer).raw)
	return !slices.ContainsFunc(wordsIn(strings.ToLower(id)), func(part string) bool { return !slices.Contains(words, part) })
}

// isAlteration tells another value from what APIs do to a value that they have accepted.
func isAlteration(written cty.Value, sent, answered string) bool {
	sent = strings.ToLower(sent)
	answered = strings.ToLower(answered)
	switch {
	case written.Type() == cty.Bool:
		return answered == "true" || answered == "false"
	case answered == "", spelling.Same(cty.StringVal(sent), cty.StringVal(answered)):
		// A secret is answered with nothing.
		return false
	case compare.IsEmpty(written):
		// Zero often asks for the default.
		return false
	}
	if _, err := strconv.ParseFloat(answered, 64); err == nil {
		return true
	}
	// A name comes back qualified, as a path or a URL, or a path as its last part.
	return !strings.Contains(answered, sent) && !strings.Contains(sent, answered) && written.Type() == cty.String
}

const (
	// clockSlack allows for an API that counts in whole seconds, and for log lines that are read late.
	clockSlack = 2 * time.Second
	// A lifetime may also have been started, or renewed, at a time that no exchange shows. An answer
	// of at least minLifetime that lacks at most a tenth, and at most maxUnexplained, is taken for that.
	minLifetime    = time.Minute
	maxUnexplained = 10 * time.Minute
)

// isCountingDown reports whether an answer is what is left, in seconds, of a written lifetime.
func isCountingDown(written cty.Value, answered string, write, answer *traffic.Exchange) bool {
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
	// With hardly any time between the two, a number that is one or two less has been capped.
	if least := answer.Start.Sub(write.End); least > clockSlack && isWrittenAfter(least-clockSlack, answer.End.Sub(write.Start)+clockSlack) {
		return true
	}
	return left >= minLifetime && isWrittenAfter(0, min(left/9, maxUnexplained))
}
