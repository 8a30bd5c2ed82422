package inputs

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// hints holds what the module's source suggests about the values of an input.
type hints struct {
	// literals holds the values that the module itself names for the input.
	literals []cty.Value
	// guessed holds values derived from the source, such as a string of the greatest allowed length.
	guessed []cty.Value
	// lengths holds the sizes that a collection is compared with.
	lengths []int
	// nullExpected and emptyExpected are set if the module tests for these.
	nullExpected, emptyExpected bool
	// inspected is set if a condition looks at the content in a way that the choices may not cover.
	inspected bool
	// like is the type that its use implies.
	like cty.Type
	// format is a key of samples.
	format string
	// argument is the name of a provider's argument that receives it.
	argument string
	// readWithFallback and readUnguarded say whether the module reads this part with or without a fallback.
	readWithFallback, readUnguarded bool
}

// maxGuessedLength keeps a validation's bound from making an enormous value.
const maxGuessedLength = 4096

func addValue(values []cty.Value, value cty.Value) []cty.Value {
	if len(values) >= maxLiterals || slices.ContainsFunc(values, value.RawEquals) {
		return values
	}
	return append(values, value)
}

func (set inputList) usedAs(ty cty.Type) {
	for _, in := range set {
		if in.like == cty.NilType && ty != cty.DynamicPseudoType {
			in.like = ty
		}
	}
}

func (set inputList) defaultingTo(fallbacks []*dataflow) {
	for _, literal := range either(fallbacks...).literals {
		set.usedAs(literal.Type())
	}
}

func (set inputList) guess(value cty.Value) {
	for _, in := range set {
		in.guessed = addValue(in.guessed, value)
	}
}

func (set inputList) comparedWith(literals []cty.Value) {
	for _, in := range set {
		for _, literal := range literals {
			switch {
			case literal.IsNull():
				in.nullExpected = true
			case !literal.Type().IsPrimitiveType():
				in.emptyExpected = true
			default:
				in.literals = addValue(in.literals, literal)
			}
			inputList{in}.usedAs(literal.Type())
		}
	}
}

// inspectedIn records the inputs that a value is computed from, or whose keys it holds, as inspected.
func (t tracer) inspectedIn(value *dataflow) {
	t.inspected(value.from)
	if value.holdsKeys {
		t.inspected(value.sizes)
	}
}

// inspected records that a condition looks into inputs. A validation does not count: it only narrows them.
func (t tracer) inspected(all inputList) {
	for _, in := range all {
		in.inspected = in.inspected || t.node.Role != eval.Condition
	}
}

// compared records one side of a comparison. The choices cover a comparison with a literal, but not
// one of a computed value, with another input, or with a great length.
func (t tracer) compared(side, other *dataflow) {
	t.inspectedIn(side.flat())
	bound, isNumber := other.onlyNumber()
	if len(other.reads()) > 0 || other.opaque || isNumber && bound.GreaterThan(cty.NumberIntVal(maxCollectionLength-1)).True() {
		t.inspected(side.reads())
	}
}

// maxNullTested is the most inputs that one test for null can speak for. A test that any of many
// inputs may reach, such as a filter on a merged map, says nothing about each of them.
const maxNullTested = 3

func (t tracer) equated(value *dataflow, literals []cty.Value) {
	if len(value.is) > maxNullTested {
		literals = slices.DeleteFunc(slices.Clone(literals), cty.Value.IsNull)
	}
	value.is.comparedWith(literals)
	value.caseOf.comparedWith(literals)
	for _, literal := range literals {
		switch {
		case literal.IsNull():
		case literal.Type() == cty.Number:
			value.lengthOf.lengthComparedWith(literal)
		case literal.Type() == cty.String && t.node.Role == eval.Condition:
			// A validation that ignores case allows the other case too.
			text := literal.AsString()
			value.caseOf.comparedWith([]cty.Value{cty.StringVal(strings.ToLower(text)), cty.StringVal(strings.ToUpper(text))})
		}
	}
}

// bounded records a comparison such as `var.n <= 10`. The bound of a validation, and zero, count as
// literals of the module. Any other bound only suggests values to try around it.
func (t tracer) bounded(value, limit *dataflow) {
	value.is.usedAs(cty.Number)
	bound, ok := limit.onlyNumber()
	if !ok {
		return
	}
	if t.node.Role == eval.Condition || bound.RawEquals(cty.Zero) {
		value.is.comparedWith(limit.literals)
	}
	for _, step := range []int64{0, 1, -1} {
		if near := bound.Add(cty.NumberIntVal(step)); step >= 0 || near.GreaterThanOrEqualTo(cty.Zero).True() {
			value.is.guess(near)
		}
	}
	value.lengthOf.lengthComparedWith(bound)
}

func (set inputList) lengthComparedWith(bound cty.Value) {
	size, _ := bound.AsBigFloat().Int64()
	for _, in := range set {
		if size == 0 || size == 1 {
			in.emptyExpected = true
		}
		if size > 1 && size < maxGuessedLength && !slices.Contains(in.lengths, int(size)) {
			in.lengths = append(in.lengths, int(size))
		}
	}
}

func (t tracer) matched(value *dataflow, pattern string) {
	texts, all := matchingTexts(pattern)
	for _, text := range texts {
		if all {
			t.equated(value, []cty.Value{cty.StringVal(text)})
		} else {
			union(value.is, value.caseOf).guess(cty.StringVal(text))
		}
	}
}
