package inputs

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// anyElement is the Name of the Input that represents every element of a collection, as in var.rules[*].
const anyElement = "*"

// Input is something that a caller can set: a variable of the root module, or an attribute, key or element inside
// one.
type Input struct {
	Variable *eval.Object
	Parent   *Input
	// Name is the name of the variable or attribute, the map key, or "*" for the elements of a collection.
	Name string
	// Type is the declared type. It is cty.DynamicPseudoType for `any`, and for everything inside a value of type
	// any.
	Type cty.Type
	// Default is the declared default of the variable or optional attribute, or cty.NilVal if it has none.
	Default cty.Value
	// Choices holds the values to try, the most ordinary first.
	Choices []*ValueChoice

	id       int
	children map[string]*Input
	defaults *typeexpr.Defaults
	// declared is set for a variable, and for an attribute that an object type declares. It is not set for a map
	// key or an element.
	declared bool
	optional bool
	// exact is Type with the optional markers removed from its attributes. It is set only for the inputs that the
	// variable's type declares.
	exact  cty.Type
	secret bool
	// requiredValue is the value that the search uses in place of the variable's default, because that default is
	// empty and breaks the module, or selects a module that is not installed. Otherwise it is cty.NilVal.
	requiredValue cty.Value
	// fixed is the only value that the search may give a variable which selects a module's source or version. It
	// is nil for any other input.
	fixed *eval.Value
	inputValueHints
	// placeholder is the sample value that a string, number or bool input gets when it needs a value and the
	// search has chosen none.
	placeholder *ValueChoice
	// alternatives holds sample strings in other formats, to try when a provider rejects the input's usual sample
	// value.
	alternatives []*ValueChoice
}

// findOrCreateChild returns the Input for an attribute, key or element of this input, and creates it if needed. It
// returns nil if the type cannot have such a part.
func (in *Input) findOrCreateChild(name string) *Input {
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
		part.Type = ty.AttributeType(name)
		part.declared = true
		part.optional = ty.AttributeOptional(name)
		defaultsKey = name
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

// pinToValue keeps the search from varying a variable that selects a module's source. Init installed the module for
// this value only.
func (in *Input) pinToValue(value cty.Value) {
	in.fixed = eval.NewValue(value)
	if value.IsWhollyKnown() && !in.isDefault(value) {
		in.requiredValue = value
	}
}

// isDefault reports whether the input has a default, and value is equal to it.
func (in *Input) isDefault(value cty.Value) bool {
	return in.Default != cty.NilVal && value.RawEquals(in.Default)
}

// isPinnedToOneValue reports whether the search may not vary the input, because it belongs to a variable that selects a
// module's source.
func (in *Input) isPinnedToOneValue() bool {
	if in.Parent != nil {
		return in.Parent.isPinnedToOneValue()
	}
	return in.fixed != nil
}

// sortedChildren returns the inputs for this input's attributes, keys and elements, sorted by name.
func (in *Input) sortedChildren() []*Input {
	return slices.SortedFunc(maps.Values(in.children), compareNames)
}

func compareNames(a, b *Input) int { return cmp.Compare(a.Name, b.Name) }

// addDeclaredChildren creates an Input for every attribute and element that the type declares, at any depth,
// whether or not the module uses it.
func (in *Input) addDeclaredChildren() {
	in.exact = in.Type.WithoutOptionalAttributesDeep()
	if in.Type.IsCollectionType() {
		in.findOrCreateChild(anyElement)
	} else if in.Type.IsObjectType() {
		for name := range in.Type.AttributeTypes() {
			in.findOrCreateChild(name)
		}
	}
	for _, part := range in.children {
		part.addDeclaredChildren()
	}
}

// WithDescendants returns the input and all its attributes and elements at any depth, parents first.
func (in *Input) WithDescendants() []*Input {
	all := []*Input{in}
	for _, part := range in.sortedChildren() {
		all = append(all, part.WithDescendants()...)
	}
	return all
}

// IsNestedInOrEqualTo reports whether the input is outer itself, or an attribute or element of outer at any depth.
func (in *Input) IsNestedInOrEqualTo(outer *Input) bool {
	for ; in != nil; in = in.Parent {
		if in == outer {
			return true
		}
	}
	return false
}

func (in *Input) containsOrIsWithin(other *Input) bool {
	return in.IsNestedInOrEqualTo(other) || other.IsNestedInOrEqualTo(in)
}

// isRequired reports whether a caller must give the input. For an attribute or key, that means whenever the caller
// gives the object that holds it.
func (in *Input) isRequired() bool {
	switch {
	case in.Parent == nil:
		return in.Variable.Variable.Required() || in.requiredValue != cty.NilVal
	case in.declared:
		return !in.optional
	}
	isNeverGuarded := in.readUnguarded && !in.readWithFallback
	return in.IsCollectionElement() || isNeverGuarded
}

// isWithinTypeAny reports whether the input is an attribute or element that has the type any, or lies in a value of
// that type. Its structure is then only inferred from how the module uses it.
func (in *Input) isWithinTypeAny() bool {
	if in.Parent == nil {
		return false
	}
	return in.Parent.Type == cty.DynamicPseudoType || in.Type == cty.DynamicPseudoType
}

// IsEmptyByDefault reports whether the input is null or empty unless the caller sets it.
func (in *Input) IsEmptyByDefault() bool {
	if in.Default == cty.NilVal {
		return in.Parent != nil && !in.isRequired()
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

// inputList is a short list of inputs without duplicates.
type inputList []*Input

// withAncestors returns the inputs together with the variables and attributes that contain them, outermost first.
func (set inputList) withAncestors() (all inputList) {
	for _, in := range set {
		for ; in != nil && !slices.Contains(all, in); in = in.Parent {
			all = append(all, in)
		}
	}
	return slices.SortedFunc(slices.Values(all), func(a, b *Input) int { return cmp.Compare(a.id, b.id) })
}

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
