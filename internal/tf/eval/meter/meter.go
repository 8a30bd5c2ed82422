// Package meter limits the memory and the work that evaluating one HCL expression can take. HCL has no way to stop
// an evaluation, so InstrumentWithSizeLimits copies the syntax tree and inserts nodes that measure each value.
package meter

import (
	"fmt"
	"reflect"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// The limits on the values that one expression may build. Sizes are counted in elements, and each BytesPerElement
// bytes of a string count as one element.
const (
	MaxSize         = 200_000
	BytesPerElement = 64
	MaxText         = MaxSize * BytesPerElement
	// MaxLength limits the number of elements in a single collection, because cty takes quadratic time to convert
	// a tuple.
	MaxLength = 10_000
	// maxExponent limits a number's binary exponent, because converting the number to a string writes out all
	// its digits.
	maxExponent = 1 << 14
	// maxWork limits the total number of elements in all the intermediate values that one expression builds.
	maxWork = 5 * MaxSize
)

// ErrTooLarge is the error that a Terraform function returns when its result would exceed the size limits.
var ErrTooLarge = fmt.Errorf("a value is past the limit of %d elements, %d in one collection, or %d bytes", MaxSize, MaxLength, MaxText)

var errTooMuchWork = fmt.Errorf("an expression builds more than the limit of %d elements", maxWork)

// ValueSizeMeter adds up the sizes of the values that are built while one expression is evaluated. The expression must
// have been prepared by InstrumentWithSizeLimits.
type ValueSizeMeter struct {
	// Work is the total size, in elements, of the values that the expression has built so far.
	Work int
	// Err says which size limit the expression has exceeded, or is nil. Once Err is set, the remaining subexpressions
	// that have a size check evaluate to unknown values, which ends the evaluation quickly.
	Err error
}

// variableName is the name under which the ValueSizeMeter is stored in the HCL evaluation context. It is not a valid
// identifier, so it cannot clash with a module's names.
const variableName = "(meter)"

var capsuleType = cty.Capsule("meter", reflect.TypeFor[ValueSizeMeter]())

// NewChildEvalContext returns a child of the parent evaluation context that holds m. When an expression from
// InstrumentWithSizeLimits is evaluated in the child context, the sizes of its values are added to m.
func (m *ValueSizeMeter) NewChildEvalContext(parent *hcl.EvalContext) *hcl.EvalContext {
	child := parent.NewChild()
	child.Variables = map[string]cty.Value{variableName: cty.CapsuleVal(capsuleType, m)}
	return child
}

// meterFromEvalContext returns the ValueSizeMeter that is stored in an evaluation context or its closest ancestor,
// or a new ValueSizeMeter if there is none.
func meterFromEvalContext(context *hcl.EvalContext) *ValueSizeMeter {
	for ; context != nil; context = context.Parent() {
		if capsule, ok := context.Variables[variableName]; ok {
			return capsule.EncapsulatedValue().(*ValueSizeMeter)
		}
	}
	return &ValueSizeMeter{}
}

func (m *ValueSizeMeter) add(size int) {
	m.Work += size
	switch {
	case m.Err != nil:
	case size > MaxSize:
		m.Err = ErrTooLarge
	case m.Work > maxWork:
		m.Err = errTooMuchWork
	}
}

// DeepValueSize returns the number of elements in a value at any depth. A long string counts as several elements, in
// proportion to its length. Counting stops once the total exceeds MaxSize.
func DeepValueSize(value cty.Value) int {
	size := 0
	addDeepValueSize(value, &size)
	return size
}

func addDeepValueSize(value cty.Value, size *int) {
	value, _ = value.Unmark()
	*size += ShallowValueSize(value)
	switch ty := value.Type(); {
	case *size > MaxSize || !value.IsKnown() || value.IsNull() || ty.IsPrimitiveType():
	case ty.IsObjectType():
		for name := range ty.AttributeTypes() {
			addDeepValueSize(value.GetAttr(name), size)
			if *size > MaxSize {
				return
			}
		}
	case value.CanIterateElements():
		for _, element := range value.Elements() {
			addDeepValueSize(element, size)
			if *size > MaxSize {
				return
			}
		}
	}
}

// ShallowValueSize returns the size of a value without looking at its elements. The size is normally 1, or more for a
// long string. For a number with too many digits, or a collection longer than MaxLength, the size exceeds the limit
// MaxSize. The value must have no cty marks.
func ShallowValueSize(value cty.Value) int {
	switch ty := value.Type(); {
	case !value.IsKnown() || value.IsNull() || ty == cty.Bool:
	case ty == cty.String:
		return 1 + len(value.AsString())/BytesPerElement
	case ty == cty.Number && IsHugeNumber(value), value.CanIterateElements() && value.LengthInt() > MaxLength:
		return MaxSize + 1
	}
	return 1
}

// IsHugeNumber reports whether a value is a number, or a numeric string, with too many digits to write out.
func IsHugeNumber(value cty.Value) bool {
	value, _ = value.Unmark()
	if !value.IsKnown() || value.IsNull() {
		return false
	}
	if value.Type() == cty.String {
		if text := value.AsString(); len(text) > maxExponent {
			return text[0] >= '0' && text[0] <= '9'
		} else if number, err := cty.ParseNumberVal(text); err == nil {
			value = number
		}
	}
	if value.Type() != cty.Number {
		return false
	}
	exponent := value.AsBigFloat().MantExp(nil)
	return exponent > maxExponent || exponent < -maxExponent
}
