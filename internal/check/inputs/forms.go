package inputs

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
)

// A real caller passes more than literals. These texts stand for such values in a set and in a
// finding. They take effect when a variable is assigned.
const (
	// UnknownText stands for a string that is unknown while planning, as another resource's id is.
	UnknownText = "(known after apply)"
	// SensitiveText stands for a string that the caller has marked as sensitive.
	SensitiveText = "(any sensitive value)"
)

// withRealForms replaces each UnknownText and SensitiveText that the choices put into a value.
func withRealForms(value cty.Value, choices Set) cty.Value {
	forms := map[string]cty.Value{UnknownText: cty.UnknownVal(cty.String), SensitiveText: cty.StringVal(defaultText).Mark(funcs.Sensitive)}
	formOf := func(part cty.Value) (cty.Value, bool) {
		if part.Type() != cty.String || !part.IsKnown() || part.IsNull() {
			return part, false
		}
		form, ok := forms[part.AsString()]
		return form, ok
	}
	for _, choice := range choices {
		if _, ok := formOf(choice.Value); ok {
			value, _ = cty.Transform(value, func(_ cty.Path, part cty.Value) (cty.Value, error) {
				if form, ok := formOf(part); ok {
					return form, nil
				}
				return part, nil
			})
			break
		}
	}
	return value
}

// LiteralAndTyped returns the same value for an `any` variable twice: as a caller would write it in
// place, and as a typed map or list, which is what a caller's own variable holds. It returns nil
// unless the module uses the variable as a collection of objects.
func (s *Space) LiteralAndTyped(root *Input) (literal, typed *Choice) {
	element := root.children[anyElement]
	if root.Parent != nil || root.Type != cty.DynamicPseudoType || element == nil || len(root.children) > 1 || !element.shape().IsObjectType() {
		return nil, nil
	}
	value := cty.ObjectVal(map[string]cty.Value{nthText(0): element.withEveryAttribute()})
	ty := cty.Map(cty.DynamicPseudoType)
	if isSequence(root.shape()) {
		value = cty.TupleVal([]cty.Value{element.withEveryAttribute()})
		ty = cty.List(cty.DynamicPseudoType)
	}
	converted, err := convert.Convert(value, ty)
	if err != nil {
		return nil, nil
	}
	typed = s.NewChoice(root, converted)
	typed.Typed = true
	return s.NewChoice(root, value), typed
}

func (in *Input) withEveryAttribute() cty.Value {
	attributes := map[string]cty.Value{}
	for name, part := range in.children {
		if name != anyElement {
			attributes[name] = part.plausible(0)
		}
	}
	return cty.ObjectVal(attributes)
}

// WithKey returns a choice that gives an object an attribute which its type does not declare.
func (s *Space) WithKey(object *Input, key string, ty cty.Type) *Choice {
	attributes := object.requiredParts(0)
	attributes[key] = (&Input{Variable: object.Variable, Parent: object, Name: key, Type: ty}).plausible(0)
	return s.NewChoice(object, cty.ObjectVal(attributes))
}
