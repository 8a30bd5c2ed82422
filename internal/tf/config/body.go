package config

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// ArgumentsAndBlocks is the source of a block, split into the arguments and the nested blocks that a provider's schema
// declares. The arguments are keyed by name, and the nested blocks by block type.
type ArgumentsAndBlocks struct {
	Attributes hcl.Attributes
	Blocks     map[string][]NestedBlock
}

// NestedBlock is a block within another, or the content of a dynamic block.
type NestedBlock struct {
	Header hcl.Range
	Body   hcl.Body
	// ForEach and Iterator are a dynamic block's for_each expression and iterator name. They are empty for an
	// ordinary block.
	ForEach  hcl.Expression
	Iterator string
}

// IsDynamic reports whether the block is the content of a dynamic block.
func (b NestedBlock) IsDynamic() bool { return b.ForEach != nil }

// NestedBlockSchemaOf returns the schema of the nested blocks in which a field of a provider's schema can be written.
// It returns nil if the field accepts only `name = value` syntax. An attribute that is a list or set of objects also
// gets a block schema, because the legacy provider SDK allows it to be written as blocks.
func NestedBlockSchemaOf(field *protocol.AttributeOrBlockSchema) *protocol.BlockSchema {
	if field == nil {
		return nil
	}
	if field.IsBlock {
		return field.Nested
	}
	isListOrSet := field.Type.IsListType() || field.Type.IsSetType()
	if field.Nested != nil || !isListOrSet || !field.Type.ElementType().IsObjectType() {
		return nil
	}
	var fields []*protocol.AttributeOrBlockSchema
	for name, t := range field.Type.ElementType().AttributeTypes() {
		fields = append(fields, &protocol.AttributeOrBlockSchema{Name: name, Type: t, Optional: true, Sensitive: field.Sensitive})
	}
	return protocol.NewBlockSchema(fields...)
}

// SplitBodyBySchema splits an HCL body into the arguments and nested blocks that a provider's schema declares. It
// ignores anything that the schema does not declare.
func SplitBodyBySchema(body hcl.Body, schema *protocol.BlockSchema) ArgumentsAndBlocks {
	// Find out whether the body is in native HCL syntax or in JSON. Native syntax allows a list-of-objects attribute to
	// be written as nested blocks too, so the code below asks HCL for both forms. JSON cannot tell the two forms apart,
	// so for JSON the code asks only for the attribute.
	native := !slices.ContainsFunc(SplitIntoBaseAndOverrides(body), func(layer hcl.Body) bool {
		_, isNative := layer.(*hclsyntax.Body)
		return !isNative
	})
	wanted := &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "dynamic", LabelNames: []string{"type"}}}}
	for _, field := range schema.Fields {
		if !field.IsBlock {
			wanted.Attributes = append(wanted.Attributes, hcl.AttributeSchema{Name: field.Name})
		}
		mayUseBlockSyntax := native && NestedBlockSchemaOf(field) != nil
		if field.IsBlock && field.Nesting == protocol.NestMap {
			wanted.Blocks = append(wanted.Blocks, hcl.BlockHeaderSchema{Type: field.Name, LabelNames: []string{"key"}})
		} else if field.IsBlock || mayUseBlockSyntax {
			wanted.Blocks = append(wanted.Blocks, hcl.BlockHeaderSchema{Type: field.Name})
		}
	}
	content, _, _ := body.PartialContent(wanted)
	source := ArgumentsAndBlocks{Attributes: content.Attributes, Blocks: map[string][]NestedBlock{}}
	for _, block := range content.Blocks {
		nested := NestedBlock{Header: block.DefRange, Body: block.Body}
		if block.Type == "dynamic" {
			inner, _, _ := block.Body.PartialContent(newBodySchema([]string{"for_each", "iterator"}, "content"))
			nested.ForEach = expressionOrNil(inner.Attributes["for_each"])
			if nested.ForEach == nil || len(inner.Blocks) == 0 {
				continue
			}
			nested.Body = inner.Blocks[0].Body
			nested.Iterator = block.Labels[0]
			if named := inner.Attributes["iterator"]; named != nil {
				nested.Iterator = hcl.ExprAsKeyword(named.Expr)
			}
		}
		if field := schema.Field(blockTypeOrDynamicLabel(block)); NestedBlockSchemaOf(field) != nil {
			source.Blocks[field.Name] = append(source.Blocks[field.Name], nested)
		}
	}
	return source
}

// AllExpressionsInBody returns every expression in a body, at any depth. It needs no schema, and it includes
// the meta-arguments. In a JSON file, a nested block is one expression.
func AllExpressionsInBody(body hcl.Body) []hcl.Expression {
	var found []hcl.Expression
	for _, layer := range SplitIntoBaseAndOverrides(body) {
		native, isNative := layer.(*hclsyntax.Body)
		if !isNative {
			attributes, _ := layer.JustAttributes()
			for _, attribute := range attributes {
				found = append(found, attribute.Expr)
			}
			continue
		}
		for _, attribute := range native.Attributes {
			found = append(found, attribute.Expr)
		}
		for _, block := range native.Blocks {
			found = append(found, AllExpressionsInBody(block.Body)...)
		}
	}
	return found
}

func (s ArgumentsAndBlocks) countConstantArguments() int {
	count := 0
	for _, attribute := range s.Attributes {
		if _, isConstant := ConstantValue(attribute.Expr); isConstant {
			count++
		}
	}
	return count
}

// ConfigurationFromState approximates this resource's evaluated configuration by copying values from stateValue, which
// holds the resource's attributes in the Terraform state. Each argument that the resource block sets gets its value
// from the state, and the other arguments are null. An argument that the schema marks as computed is copied only if the
// block sets it to a literal.
//
// The approximation is cautious: any change that a provider plans for it should also be a change that the provider
// would plan for the real configuration.
func (r *Resource) ConfigurationFromState(schema *protocol.BlockSchema, stateValue cty.Value) cty.Value {
	source := SplitBodyBySchema(r.Body, schema)
	arguments := compare.WithComputedAttributesNull(schema, stateValue).AsValueMap()
	for _, field := range schema.Fields {
		attribute := source.Attributes[field.Name]
		if attribute == nil && len(source.Blocks[field.Name]) == 0 {
			arguments[field.Name] = cty.NullVal(field.Type)
		} else if attribute != nil && field.Computed {
			if literal, isLiteral := ConstantValue(attribute.Expr); isLiteral && !literal.IsNull() {
				arguments[field.Name] = stateValue.GetAttr(field.Name)
			}
		}
	}
	return compare.NullBlocksToEmpty(schema, cty.ObjectVal(arguments))
}
