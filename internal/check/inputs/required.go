package inputs

import (
	"regexp"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// TreatVariableAsRequired makes all later tests treat a variable as required, although the variable has a default.
// replacementForDefault identifies the variable, and holds the value that those tests use in place of the default. This
// method must not be called while other goroutines are using the SearchSpace.
func (s *SearchSpace) TreatVariableAsRequired(replacementForDefault *InputValueChoice) {
	replacementForDefault.Input.requiredValue = replacementForDefault.Value
	s.recomputeValueUsedWhenVariableIsUnset(replacementForDefault.Input)
}

var calledOptional = regexp.MustCompile(`(?i)^\W*optional\b|\(optional\)|leave (it |this )?(empty|blank|unset)`)

// MayBeRequiredDespiteDefault reports whether a variable with a null or empty default may in practice be required.
// Modules use such defaults so that a caller who disables the module can leave the variable out. If the module checks
// the variable for null, or its description calls it optional, the variable is taken to be truly optional.
func (in *ModuleInput) MayBeRequiredDespiteDefault() bool {
	if in.Parent != nil || in.isRestrictedToSingleValue() || !in.IsEmptyByDefault() || in.inferredType() == cty.Bool {
		return false
	}
	handlesNullDefault := in.Default.IsNull() && in.nullExpected
	return !handlesNullDefault && !calledOptional.MatchString(in.Variable.Variable.Description)
}

// DefaultsToEmptyString reports whether the input is "" unless the caller sets it.
func (in *ModuleInput) DefaultsToEmptyString() bool {
	return in.Default != cty.NilVal && in.Default.RawEquals(cty.StringVal(""))
}

// IsOptionalAttribute reports whether an object type declares the input with optional().
func (in *ModuleInput) IsOptionalAttribute() bool { return in.optional }

// IsDeclaredInVariableType reports whether the variable's type declares the input, as an object type declares its
// attributes. It is false for a key that the module reads from a map or from a value of type `any`.
func (in *ModuleInput) IsDeclaredInVariableType() bool {
	switch {
	case in.Parent == nil:
		return true
	case in.declared, in.IsCollectionElement() && in.Parent.Type.IsCollectionType():
		return in.Parent.IsDeclaredInVariableType()
	}
	return false
}

// IsDeprecated reports whether the input's variable is declared to be deprecated.
func (in *ModuleInput) IsDeprecated() bool { return in.Variable.Variable.Deprecated }

// IsCollectionElement reports whether the input represents the elements of a collection, as var.rules[*] does.
func (in *ModuleInput) IsCollectionElement() bool { return in.Name == anyElement }

// NameOrEnclosingCollectionName returns the input's name. For the elements of a collection, it returns
// the collection's name.
func (in *ModuleInput) NameOrEnclosingCollectionName() string {
	if in.IsCollectionElement() {
		return in.Parent.NameOrEnclosingCollectionName()
	}
	return in.Name
}

// TypeContainsDynamicType reports whether the input's type is `any`, or contains `any`.
func (in *ModuleInput) TypeContainsDynamicType() bool { return in.Type.HasDynamicTypes() }

// HasStringType reports whether the values that are tried for the input are strings.
func (in *ModuleInput) HasStringType() bool { return in.inferredType() == cty.String }

// ChildNamed returns the nested input for the attribute or key with this name. It returns nil if this input's type
// declares no such attribute and the module never reads such a key.
func (in *ModuleInput) ChildNamed(name string) *ModuleInput { return in.children[name] }

// Address returns the input as an expression, such as var.rules[*].port.
func (in *ModuleInput) Address() string {
	switch {
	case in.Parent == nil:
		return "var." + in.Name
	case in.IsCollectionElement():
		return in.Parent.Address() + "[*]"
	}
	return in.Parent.Address() + "." + in.Name
}

// InputForRootVariable returns the ModuleInput that represents a variable of the root module. It returns nil if it is
// given anything else, such as a resource or a child module's variable.
func (s *SearchSpace) InputForRootVariable(variable *eval.Declaration) *ModuleInput {
	return s.roots[variable]
}
