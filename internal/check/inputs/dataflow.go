package inputs

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/eval/meter"
)

// exprDataflow describes which root variables and constants the value of an expression can come from. It is worked out
// from the source code alone, without evaluating the expression. An exprDataflow is immutable.
type exprDataflow struct {
	// The field `is` lists the variables (or parts of variables) that the expression may return unchanged.
	is inputList
	// The field `from` lists the variables (or parts of variables) that the expression's value may be computed from.
	// For example, "${var.name}-x" is computed from var.name.
	from inputList
	// sizes lists the collection variables whose length or keys affect the expression's value.
	sizes inputList
	// The field `tests` lists the variables that only choose between alternative values, as var.on
	// does in `var.on ? a : b`.
	tests inputList
	// moduleMade is set if the expression's value may be a constant, as in "a", or may be computed, as in upper(var.x).
	// It is not set if the expression only passes on a variable's value unchanged.
	moduleMade bool
	// opaque is set if the value may have keys or attributes that cannot be seen in the source, as the result of
	// jsondecode may.
	opaque bool
	// file is set if the expression's value may include the content of a file, as the result of file("key.pem") does.
	file bool
	// holdsKeys is set if the expression's value may contain the keys of a map variable, as keys(var.tags) does. The
	// field `sizes` lists such a map, but also lists a map of which only the length is used, as in length(var.tags).
	// holdsKeys tells those two cases apart.
	holdsKeys bool

	// attributes lists the attributes of resources that the value may be, or may contain as a part of its text.
	attributes []ResourceAttribute

	// literals lists the constants that the expression may evaluate to, such as "a" and "b" for `var.on ? "a" : "b"`.
	literals []cty.Value
	// lengthOf holds var.x if the expression is length(var.x). caseOf holds var.x if the expression is
	// lower(var.x) or upper(var.x). keysOf holds var.x if the expression is keys(var.x).
	lengthOf, caseOf, keysOf inputList

	// element and fields are used if the expression builds a collection or an object. element describes which variables
	// and constants the elements come from. fields describes the same for the value under each known key.
	element *exprDataflow
	fields  map[string]*exprDataflow
	// isTuple is set if all the elements of the expression's value come from tuple literals, such as [a, b]. Such a
	// value has numeric indexes and no named keys.
	isTuple bool

	flattened *exprDataflow
}

const (
	maxLiterals = 100
	// maxStructure limits how many levels of nested objects and collections are analysed attribute by attribute, when
	// working out which variables an expression depends on. Below that depth, a nested value gets a single list of all
	// the variables that any part of it depends on.
	maxStructure = 6
)

var noDataflow = &exprDataflow{}

func dataflowOfConstant(value cty.Value) *exprDataflow {
	switch {
	case !value.IsKnown() || meter.ShallowValueSize(value) > meter.MaxSize:
		return &exprDataflow{moduleMade: true, opaque: true}
	case value.Type().IsPrimitiveType() && !value.IsNull():
		return &exprDataflow{moduleMade: true, literals: []cty.Value{value}}
	case value.IsNull() || value.LengthInt() == 0:
		return &exprDataflow{literals: []cty.Value{value}}
	case isListSetOrTuple(value.Type()):
		var elements []*exprDataflow
		for _, element := range value.AsValueSlice() {
			elements = append(elements, dataflowOfConstant(element))
		}
		return &exprDataflow{element: dataflowOfAlternatives(elements...)}
	}
	fields := map[string]*exprDataflow{}
	for name, field := range value.AsValueMap() {
		fields[name] = dataflowOfConstant(field)
	}
	return &exprDataflow{fields: fields}
}

// dataflowOfAlternatives describes which variables and constants a value can come from, when the value may be any one
// of several alternatives, such as the two results of a conditional.
func dataflowOfAlternatives(alternatives ...*exprDataflow) *exprDataflow {
	merged := noDataflow
	for _, alternative := range alternatives {
		merged = mergeDataflows(merged, alternative, 0)
	}
	return merged
}

