package config

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// bodySource is a body as it is written, sorted by the fields of a provider's schema.
type bodySource struct {
	attributes hcl.Attributes
	blocks     map[string][]nestedBlock
}

// nestedBlock is a block, or the content of a dynamic block.
type nestedBlock struct {
	header hcl.Range
	body   hcl.Body
	// forEach and iterator are set for a dynamic block.
	forEach  hcl.Expression
	iterator string
}

func (b nestedBlock) isDynamic() bool { return b.forEach != nil }

// blockSchemaOf returns what a field's blocks hold, or nil if it has none. The older SDK lets a
// collection of objects be written as blocks although it calls it an attribute.
func blockSchemaOf(field *protocol.Field) *protocol.Block {
	if field.IsBlock {
		return field.Nested
	}
	if field.Nested != nil || !field.Type.IsListType() && !field.Type.IsSetType() || !field.Type.ElementType().IsObjectType() {
		return nil
	}
	var fields []*protocol.Field
	for name, t := range field.Type.ElementType().AttributeTypes() {
		fields = append(fields, &protocol.Field{Name: name, Type: t, Sensitive: field.Sensitive})
	}
	return protocol.NewBlock(fields...)
}

func readBody(body hcl.Body, schema *protocol.Block) bodySource {
	// JSON cannot tell an attribute from a block, so there a name is only one of them.
	native := !slices.ContainsFunc(Layers(body), func(layer hcl.Body) bool {
		_, isNative := layer.(*hclsyntax.Body)
		return !isNative
	})
	wanted := &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "dynamic", LabelNames: []string{"type"}}}}
	for _, field := range schema.Fields {
		if !field.IsBlock {
			wanted.Attributes = append(wanted.Attributes, hcl.AttributeSchema{Name: field.Name})
		}
		if field.IsBlock && field.Nesting == protocol.NestMap {
			wanted.Blocks = append(wanted.Blocks, hcl.BlockHeaderSchema{Type: field.Name, LabelNames: []string{"key"}})
		} else if field.IsBlock || native && blockSchemaOf(field) != nil {
			wanted.Blocks = append(wanted.Blocks, hcl.BlockHeaderSchema{Type: field.Name})
		}
	}
	content, _, _ := body.PartialContent(wanted)
	source := bodySource{attributes: content.Attributes, blocks: map[string][]nestedBlock{}}
	for _, block := range content.Blocks {
		nested := nestedBlock{header: block.DefRange, body: block.Body}
		if block.Type == "dynamic" {
			inner, _, _ := block.Body.PartialContent(schemaOf([]string{"for_each", "iterator"}, "content"))
			if nested.forEach = expression(inner.Attributes["for_each"]); nested.forEach == nil || len(inner.Blocks) == 0 {
				continue
			}
			nested.body, nested.iterator = inner.Blocks[0].Body, block.Labels[0]
			if named := inner.Attributes["iterator"]; named != nil {
				nested.iterator = hcl.ExprAsKeyword(named.Expr)
			}
		}
		if field := schema.Field(generatedType(block)); field != nil && blockSchemaOf(field) != nil {
			source.blocks[field.Name] = append(source.blocks[field.Name], nested)
		}
	}
	return source
}

func (s bodySource) constants() int {
	count := 0
	for _, attribute := range s.attributes {
		if _, isConstant := constantValue(attribute.Expr); isConstant {
			count++
		}
	}
	return count
}

// ConfigurationOf returns a configuration under which an object that is as the resource wants it
// would have no change. Where a computed argument may be null in the source, it is null here, so
// that a plan of it shows no more than the real one would.
func (r *Resource) ConfigurationOf(schema *protocol.Block, object cty.Value) cty.Value {
	source, arguments := readBody(r.Body, schema), compare.WithoutComputed(schema, object).AsValueMap()
	for _, field := range schema.Fields {
		attribute := source.attributes[field.Name]
		if attribute == nil && len(source.blocks[field.Name]) == 0 {
			arguments[field.Name] = cty.NullVal(field.Type)
		} else if attribute != nil && field.Computed {
			if literal, isLiteral := constantValue(attribute.Expr); isLiteral && !literal.IsNull() {
				arguments[field.Name] = object.GetAttr(field.Name)
			}
		}
	}
	return compare.FillBlocks(schema, cty.ObjectVal(arguments))
}
