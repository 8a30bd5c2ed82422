package eval

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

var dynamicSchema = &hcl.BodySchema{
	Attributes: []hcl.AttributeSchema{{Name: "for_each"}, {Name: "iterator"}},
	Blocks:     []hcl.BlockHeaderSchema{{Type: "content"}},
}

func hclBodySchemaFromProviderSchema(schema *protocol.BlockSchema, body hcl.Body) *hcl.BodySchema {
	result := &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "dynamic", LabelNames: []string{"type"}}}}
	for _, field := range schema.Fields {
		switch {
		case field.IsBlock && field.Nesting == protocol.NestMap:
			result.Blocks = append(result.Blocks, hcl.BlockHeaderSchema{Type: field.Name, LabelNames: []string{"key"}})
		case field.IsBlock, config.NestedBlockSchemaOf(field) != nil && hasBlock(body, field.Name):
			result.Blocks = append(result.Blocks, hcl.BlockHeaderSchema{Type: field.Name})
		default:
			result.Attributes = append(result.Attributes, hcl.AttributeSchema{Name: field.Name})
		}
	}
	return result
}

func hasBlock(body hcl.Body, name string) bool {
	for _, layer := range config.SplitIntoBaseAndOverrides(body) {
		native, ok := layer.(*hclsyntax.Body)
		if ok && slices.ContainsFunc(native.Blocks, func(block *hclsyntax.Block) bool { return block.Type == name }) {
			return true
		}
	}
	return false
}

// typeConstraint returns the type that an argument's value is converted to. Inside a nested attribute, every
// attribute that the provider does not require is optional.
func typeConstraint(field *protocol.AttributeOrBlockSchema) cty.Type {
	if field.Nested == nil {
		return field.Type
	}
	attributes := map[string]cty.Type{}
	var optional []string
	for _, inner := range field.Nested.Fields {
		attributes[inner.Name] = typeConstraint(inner)
		if !inner.Required {
			optional = append(optional, inner.Name)
		}
	}
	object := cty.ObjectWithOptionalAttrs(attributes, optional)
	switch field.Nesting {
	case protocol.NestList:
		return cty.List(object)
	case protocol.NestSet:
		return cty.Set(object)
	case protocol.NestMap:
		return cty.Map(object)
	default:
		return object
	}
}

// EmptyBlockValue returns the value of a block that has no argument and no nested block.
func EmptyBlockValue(schema *protocol.BlockSchema) cty.Value {
	return buildBodyValue(schema, map[string]cty.Value{}, nil)
}

// valueOfUnsetArgumentOrBlock returns the value of an argument or block type that the configuration does not
// mention: null, or an empty collection of blocks.
func valueOfUnsetArgumentOrBlock(field *protocol.AttributeOrBlockSchema) cty.Value {
	if !field.IsBlock {
		return cty.NullVal(field.Type)
	}
	return combineNestedBlockValues(field, nil)
}

// combineNestedBlockValues combines the values of the nested blocks of one type into a list, a set or a single object,
// as the schema's nesting mode requires.
func combineNestedBlockValues(field *protocol.AttributeOrBlockSchema, blocks []cty.Value) cty.Value {
	switch ty := field.Type; {
	case field.Nesting == protocol.NestGroup && len(blocks) == 0:
		return EmptyBlockValue(field.Nested)
	case len(blocks) > 0 && field.Nesting == protocol.NestMap,
		len(blocks) > 0 && !cty.CanListVal(blocks):
		return cty.UnknownVal(ty)
	case ty.IsMapType():
		return cty.MapValEmpty(ty.ElementType())
	case field.Nesting == protocol.NestMap:
		return cty.EmptyObjectVal
	case ty.IsListType() && len(blocks) == 0:
		return cty.ListValEmpty(ty.ElementType())
	case ty.IsListType():
		return cty.ListVal(blocks)
	case ty.IsSetType() && len(blocks) == 0:
		return cty.SetValEmpty(ty.ElementType())
	case ty.IsSetType():
		return cty.SetVal(blocks)
	case field.Nesting == protocol.NestList:
		return cty.TupleVal(blocks)
	case len(blocks) == 0:
		return cty.NullVal(ty)
	default:
		return blocks[0]
	}
}
