package config

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// Body is the source of a block, sorted by the fields of a provider's schema.
type Body struct {
	Attributes hcl.Attributes
	Blocks     map[string][]NestedBlock
}

// NestedBlock is a block within another, or the content of a dynamic block.
type NestedBlock struct {
	Header hcl.Range
	Body   hcl.Body
	// ForEach and Iterator are set for a dynamic block.
	ForEach  hcl.Expression
	Iterator string
}

// IsDynamic reports whether the block is the content of a dynamic block.
func (b NestedBlock) IsDynamic() bool { return b.ForEach != nil }

// BlockSchemaOf returns what a field's blocks hold, or nil if it has none. The older SDK lets a
// collection of objects be written as blocks although it calls it an attribute.
func BlockSchemaOf(field *protocol.Field) *protocol.Block {
	if field == nil {
		return nil
	}
	if field.IsBlock {
		return field.Nested
	}
	if field.Nested != nil || !field.Type.IsListType() && !field.Type.IsSetType() || !field.Type.ElementType().IsObjectType() {
		return nil
	}
	var fields []*protocol.Field
	for name, t := range field.Type.ElementType().AttributeTypes() {
		fields = append(fields, &protocol.Field{Name: name, Type: t, Optional: true, Sensitive: field.Sensitive})
	}
	return protocol.NewBlock(fields...)
}

// ReadBody sorts a body by a schema, and passes over whatever the schema lacks.
func ReadBody(body hcl.Body, schema *protocol.Block) Body {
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
		} else if field.IsBlock || native && BlockSchemaOf(field) != nil {
			wanted.Blocks = append(wanted.Blocks, hcl.BlockHeaderSchema{Type: field.Name})
		}
	}
	content, _, _ := body.PartialContent(wanted)
	source := Body{Attributes: content.Attributes, Blocks: map[string][]NestedBlock{}}
	for _, block := range content.Blocks {
		nested := NestedBlock{Header: block.DefRange, Body: block.Body}
		if block.Type == "dynamic" {
			inner, _, _ := block.Body.PartialContent(schemaOf([]string{"for_each", "iterator"}, "content"))
			if nested.ForEach = expression(inner.Attributes["for_each"]); nested.ForEach == nil || len(inner.Blocks) == 0 {
				continue
			}
			nested.Body = inner.Blocks[0].Body
			nested.Iterator = block.Labels[0]
			if named := inner.Attributes["iterator"]; named != nil {
				nested.Iterator = hcl.ExprAsKeyword(named.Expr)
			}
		}
		if field := schema.Field(generatedType(block)); BlockSchemaOf(field) != nil {
			source.Blocks[field.Name] = append(source.Blocks[field.Name], nested)
		}
	}
	return source
}

// Expressions returns every expression in a body, at any depth. It needs no schema, and it includes
// the meta-arguments. In a JSON file, a nested block is one expression.
func Expressions(body hcl.Body) []hcl.Expression {
	var found []hcl.Expression
	for _, layer := range Layers(body) {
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
			found = append(found, Expressions(block.Body)...)
		}
	}
	return found
}

func (s Body) constants() int {
	count := 0
	for _, attribute := range s.Attributes {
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
	source := ReadBody(r.Body, schema)
	arguments := compare.WithoutComputed(schema, object).AsValueMap()
	for _, field := range schema.Fields {
		attribute := source.Attributes[field.Name]
		if attribute == nil && len(source.Blocks[field.Name]) == 0 {
			arguments[field.Name] = cty.NullVal(field.Type)
		} else if attribute != nil && field.Computed {
			if literal, isLiteral := constantValue(attribute.Expr); isLiteral && !literal.IsNull() {
				arguments[field.Name] = object.GetAttr(field.Name)
			}
		}
	}
	return compare.FillBlocks(schema, cty.ObjectVal(arguments))
}
