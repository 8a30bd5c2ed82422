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

// anyElement is the name given to the input that stands for every element of a collection, as in var.rules[*].
const anyElement = "*"

// ModuleInput is something that a module's caller can set: a variable of the root module, or an attribute, key or
// element inside such a variable.
type ModuleInput struct {
	Variable *eval.Declaration
	Parent   *ModuleInput
	// Name is the name of the variable or attribute, the map key, or "*" for the elements of a collection.
	Name string
	// Type is the declared type. It is cty.DynamicPseudoType for `any`, and for everything inside a value of type
	// any.
	Type cty.Type
	// Default is the declared default of the variable or optional attribute, or cty.NilVal if it has none.
	Default cty.Value
	// Choices holds the values to try for this input, starting with the one that is most likely to be accepted.
	Choices []*InputValueChoice

	id       int
	children map[string]*ModuleInput
	defaults *typeexpr.Defaults
	// declared is true if this ModuleInput is a variable, or an attribute that an object type declares. It is false for
	// a map key or a collection's element.
	declared bool
	optional bool
	// exact is the declared type, with every optional(...) attribute turned into an ordinary attribute. The field is
	// filled in only for a variable, and for the attributes and elements that the variable's type declares.
	exact  cty.Type
	secret bool
	// requiredValue replaces the variable's default in every test of the module, when the default cannot be used. A
	// default cannot be used if it is empty and makes the module fail, or if it makes a module call's source point to a
	// module that is not installed. For any other variable, requiredValue is cty.NilVal.
	requiredValue cty.Value
	// fixed is the only value that may be tested for a variable that is used in the source or version of a module call,
	// because `terraform init` installed the child module for that value. For any other variable, fixed is nil.
	fixed *eval.HashedValue
	inputValueHints
	// placeholder is the standard sample value for a string, number or bool variable or attribute. It is used when a
	// value is required, and the current test does not specify one.
	placeholder *InputValueChoice
	// alternatives holds sample strings in other formats, such as an ARN or a URL. They are tried when a provider
	// rejects the input's first sample value.
	alternatives []*InputValueChoice
}

// findOrCreateNestedInput returns the ModuleInput for a named attribute, key or element of this variable, such as
// var.server.port for var.server, and creates it if needed. It returns nil if the declared type cannot have such an
// attribute, key or element.
func (in *ModuleInput) findOrCreateNestedInput(name string) *ModuleInput {
	ty := in.Type
	if ty.IsListType() || ty.IsSetType() {
		name = anyElement
	}
	if known := in.children[name]; known != nil {
		return known
	}
	part := &ModuleInput{Variable: in.Variable, Parent: in, Name: name, Type: cty.DynamicPseudoType}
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
		in.children = map[string]*ModuleInput{}
	}
	in.children[name] = part
	return part
}

// restrictToSingleValue makes value the only value that is tried for a variable. It is used for a variable in the
// source of a module call, because `terraform init` installed the child module only for that value.
func (in *ModuleInput) restrictToSingleValue(value cty.Value) {
	in.fixed = eval.NewHashedValue(value)
	if value.IsWhollyKnown() && !in.equalsDefaultValue(value) {
		in.requiredValue = value
	}
}

// equalsDefaultValue reports whether the input has a default, and value is equal to it.
func (in *ModuleInput) equalsDefaultValue(value cty.Value) bool {
	return in.Default != cty.NilVal && value.RawEquals(in.Default)
}

// isRestrictedToSingleValue reports whether only one value may be tried for the input, because the input is (part of) a
// variable that is used in the source of a module call.
func (in *ModuleInput) isRestrictedToSingleValue() bool {
	if in.Parent != nil {
		return in.Parent.isRestrictedToSingleValue()
	}
	return in.fixed != nil
}

// sortedChildren returns the attributes, keys and elements directly inside this variable or attribute, sorted by name.
func (in *ModuleInput) sortedChildren() []*ModuleInput {
	return slices.SortedFunc(maps.Values(in.children), compareInputsByName)
}

