package planrule

import (
	"math"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

const (
	// exactLimit is the size up to which a float64 holds every whole number.
	exactLimit = 1 << 53
	// inexactDigits is the fewest digits that a larger number has.
	inexactDigits = 16
	// roundingError is how far apart, as a share, two numbers may be for one to be the other rounded.
	roundingError = 1e-15
)

// mayRound reports whether a value holds a whole number that a float64 cannot, bare or inside JSON.
func mayRound(value cty.Value) bool {
	for _, leaf := range compare.Leaves(value) {
		if leaf.Type() == cty.Number && isLarge(leaf) || leaf.Type() == cty.String && hasLongNumber(leaf.AsString()) {
			return true
		}
	}
	return false
}

func isLarge(number cty.Value) bool {
	approximately, _ := number.AsBigFloat().Float64()
	return math.Abs(approximately) >= exactLimit && number.AsBigFloat().IsInt()
}

func hasLongNumber(text string) bool {
	run := 0
	for i := 0; i < len(text) && run < inexactDigits; i++ {
		if run++; text[i] < '0' || text[i] > '9' {
			run = 0
		}
	}
	return run >= inexactDigits
}

// rounded reports whether the planned value has a large whole number of the written one, rounded.
// Any other change to a document may be the provider's own tidying, and is let be.
func rounded(written, planned cty.Value) bool {
	for path, leaf := range compare.Leaves(written) {
		other := compare.Follow(planned, path)
		if !compare.Present(other) || other.Type() != leaf.Type() || compare.Equal(leaf, other) {
			continue
		}
		switch leaf.Type() {
		case cty.Number:
			a, _ := leaf.AsBigFloat().Float64()
			b, _ := other.AsBigFloat().Float64()
			if isLarge(leaf) && math.Abs(a-b) <= math.Abs(a)*roundingError && leaf.AsBigFloat().Cmp(other.AsBigFloat()) != 0 {
				return true
			}
		case cty.String:
			if rounded(document(leaf), document(other)) {
				return true
			}
		}
	}
	return false
}

// document is the JSON object or array in a string, with its numbers exact, or else absent.
func document(text cty.Value) cty.Value {
	source := strings.TrimSpace(text.AsString())
	var parsed ctyjson.SimpleJSONValue
	if source == "" || source[0] != '{' && source[0] != '[' || parsed.UnmarshalJSON([]byte(source)) != nil {
		return compare.Absent
	}
	return parsed.Value
}
