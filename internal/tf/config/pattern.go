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

// BlockConfigPattern describes what can be known about a block's evaluated configuration from its source alone: which
// arguments are omitted, and which are literals. Terraform's requests to a provider do not include the resource's
// address, so these patterns are used to tell which block a request's configuration may have come from.
type BlockConfigPattern []argumentOrBlockPattern

// argumentOrBlockPattern describes which values are possible for one argument, or for one type of nested block, given
// the literals in the source. For example, `port = 80` allows only the value 80. If the source omits the argument or
// block, the fields value and blocks are both nil.
type argumentOrBlockPattern struct {
	*protocol.AttributeOrBlockSchema
	value *literalValuePattern
	// blocks has one entry for each nested block of this type in the source, such as each ingress block. The entry
	// describes which values that block can evaluate to. It is nil for a dynamic block, which may generate any number
	// of blocks with any values.
	blocks []BlockConfigPattern
}

// literalValuePattern describes the values that an expression can evaluate to, judging by its literals. For example,
// the expression {a = 1, b = var.x} can only give a value whose a is 1. The pattern holds either one literal, or a
// pattern for each element of a map or list. The zero pattern matches any value.
type literalValuePattern struct {
	literal cty.Value
	byKey   map[string]literalValuePattern
	items   []literalValuePattern
}

// CouldEvaluateTo reports whether evaluating this resource block could give the configuration, judging by the block's
// literals and omitted arguments.
func (r *Resource) CouldEvaluateTo(schema *protocol.BlockSchema, config cty.Value) bool {
	return r.ConfigPatternFromSource(schema).MatchesConfig(config)
}

// CouldEvaluateTo reports whether evaluating this provider block could give the configuration, judging by the block's
// literals and omitted arguments.
func (b *ProviderBlock) CouldEvaluateTo(schema *protocol.BlockSchema, config cty.Value) bool {
	return configPatternOfBody(b.Body, schema).MatchesConfig(config)
}

// ConfigPatternFromSource returns a pattern that the resource's evaluated configuration must match, built from the
// block's literals and omitted arguments. It leaves out the arguments in ignore_changes, because Terraform replaces
// those with values from the state before it plans.
func (r *Resource) ConfigPatternFromSource(schema *protocol.BlockSchema) BlockConfigPattern {
	ignored := r.IgnoreChangesPaths()
	return slices.DeleteFunc(configPatternOfBody(r.Body, schema), func(field argumentOrBlockPattern) bool {
		return slices.ContainsFunc(ignored, func(path cty.Path) bool {
			return len(path) == 0 || compare.PrimitiveAsString(compare.StepKey(path[0])) == field.Name
		})
	})
}

func configPatternOfBody(body hcl.Body, schema *protocol.BlockSchema) BlockConfigPattern {
	source := SplitBodyBySchema(body, schema)
	pattern := make(BlockConfigPattern, len(schema.Fields))
	for i, field := range schema.Fields {
		pattern[i].AttributeOrBlockSchema = field
		if attribute := source.Attributes[field.Name]; attribute != nil {
			value := literalPatternOfExpression(attribute.Expr)
			pattern[i].value = &value
			continue
		}
		for _, block := range source.Blocks[field.Name] {
			var inner BlockConfigPattern
			if !block.IsDynamic() {
				inner = configPatternOfBody(block.Body, NestedBlockSchemaOf(field))
			}
			pattern[i].blocks = append(pattern[i].blocks, inner)
		}
	}
	return pattern
}

func literalPatternOfExpression(expr hcl.Expression) literalValuePattern {
	if literal, isConstant := ConstantValue(expr); isConstant && literal.Type().IsPrimitiveType() {
		return literalValuePattern{literal: literal}
	}
	pattern := literalValuePattern{byKey: map[string]literalValuePattern{}}
	pairs, _ := hcl.ExprMap(expr)
	for _, pair := range pairs {
		if key, isConstant := ConstantValue(pair.Key); isConstant && !key.IsNull() && key.Type().IsPrimitiveType() {
			pattern.byKey[compare.PrimitiveAsString(key)] = literalPatternOfExpression(pair.Value)
		}
	}
	items, _ := hcl.ExprList(expr)
	for _, item := range items {
		pattern.items = append(pattern.items, literalPatternOfExpression(item))
	}
	return pattern
}

// MatchesConfig reports whether an evaluated configuration could have come from the source block that the pattern
// describes. Each argument that the block sets to a literal must have that value, and each argument that the block
// omits must be unset.
func (p BlockConfigPattern) MatchesConfig(config cty.Value) bool {
	return !compare.IsKnownNonNull(config) ||
		!slices.ContainsFunc(p, func(field argumentOrBlockPattern) bool { return !field.matchesValue(field.fieldValueIn(config)) })
}

func (f argumentOrBlockPattern) fieldValueIn(object cty.Value) cty.Value {
	return compare.ValueAtPath(object, cty.GetAttrPath(f.Name))
}

func (f argumentOrBlockPattern) matchesValue(value cty.Value) bool {
	switch {
	case !value.IsKnown():
		return true
	case f.value != nil:
		return f.value.matchesValue(value)
	case len(f.blocks) > 0:
		elements := f.nestedBlockValuesIn(value)
		return !slices.ContainsFunc(f.blocks, func(block BlockConfigPattern) bool {
			return block != nil && !slices.ContainsFunc(elements, block.MatchesConfig)
		})
	default:
		isAttributeAsBlocks := !f.IsBlock && NestedBlockSchemaOf(f.AttributeOrBlockSchema) != nil
		return compare.IsNullOrZeroValue(value) || f.Nesting == protocol.NestGroup || isAttributeAsBlocks
	}
}

func (f argumentOrBlockPattern) nestedBlockValuesIn(value cty.Value) []cty.Value {
	switch {
	case !compare.IsKnownNonNull(value):
		return nil
	case f.IsSingleNestedObject():
		return []cty.Value{value}
	default:
		return value.AsValueSlice()
	}
}

func (p literalValuePattern) isLiteral() bool { return p.literal.Type() != cty.NilType }

func (p literalValuePattern) matchesValue(value cty.Value) bool {
	if p.isLiteral() && value.Type().IsPrimitiveType() && value.IsKnown() {
		converted, err := convert.Convert(p.literal, value.Type())
		if err != nil || converted.IsNull() {
			return true
		}
		return !value.IsNull() && compare.PrimitiveAsString(converted) == compare.PrimitiveAsString(value)
	}
	if !compare.IsKnownNonNull(value) || !value.CanIterateElements() || value.Type().IsSetType() {
		return true
	}
	for key, part := range value.Elements() {
		var inner literalValuePattern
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
func (p BlockConfigPattern) String() string {
	var text strings.Builder
	for _, field := range p {
		fmt.Fprintf(&text, "%s=%v%v;", field.Name, field.value, field.blocks)
	}
	if p == nil {
		return "dynamic"
	}
	return "{" + text.String() + "}"
}

func (p literalValuePattern) String() string {
	if p.isLiteral() {
		return p.literal.GoString()
	}
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(p.byKey)) {
		fmt.Fprintf(&text, "%q=%v,", key, p.byKey[key])
	}
	return fmt.Sprintf("{%s}%v", &text, p.items)
}
