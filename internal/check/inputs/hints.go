package inputs

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// inputValueHints holds what the module's source suggests about the values of an input.
type inputValueHints struct {
	// literals holds the values that the module itself names for the input, for example in a comparison or in its
	// description.
	literals []cty.Value
	// guessed holds values derived from the source, such as a string of the greatest allowed length.
	guessed []cty.Value
	// lengths holds the numbers that the module compares the input's length with.
	lengths []int
	// nullExpected is set if the module tests the input for null, and emptyExpected if it tests it for being
	// empty.
	nullExpected, emptyExpected bool
	// inspected is set if a condition examines the input in a way that the candidate values may not cover, as a
	// regular expression does.
	inspected bool
	// impliedType is the type that the module's use of the input implies, such as number for an input that count
	// is set to.
	impliedType cty.Type
	// format names the format that the input's use calls for, such as "cidr". It is a key of samples, or "".
	format string
	// argument is the name of a resource argument that the input is passed to. It helps to guess the input's
	// format.
	argument string
	// readWithFallback is set if the module reads this attribute somewhere with a fallback, as in try.
	// readUnguarded is set if it reads it somewhere without one.
	readWithFallback, readUnguarded bool
}

// maxGuessedLength limits the length of a sample string, so that a large bound in a validation does not produce an
// enormous value.
const maxGuessedLength = 4096

func appendIfNew(values []cty.Value, value cty.Value) []cty.Value {
	if len(values) >= maxLiterals || slices.ContainsFunc(values, value.RawEquals) {
		return values
	}
	return append(values, value)
}

func (set inputList) recordImpliedType(ty cty.Type) {
	for _, in := range set {
		if in.impliedType == cty.NilType && ty != cty.DynamicPseudoType {
			in.impliedType = ty
		}
	}
}

func (set inputList) recordFallbackTypes(fallbacks []*exprDataflow) {
	for _, literal := range dataflowOfAlternatives(fallbacks...).literals {
		set.recordImpliedType(literal.Type())
	}
}

func (set inputList) addValueToTry(value cty.Value) {
	for _, in := range set {
		in.guessed = appendIfNew(in.guessed, value)
	}
}

func (set inputList) recordComparedLiterals(literals []cty.Value) {
	for _, in := range set {
		for _, literal := range literals {
			switch {
			case literal.IsNull():
				in.nullExpected = true
			case !literal.Type().IsPrimitiveType():
				in.emptyExpected = true
			default:
				in.literals = appendIfNew(in.literals, literal)
			}
			inputList{in}.recordImpliedType(literal.Type())
		}
	}
}

// markSourcesReadByCondition records that a condition examines the inputs that a value is computed from, and the
// collections whose keys the value holds.
func (t dataflowTracer) markSourcesReadByCondition(value *exprDataflow) {
	t.markReadByCondition(value.from)
	if value.holdsKeys {
		t.markReadByCondition(value.sizes)
	}
}

// markReadByCondition records that a condition examines the content of the inputs. A validation or a precondition
// does not count, because it only limits which values are allowed.
func (t dataflowTracer) markReadByCondition(all inputList) {
	for _, in := range all {
		in.inspected = in.inspected || t.node.Role != eval.Condition
	}
}

// markInputsIfComparisonMayBeUncovered marks the inputs on one side of a comparison if the candidate values may not
// cover both outcomes. They do cover a comparison with a literal. They may not if the value is computed, or is
// compared with another input or a large number.
func (t dataflowTracer) markInputsIfComparisonMayBeUncovered(side, other *exprDataflow) {
	t.markSourcesReadByCondition(side.withPartsMergedIntoWhole())
	bound, isNumber := other.constantNumber()
	isLargeNumber := isNumber && bound.GreaterThan(cty.NumberIntVal(maxCollectionLength-1)).True()
	if len(other.inputsRead()) > 0 || other.opaque || isLargeNumber {
		t.markReadByCondition(side.inputsRead())
	}
}

// maxNullTested is the most inputs that one test for null is taken to apply to. A test that many inputs may reach,
// such as a filter over a merged map, does not show that the module expects each of them to be null.
const maxNullTested = 3

func (t dataflowTracer) recordEqualityTest(value *exprDataflow, literals []cty.Value) {
	if len(value.is) > maxNullTested {
		literals = slices.DeleteFunc(slices.Clone(literals), cty.Value.IsNull)
	}
	value.is.recordComparedLiterals(literals)
	value.caseOf.recordComparedLiterals(literals)
	for _, literal := range literals {
		switch {
		case literal.IsNull():
		case literal.Type() == cty.Number:
			value.lengthOf.recordLengthBound(literal)
		case literal.Type() == cty.String && t.node.Role == eval.Condition:
			// A validation that ignores case accepts the value in both lower and upper case, so try both.
			text := literal.AsString()
			value.caseOf.recordComparedLiterals([]cty.Value{cty.StringVal(strings.ToLower(text)), cty.StringVal(strings.ToUpper(text))})
		}
	}
}

// recordNumericBound records a comparison such as `var.n <= 10`, so that the bound and the numbers next to it are
// tried. A bound of zero, or one in a validation, counts as a value that the module itself names.
func (t dataflowTracer) recordNumericBound(value, limit *exprDataflow) {
	value.is.recordImpliedType(cty.Number)
	bound, ok := limit.constantNumber()
	if !ok {
		return
	}
	if t.node.Role == eval.Condition || bound.RawEquals(cty.Zero) {
		value.is.recordComparedLiterals(limit.literals)
	}
	for _, step := range []int64{0, 1, -1} {
		if near := bound.Add(cty.NumberIntVal(step)); step >= 0 || near.GreaterThanOrEqualTo(cty.Zero).True() {
			value.is.addValueToTry(near)
		}
	}
	value.lengthOf.recordLengthBound(bound)
}

func (set inputList) recordLengthBound(bound cty.Value) {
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

func (t dataflowTracer) recordRegexMatch(value *exprDataflow, pattern string) {
	texts, all := sampleStringsMatchingRegex(pattern)
	for _, text := range texts {
		if all {
			t.recordEqualityTest(value, []cty.Value{cty.StringVal(text)})
		} else {
			union(value.is, value.caseOf).addValueToTry(cty.StringVal(text))
		}
	}
}
