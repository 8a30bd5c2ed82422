package spelling

import (
	"encoding/base64"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// maxExponent is the largest binary exponent of a number that is converted to text. Printing 1e999999999 in full
// would exhaust memory.
const maxExponent = 1024

// zeroFraction matches a whole number that is written with only zeros after the decimal point, such as "5.0", which is
// treated as equal to 5. It deliberately does not match "1.10", which may be a version number and so differ from 1.1.
var zeroFraction = lazyRegexp(`^(-?\d+)\.0+$`)

func areEquivalentPrimitives(a, b cty.Value) (NotationDifference, bool) {
	switch {
	case a.Type() == cty.Number && b.Type() == cty.Number:
		// Terraform's numbers have more precision than those that providers send back, so two numbers also count as
		// equal if they print the same.
		ours, printable := primitiveAsString(a)
		theirs, _ := primitiveAsString(b)
		printAlike := printable && ours == theirs
		return "", printAlike || a.AsBigFloat().Cmp(b.AsBigFloat()) == 0
	case a.Type() != cty.String && b.Type() != cty.String:
		return "", a.RawEquals(b)
	case a.Type() != cty.String:
		a, b = b, a
	}
	text := a.AsString()
	other, printable := primitiveAsString(b)
	switch {
	case !printable:
		return "", false
	case b.Type() == cty.Bool:
		return Type, strings.EqualFold(text, other)
	case b.Type() == cty.Number && zeroFraction().ReplaceAllString(text, "$1") == other:
		return Type, true
	}
	return areEquivalentStrings(text, other)
}

func primitiveAsString(value cty.Value) (text string, printable bool) {
	if value.Type() == cty.Number {
		if exponent := value.AsBigFloat().MantExp(nil); exponent > maxExponent || exponent < -maxExponent {
			return "", false
		}
	}
	return compare.PrimitiveAsString(value), true
}

func areEquivalentStrings(a, b string) (NotationDifference, bool) {
	switch {
	case a == b:
		return "", true
	case strings.TrimSpace(a) == "" || strings.TrimSpace(b) == "":
		return "", false
	case sameQuantity(a, b):
		return Quantity, true
	case sameDuration(a, b):
		return Duration, true
	case sameDate(a, b):
		return Date, true
	case isBase64Of(a, b) || isBase64Of(b, a):
		return Base64, true
	case isSameDNSNameWithTrailingDot(a, b) || isSameDNSNameWithTrailingDot(b, a):
		return FinalDot, true
	case isRootARNOfAWSAccount(a, b) || isRootARNOfAWSAccount(b, a):
		return AccountForm, true
	case decompressToSameText(a, b):
		return Compression, true
	case areEmptyJSONObjectAndJSONNull(a, b) || areEmptyJSONObjectAndJSONNull(b, a):
		return EmptyOrNull, true
	}
	if ours, theirs := parseJSONOrYAML(a), parseJSONOrYAML(b); ours.IsKnown() && theirs.IsKnown() {
		return areEquivalentJSONOrYAMLDocuments(ours, theirs)
	}
	switch {
	case strings.EqualFold(a, b):
		// The strings differ only in case. That makes them equivalent unless both are numbers with a unit, where case
		// matters: 5m (milli) is not 5M (mega).
		return Case, !isNumberWithUnitSuffix(a) || !isNumberWithUnitSuffix(b)
	case normalizeWhiteSpace(a) == normalizeWhiteSpace(b):
		return WhiteSpace, true
	}
	return "", false
}

func isBase64Of(encoded, text string) bool {
	// minText is the shortest decoded text that is considered, because many short words happen to be valid base64 for
	// some other short text.
	const minText = 3
	return len(text) >= minText && len(encoded) == base64.StdEncoding.EncodedLen(len(text)) && base64.StdEncoding.EncodeToString([]byte(text)) == encoded
}

// normalizeWhiteSpace removes white space that seldom has a meaning: around the text and at the ends of lines. In
// a text of one line it also collapses repeated spaces and removes those beside commas. Indentation stays.
func normalizeWhiteSpace(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	if len(lines) == 1 {
		return strings.NewReplacer(" , ", ",", ", ", ",", " ,", ",").Replace(strings.Join(strings.Fields(text), " "))
	}
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \t\r")
	}
	return strings.Join(lines, "\n")
}
