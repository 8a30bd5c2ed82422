package compare

import (
	"math"

	"github.com/zclconf/go-cty/cty"
)

const (
	// exactLimit is 2^53. A float64 can represent every integer up to this magnitude exactly.
	exactLimit = 1 << 53
	// roundingError is the largest relative difference between a number and its float64 rounding.
	roundingError = 1e-15
)

// IsIntegerTooLargeForFloat64 reports whether a number is whole, and so large that a float64 may not hold it exactly.
func IsIntegerTooLargeForFloat64(number cty.Value) bool {
	approximately, _ := number.AsBigFloat().Float64()
	return math.Abs(approximately) >= exactLimit && number.AsBigFloat().IsInt()
}

// IsLargeIntegerRounded reports whether other is what remains of a large whole number that went through a float64.
func IsLargeIntegerRounded(written, other cty.Value) bool {
	for _, value := range []cty.Value{written, other} {
		if !IsKnownNonNull(value) || value.Type() != cty.Number {
			return false
		}
	}
	a, _ := written.AsBigFloat().Float64()
	b, _ := other.AsBigFloat().Float64()
	isClose := math.Abs(a-b) <= math.Abs(a)*roundingError
	return IsIntegerTooLargeForFloat64(written) && isClose && written.AsBigFloat().Cmp(other.AsBigFloat()) != 0
}
