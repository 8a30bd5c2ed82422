package inputs

import (
	"cmp"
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

func (t tracer) traceCall(expr *hclsyntax.FunctionCallExpr) *dataflow {
	name := strings.TrimPrefix(expr.Name, "core::")
	t.hasFallback = t.hasFallback || name == "try" || name == "can"
	operands := expr.Args
	if name == "convert" && len(operands) == 2 {
		operands = operands[:1] // The second is a type.
	}
	args := t.traceAll(operands)
	if len(args) == 0 {
		return computedFrom()
	}
	if last := len(args) - 1; expr.ExpandFinal {
		args[last] = anyOf(args[last].elementsFlow(), &dataflow{sizes: args[last].is})
	}
	t.recordHintsFromCall(name, args)
	if result := t.traceStructuralCall(name, args); result != nil {
		return result
	}
	result := computedFrom(args...)
	switch name {
	case "can", "contains", "alltrue", "anytrue", "startswith", "endswith", "strcontains":
		t.markSourcesReadByCondition(result)
		return boolComputedFrom(args...)
	case "lower", "upper":
		result.caseOf = union(args[0].is, args[0].caseOf)
	case "range":
		result.element = rangeElements(args)
	}
	result.file = result.file || strings.HasPrefix(name, "file") || name == "templatefile"
	return result
}

// traceStructuralCall returns the dataflow of a call to a function that returns its arguments or parts of them,
// such as merge, lookup or values. It returns nil for any other function.
func (t tracer) traceStructuralCall(name string, args []*dataflow) *dataflow {
	first := args[0]
	switch name {
	case "try", "coalesce", "coalescelist", "merge", "concat", "setunion":
		return anyOf(args...)
	case "toset", "tolist", "tomap", "tostring", "tobool", "tonumber", "sensitive", "nonsensitive",
		"distinct", "compact", "sort", "reverse", "assumenotnull":
		return first
	case "convert":
		return first.asOpaque()
	case "length":
		result := first.lengthFlow()
		result.lengthOf = first.is
		return result
	case "keys":
		return anyOf(first.lengthFlow(), &dataflow{element: first.keysFlow()})
	case "values":
		return &dataflow{sizes: union(first.sizes, first.is), tests: first.tests, element: first.elementsFlow()}
	case "flatten":
		return flattenCallFlow(first, maxStructure)
	case "one":
		return t.traceIndex(first, computedFrom(), t.hasFallback)
	}
	switch {
	case name == "slice":
		return anyOf(first, &dataflow{sizes: computedFrom(args[1:]...).inputsRead()})
	case name == "element" && len(args) == 2:
		return t.traceIndex(first, args[1], t.hasFallback)
	case name == "lookup" && len(args) >= 2:
		found := t.traceIndex(first, args[1], t.hasFallback || len(args) > 2)
		found.is.recordFallbackTypes(args[2:])
		return anyOf(append(args[2:], found)...)
	}
	return nil
}

func flattenCallFlow(list *dataflow, depth int) *dataflow {
	result := list.lengthFlow()
	result.moduleMade = false
	element := list.elementsFlow()
	leaves := *element
	leaves.is, leaves.element, leaves.flattened = nil, nil, nil
	nested := &dataflow{element: element.element}
	for _, in := range element.is {
		if isSequence(in.Type) {
			nested.is = append(nested.is, in)
		} else {
			leaves.is = append(leaves.is, in)
		}
	}
	result.sizes = union(result.sizes, leaves.sizes)
	result.tests = union(result.tests, leaves.tests)
	leaves.sizes, leaves.tests = nil, nil
	result.element = &leaves
	if holdsLists := nested.element != nil || len(nested.is) > 0; holdsLists && depth > 0 {
		return anyOf(result, flattenCallFlow(nested, depth-1))
	}
	return result
}

// rangeElements returns the dataflow of the elements of range(from, to), represented by the first and the last. It
// returns nil unless both arguments are constants.
func rangeElements(args []*dataflow) *dataflow {
	if len(args) != 2 {
		return nil
	}
	from, isConstant := args[0].constantNumber()
	if to, ok := args[1].constantNumber(); ok && isConstant {
		return anyOf(constantFlow(from), constantFlow(to.Subtract(cty.NumberIntVal(1))))
	}
	return nil
}

func (t tracer) recordHintsFromCall(name string, args []*dataflow) {
	first, last := args[0], args[len(args)-1]
	for _, in := range first.is {
		in.format = cmp.Or(formatsByFunction[name], in.format)
	}
	switch name {
	case "try", "coalesce":
		anyOf(args[:len(args)-1]...).is.recordFallbackTypes(args[len(args)-1:])
	case "sensitive":
		first.markInputsSecret()
	case "keys", "values", "merge", "tomap":
		anyOf(args...).is.recordImpliedType(cty.Map(cty.DynamicPseudoType))
	case "concat", "element", "toset", "tolist", "compact", "distinct":
		first.is.recordImpliedType(cty.List(cty.DynamicPseudoType))
	case "contains", "index":
		t.recordEqualityTest(last, first.elementsFlow().literals)
		t.recordEqualityTest(first.elementsFlow(), last.literals)
	case "setsubtract", "setintersection":
		t.recordEqualityTest(first.elementsFlow(), last.elementsFlow().literals)
	case "regex", "regexall":
		if pattern, ok := first.constantString(); ok {
			t.recordRegexMatch(last, pattern)
		}
	case "startswith", "endswith", "strcontains":
		if affix, ok := last.constantString(); ok {
			first.is.addValueToTry(cty.StringVal(map[string]string{
				"startswith": affix + defaultText, "endswith": defaultText + affix, "strcontains": "a" + affix + "a",
			}[name]))
		}
	}
}
