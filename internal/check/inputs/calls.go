package inputs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// formatsByFunction gives the format that a function needs its first argument to have, such as a CIDR block for
// cidrsubnet.
var formatsByFunction = map[string]string{
	"cidrhost": "cidr", "cidrnetmask": "cidr", "cidrsubnet": "cidr", "cidrsubnets": "cidr", "cidrcontains": "cidr",
	"jsondecode": "json", "yamldecode": "json", "base64decode": "base64", "tonumber": "digits", "parseint": "digits",
	"timeadd": "timestamp", "timecmp": "timestamp",
}

func (t dataflowTracer) traceFunctionCall(expr *hclsyntax.FunctionCallExpr) *exprDataflow {
	name := strings.TrimPrefix(expr.Name, "core::")
	t.hasFallback = t.hasFallback || name == "try" || name == "can"
	operands := expr.Args
	if name == "convert" && len(operands) == 2 {
		operands = operands[:1] // The second argument of convert is a type, and not a value.
	}
	args := t.traceEachExpression(operands)
	if len(args) == 0 {
		return dataflowComputedFrom()
	}
	if last := len(args) - 1; expr.ExpandFinal {
		args[last] = dataflowOfAlternatives(args[last].dataflowOfElements(), &exprDataflow{sizes: args[last].is})
	}
	t.inferValuesToTryFromFunctionCall(name, args)
	if name == "try" {
		t.recordFallbacksOfTry(operands, args)
	}
	if result := t.traceCollectionFunctionCall(name, args); result != nil {
		return result
	}
	result := dataflowComputedFrom(args...)
	if slices.Contains(functionsThatKeepText, name) {
		result = dataflowOfTextMadeFrom(args...)
	}
	switch name {
	case "can", "contains", "alltrue", "anytrue", "startswith", "endswith", "strcontains":
		t.markInputsOfValueAsReadByCondition(result)
		return dataflowOfBoolComputedFrom(args...)
	case "lower", "upper":
		result.caseOf = union(args[0].is, args[0].caseOf)
	case "range":
		result.element = dataflowOfRangeCallElements(args)
	}
	result.file = result.file || strings.HasPrefix(name, "file") || name == "templatefile"
	return result
}

// traceCollectionFunctionCall works out which variables the result of a function call depends on. It handles the
// Terraform functions that return their arguments or parts of them, such as merge, lookup and values, and returns nil
// for any other function.
func (t dataflowTracer) traceCollectionFunctionCall(name string, args []*exprDataflow) *exprDataflow {
	first := args[0]
	switch name {
	case "try", "coalesce", "coalescelist", "merge", "concat", "setunion":
		return dataflowOfAlternatives(args...)
	case "toset", "tolist", "tomap", "tostring", "tobool", "tonumber", "distinct", "compact", "sort", "reverse", "assumenotnull":
		return first
	case "sensitive", "nonsensitive":
		// The author has decided whether this value is a secret.
		return first.withoutResourceAttributes()
	case "convert":
		return first.copyThatMayHaveExtraAttributes()
	case "length":
		result := first.dataflowOfLength()
		result.lengthOf = first.is
		return result
	case "keys":
		return dataflowOfAlternatives(first.dataflowOfLength(), &exprDataflow{element: first.dataflowOfKeys(), keysOf: first.is})
	case "values":
		return &exprDataflow{sizes: union(first.sizes, first.is), tests: first.tests, element: first.dataflowOfElements()}
	case "flatten":
		return dataflowOfFlattenCall(first, maxStructure)
	case "one":
		return t.traceIndex(first, dataflowComputedFrom(), t.hasFallback)
	}
	switch {
	case name == "slice":
		return dataflowOfAlternatives(first, &exprDataflow{sizes: dataflowComputedFrom(args[1:]...).inputsRead()})
	case name == "element" && len(args) == 2:
		return t.traceIndex(first, args[1], t.hasFallback)
	case name == "lookup" && len(args) >= 2:
		found := t.traceIndex(first, args[1], t.hasFallback || len(args) > 2)
		found.is.inferTypeFromFallbackValues(args[2:])
		if _, hasConstantKey := args[1].constantString(); hasConstantKey && len(args) == 3 {
			t.recordFallbackIfNullBypassesIt(name, found, args[2])
		}
		return dataflowOfAlternatives(append(args[2:], found)...)
	}
	return nil
}

