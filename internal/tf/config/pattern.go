package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// BlockPattern describes what can be known about a block's evaluated configuration from its source alone: which
// arguments are omitted, and which are literals. Terraform's requests to a provider do not include the resource's
// address, so these patterns are used to tell which block a request's configuration may have come from.
type BlockPattern []fieldPattern

// fieldPattern describes the values that one argument, or one type of nested block, can have, judging by the literals
// in the source. If the source omits the argument or block, the fields value and blocks are both empty.
type fieldPattern struct {
	*protocol.Field
	value *valuePattern
	// blocks holds one pattern for each nested block of this type. The entry for a dynamic block is nil, because a
	// dynamic block may generate any blocks or none.
	blocks []BlockPattern
}

// valuePattern describes the values that an expression can have, judging by its literals. It holds either one literal,
// or a pattern for each element of a map or list. The zero pattern matches any value.
type valuePattern struct {
	literal cty.Value
	byKey   map[string]valuePattern
	items   []valuePattern
}

// CouldEvaluateTo reports whether evaluating this resource block could give the configuration, judging by the block's
// literals and omitted arguments.
func (r *Resource) CouldEvaluateTo(schema *protocol.Block, config cty.Value) bool {
	return r.SourcePattern(schema).MatchesConfig(config)
}

// CouldEvaluateTo reports whether evaluating this provider block could give the configuration, judging by the block's
// literals and omitted arguments.
func (b *ProviderBlock) CouldEvaluateTo(schema *protocol.Block, config cty.Value) bool {
	return patternOf(b.Body, schema).MatchesConfig(config)
}

// SourcePattern returns a pattern that the resource's evaluated configuration must match, built from the block's
// literals and omitted arguments. It leaves out the arguments in ignore_changes, because Terraform replaces those with
// values from the state before it plans.
func (r *Resource) SourcePattern(schema *protocol.Block) BlockPattern {
	ignored := r.IgnoreChangesPaths()
	return slices.DeleteFunc(patternOf(r.Body, schema), func(field fieldPattern) bool {
		return slices.ContainsFunc(ignored, func(path cty.Path) bool {
			return len(path) == 0 || compare.Text(compare.StepKey(path[0])) == field.Name
		})
	})
}

func patternOf(body hcl.Body, schema *protocol.Block) BlockPattern {
	source := ReadBody(body, schema)
	pattern := make(BlockPattern, len(schema.Fields))
	for i, field := range schema.Fields {
		pattern[i].Field = field
		if attribute := source.Attributes[field.Name]; attribute != nil {
			value := valuePatternOf(attribute.Expr)
			pattern[i].value = &value
			continue
		}
		for _, block := range source.Blocks[field.Name] {
			var inner BlockPattern
			if !block.IsDynamic() {
				inner = patternOf(block.Body, BlockSchemaOf(field))
			}
			pattern[i].blocks = append(pattern[i].blocks, inner)
		}
	}
	return pattern
}

func valuePatternOf(expr hcl.Expression) valuePattern {
	if literal, isConstant := ConstantValue(expr); isConstant && literal.Type().IsPrimitiveType() {
		return valuePattern{literal: literal}
	}
	pattern := valuePattern{byKey: map[string]valuePattern{}}
	pairs, _ := hcl.ExprMap(expr)
	for _, pair := range pairs {
		if key, isConstant := ConstantValue(pair.Key); isConstant && !key.IsNull() && key.Type().IsPrimitiveType() {
			pattern.byKey[compare.Text(key)] = valuePatternOf(pair.Value)
		}
	}
	items, _ := hcl.ExprList(expr)
	for _, item := range items {
		pattern.items = append(pattern.items, valuePatternOf(item))
	}
	return pattern
}

// MatchesConfig reports whether an evaluated configuration has the literals, and omits the arguments, that the pattern
// requires. If so, it could have come from the block that the pattern was built from.
func (p BlockPattern) MatchesConfig(config cty.Value) bool {
	return !compare.IsKnownNonNull(config) || !slices.ContainsFunc(p, func(field fieldPattern) bool { return !field.matchesValue(field.fieldValueIn(config)) })
}

func (f fieldPattern) fieldValueIn(object cty.Value) cty.Value {
	return compare.Follow(object, cty.GetAttrPath(f.Name))
}

func (f fieldPattern) matchesValue(value cty.Value) bool {
	switch {
	case !value.IsKnown():
		return true
	case f.value != nil:
		return f.value.matchesValue(value)
	case len(f.blocks) > 0:
		elements := f.nestedObjectsOf(value)
		return !slices.ContainsFunc(f.blocks, func(block BlockPattern) bool {
			return block != nil && !slices.ContainsFunc(elements, block.MatchesConfig)
		})
	default:
		isAttributeAsBlocks := !f.IsBlock && BlockSchemaOf(f.Field) != nil
		return compare.IsEmpty(value) || f.Nesting == protocol.NestGroup || isAttributeAsBlocks
	}
}

func (f fieldPattern) nestedObjectsOf(value cty.Value) []cty.Value {
	switch {
	case !compare.IsKnownNonNull(value):
		return nil
	case f.HoldsOneObject():
		return []cty.Value{value}
	default:
		return value.AsValueSlice()
	}
}

func (p valuePattern) isLiteral() bool { return p.literal.Type() != cty.NilType }

func (p valuePattern) matchesValue(value cty.Value) bool {
	if p.isLiteral() && value.Type().IsPrimitiveType() && value.IsKnown() {
		converted, err := convert.Convert(p.literal, value.Type())
		if err != nil || converted.IsNull() {
			return true
		}
		return !value.IsNull() && compare.Text(converted) == compare.Text(value)
	}
	if !compare.IsKnownNonNull(value) || !value.CanIterateElements() || value.Type().IsSetType() {
		return true
	}
	for key, part := range value.Elements() {
		var inner valuePattern
		if key.Type() == cty.String {
			inner = p.byKey[key.AsString()]
		} else if i, _ := key.AsBigFloat().Int64(); int(i) < len(p.items) {
			inner = p.items[i]
		}
		if !inner.matchesValue(part) {
			return false
		}
	}
	return true
}

// String returns a text form of the pattern, which is used to detect duplicates. If two patterns for the same schema
// have the same text, they match the same configurations.
func (p BlockPattern) String() string {
	var text strings.Builder
	for _, field := range p {
		fmt.Fprintf(&text, "%s=%v%v;", field.Name, field.value, field.blocks)
	}
	if p == nil {
		return "dynamic"
	}
	return "{" + text.String() + "}"
}

func (p valuePattern) String() string {
	if p.isLiteral() {
		return p.literal.GoString()
	}
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(p.byKey)) {
		fmt.Fprintf(&text, "%q=%v,", key, p.byKey[key])
	}
	return fmt.Sprintf("{%s}%v", &text, p.items)
}
