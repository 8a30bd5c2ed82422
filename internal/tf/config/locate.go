package config

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// ArgumentLocation says where in the source the value at an attribute path of a resource is written.
type ArgumentLocation struct {
	// Range is the source range of the innermost argument, block or element that was found along the attribute path.
	// For example, if the path is tags["Env"] and the source says `tags = var.tags`, Range covers the name `tags`. If
	// the source does not set the argument at all, Range is the resource block's first line.
	Range hcl.Range
	// Steps is how many steps of the attribute path could be followed in the source. For the path tags["Env"], it is 2
	// if the source says `tags = { Env = "a" }`, and 1 if the source says `tags = var.tags`.
	Steps int
	// Literal reports whether the value at the attribute path is certainly written as a constant, with no reference or
	// function call.
	Literal bool
	// IsBlock reports whether the attribute path ends at a nested block, and not in an argument.
	IsBlock bool
	// Inputs holds the expressions that may contribute to the value at the attribute path, including the for_each of
	// each enclosing dynamic block.
	Inputs []hcl.Expression
	// Expr is the expression that most likely produces the value at the attribute path. It is one of the expressions in
	// the field Inputs. Expr is nil if the path ends at a nested block, or if the source does not set the argument.
	Expr hcl.Expression
	// DynamicBlocks are the dynamic blocks that enclose this location, outermost first.
	DynamicBlocks []DynamicBlock
}

// DynamicBlock holds a dynamic block's iterator name and for_each expression.
type DynamicBlock struct {
	Iterator string
	ForEach  hcl.Expression
}

// LocateArgument finds where the value at an attribute path is written in the resource's source. config is the
// instance's evaluated configuration. It is needed to tell which nested block produced an element of a set, or an
// element that a dynamic block may have generated.
func (r *Resource) LocateArgument(schema *protocol.BlockSchema, config cty.Value, path cty.Path) ArgumentLocation {
	return locateArgumentInBody(r.Body, schema, config, path, ArgumentLocation{Range: r.DeclRange})
}

// ExpressionsContributingTo returns the expressions that may contribute to the value at an attribute path. If the path
// ends at a nested block, the result is broader: it is every expression under the path's first name. For example, if
// filter is a nested block, the path rule[0].filter gives every expression in every rule block.
func (r *Resource) ExpressionsContributingTo(schema *protocol.BlockSchema, config cty.Value, path cty.Path) []hcl.Expression {
	if at := r.LocateArgument(schema, config, path); !at.IsBlock || len(path) == 0 {
		return at.Inputs
	}
	field := schema.FieldsAlongPath(path)[0]
	return expressionsInNestedBlocks(SplitBodyBySchema(r.Body, schema).Blocks[field.Name], NestedBlockSchemaOf(field))
}

func expressionsInNestedBlocks(blocks []NestedBlock, schema *protocol.BlockSchema) []hcl.Expression {
	var found []hcl.Expression
	for _, block := range blocks {
		source := SplitBodyBySchema(block.Body, schema)
		found = append(found, block.ForEach)
		for _, field := range schema.Fields {
			found = append(
				append(found, expressionOrNil(source.Attributes[field.Name])),
				expressionsInNestedBlocks(source.Blocks[field.Name], NestedBlockSchemaOf(field))...)
		}
	}
	return slices.DeleteFunc(found, func(expr hcl.Expression) bool { return expr == nil })
}

// LocateArgument finds where the value at an attribute path is written in the provider block. config is the block's
// evaluated configuration.
func (b *ProviderBlock) LocateArgument(schema *protocol.BlockSchema, config cty.Value, path cty.Path) ArgumentLocation {
	return locateArgumentInBody(b.Body, schema, config, path, ArgumentLocation{Range: b.DeclRange})
}

