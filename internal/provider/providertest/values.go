package providertest

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// Thing returns a resource schema for tests, with an argument of each common type and one nested block.
func Thing() *protocol.Block {
	optional := func(name string, t cty.Type) *protocol.Field {
		return &protocol.Field{Name: name, Type: t, Optional: true}
	}
	return protocol.NewBlock(
		&protocol.Field{Name: "id", Type: cty.String, Computed: true},
		&protocol.Field{Name: "name", Type: cty.String, Required: true},
		optional("zone", cty.String), optional("note", cty.String), optional("size", cty.Number), optional("enabled", cty.Bool),
		optional("ports", cty.List(cty.Number)), optional("groups", cty.Set(cty.String)), optional("tags", cty.Map(cty.String)),
		&protocol.Field{Name: "password", Type: cty.String, Optional: true, Sensitive: true},
		&protocol.Field{Name: "account", Type: cty.String, Optional: true, Computed: true},
		&protocol.Field{Name: "link", Type: cty.String, Computed: true},
		&protocol.Field{Name: "rule", IsBlock: true, Nesting: protocol.NestList, Nested: protocol.NewBlock(optional("port", cty.Number), optional("action", cty.String))},
	)
}

// Value evaluates an HCL expression for a test. The name `unknown` gives an unknown value, and no other variable
// is defined.
func Value(expression string) cty.Value {
	expr, diags := hclsyntax.ParseExpression([]byte(expression), "value", hcl.InitialPos)
	if diags.HasErrors() {
		panic(diags)
	}
	value, diags := expr.Value(&hcl.EvalContext{Variables: map[string]cty.Value{"unknown": cty.DynamicVal}})
	if diags.HasErrors() {
		panic(diags)
	}
	return value
}

// Object evaluates HCL such as `{ name = "a", size = 3 }` to an object of the schema's type. Omitted attributes
// are null, and omitted blocks are empty.
func Object(schema *protocol.Block, expression string) cty.Value {
	return compare.NullBlocksToEmpty(schema, must(convert.Convert(Value(expression), withOptionalAttributes(schema.Type))))
}

func withOptionalAttributes(t cty.Type) cty.Type {
	switch {
	case t.IsListType():
		return cty.List(withOptionalAttributes(t.ElementType()))
	case t.IsSetType():
		return cty.Set(withOptionalAttributes(t.ElementType()))
	case !t.IsObjectType():
		return t
	}
	types := map[string]cty.Type{}
	for name, attribute := range t.AttributeTypes() {
		types[name] = withOptionalAttributes(attribute)
	}
	return cty.ObjectWithOptionalAttrs(types, slices.Collect(maps.Keys(types)))
}

// With returns an object in which one attribute has another value, converted to its type.
func With(object cty.Value, name string, value cty.Value) cty.Value {
	attributes := object.AsValueMap()
	attributes[name] = must(convert.Convert(value, withOptionalAttributes(object.Type().AttributeType(name))))
	return cty.ObjectVal(attributes)
}

// Error returns an error diagnostic. path may be nil.
func Error(path cty.Path, summary, detail string) *pb.Diagnostic {
	return &pb.Diagnostic{Severity: 1, Summary: summary, Detail: detail, Path: encodePath(path)}
}

// Warning returns a warning diagnostic. path may be nil.
func Warning(path cty.Path, summary, detail string) *pb.Diagnostic {
	return &pb.Diagnostic{Severity: 2, Summary: summary, Detail: detail, Path: encodePath(path)}
}

// encodePath converts a cty.Path to an attribute path of the provider protocol. It stops before a step into a set,
// which the protocol cannot express.
func encodePath(path cty.Path) *pb.Path {
	encoded := &pb.Path{}
	for _, step := range path {
		next := &pb.Path_Step{}
		switch index, isIndex := step.(cty.IndexStep); {
		case !isIndex:
			next.Selector = &pb.Path_Step_Attribute{Attribute: step.(cty.GetAttrStep).Name}
		case index.Key.Type() == cty.String:
			next.Selector = &pb.Path_Step_Key{Key: index.Key.AsString()}
		case index.Key.Type() == cty.Number:
			position, _ := index.Key.AsBigFloat().Int64()
			next.Selector = &pb.Path_Step_Index{Index: position}
		default:
			return encoded
		}
		encoded.Steps = append(encoded.Steps, next)
	}
	return encoded
}