func dataflowOfFlattenCall(list *exprDataflow, remainingDepth int) *exprDataflow {
	result := list.dataflowOfLength()
	result.moduleMade = false
	element := list.dataflowOfElements()
	leaves := *element
	leaves.is, leaves.element, leaves.flattened = nil, nil, nil
	nested := &exprDataflow{element: element.element}
	for _, in := range element.is {
		if isListSetOrTuple(in.Type) {
			nested.is = append(nested.is, in)
		} else {
			leaves.is = append(leaves.is, in)
		}
	}
	result.sizes = union(result.sizes, leaves.sizes)
	result.tests = union(result.tests, leaves.tests)
	leaves.sizes, leaves.tests = nil, nil
	result.element = &leaves
	if holdsLists := nested.element != nil || len(nested.is) > 0; holdsLists && remainingDepth > 0 {
		return dataflowOfAlternatives(result, dataflowOfFlattenCall(nested, remainingDepth-1))
	}
	return result
}

// dataflowOfRangeCallElements returns the first and the last number that a call to Terraform's range(from, to)
// produces, as the possible values of the list's elements. For range(1, 5), those are 1 and 4. It returns nil unless
// both arguments are constants.
func dataflowOfRangeCallElements(args []*exprDataflow) *exprDataflow {
	if len(args) != 2 {
		return nil
	}
	from, isConstant := args[0].constantNumber()
	if to, ok := args[1].constantNumber(); ok && isConstant {
		return dataflowOfAlternatives(dataflowOfConstant(from), dataflowOfConstant(to.Subtract(cty.NumberIntVal(1))))
	}
	return nil
}

func (t dataflowTracer) inferValuesToTryFromFunctionCall(name string, args []*exprDataflow) {
	first, last := args[0], args[len(args)-1]
	for _, in := range first.is {
		in.format = cmp.Or(formatsByFunction[name], in.format)
	}
	switch name {
	case "try", "coalesce":
		dataflowOfAlternatives(args[:len(args)-1]...).is.inferTypeFromFallbackValues(args[len(args)-1:])
	case "sensitive":
		first.markInputsSecret()
	case "keys", "values", "merge", "tomap":
		dataflowOfAlternatives(args...).is.recordTypeImpliedByUsage(cty.Map(cty.DynamicPseudoType))
	case "concat", "element", "toset", "tolist", "compact", "distinct":
		first.is.recordTypeImpliedByUsage(cty.List(cty.DynamicPseudoType))
	case "contains", "index":
		if key, isConstant := last.constantString(); isConstant {
			// A test such as contains(keys(var.x), "size") shows that the key may be missing.
			(&exprDataflow{is: first.keysOf}).dataflowOfAttribute(key, true)
		}
		t.recordEqualityComparisonWithLiterals(last, first.dataflowOfElements().literals)
		t.recordEqualityComparisonWithLiterals(first.dataflowOfElements(), last.literals)
	case "setsubtract", "setintersection":
		t.recordEqualityComparisonWithLiterals(first.dataflowOfElements(), last.dataflowOfElements().literals)
	case "regex", "regexall":
		if pattern, ok := first.constantString(); ok {
			t.recordValuesToTryFromRegex(last, pattern)
		}
	case "startswith", "endswith", "strcontains":
		if affix, ok := last.constantString(); ok {
			first.is.addValueToTry(cty.StringVal(map[string]string{
				"startswith": affix + OrdinaryWord, "endswith": OrdinaryWord + affix, "strcontains": "a" + affix + "a",
			}[name]))
		}
	}
}
