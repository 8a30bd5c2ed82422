package expand

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
)

// Config is a configuration or an object, with what is known of where its parts came from.
type Config struct {
	// Value has no marks.
	Value cty.Value

	schema *protocol.Block
	marks  []cty.PathValueMarks
}

func newConfig(schema *protocol.Block, marked cty.Value) Config {
	value, marks := marked.UnmarkDeepWithPaths()
	return Config{value, schema, marks}
}

// Schema is that of the value.
func (c Config) Schema() *protocol.Block { return c.schema }

// Of returns the object that was made from the configuration. Its arguments keep their marks.
func (c Config) Of(object cty.Value) Config {
	c.Value = object
	return c
}

// Fill takes each part that is unknown from another evaluation, where that has it. Since nothing
// is known of where such a part came from, it counts as sensitive.
func (c Config) Fill(other cty.Value) Config {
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

// Exposure returns the most cautious exposure of anything in or around an argument, whose name
// has no index or key. It goes by the source alone, not by what the schema calls sensitive.
func (c Config) Exposure(argument string) redact.Exposure {
	exposure := redact.Literal
	for _, marked := range c.marks {
		name := ""
		for _, field := range c.schema.FieldsAlong(marked.Path) {
			name += field.Name + "."
		}
		if !strings.HasPrefix(name, argument+".") && !strings.HasPrefix(argument+".", name) {
			continue
		}
		if isSecret(marked) {
			return redact.Sensitive
		}
		exposure = redact.Uncertain
	}
	return exposure
}

// AddSecrets adds the parts that are sensitive by the source or by the schema.
func (c Config) AddSecrets(into *redact.Secrets) {
	if c.schema == nil {
		return
	}
	into.AddFields(c.schema, c.Value, false)
	for _, marked := range c.marks {
		if isSecret(marked) {
			into.AddValue(compare.Follow(c.Value, marked.Path))
		}
	}
}

// marked returns the value as an expression that refers to it must see it.
func (c Config) marked() cty.Value {
	if c.schema == nil || !compare.Present(c.Value) {
		return cty.DynamicVal
	}
	marks := slices.Clone(c.marks)
	for path := range cty.DeepValues(c.Value) {
		if fields := c.schema.FieldsAlong(path); len(fields) > 0 && fields[len(fields)-1].Secret() {
			marks = append(marks, cty.PathValueMarks{Path: path.Copy(), Marks: cty.NewValueMarks(funcs.Secret)})
		}
	}
	for i, marked := range marks {
		// An element of a set may differ between a configuration and its object, so the set takes the mark.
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

// IsLiteral reports whether the source spells all of it out.
func (c Config) IsLiteral() bool { return len(c.marks) == 0 }
