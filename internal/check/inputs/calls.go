package inputs

import (
	"cmp"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// formatsByFunction gives the format that a function needs its first argument to have, such as a CIDR block for
// cidrsubnet.
var formats = map[string]string{
	"cidrhost": "cidr", "cidrnetmask": "cidr", "cidrsubnet": "cidr", "cidrsubnets": "cidr", "cidrcontains": "cidr",
	"jsondecode": "json", "yamldecode": "json", "base64decode": "base64", "tonumber": "digits", "parseint": "digits",
	"timeadd": "timestamp", "timecmp": "timestamp",
}

func (t tracer) call(expr *hclsyntax.FunctionCallExpr) *dataflow {
	name := strings.TrimPrefix(expr.Name, "core::")
	t.hasFallback = t.hasFallback || name == "try" || name == "can"
	operands := expr.Args
	if name == "convert" && len(operands) == 2 {
		operands = operands[:1] // The second is a type.
	}
	args := t.traceAll(operands)
	if len(args) == 0 {
		return derived()
	}
	if last := len(args) - 1; expr.ExpandFinal {
		args[last] = either(args[last].elements(), &dataflow{sizes: args[last].is})
	}
	t.hintFromCall(name, args)
	if result := t.structural(name, args); result != nil {
		return result
	}
	result := derived(args...)
	switch name {
	case "can", "contains", "alltrue", "anytrue", "startswith", "endswith", "strcontains":
		t.inspectedIn(result)
		return decision(args...)
	case "lower", "upper":
		result.caseOf = union(args[0].is, args[0].caseOf)
	case "range":
		result.element = ofRange(args)
	}
	result.file = result.file || strings.HasPrefix(name, "file") || name == "templatefile"
	return result
}

// traceStructuralCall returns the dataflow of a call to a function that returns its arguments or parts of them,
// such as merge, lookup or values. It returns nil for any other function.
func (t tracer) structural(name string, args []*dataflow) *dataflow {
	first := args[0]
	switch name {
	case "try", "coalesce", "coalescelist", "merge", "concat", "setunion":
		return either(args...)
	case "toset", "tolist", "tomap", "tostring", "tobool", "tonumber", "sensitive", "nonsensitive",
		"distinct", "compact", "sort", "reverse", "assumenotnull":
		return first
	case "convert":
		return first.asOpaque()
	case "length":
		result := first.size()
		result.lengthOf = first.is
		return result
	case "keys":
		return either(first.size(), &dataflow{element: first.keys()})
	case "values":
		return &dataflow{sizes: union(first.sizes, first.is), tests: first.tests, element: first.elements()}
	case "flatten":
		return flattened(first, maxStructure)
	case "one":
		return t.index(first, derived(), t.hasFallback)
	}
	switch {
	case name == "slice":
		return either(first, &dataflow{sizes: derived(args[1:]...).reads()})
	case name == "element" && len(args) == 2:
		return t.index(first, args[1], t.hasFallback)
	case name == "lookup" && len(args) >= 2:
		found := t.index(first, args[1], t.hasFallback || len(args) > 2)
		found.is.defaultingTo(args[2:])
		return either(append(args[2:], found)...)
	}
	return nil
}

func flattened(list *dataflow, depth int) *dataflow {
	result := list.size()
	result.moduleMade = false
	element := list.elements()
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
	if depth > 0 && (nested.element != nil || len(nested.is) > 0) {
		return either(result, flattened(nested, depth-1))
	}
	return result
}

// rangeElements returns the dataflow of the elements of range(from, to), represented by the first and the last. It
// returns nil unless both arguments are constants.
func ofRange(args []*dataflow) *dataflow {
	if len(args) != 2 {
		return nil
	}
	from, isConstant := args[0].onlyNumber()
	if to, ok := args[1].onlyNumber(); ok && isConstant {
		return either(ofConstant(from), ofConstant(to.Subtract(cty.NumberIntVal(1))))
	}
	return nil
}

func (t tracer) hintFromCall(name string, args []*dataflow) {
	first, last := args[0], args[len(args)-1]
	for _, in := range first.is {
		in.format = cmp.Or(formats[name], in.format)
	}
	switch name {
	case "try", "coalesce":
		either(args[:len(args)-1]...).is.defaultingTo(args[len(args)-1:])
	case "sensitive":
		first.keepSecret()
	case "keys", "values", "merge", "tomap":
		either(args...).is.usedAs(cty.Map(cty.DynamicPseudoType))
	case "concat", "element", "toset", "tolist", "compact", "distinct":
		first.is.usedAs(cty.List(cty.DynamicPseudoType))
	case "contains", "index":
		t.equated(last, first.elements().literals)
		t.equated(first.elements(), last.literals)
	case "setsubtract", "setintersection":
		t.equated(first.elements(), last.elements().literals)
	case "regex", "regexall":
		if pattern, ok := first.onlyText(); ok {
			t.matched(last, pattern)
		}
	case "startswith", "endswith", "strcontains":
		if affix, ok := last.onlyText(); ok {
			first.is.guess(cty.StringVal(map[string]string{
				"startswith": affix + defaultText, "endswith": defaultText + affix, "strcontains": "a" + affix + "a",
			}[name]))
		}
	}
}
