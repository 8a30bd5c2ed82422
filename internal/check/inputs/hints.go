package inputs

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// inputValueHints holds clues from the module's source about which values are worth testing for one variable or
// attribute, such as the literals that the module compares it with.
type inputValueHints struct {
	// literals holds the literal values that the module's source mentions for the input, for example in a comparison or
	// in the variable's description.
	literals []cty.Value
	// guessed holds values to try that are not written in the module's source but are derived from it, such as a string
	// of the greatest length that a validation allows.
	guessed []cty.Value
	// lengths holds the numbers that the module compares this variable's length with, such as 2 in `length(var.x) > 2`.
	lengths []int
	// nullExpected is set if the module checks whether the input is null. emptyExpected is set if the module checks
	// whether the input is empty.
	nullExpected, emptyExpected bool
	// inspected is set if a condition in the module examines this variable in a complex way, such as with a regular
	// expression. The check command tries only a few sample values, so it may test only one of the
	// condition's two outcomes.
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
	// hasBypassedFallback is set if the module reads this input with a try or a lookup whose fallback is not null,
	// although the input is null, and not missing, when a caller leaves it out.
	hasBypassedFallback bool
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

// markInputsOfValueAsReadByCondition takes a computed value that a condition examines, such as lower(var.name). It
// records that the condition examines the underlying variables, here var.name, so sample values may not cover both
// outcomes of the condition. If the value contains the keys of a map variable, the same is recorded for that map.
func (t dataflowTracer) markInputsOfValueAsReadByCondition(value *exprDataflow) {
	t.markInputsAsReadByCondition(value.from)
	if value.holdsKeys {
		t.markInputsAsReadByCondition(value.sizes)
	}
}

// markInputsAsReadByCondition records that a condition, as in `condition ? a : b`, examines the content of the given
// variables. It does nothing inside a validation or a precondition, because those only limit which values are allowed.
func (t dataflowTracer) markInputsAsReadByCondition(readInputs inputList) {
	for _, in := range readInputs {
		in.inspected = in.inspected || t.node.Role != eval.Condition
	}
}

// markInputsIfSamplesMayMissComparison records that a few sample values may test only one outcome of a comparison. It
// records this on the variables that operand reads. Examples of such comparisons are `lower(var.a) == "x"`,
// `var.a == var.b` and `var.n > 1000`. Nothing is recorded for a simple comparison such as `var.a == "x"`, because "x"
// itself is used as a sample value.
func (t dataflowTracer) markInputsIfSamplesMayMissComparison(operand, otherOperand *exprDataflow) {
	t.markInputsOfValueAsReadByCondition(operand.withNestedDataflowsFlattened())
	bound, isNumber := otherOperand.constantNumber()
	isLargeNumber := isNumber && bound.GreaterThan(cty.NumberIntVal(maxCollectionLength-1)).True()
	if len(otherOperand.inputsRead()) > 0 || otherOperand.opaque || isLargeNumber {
		t.markInputsAsReadByCondition(operand.inputsRead())
	}
}

// A comparison `x == null` is normally taken as evidence that the module is meant to accept null for the variable
// behind x. But x may stand for many variables or attributes, as when a for expression filters the nulls out of a
// merged map. If the number of variables and attributes behind x exceeds maxNullTested, the comparison is not
// taken as evidence about any of them.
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
			// A validation such as `lower(var.x) == "tcp"` accepts both "tcp" and "TCP", so test the module
			// with both spellings.
			text := literal.AsString()
			value.caseOf.recordLiteralsInputsAreComparedWith([]cty.Value{cty.StringVal(strings.ToLower(text)), cty.StringVal(strings.ToUpper(text))})
		}
	}
}

// recordComparisonWithNumericLimit records a comparison such as `var.n <= 10`, so that the module is tested with 9, 10
// and 11 for var.n. A failure with one of these numbers may be reported at a low severity, because the check command
// made the number up. If the limit is zero, or the comparison is in a validation, then the limit itself is treated as a
// value written by the module's author, and a failure with it keeps its full severity.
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
