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
	// inspected is set if a condition in the module examines this variable in a complex way, such as with a regular
	// expression. The check command tests only a few sample values, so it may never see that condition be both
	// true and false.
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

// markInputsOfValueAsReadByCondition takes a computed value that a condition examines, such as lower(var.name). It
// marks the variables that the value is computed from, here var.name, as being read by a condition. If the value
// contains the keys of a map variable, that variable is marked too.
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

// markInputsOfHardToSatisfyComparison marks the variables in one operand of a comparison, if sample values are unlikely
// to make the comparison both true and false. Examples are `lower(var.a) == "x"` (a computed operand), `var.a == var.b`
// (two variables) and `var.n > 1000` (a large number). A comparison such as `var.a == "x"` needs no mark, because "x"
// itself is used as a sample value.
func (t dataflowTracer) markInputsOfHardToSatisfyComparison(operand, otherOperand *exprDataflow) {
	t.markInputsOfValueAsReadByCondition(operand.withNestedDataflowsFlattened())
	bound, isNumber := otherOperand.constantNumber()
	isLargeNumber := isNumber && bound.GreaterThan(cty.NumberIntVal(maxCollectionLength-1)).True()
	if len(otherOperand.inputsRead()) > 0 || otherOperand.opaque || isLargeNumber {
		t.markInputsAsReadByCondition(operand.inputsRead())
	}
}

// maxNullTested is the most variables or attributes that one `x == null` comparison is taken to be about. Normally such
// a comparison shows that the module expects x to be null sometimes. But if x can be any of more variables or
// attributes than this, as in a filter over a merged map, it does not show that for each of them.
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
// and 11 for var.n. These numbers normally count as made-up samples, whose failures may get a lower severity. The limit
// itself counts as a value that the module must handle if it is zero, or if the comparison is in a validation.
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
