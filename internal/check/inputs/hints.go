package inputs

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// inputValueHints holds what the module's source suggests about the values of an input.
type inputValueHints struct {
	// literals holds the literal values that the module's source mentions for the input, for example in a comparison or
	// in the variable's description.
	literals []cty.Value
	// guessed holds values to try that are not written in the module's source but are derived from it, such as a string
	// of the greatest length that a validation allows.
	guessed []cty.Value
	// lengths holds the numbers that the module compares the input's length with.
	lengths []int
	// nullExpected is set if the module checks whether the input is null. emptyExpected is set if the module checks
	// whether the input is empty.
	nullExpected, emptyExpected bool
	// inspected is set if a condition examines the input in a complex way, such as with a regular expression. The few
	// values that are tried for the input may then fail to make that condition both true and false.
	inspected bool
	// impliedType is the type that follows from how the module uses the input. For example, `count = var.n` implies
	// that var.n is a number.
	impliedType cty.Type
	// format names the string format that the module needs the input to have, such as "cidr" for an input that is
	// passed to cidrsubnet. It is "" if no format is known, and otherwise a key of the map `samples` in samples.go.
	format string
	// argument is the name of a resource argument that the input is passed to. A name such as role_arn helps to guess
	// what kind of string the input should hold.
	argument string
	// readWithFallback is set if the module reads this attribute anywhere in a way that tolerates its absence, as
	// inside try. readUnguarded is set if the module reads it anywhere in a way that fails when it is absent.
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

func (set inputList) recordTypeImpliedByUsage(ty cty.Type) {
	for _, in := range set {
		if in.impliedType == cty.NilType && ty != cty.DynamicPseudoType {
			in.impliedType = ty
		}
	}
}

func (set inputList) inferTypeFromFallbackValues(fallbacks []*exprDataflow) {
	for _, literal := range dataflowOfAlternatives(fallbacks...).literals {
		set.recordTypeImpliedByUsage(literal.Type())
	}
}

func (set inputList) addValueToTry(value cty.Value) {
	for _, in := range set {
		in.guessed = appendIfNew(in.guessed, value)
	}
}

func (set inputList) recordLiteralsInputsAreComparedWith(literals []cty.Value) {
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
			inputList{in}.recordTypeImpliedByUsage(literal.Type())
		}
	}
}

// markUnderlyingInputsReadByCondition is called for a value that a condition examines. It marks the inputs that the value is
// computed from, and the maps whose keys the value contains, as being examined by a condition too.
func (t dataflowTracer) markUnderlyingInputsReadByCondition(value *exprDataflow) {
	t.markInputsAsReadByCondition(value.from)
	if value.holdsKeys {
		t.markInputsAsReadByCondition(value.sizes)
	}
}

// markInputsAsReadByCondition records that a condition, such as that of a conditional expression, examines the content of the
// given inputs. The condition of a validation or a precondition is ignored, because it only limits which
// values are allowed.
func (t dataflowTracer) markInputsAsReadByCondition(readInputs inputList) {
	for _, in := range readInputs {
		in.inspected = in.inspected || t.node.Role != eval.Condition
	}
}

// markInputsReadByComplexComparison marks the inputs of one operand of a comparison if the values that are tried for
// them might never make the comparison both true and false. That can happen if the operand is computed, or is compared
// with another input or with a large number. A direct comparison with any other literal is not marked, because the
// literal itself is tried.
func (t dataflowTracer) markInputsReadByComplexComparison(operand, otherOperand *exprDataflow) {
	t.markUnderlyingInputsReadByCondition(operand.withNestedDataflowsFlattened())
	bound, isNumber := otherOperand.constantNumber()
	isLargeNumber := isNumber && bound.GreaterThan(cty.NumberIntVal(maxCollectionLength-1)).True()
	if len(otherOperand.inputsRead()) > 0 || otherOperand.opaque || isLargeNumber {
		t.markInputsAsReadByCondition(operand.inputsRead())
	}
}

// maxNullTested limits how many inputs are assumed to be allowed to be null because of a single `== null` check. If
// more inputs than this can reach the check, as in a filter over a merged map, the check is no evidence that the module
// expects each of them to be null.
const maxNullTested = 3

func (t dataflowTracer) recordEqualityComparisonWithLiterals(value *exprDataflow, literals []cty.Value) {
	if len(value.is) > maxNullTested {
		literals = slices.DeleteFunc(slices.Clone(literals), cty.Value.IsNull)
	}
	value.is.recordLiteralsInputsAreComparedWith(literals)
	value.caseOf.recordLiteralsInputsAreComparedWith(literals)
	for _, literal := range literals {
		switch {
		case literal.IsNull():
		case literal.Type() == cty.Number:
			value.lengthOf.recordComparisonWithLengthLimit(literal)
		case literal.Type() == cty.String && t.node.Role == eval.Condition:
			// A validation that ignores case accepts the value in both lower and upper case, so try both.
			text := literal.AsString()
			value.caseOf.recordLiteralsInputsAreComparedWith([]cty.Value{cty.StringVal(strings.ToLower(text)), cty.StringVal(strings.ToUpper(text))})
		}
	}
}

// recordComparisonWithNumericLimit records a comparison such as `var.n <= 10`, so that 9, 10 and 11 are tried for var.n. If the limit
// is zero or appears in a validation, the limit counts as a value that is written in the module, and not as a made-up
// sample value.
func (t dataflowTracer) recordComparisonWithNumericLimit(value, limit *exprDataflow) {
	value.is.recordTypeImpliedByUsage(cty.Number)
	bound, ok := limit.constantNumber()
	if !ok {
		return
	}
	if t.node.Role == eval.Condition || bound.RawEquals(cty.Zero) {
		value.is.recordLiteralsInputsAreComparedWith(limit.literals)
	}
	for _, step := range []int64{0, 1, -1} {
		if near := bound.Add(cty.NumberIntVal(step)); step >= 0 || near.GreaterThanOrEqualTo(cty.Zero).True() {
			value.is.addValueToTry(near)
		}
	}
	value.lengthOf.recordComparisonWithLengthLimit(bound)
}

func (set inputList) recordComparisonWithLengthLimit(bound cty.Value) {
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

func (t dataflowTracer) recordValuesToTryFromRegex(value *exprDataflow, pattern string) {
	texts, all := sampleStringsMatchingRegex(pattern)
	for _, text := range texts {
		if all {
			t.recordEqualityComparisonWithLiterals(value, []cty.Value{cty.StringVal(text)})
		} else {
			union(value.is, value.caseOf).addValueToTry(cty.StringVal(text))
		}
	}
}
