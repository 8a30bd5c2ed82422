package expand

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/dynblock"
	"github.com/hashicorp/hcl/v2/hcldec"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
)

func (e *evaluation) body(s *scope, body hcl.Body, schema *protocol.Block, bindings map[string]cty.Value) (Config, []*Instance, error) {
	spec := specOf(schema, syntaxOf(body))
	context, needs := e.context(s, dynblock.VariablesHCLDec(body, spec), bindings)
	for {
		value, _, diags := hcldec.PartialDecode(dynblock.Expand(body, context), spec, context)
		if !diags.HasErrors() {
			return newConfig(schema, value), needs, nil
		}
		if !standInForFunctions(context, diags) {
			// The detail could quote a value.
			first := diags.Errs()[0].(*hcl.Diagnostic) //nolint:errorlint // Errs holds nothing else.
			return Config{}, needs, fmt.Errorf("tfwitness cannot evaluate it: %s", first.Summary)
		}
	}
}

// standInForFunctions makes the functions that evaluation missed, such as a provider's own, give
// an unknown value. It reports whether there was any.
func standInForFunctions(context *hcl.EvalContext, diags hcl.Diagnostics) (added bool) {
	for _, diag := range diags {
		if missing, ok := hcl.DiagnosticExtra[hclsyntax.FunctionCallUnknownDiagExtra](diag); ok {
			name := missing.CalledFunctionNamespace() + missing.CalledFunctionName()
			if _, known := context.Functions[name]; !known {
				context.Functions = maps.Clone(context.Functions)
				context.Functions[name], added = funcs.Unknown, true
			}
		}
	}
	return added
}

func syntaxOf(body hcl.Body) []*hclsyntax.Body {
	var bodies []*hclsyntax.Body
	for _, layer := range config.Layers(body) {
		if native, ok := layer.(*hclsyntax.Body); ok {
			bodies = append(bodies, native)
		}
	}
	return bodies
}

// blocksNamed returns the bodies of the blocks of one type, static or dynamic.
func blocksNamed(name string, bodies []*hclsyntax.Body) []*hclsyntax.Body {
	var found []*hclsyntax.Body
	for _, body := range bodies {
		for _, block := range body.Blocks {
			if block.Type == name {
				found = append(found, block.Body)
			} else if block.Type == "dynamic" && slices.Equal(block.Labels, []string{name}) {
				found = append(found, blocksNamed("content", []*hclsyntax.Body{block.Body})...)
			}
		}
	}
	return found
}

// asBlocks returns an attribute that holds objects as a type of block, which is how the engines let it be written.
func asBlocks(field *protocol.Field) *protocol.Field {
	isSequence := field.Type.IsListType() || field.Type.IsSetType()
	if field.Nested != nil || !isSequence || !field.Type.ElementType().IsObjectType() {
		return field
	}
	var inner []*protocol.Field
	for name, t := range field.Type.ElementType().AttributeTypes() {
		inner = append(inner, &protocol.Field{Name: name, Type: t})
	}
	blocks := &protocol.Field{Name: field.Name, Type: field.Type, IsBlock: true, Nested: protocol.NewBlock(inner...), Nesting: protocol.NestList}
	if field.Type.IsSetType() {
		blocks.Nesting = protocol.NestSet
	}
	return blocks
}

// specOf takes the source of the bodies that are to be decoded.
func specOf(schema *protocol.Block, written []*hclsyntax.Body) hcldec.ObjectSpec {
	spec := hcldec.ObjectSpec{}
	for _, field := range schema.Fields {
		blocks := blocksNamed(field.Name, written)
		if len(blocks) > 0 {
			field = asBlocks(field)
		}
		if !field.IsBlock {
			spec[field.Name] = &hcldec.AttrSpec{Name: field.Name, Type: constraint(field)}
			continue
		}
		nested, isDynamic := specOf(field.Nested, blocks), field.Type == cty.DynamicPseudoType
		switch {
		case field.Nesting == protocol.NestSet:
			spec[field.Name] = &hcldec.BlockSetSpec{TypeName: field.Name, Nested: nested}
		case field.Nesting == protocol.NestList && isDynamic:
			spec[field.Name] = &hcldec.BlockTupleSpec{TypeName: field.Name, Nested: nested}
		case field.Nesting == protocol.NestList:
			spec[field.Name] = &hcldec.BlockListSpec{TypeName: field.Name, Nested: nested}
		case field.Nesting == protocol.NestMap && isDynamic:
			spec[field.Name] = &hcldec.BlockObjectSpec{TypeName: field.Name, LabelNames: []string{"key"}, Nested: nested}
		case field.Nesting == protocol.NestMap:
			spec[field.Name] = &hcldec.BlockMapSpec{TypeName: field.Name, LabelNames: []string{"key"}, Nested: nested}
		case field.Nesting == protocol.NestGroup:
			empty, _ := hcldec.Decode(hcl.EmptyBody(), nested, nil)
			spec[field.Name] = &hcldec.DefaultSpec{Primary: &hcldec.BlockSpec{TypeName: field.Name, Nested: nested}, Default: &hcldec.LiteralSpec{Value: empty}}
		default:
			spec[field.Name] = &hcldec.BlockSpec{TypeName: field.Name, Nested: nested}
		}
	}
	return spec
}

// constraint is the type that an argument is converted to. A nested attribute may leave any of its own out.
func constraint(field *protocol.Field) cty.Type {
	if field.Nested == nil {
		return field.Type
	}
	types := map[string]cty.Type{}
	for _, inner := range field.Nested.Fields {
		types[inner.Name] = constraint(inner)
	}
	object := cty.ObjectWithOptionalAttrs(types, slices.Collect(maps.Keys(types)))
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

// referencesIn returns the references in the arguments of a body whose schema is not known.
func referencesIn(body hcl.Body) []hcl.Traversal {
	var references []hcl.Traversal
	for _, layer := range config.Layers(body) {
		attributes, _ := layer.JustAttributes()
		for _, name := range slices.Sorted(maps.Keys(attributes)) {
			references = append(references, attributes[name].Expr.Variables()...)
		}
	}
	return references
}