func mergeDataflows(a, b *exprDataflow, depth int) *exprDataflow {
	switch {
	case a == nil, a == noDataflow && b != nil:
		return b
	case b == nil || b == noDataflow || a == b:
		return a
	case depth > maxStructure:
		return dataflowComputedFrom(a, b)
	}
	merged := &exprDataflow{
		is: union(a.is, b.is), from: union(a.from, b.from), sizes: union(a.sizes, b.sizes), tests: union(a.tests, b.tests),
		moduleMade: a.moduleMade || b.moduleMade, opaque: a.opaque || b.opaque, file: a.file || b.file, holdsKeys: a.holdsKeys || b.holdsKeys,
		attributes: unionOfAttributes(a.attributes, b.attributes),
		lengthOf:   union(a.lengthOf, b.lengthOf), caseOf: union(a.caseOf, b.caseOf), keysOf: union(a.keysOf, b.keysOf),
		isTuple: a.allElementsComeFromTupleLiterals() && b.allElementsComeFromTupleLiterals(),
		element: mergeDataflows(a.element, b.element, depth+1), fields: a.fields,
		literals: slices.Concat(a.literals, b.literals[:min(len(b.literals), maxLiterals-len(a.literals))]),
	}
	if len(b.fields) > 0 {
		merged.fields = maps.Clone(b.fields)
		for name, field := range a.fields {
			merged.fields[name] = mergeDataflows(field, b.fields[name], depth+1)
		}
	}
	return merged
}

func (o *exprDataflow) allElementsComeFromTupleLiterals() bool { return o.element == nil || o.isTuple }

// withNestedDataflowsFlattened merges the dependencies of all of a value's elements and attributes into one
// description. For example, {a = var.x, b = var.y} is then described as depending on var.x and var.y, without saying
// which attribute uses which variable.
func (o *exprDataflow) withNestedDataflowsFlattened() *exprDataflow {
	if o.element == nil && o.fields == nil {
		return o
	}
	if o.flattened == nil {
		flat := o.dataflowInheritedByNestedValues()
		flat.is = o.is
		flat.attributes = o.attributes
		for _, part := range o.dataflowsOfElementsAndAttributes() {
			flat = mergeDataflows(flat, part.withNestedDataflowsFlattened(), 0)
		}
		o.flattened = flat
	}
	return o.flattened
}

func (o *exprDataflow) dataflowsOfElementsAndAttributes() []*exprDataflow {
	var parts []*exprDataflow
	if o.element != nil {
		parts = append(parts, o.element)
	}
	for _, name := range slices.Sorted(maps.Keys(o.fields)) {
		parts = append(parts, o.fields[name])
	}
	return parts
}

// dataflowInheritedByNestedValues describes the variables that every element or attribute of a value depends on,
// because the value as a whole depends on them. For example, every attribute of jsondecode(var.text)
// depends on var.text.
func (o *exprDataflow) dataflowInheritedByNestedValues() *exprDataflow {
	return &exprDataflow{from: o.from, sizes: o.sizes, tests: o.tests, moduleMade: o.moduleMade, opaque: o.opaque, file: o.file, holdsKeys: o.holdsKeys}
}

// inputsRead returns every variable, or attribute or element of a variable, that can change the expression's value.
func (o *exprDataflow) inputsRead() inputList {
	flat := o.withNestedDataflowsFlattened()
	return union(flat.is, flat.from, flat.sizes, flat.tests)
}

// dataflowComputedFrom describes a value that is computed from the operands, for example by a function or a string
// template. Such a value depends on every variable that any of the operands depends on.
func dataflowComputedFrom(operands ...*exprDataflow) *exprDataflow {
	result := &exprDataflow{moduleMade: true, opaque: true}
	for _, operand := range operands {
		flat := operand.withNestedDataflowsFlattened()
		result.from = union(result.from, flat.is, flat.from)
		result.sizes = union(result.sizes, flat.sizes)
		result.tests = union(result.tests, flat.tests)
		result.file = result.file || flat.file
		result.holdsKeys = result.holdsKeys || flat.holdsKeys
	}
	return result
}