func locateArgumentInBody(body hcl.Body, schema *protocol.BlockSchema, object cty.Value, path cty.Path, location ArgumentLocation) ArgumentLocation {
	if location.Steps >= len(path) {
		location.IsBlock = true
		return location
	}
	name, isAttr := path[location.Steps].(cty.GetAttrStep)
	field := schema.Field(name.Name)
	if !isAttr || field == nil {
		return location
	}
	source := SplitBodyBySchema(body, schema)
	if attribute := source.Attributes[field.Name]; attribute != nil {
		location.Range = attribute.NameRange
		location.Steps++
		return locateValueInExpression(attribute.Expr, path, location, !field.IsSecret())
	}
	blocks := source.Blocks[field.Name]
	if len(blocks) == 0 {
		location.IsBlock = field.IsBlock && location.Steps+1 == len(path)
		return location
	}
	location.Steps++
	element := compare.ValueAtPath(object, cty.Path{name})
	index := -1
	if step, isIndex := pathStepAtIndexOrNil(path, location.Steps).(cty.IndexStep); isIndex {
		location.Steps++
		element = compare.ValueAtPath(element, cty.Path{step})
		if step.Key.Type() == cty.Number {
			position, _ := step.Key.AsBigFloat().Int64()
			index = int(position)
		}
	} else if !field.IsSingleNestedObject() {
		location.Range, location.IsBlock = blocks[0].Header, true
		if blocks[0].IsDynamic() {
			location.DynamicBlocks = append(location.DynamicBlocks, DynamicBlock{blocks[0].Iterator, blocks[0].ForEach})
		}
		return location
	}
	return locateArgumentInNestedBlocks(
		blocksThatMayProduceElement(blocks, NestedBlockSchemaOf(field), element, index),
		NestedBlockSchemaOf(field),
		element,
		path,
		location,
	)
}

func pathStepAtIndexOrNil(path cty.Path, i int) cty.PathStep {
	if i < len(path) {
		return path[i]
	}
	return nil
}

// locateArgumentInNestedBlocks finds where the value at an attribute path is written, when that value may have come
// from any of several nested blocks, such as several ingress blocks. The result has the source range found in the first
// of the blocks, and the contributing expressions found in all of them.
func locateArgumentInNestedBlocks(
	blocks []NestedBlock,
	schema *protocol.BlockSchema,
	element cty.Value,
	path cty.Path,
	location ArgumentLocation,
) ArgumentLocation {
	var merged ArgumentLocation
	for i, block := range blocks {
		inner := location
		inner.Range = block.Header
		inner.Inputs = slices.Clone(location.Inputs)
		if block.ForEach != nil {
			inner.Inputs = append(inner.Inputs, block.ForEach)
			inner.DynamicBlocks = append(slices.Clip(inner.DynamicBlocks), DynamicBlock{block.Iterator, block.ForEach})
		}
		inner = locateArgumentInBody(block.Body, schema, element, path, inner)
		if i == 0 {
			merged = inner
		} else {
			merged.Literal = merged.Literal && inner.Literal
			merged.Inputs = append(merged.Inputs, inner.Inputs...)
		}
	}
	return merged
}

// blocksThatMayProduceElement takes one element of an evaluated list or set of nested blocks, such as one ingress rule.
// It returns the blocks in the source that may have produced that element, the likeliest first. index is the element's
// position if it is in a list, and -1 otherwise.
func blocksThatMayProduceElement(blocks []NestedBlock, schema *protocol.BlockSchema, element cty.Value, index int) []NestedBlock {
	firstDynamic := slices.IndexFunc(blocks, NestedBlock.IsDynamic)
	if index >= 0 && index < len(blocks) && (firstDynamic < 0 || index < firstDynamic) {
		return blocks[index : index+1]
	}
	fitting := slices.DeleteFunc(slices.Clone(blocks), func(block NestedBlock) bool { return !configPatternOfBody(block.Body, schema).MatchesConfig(element) })
	if len(fitting) == 0 {
		return blocks
	}
	// Each remaining nested block could have evaluated to the given element, so sort the likeliest first. A block with
	// more constant arguments is likelier, because its constants have been checked against the element, while other
	// expressions cannot be checked.
	slices.SortStableFunc(fitting, func(a, b NestedBlock) int {
		return SplitBodyBySchema(b.Body, schema).countConstantArguments() - SplitBodyBySchema(a.Body, schema).countConstantArguments()
	})
	return fitting
}

