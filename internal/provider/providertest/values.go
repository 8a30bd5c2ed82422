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

// SampleResourceSchema returns a resource schema for tests, with an argument of each common type and one nested block.
func SampleResourceSchema() *protocol.BlockSchema {
	optional := func(name string, t cty.Type) *protocol.AttributeOrBlockSchema {
		return &protocol.AttributeOrBlockSchema{Name: name, Type: t, Optional: true}
	}
	return protocol.NewBlockSchema(
		&protocol.AttributeOrBlockSchema{Name: "id", Type: cty.String, Computed: true},
		&protocol.AttributeOrBlockSchema{Name: "name", Type: cty.String, Required: true},
		optional("zone", cty.String),
		optional("note", cty.String),
		optional("size", cty.Number),
		optional("enabled", cty.Bool),
		optional("ports", cty.List(cty.Number)),
		optional("groups", cty.Set(cty.String)),
		optional("tags", cty.Map(cty.String)),
		&protocol.AttributeOrBlockSchema{Name: "password", Type: cty.String, Optional: true, Sensitive: true},
		&protocol.AttributeOrBlockSchema{Name: "account", Type: cty.String, Optional: true, Computed: true},
		&protocol.AttributeOrBlockSchema{Name: "link", Type: cty.String, Computed: true},
		&protocol.AttributeOrBlockSchema{
			Name:    "rule",
			IsBlock: true,
			Nesting: protocol.NestList,
			Nested:  protocol.NewBlockSchema(optional("port", cty.Number), optional("action", cty.String)),
		},
	)
}

// ValueFromHCL evaluates an HCL expression for a test. The name `unknown` gives an unknown value, and no other variable
// is defined.
func ValueFromHCL(expression string) cty.Value {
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

// ObjectFromHCL evaluates HCL such as `{ name = "a", size = 3 }` to an object of the schema's type. Omitted attributes
// are null, and omitted blocks are empty.
func ObjectFromHCL(schema *protocol.BlockSchema, expression string) cty.Value {
	return compare.NullBlocksToEmpty(schema, must(convert.Convert(ValueFromHCL(expression), typeWithAllAttributesOptional(schema.Type))))
}

func typeWithAllAttributesOptional(t cty.Type) cty.Type {
	switch {
	case t.IsListType():
		return cty.List(typeWithAllAttributesOptional(t.ElementType()))
	case t.IsSetType():
		return cty.Set(typeWithAllAttributesOptional(t.ElementType()))
	case !t.IsObjectType():
		return t
	}
	types := map[string]cty.Type{}
	for name, attribute := range t.AttributeTypes() {
		types[name] = typeWithAllAttributesOptional(attribute)
	}
	return cty.ObjectWithOptionalAttrs(types, slices.Collect(maps.Keys(types)))
}

// WithAttribute returns a copy of object in which the named attribute is set to value. The value is converted to the
// attribute's type.
func WithAttribute(object cty.Value, name string, value cty.Value) cty.Value {
	attributes := object.AsValueMap()
	attributes[name] = must(convert.Convert(value, typeWithAllAttributesOptional(object.Type().AttributeType(name))))
	return cty.ObjectVal(attributes)
}

// ErrorDiagnostic returns an error diagnostic. path may be nil.
func ErrorDiagnostic(path cty.Path, summary, detail string) *pb.Diagnostic {
	return &pb.Diagnostic{Severity: 1, Summary: summary, Detail: detail, Path: encodePath(path)}
}

// WarningDiagnostic returns a warning diagnostic. path may be nil.
func WarningDiagnostic(path cty.Path, summary, detail string) *pb.Diagnostic {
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
