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

// MarkedValue is a resource's configuration or state, together with a record of which parts are secret and which parts
// come from outside the .tf files, such as from an input variable or a data source.
type MarkedValue struct {
	// Value is the plain value, with the cty marks removed.
	Value cty.Value

	Schema *protocol.BlockSchema
	marks  []cty.PathValueMarks
}

func newMarkedValue(schema *protocol.BlockSchema, marked cty.Value) MarkedValue {
	value, marks := marked.UnmarkDeepWithPaths()
	return MarkedValue{value, schema, marks}
}

// WithValue returns a copy of c that holds newValue but keeps the marks of c, so that the same paths still count as
// secret or as coming from outside the .tf files. For example, newValue may be the object that was created from the
// configuration in c.
func (c MarkedValue) WithValue(newValue cty.Value) MarkedValue {
	c.Value = newValue
	return c
}

// FillUnknownsFrom returns a copy of c in which each unknown part is replaced by the value at the same path in other,
// if that value is known. The replaced parts are marked as secret, because there is no telling where their values
// came from.
func (c MarkedValue) FillUnknownsFrom(other cty.Value) MarkedValue {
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

// SensitivityOfArgument says how safe it is to print an argument's value, judging by whether the value is a literal,
// comes from outside the .tf files, or is secret. Values nested in the argument and blocks that enclose it count too,
// and the most secret of them decides. The schema's own sensitive flags are ignored. name is a dotted path without
// indexes or keys, such as "rule.port".
func (c MarkedValue) SensitivityOfArgument(name string) redact.ValueConfidentiality {
	exposure := redact.Literal
	for _, marked := range c.marks {
		markedName := argument.DottedNameAt(c.Schema, marked.Path)
		if markedName != "" && !argument.EitherDottedNameEnclosesOther(markedName, name) {
			continue
		}
		if hasSecretMark(marked) {
			return redact.Sensitive
		}
		exposure = redact.Uncertain
	}
	return exposure
}

// RegisterSecretsForRedaction registers for redaction the parts of the value that come from a sensitive source, or that
// the schema calls sensitive.
func (c MarkedValue) RegisterSecretsForRedaction(into *redact.Secrets) {
	if c.Schema == nil {
		return
	}
	into.AddSensitiveAttributes(c.Schema, c.Value, false)
	for _, marked := range c.marks {
		if hasSecretMark(marked) {
			into.AddEverythingInValue(compare.ValueAtPath(c.Value, marked.Path))
		}
	}
}

// toCtyWithMarks returns the value with its cty marks put back, and with the schema's sensitive attributes marked as
// secret too.
func (c MarkedValue) toCtyWithMarks() cty.Value {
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
		// A cty path identifies a set element by the element's value, and that value may differ between the
		// configuration and the created object. So move the mark from the element to the whole set.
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
func (c MarkedValue) IsNonSecretLiteral() bool { return len(c.marks) == 0 }