// locateValueInExpression narrows the location of an argument down to the value at an attribute path, by descending
// into the {...} and [...] literals of the argument's expression. Callers pass false for descendIntoLiterals if the
// argument is sensitive, because its map keys are then secret too. The location then stays at the whole argument.
func locateValueInExpression(expr hcl.Expression, path cty.Path, location ArgumentLocation, descendIntoLiterals bool) ArgumentLocation {
	for descendIntoLiterals && location.Steps < len(path) {
		part, at := ElementOfObjectOrTupleLiteral(expr, compare.StepKey(path[location.Steps]))
		if part == nil {
			break
		}
		expr, location.Range = part, at
		location.Steps++
	}
	_, location.Literal = ConstantValue(expr)
	location.Inputs = append(location.Inputs, expr)
	location.Expr = expr
	return location
}

func ElementOfObjectOrTupleLiteral(expr hcl.Expression, key cty.Value) (hcl.Expression, hcl.Range) {
	if !compare.IsKnownNonNull(key) {
		return nil, hcl.Range{}
	}
	if pairs, diags := hcl.ExprMap(expr); !diags.HasErrors() && key.Type() == cty.String {
		for _, pair := range slices.Backward(pairs) {
			if name, ok := ConstantValue(pair.Key); ok && !name.IsNull() && name.Type().IsPrimitiveType() && compare.PrimitiveAsString(name) == key.AsString() {
				return pair.Value, pair.Key.Range()
			}
		}
	}
	items, _ := hcl.ExprList(expr)
	if key.Type() == cty.Number {
		if i, _ := key.AsBigFloat().Int64(); i >= 0 && int(i) < len(items) {
			return items[i], items[i].Range()
		}
	} else if !key.Type().IsPrimitiveType() {
		// A key that is not a primitive is the value of an element of a set, so it cannot be used as an index into the
		// [...] literal. Instead, look for the items of the literal that could evaluate to that value. If there is
		// exactly one such item, return it.
		items = slices.DeleteFunc(items, func(item hcl.Expression) bool { return !literalPatternOfExpression(item).matchesValue(key) })
		if len(items) == 1 {
			return items[0], items[0].Range()
		}
	}
	return nil, hcl.Range{}
}

// ConstantValue evaluates an expression without variables or functions, and returns false if the expression needs any.
// It uses an empty hcl.EvalContext and not a nil one, because with nil HCL would return the JSON string "${var.x}" as
// if it were constant text.
func ConstantValue(expr hcl.Expression) (cty.Value, bool) {
	if len(expr.Variables()) > 0 {
		return cty.NilVal, false
	}
	value, diags := expr.Value(&hcl.EvalContext{})
	return value, !diags.HasErrors() && value.IsWhollyKnown()
}

// IgnoreChangesPaths returns the entries of the resource's ignore_changes as attribute paths. For
// `ignore_changes = all` it returns a single empty path, which stands for the whole resource.
func (r *Resource) IgnoreChangesPaths() []cty.Path {
	if r.IgnoreAllChanges {
		return []cty.Path{{}}
	}
	paths := make([]cty.Path, len(r.IgnoreChanges))
	for i, traversal := range r.IgnoreChanges {
		for _, step := range traversal {
			switch step := step.(type) {
			case hcl.TraverseAttr:
				paths[i] = paths[i].GetAttr(step.Name)
			case hcl.TraverseIndex:
				paths[i] = paths[i].Index(step.Key)
			}
		}
	}
	return paths
}

// WithoutParentheses returns x for an expression such as (x) or ((x)), and any other expression as it is.
func WithoutParentheses(expr hclsyntax.Expression) hclsyntax.Expression {
	if parentheses, isWrapped := expr.(*hclsyntax.ParenthesesExpr); isWrapped {
		return WithoutParentheses(parentheses.Expression)
	}
	return expr
}
