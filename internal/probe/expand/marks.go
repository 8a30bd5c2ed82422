package expand

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
)

// ValueWithSensitivityMarks is a resource's configuration or state, together with a record of which parts are secret
// and which parts come from outside the .tf files, such as from an input variable or a data source.
type ValueWithSensitivityMarks struct {
	// Value is the plain value, with the cty marks removed.
	Value cty.Value

	Schema *protocol.BlockSchema
	marks  []cty.PathValueMarks
}

func newValueWithSensitivityMarks(schema *protocol.BlockSchema, marked cty.Value) ValueWithSensitivityMarks {
	value, marks := marked.UnmarkDeepWithPaths()
	return ValueWithSensitivityMarks{value, schema, marks}
}

// ReplaceValueKeepingMarks returns a copy of c that holds newValue. The attribute paths that are marked in c, as secret
// or as coming from outside the .tf files, stay marked in the copy. For example, if c is a resource's configuration
// with a secret password and newValue is the resource's state, the password in the state is secret too.
func (c ValueWithSensitivityMarks) ReplaceValueKeepingMarks(newValue cty.Value) ValueWithSensitivityMarks {
	c.Value = newValue
	return c
}

// FillUnknownsFrom returns a copy of c in which each unknown part is replaced by the known value, if any, at the same
// path in the parameter other. The replaced parts are marked as secret, because other does not record whether its
// values came from a sensitive source.
func (c ValueWithSensitivityMarks) FillUnknownsFrom(other cty.Value) ValueWithSensitivityMarks {
	c.marks = slices.Clone(c.marks)
	c.Value, _ = cty.Transform(c.Value, func(path cty.Path, value cty.Value) (cty.Value, error) {
		if value.IsKnown() {
			return value, nil
		}
		if known := compare.ValueAtPath(other, path); known.IsWhollyKnown() && known.Type().TestConformance(value.Type()) == nil {
			c.marks = append(c.marks, cty.PathValueMarks{Path: path.Copy(), Marks: cty.NewValueMarks(funcs.Secret)})
			return known, nil
		}
		return value, nil
	})
	return c
}

// SensitivityOfArgument says how safe it is to print an argument's value: whether the value is a literal, comes from
// outside the .tf files, or is secret. name is the argument's dotted path without indexes or keys, such as "rule.port".
//
// The result is the most restrictive level found on the argument, on any value inside it, or on any block around it.
// Only the cty marks are consulted, and not the schema's sensitive flags.
func (c ValueWithSensitivityMarks) SensitivityOfArgument(name string) redact.ValueConfidentiality {
	exposure := redact.Literal
	for _, marked := range c.marks {
		markedName := argument.DottedNameAt(c.Schema, marked.Path)
		if markedName != "" && !argument.DottedNamesAreEqualOrNested(markedName, name) {
			continue
		}
		if hasSecretMark(marked) {
			return redact.Sensitive
		}
		exposure = redact.Uncertain
	}
	return exposure
}

// RegisterSecretsForRedaction adds the secret parts of the value to the set of secrets that are hidden in all
// output. A part is secret if it comes from a sensitive source, such as a sensitive variable, or if the schema marks
// it as sensitive.
func (c ValueWithSensitivityMarks) RegisterSecretsForRedaction(into *redact.Secrets) {
	if c.Schema == nil {
		return
	}
	into.AddSensitiveAttributes(c.Schema, c.Value, false)
	for _, marked := range c.marks {
		if hasSecretMark(marked) {
			into.AddAllValuesAndMapKeysAsSecrets(compare.ValueAtPath(c.Value, marked.Path))
		}
	}
}

// toCtyWithMarks returns the value as a cty.Value with marks on the parts that are secret or come from outside the .tf
// files. Attributes that the schema declares as sensitive are marked as secret too.
func (c ValueWithSensitivityMarks) toCtyWithMarks() cty.Value {
	if c.Schema == nil || !compare.IsKnownNonNull(c.Value) {
		return cty.DynamicVal
	}
	marks := slices.Clone(c.marks)
	for path := range cty.DeepValues(c.Value) {
		if fields := c.Schema.FieldsAlongPath(path); len(fields) > 0 && fields[len(fields)-1].IsSecret() {
			marks = append(marks, cty.PathValueMarks{Path: path.Copy(), Marks: cty.NewValueMarks(funcs.Secret)})
		}
	}
	for i, marked := range marks {
		// intoSet reports whether a step of a cty path selects an element of a set. The sensitivity mark of a set
		// element is moved to the whole set. Otherwise the mark could get lost, because a path identifies a set element
		// by its value, and that value may differ between a resource's configuration and its state.
		intoSet := func(step cty.PathStep) bool { return !compare.StepKey(step).Type().IsPrimitiveType() }
		if at := slices.IndexFunc(marked.Path, intoSet); at >= 0 {
			marks[i].Path = marked.Path[:at]
		}
	}
	return c.Value.MarkWithPaths(marks)
}

func hasSecretMark(pathMarks cty.PathValueMarks) bool {
	return pathMarks.Marks.Has(funcs.Sensitive) || pathMarks.Marks.Has(funcs.Secret)
}

// IsNonSecretLiteral reports whether the whole value is written in the .tf files, with no part that is secret or that
// comes from elsewhere, such as from a -var flag or a data source.
func (c ValueWithSensitivityMarks) IsNonSecretLiteral() bool { return len(c.marks) == 0 }
