package trail

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/traffic"
)

// opaqueData matches encoded data that is long enough to hide a value, such as a compressed archive or a ciphertext.
var opaqueData = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[a-z0-9+/_-]{120}|\x1f\x{fffd}\x08`) })

// FindCreateThatLacksValue checks that a provider sent the value of a write-only argument when it created a resource. If no
// request had the value, it returns the request that created the object. It returns nil if the value was sent, or may
// have been: if a request was not seen whole, or has a field that could hold the value in another form.
func (t *HTTPValueTracer) FindCreateThatLacksValue(applyCall *record.Call, config cty.Value, path cty.Path, value cty.Value) *traffic.HTTPExchange {
	exchanges := t.httpExchangesOfApplyAndReadBack(applyCall, nil).applying
	lastWrite := indexOfLastWrite(exchanges.Own)
	parts := configuredValueAtPath(config, path, value).flattenIntoLeafValues(true)
	isRecognisable := func(part configuredValueWithContext) bool {
		return isUnlikelyToMatchByChance(part.lowerCaseValueText())
	}
	if lastWrite < 0 || !exchanges.AllWrites || !exchanges.AllReads || !slices.ContainsFunc(parts, isRecognisable) {
		return nil
	}
	// Look at every request of the provider during the call, in case one of them was taken for that of another resource.
	for _, e := range t.matcher.AllExchangesDuringCall(applyCall) {
		isOwn := slices.Contains(exchanges.Own, e) || slices.Contains(exchanges.Ambiguous, e)
		request := t.parsedRequest(e)
		isUnreadable := e.Method == "" || request.isPartial || !request.whole && !request.isProtobuf || opaqueData().MatchString(request.raw)
		mayHoldPart := func(part configuredValueWithContext) bool {
			return isRecognisable(part) && request.mayContainInAnyEncoding(part) || isOwn && request.requestMayHaveFieldForArgument(part)
		}
		if isOwn && isUnreadable || slices.ContainsFunc(parts, mayHoldPart) {
			return nil
		}
	}
	return exchanges.Own[lastWrite]
}

// mayContainInAnyEncoding reports whether the message may contain a configured value as it is, in base64, or decoded from
// base64. For a value of several lines it looks for the longest line, because a log may drop the line breaks.
func (d *parsedHTTPMessage) mayContainInAnyEncoding(part configuredValueWithContext) bool {
	text := compare.PrimitiveAsString(part.value)
	longestLine := slices.MaxFunc(strings.Split(text, "\n"), func(a, b string) int { return len(a) - len(b) })
	spellings := []string{strings.TrimSpace(longestLine), base64.RawStdEncoding.EncodeToString([]byte(text))}
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
		spellings = append(spellings, string(decoded))
	}
	return slices.ContainsFunc(spellings, func(spelling string) bool { return d.mayContainText(strings.ToLower(spelling)) })
}

// requestMayHaveFieldForArgument reports whether the message has a field with a value that is named like a part of a write-only argument.
// The provider may have put a hash of the value there, or a value that it derived from it.
func (d *parsedHTTPMessage) requestMayHaveFieldForArgument(part configuredValueWithContext) bool {
	if d.isProtobuf {
		return part.isMapEntry && d.mayContainText(strings.ToLower(part.name))
	}
	words := slices.DeleteFunc(splitNameIntoWords(part.name), func(word string) bool { return word == "wo" })
	for node := range d.root.SelfAndDescendants() {
		sharesWord := slices.ContainsFunc(splitNameIntoWords(node.Name), func(theirs string) bool {
			return slices.ContainsFunc(words, func(ours string) bool { return isSameOrAbbreviatedWord(ours, theirs) })
		})
		if sharesWord && (node.Text != "" || len(node.Children) > 0) || isFieldValueMaskedInLog(node) {
			return true
		}
	}
	return false
}
