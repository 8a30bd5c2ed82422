package space

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/eval/meter"
)

// origin says where the value of an expression can come from, under any inputs. It is immutable.
type origin struct {
	// is holds the inputs that the value may simply be.
	is inputs
	// from holds those whose content is worked into it.
	from inputs
	// sizes holds the collections whose length or keys are.
	sizes inputs
	// tests holds those that only choose between alternatives.
	tests inputs
	// own is set if the value may be of the module's own making.
	own bool
	// file is set if it may hold the content of a file.
	file bool
	// holdsKeys is set if it may hold the keys, and not only the length, of the collections in sizes.
	holdsKeys bool

	// literals holds the constants that it may be.
	literals []cty.Value
	// lengthOf and caseOf are set on the result of length and of lower or upper.
	lengthOf, caseOf inputs

	// element and fields describe a collection or an object that the module builds.
	element *origin
	fields  map[string]*origin

	flattened *origin
}

const (
	maxLiterals = 100
	// maxStructure is the depth past which merged origins lose their structure.
	maxStructure = 6
)

var nothing = &origin{}

func ofConstant(value cty.Value) *origin {
	switch {
	case !value.IsKnown() || meter.OwnSize(value) > meter.MaxSize:
		return &origin{own: true}
	case value.IsNull():
		return &origin{literals: []cty.Value{value}}
	case value.Type().IsPrimitiveType():
		return &origin{own: true, literals: []cty.Value{value}}
	case value.LengthInt() == 0:
		return &origin{literals: []cty.Value{value}}
	case isSequence(value.Type()):
		var elements []*origin
		for _, element := range value.AsValueSlice() {
			elements = append(elements, ofConstant(element))
		}
		return &origin{element: either(elements...)}
	}
	fields := map[string]*origin{}
	for name, field := range value.AsValueMap() {
		fields[name] = ofConstant(field)
	}
	return &origin{fields: fields}
}

// either is the origin of a value that may be any of several.
func either(alternatives ...*origin) *origin {
	merged := nothing
	for _, alternative := range alternatives {
		merged = merge(merged, alternative, 0)
	}
	return merged
}

func merge(a, b *origin, depth int) *origin {
	switch {
	case a == nil || a == nothing && b != nil:
		return b
	case b == nil || b == nothing || a == b:
		return a
	case depth > maxStructure:
		a, b = a.flat(), b.flat()
	}
	merged := &origin{
		is: union(a.is, b.is), from: union(a.from, b.from), sizes: union(a.sizes, b.sizes), tests: union(a.tests, b.tests),
		own: a.own || b.own, file: a.file || b.file, holdsKeys: a.holdsKeys || b.holdsKeys,
		lengthOf: union(a.lengthOf, b.lengthOf), caseOf: union(a.caseOf, b.caseOf),
		element: merge(a.element, b.element, depth+1), fields: a.fields,
		literals: slices.Concat(a.literals, b.literals[:min(len(b.literals), maxLiterals-len(a.literals))]),
	}
	if len(b.fields) > 0 {
		merged.fields = maps.Clone(b.fields)
		for name, field := range a.fields {
			merged.fields[name] = merge(field, b.fields[name], depth+1)
		}
	}
	return merged
}

// flat folds the elements and fields into one origin.
func (o *origin) flat() *origin {
	if o.element == nil && o.fields == nil {
		return o
	}
	if o.flattened == nil {
		flat := o.shell()
		flat.is = o.is
		for _, part := range o.parts() {
			flat = merge(flat, part.flat(), 0)
		}
		o.flattened = flat
	}
	return o.flattened
}

func (o *origin) parts() []*origin {
	var parts []*origin
	if o.element != nil {
		parts = append(parts, o.element)
	}
	for _, name := range slices.Sorted(maps.Keys(o.fields)) {
		parts = append(parts, o.fields[name])
	}
	return parts
}

// shell is what every part of a value inherits from the whole.
func (o *origin) shell() *origin {
	return &origin{from: o.from, sizes: o.sizes, tests: o.tests, own: o.own, file: o.file, holdsKeys: o.holdsKeys}
}

// reads gives every input that can change the value.
func (o *origin) reads() inputs {
	flat := o.flat()
	return union(flat.is, flat.from, flat.sizes, flat.tests)
}

// derived is the origin of a value that is computed from the operands.
func derived(operands ...*origin) *origin {
	result := &origin{own: true}
	for _, operand := range operands {
		flat := operand.flat()
		result.from = union(result.from, flat.is, flat.from)
		result.sizes, result.tests = union(result.sizes, flat.sizes), union(result.tests, flat.tests)
		result.file, result.holdsKeys = result.file || flat.file, result.holdsKeys || flat.holdsKeys
	}
	return result
}

// deciding is the origin of a choice that the conditions make.
func deciding(conditions ...*origin) *origin {
	result := &origin{}
	for _, condition := range conditions {
		result.tests = union(result.tests, condition.reads())
	}
	return result
}

// size is the origin of a collection's length or keys, which its elements' content has no part in.
func (o *origin) size() *origin {
	result := o.shell()
	result.own, result.sizes = true, union(o.sizes, o.is)
	return result
}

func (o *origin) keys() *origin {
	result := o.size()
	result.holdsKeys = true
	for _, name := range slices.Sorted(maps.Keys(o.fields)) {
		result.literals = append(result.literals, cty.StringVal(name))
	}
	result.literals = result.literals[:min(len(result.literals), maxLiterals)]
	return result
}

func (o *origin) elements() *origin {
	result := o.shell()
	for _, in := range o.is {
		if part := in.child(anyElement); part != nil {
			result.is = append(result.is, part)
		} else {
			result.from = union(result.from, inputs{in})
		}
	}
	return either(append(o.parts(), result)...)
}

// attribute follows a constant name. probing is set where its absence is no error.
func (o *origin) attribute(name string, probing bool) *origin {
	result := o.shell()
	for _, in := range o.is {
		part := in.child(name)
		if part == nil {
			result.tests = union(result.tests, inputs{in})
			continue
		}
		result.is = append(result.is, part)
		part.probed, part.takenForGranted = part.probed || probing, part.takenForGranted || !probing
		if !part.declared && !probing {
			result.sizes = union(result.sizes, inputs{in})
		}
	}
	return either(result, o.fields[name], o.element)
}

// passesThrough says whether the value is always an input or nothing, and only that input decides.
func (o *origin) passesThrough() bool {
	flat := o.flat()
	return !flat.own && len(flat.is) > 0 && len(flat.from) == 0 && allRelated(flat.tests, flat.is)
}

func allRelated(some, others inputs) bool {
	return !slices.ContainsFunc(some, func(in *Input) bool { return !slices.ContainsFunc(others, in.relatedTo) })
}
