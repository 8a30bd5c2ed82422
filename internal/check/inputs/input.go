package inputs

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// anyElement is the name of the input that stands for the elements of a collection.
const anyElement = "*"

// Input is a root variable, or a part of one that the module uses.
type Input struct {
	Variable *eval.Object
	Parent   *Input
	// Name is the variable's, an attribute's, a map key, or anyElement.
	Name string
	// Type is as declared, so it is dynamic for `any` and for everything inside that.
	Type cty.Type
	// Default is cty.NilVal when nothing is declared.
	Default cty.Value
	// Choices holds the values to try, the most ordinary first.
	Choices []*Choice

	id       int
	children map[string]*Input
	defaults *typeexpr.Defaults
	// declared is set for a variable and for an attribute of an object type.
	declared bool
	optional bool
	// exact is Type with no attribute optional. Only declared parts have it.
	exact  cty.Type
	secret bool
	// requiredValue is set for a variable that is required in practice.
	requiredValue cty.Value
	// fixed is the one value of a variable that chooses a module's source, and nil for any other input.
	fixed *eval.Value
	hints
	// placeholder is what a primitive input holds where it must hold something.
	placeholder *Choice
	// alternatives are further strings to try when a provider refuses the placeholder.
	alternatives []*Choice
}

// child returns the input for an attribute or an element, or nil if the type has no such part.
func (in *Input) child(name string) *Input {
	ty := in.Type
	if ty.IsListType() || ty.IsSetType() {
		name = anyElement
	}
	if known := in.children[name]; known != nil {
		return known
	}
	part := &Input{Variable: in.Variable, Parent: in, Name: name, Type: cty.DynamicPseudoType}
	defaultsKey := ""
	switch {
	case ty.IsObjectType() && ty.HasAttribute(name):
		part.Type, part.declared, part.optional, defaultsKey = ty.AttributeType(name), true, ty.AttributeOptional(name), name
		if in.defaults != nil {
			part.Default = in.defaults.DefaultValues[name]
		}
	case ty.IsCollectionType():
		part.Type = ty.ElementType()
	case ty != cty.DynamicPseudoType:
		return nil
	}
	if in.defaults != nil {
		part.defaults = in.defaults.Children[defaultsKey]
	}
	if in.children == nil {
		in.children = map[string]*Input{}
	}
	in.children[name] = part
	return part
}

// fix keeps a variable at one value. A module that init installed for that value would not fit any other.
func (in *Input) fix(value cty.Value) {
	in.fixed = eval.NewValue(value)
	if value.IsWhollyKnown() && (in.Default == cty.NilVal || !value.RawEquals(in.Default)) {
		in.requiredValue = value
	}
}

// isFixed reports whether the input is a variable that keeps one value, or a part of one.
func (in *Input) isFixed() bool {
	return in.fixed != nil || in.Parent != nil && in.Parent.isFixed()
}

// parts returns the children by name.
func (in *Input) parts() []*Input {
	parts := make([]*Input, 0, len(in.children))
	for _, name := range slices.Sorted(maps.Keys(in.children)) {
		parts = append(parts, in.children[name])
	}
	return parts
}

// declareParts adds the children that the type declares, whether or not the module names them.
func (in *Input) declareParts() {
	in.exact = in.Type.WithoutOptionalAttributesDeep()
	if in.Type.IsCollectionType() {
		in.child(anyElement)
	} else if in.Type.IsObjectType() {
		for name := range in.Type.AttributeTypes() {
			in.child(name)
		}
	}
	for _, part := range in.children {
		part.declareParts()
	}
}

// WithDescendants returns the input and all below it, parents first.
func (in *Input) WithDescendants() []*Input {
	all := []*Input{in}
	for _, part := range in.parts() {
		all = append(all, part.WithDescendants()...)
	}
	return all
}

// Within reports whether the input is outer or a part of it.
func (in *Input) Within(outer *Input) bool {
	for ; in != nil; in = in.Parent {
		if in == outer {
			return true
		}
	}
	return false
}

func (in *Input) relatedTo(other *Input) bool { return in.Within(other) || other.Within(in) }

// required reports whether the input must be there whenever its parent is.
func (in *Input) required() bool {
	switch {
	case in.Parent == nil:
		return in.Variable.Variable.Required() || in.requiredValue != cty.NilVal
	case in.declared:
		return !in.optional
	}
	return in.Name == anyElement || in.readUnguarded && !in.readWithFallback
}

// insideAny reports whether the input is a part whose very existence was inferred from its use.
func (in *Input) insideAny() bool {
	return in.Parent != nil && (in.Parent.Type == cty.DynamicPseudoType || in.Type == cty.DynamicPseudoType)
}

// OffByDefault reports whether the input is null or empty unless the caller sets it.
func (in *Input) OffByDefault() bool {
	if in.Default == cty.NilVal {
		return in.Parent != nil && !in.required()
	}
	return compare.IsBlank(in.Default) && in.requiredValue == cty.NilVal
}

func (in *Input) hasContentByDefault() bool {
	for ; in != nil; in = in.Parent {
		if in.Default != cty.NilVal && !compare.IsBlank(in.Default) {
			return true
		}
	}
	return false
}

func isSequence(ty cty.Type) bool { return ty.IsListType() || ty.IsSetType() || ty.IsTupleType() }

// inputList is a small set of inputs.
type inputList []*Input

func union(sets ...inputList) inputList {
	var all inputList
	for _, set := range sets {
		if len(all) == 0 {
			all = slices.Clip(set)
			continue
		}
		for _, in := range set {
			if !slices.Contains(all, in) {
				all = append(all, in)
			}
		}
	}
	return all
}