// dataflowOfValueChosenByConditions describes a value that the given conditions select but do not become part of. For
// example, in `var.on ? "a" : "b"`, var.on selects the result but is not part of it.
func dataflowOfValueChosenByConditions(conditions ...*exprDataflow) *exprDataflow {
	result := &exprDataflow{}
	for _, condition := range conditions {
		result.tests = union(result.tests, condition.inputsRead())
	}
	return result
}

// dataflowOfLength describes which variables a collection's length depends on. For example, the length of [for x in
// var.names : var.prefix] depends on var.names, but not on var.prefix.
func (o *exprDataflow) dataflowOfLength() *exprDataflow {
	result := o.dataflowInheritedByNestedValues()
	result.moduleMade = true
	result.sizes = union(o.sizes, o.is)
	return result
}

func (o *exprDataflow) dataflowOfKeys() *exprDataflow {
	result := o.dataflowOfLength()
	result.holdsKeys = true
	for _, name := range slices.Sorted(maps.Keys(o.fields)) {
		result.literals = append(result.literals, cty.StringVal(name))
	}
	result.literals = result.literals[:min(len(result.literals), maxLiterals)]
	return result
}

func (o *exprDataflow) dataflowOfElements() *exprDataflow {
	result := o.dataflowInheritedByNestedValues()
	for _, in := range o.is {
		if part := in.findOrCreateNestedInput(anyElement); part != nil {
			result.is = append(result.is, part)
		} else {
			result.from = union(result.from, inputList{in})
		}
	}
	return dataflowOfAlternatives(append(o.dataflowsOfElementsAndAttributes(), result)...)
}

// dataflowOfAttribute describes what the named attribute or key of a value depends on. missingKeyIsAllowed is true
// where reading a missing key is not an error, as inside try.
func (o *exprDataflow) dataflowOfAttribute(name string, missingKeyIsAllowed bool) *exprDataflow {
	result := o.dataflowInheritedByNestedValues()
	for _, in := range o.is {
		part := in.findOrCreateNestedInput(name)
		if part == nil {
			result.tests = union(result.tests, inputList{in})
			continue
		}
		result.is = append(result.is, part)
		part.readWithFallback = part.readWithFallback || missingKeyIsAllowed
		part.readUnguarded = part.readUnguarded || !missingKeyIsAllowed
		if !part.declared && !missingKeyIsAllowed {
			result.sizes = union(result.sizes, inputList{in})
		}
	}
	return dataflowOfAlternatives(result, o.fields[name], o.element)
}

// copyThatMayHaveExtraAttributes returns a copy of this description of a value, with a mark that the value may have
// more attributes than its expression shows. That happens, for example, when Terraform converts an object to a
// variable's type and adds the missing optional attributes.
func (o *exprDataflow) copyThatMayHaveExtraAttributes() *exprDataflow {
	return dataflowOfAlternatives(o, &exprDataflow{opaque: true})
}

// onlyPassesVariableThroughOrIsEmpty reports whether the expression only passes on a variable, as
// `var.x != "" ? var.x : null` does. Two things must hold: the result is always the unchanged variable, null or empty,
// and any condition in the expression tests only that same variable.
func (o *exprDataflow) onlyPassesVariableThroughOrIsEmpty() bool {
	flat := o.withNestedDataflowsFlattened()
	return !flat.moduleMade && len(flat.is) > 0 && len(flat.from) == 0 && eachInputContainsOrIsNestedInAnyOf(flat.tests, flat.is)
}

func eachInputContainsOrIsNestedInAnyOf(checked, others inputList) bool {
	return !slices.ContainsFunc(checked, func(in *ModuleInput) bool { return !slices.ContainsFunc(others, in.containsOrIsNestedIn) })
}