func compareInputsByName(a, b *ModuleInput) int { return cmp.Compare(a.Name, b.Name) }

// addNestedInputsDeclaredByType creates a child ModuleInput for every attribute and collection element that this
// input's type declares, at any depth. It does so even for attributes that the module never uses.
func (in *ModuleInput) addNestedInputsDeclaredByType() {
	in.exact = in.Type.WithoutOptionalAttributesDeep()
	if in.Type.IsCollectionType() {
		in.findOrCreateNestedInput(anyElement)
	} else if in.Type.IsObjectType() {
		for name := range in.Type.AttributeTypes() {
			in.findOrCreateNestedInput(name)
		}
	}
	for _, part := range in.children {
		part.addNestedInputsDeclaredByType()
	}
}

// SelfAndAllNestedInputs returns the input and all its attributes and elements at any depth, parents first.
func (in *ModuleInput) SelfAndAllNestedInputs() []*ModuleInput {
	all := []*ModuleInput{in}
	for _, part := range in.sortedChildren() {
		all = append(all, part.SelfAndAllNestedInputs()...)
	}
	return all
}

// IsNestedInOrEqualTo reports whether the input is outer itself, or an attribute or element of outer at any depth.
func (in *ModuleInput) IsNestedInOrEqualTo(outer *ModuleInput) bool {
	for ; in != nil; in = in.Parent {
		if in == outer {
			return true
		}
	}
	return false
}

func (in *ModuleInput) containsOrIsNestedIn(other *ModuleInput) bool {
	return in.IsNestedInOrEqualTo(other) || other.IsNestedInOrEqualTo(in)
}

// isRequired reports whether the module's caller must set this variable or attribute. An attribute counts as required
// if it must be present in any object that the caller passes, even if the caller may leave out the whole object.
func (in *ModuleInput) isRequired() bool {
	switch {
	case in.Parent == nil:
		return in.Variable.Variable.Required() || in.requiredValue != cty.NilVal
	case in.declared:
		return !in.optional
	}
	isNeverGuarded := in.readUnguarded && !in.readWithFallback
	return in.IsCollectionElement() || isNeverGuarded
}

// isNestedInputOfDynamicType reports whether the input is an attribute or element that has the type `any`, or that is
// nested in a value of type `any`. The structure of such an input can only be inferred from how the module uses it.
func (in *ModuleInput) isNestedInputOfDynamicType() bool {
	if in.Parent == nil {
		return false
	}
	return in.Parent.Type == cty.DynamicPseudoType || in.Type == cty.DynamicPseudoType
}

// IsEmptyByDefault reports whether the input is null or empty unless the caller sets it.
func (in *ModuleInput) IsEmptyByDefault() bool {
	if in.Default == cty.NilVal {
		return in.Parent != nil && !in.isRequired()
	}
	return compare.IsNullOrZeroLength(in.Default) && in.requiredValue == cty.NilVal
}

func (in *ModuleInput) selfOrAncestorHasNonEmptyDefault() bool {
	for ; in != nil; in = in.Parent {
		if in.Default != cty.NilVal && !compare.IsNullOrZeroLength(in.Default) {
			return true
		}
	}
	return false
}

func isListSetOrTuple(ty cty.Type) bool { return ty.IsListType() || ty.IsSetType() || ty.IsTupleType() }

// inputList is a short list of variables, or of attributes and elements of variables, without duplicates.
type inputList []*ModuleInput

// withEnclosingInputs returns the inputs together with the variables and attributes that contain them, outermost first.
// For example, for var.a.b it returns var.a and var.a.b.
func (set inputList) withEnclosingInputs() (all inputList) {
	for _, in := range set {
		for ; in != nil && !slices.Contains(all, in); in = in.Parent {
			all = append(all, in)
		}
	}
	return slices.SortedFunc(slices.Values(all), func(a, b *ModuleInput) int { return cmp.Compare(a.id, b.id) })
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
