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

// MarkedValue is the value of a configuration or an object, together with which of its parts are secret or come from
// outside the source code.
type MarkedValue struct {
	// Value is the plain value, with the cty marks removed.
	Value cty.Value

	Schema *protocol.Block
	marks  []cty.PathValueMarks
}

func newMarkedValue(schema *protocol.Block, marked cty.Value) MarkedValue {
	value, marks := marked.UnmarkDeepWithPaths()
	return MarkedValue{value, schema, marks}
}

// WithValue returns a MarkedValue for another value, such as the object that was created from this configuration. The
// same paths stay marked as secret or as coming from outside.
func (c MarkedValue) WithValue(object cty.Value) MarkedValue {
	c.Value = object
	return c
}

// FillUnknowns replaces each unknown part of the value by the same part of other, if it is known there. Such a
// part counts as sensitive, since its origin is not known.
func (c MarkedValue) FillUnknowns(other cty.Value) MarkedValue {
	c.marks = slices.Clone(c.marks)
	c.Value, _ = cty.Transform(c.Value, func(path cty.Path, value cty.Value) (cty.Value, error) {
		if value.IsKnown() {
			return value, nil
		}
		if known := compare.Follow(other, path); known.IsWhollyKnown() && known.Type().TestConformance(value.Type()) == nil {
			c.marks = append(c.marks, cty.PathValueMarks{Path: path.Copy(), Marks: cty.NewValueMarks(funcs.Secret)})
			return known, nil
		}
		return value, nil
	})
	return c
}

// ExposureOfArgument says how safe an argument's value is to show, judging by where the source code gets it from. It takes
// the most cautious answer for anything inside or around the argument, and ignores what the schema calls
// sensitive. The name has no index or key, as in "rule.port".
func (c MarkedValue) ExposureOfArgument(name string) redact.Exposure {
	exposure := redact.Literal
	for _, marked := range c.marks {
		markedName := argument.DottedNameAt(c.Schema, marked.Path)
		if markedName != "" && !argument.DottedNamesOverlap(markedName, name) {
			continue
		}
		if isSecret(marked) {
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
		if isSecret(marked) {
			into.AddValue(compare.Follow(c.Value, marked.Path))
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
		// A path into a set contains the element itself, which may differ between a configuration and its object.
		// So mark the whole set.
		intoSet := func(step cty.PathStep) bool { return !compare.StepKey(step).Type().IsPrimitiveType() }
		if at := slices.IndexFunc(marked.Path, intoSet); at >= 0 {
			marks[i].Path = marked.Path[:at]
		}
	}
	return c.Value.MarkWithPaths(marks)
}

func isSecret(marked cty.PathValueMarks) bool {
	return marked.Marks.Has(funcs.Sensitive) || marked.Marks.Has(funcs.Secret)
}

// IsLiteral reports whether the whole value is written in the source code, with no part that is secret or comes
// from outside.
func (c MarkedValue) IsLiteral() bool { return len(c.marks) == 0 }
