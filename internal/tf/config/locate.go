package config

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// Location is where in the source a part of a resource's configuration comes from.
type Location struct {
	// Range is the nearest thing that is written: at worst, the resource's header.
	Range hcl.Range
	// Steps counts the steps of the path that are spelled out in the source.
	Steps int
	// Literal is set when the value is certain to be a constant there.
	Literal bool
	// IsBlock is set when the path ends at nested blocks.
	IsBlock bool
	// Inputs are the expressions that may feed the value.
	Inputs []hcl.Expression
	// Expr is the likeliest of them to give the value itself. It is nil unless the path ends in an argument.
	Expr hcl.Expression
	// DynamicBlocks are those around the place, outermost first.
	DynamicBlocks []DynamicBlock
}

// DynamicBlock is what a dynamic block iterates over, and the name that it gives each element.
type DynamicBlock struct {
	Iterator string
	ForEach  hcl.Expression
}

// Locate follows a path through the resource's source. config is the instance's evaluated
// configuration, which tells apart the blocks of a set and those that dynamic blocks made.
func (r *Resource) Locate(schema *protocol.Block, config cty.Value, path cty.Path) Location {
	return locateInBody(r.Body, schema, config, path, Location{Range: r.DeclRange})
}

// InputsAt returns the expressions that may feed a part of the resource. For nested blocks those
// are all the expressions in the blocks of that type.
func (r *Resource) InputsAt(schema *protocol.Block, config cty.Value, path cty.Path) []hcl.Expression {
	if at := r.Locate(schema, config, path); !at.IsBlock || len(path) == 0 {
		return at.Inputs
	}
	field := schema.FieldsAlong(path)[0]
	return expressionsIn(ReadBody(r.Body, schema).Blocks[field.Name], BlockSchemaOf(field))
}

func expressionsIn(blocks []NestedBlock, schema *protocol.Block) []hcl.Expression {
	var found []hcl.Expression
	for _, block := range blocks {
		source := ReadBody(block.Body, schema)
		found = append(found, block.ForEach)
		for _, field := range schema.Fields {
			found = append(append(found, expression(source.Attributes[field.Name])), expressionsIn(source.Blocks[field.Name], BlockSchemaOf(field))...)
		}
	}
	return slices.DeleteFunc(found, func(expr hcl.Expression) bool { return expr == nil })
}

// Locate is like that of a resource.
func (b *ProviderBlock) Locate(schema *protocol.Block, config cty.Value, path cty.Path) Location {
	return locateInBody(b.Body, schema, config, path, Location{Range: b.DeclRange})
}

func locateInBody(body hcl.Body, schema *protocol.Block, object cty.Value, path cty.Path, location Location) Location {
	if location.Steps >= len(path) {
		location.IsBlock = true
		return location
	}
	name, isAttr := path[location.Steps].(cty.GetAttrStep)
	field := schema.Field(name.Name)
	if !isAttr || field == nil {
		return location
	}
	source := ReadBody(body, schema)
	if attribute := source.Attributes[field.Name]; attribute != nil {
		location.Range = attribute.NameRange
		location.Steps++
		return locateInExpression(attribute.Expr, path, location, !field.Secret())
	}
	blocks := source.Blocks[field.Name]
	if len(blocks) == 0 {
		location.IsBlock = field.IsBlock && location.Steps+1 == len(path)
		return location
	}
	location.Steps++
	element := compare.Follow(object, cty.Path{name})
	index := -1
	if step, isIndex := stepAt(path, location.Steps).(cty.IndexStep); isIndex {
		location.Steps++
		element = compare.Follow(element, cty.Path{step})
		if step.Key.Type() == cty.Number {
			position, _ := step.Key.AsBigFloat().Int64()
			index = int(position)
		}
	} else if field.Nesting != protocol.NestSingle && field.Nesting != protocol.NestGroup {
		location.Range, location.IsBlock = blocks[0].Header, true
		if blocks[0].IsDynamic() {
			location.DynamicBlocks = append(location.DynamicBlocks, DynamicBlock{blocks[0].Iterator, blocks[0].ForEach})
		}
		return location
	}
	return locateInBlocks(possibleBlocks(blocks, BlockSchemaOf(field), element, index), BlockSchemaOf(field), element, path, location)
}

func stepAt(path cty.Path, i int) cty.PathStep {
	if i < len(path) {
		return path[i]
	}
	return nil
}

// locateInBlocks takes the first block for the place, and all of them for what may feed the value.
func locateInBlocks(blocks []NestedBlock, schema *protocol.Block, element cty.Value, path cty.Path, location Location) Location {
	var merged Location
	for i, block := range blocks {
		inner := location
		inner.Range = block.Header
		inner.Inputs = slices.Clone(location.Inputs)
		if block.ForEach != nil {
			inner.Inputs = append(inner.Inputs, block.ForEach)
			inner.DynamicBlocks = append(slices.Clip(inner.DynamicBlocks), DynamicBlock{block.Iterator, block.ForEach})
		}
		inner = locateInBody(block.Body, schema, element, path, inner)
		if i == 0 {
			merged = inner
		} else {
			merged.Literal = merged.Literal && inner.Literal
			merged.Inputs = append(merged.Inputs, inner.Inputs...)
		}
	}
	return merged
}

// possibleBlocks returns the blocks that may have made an element. index is -1 outside a list.
func possibleBlocks(blocks []NestedBlock, schema *protocol.Block, element cty.Value, index int) []NestedBlock {
	firstDynamic := slices.IndexFunc(blocks, NestedBlock.IsDynamic)
	if index >= 0 && index < len(blocks) && (firstDynamic < 0 || index < firstDynamic) {
		return blocks[index : index+1]
	}
	fitting := slices.DeleteFunc(slices.Clone(blocks), func(block NestedBlock) bool { return !patternOf(block.Body, schema).Fits(element) })
	if len(fitting) == 0 {
		return blocks
	}
	// A block that spells the element out is a likelier maker than one that could make anything.
	slices.SortStableFunc(fitting, func(a, b NestedBlock) int {
		return ReadBody(b.Body, schema).constants() - ReadBody(a.Body, schema).constants()
	})
	return fitting
}

// locateInExpression goes on through object and tuple constructors. With enter unset, the keys
// are part of a secret and the argument itself is the place.
func locateInExpression(expr hcl.Expression, path cty.Path, location Location, enter bool) Location {
	for enter && location.Steps < len(path) {
		part, at := partOf(expr, compare.StepKey(path[location.Steps]))
		if part == nil {
			break
		}
		expr, location.Range = part, at
		location.Steps++
	}
	_, location.Literal = constantValue(expr)
	location.Inputs = append(location.Inputs, expr)
	location.Expr = expr
	return location
}

func partOf(expr hcl.Expression, key cty.Value) (hcl.Expression, hcl.Range) {
	if !compare.Present(key) {
		return nil, hcl.Range{}
	}
	if pairs, diags := hcl.ExprMap(expr); !diags.HasErrors() && key.Type() == cty.String {
		for _, pair := range slices.Backward(pairs) {
			if name, ok := constantValue(pair.Key); ok && !name.IsNull() && name.Type().IsPrimitiveType() && compare.Text(name) == key.AsString() {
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
		// The key is an element of a set, which has no order.
		if items = slices.DeleteFunc(items, func(item hcl.Expression) bool { return !valuePatternOf(item).fits(key) }); len(items) == 1 {
			return items[0], items[0].Range()
		}
	}
	return nil, hcl.Range{}
}

// constantValue evaluates an expression that needs no variable and no function. With a nil
// context, the JSON syntax would take "${var.x}" for plain text.
func constantValue(expr hcl.Expression) (cty.Value, bool) {
	if len(expr.Variables()) > 0 {
		return cty.NilVal, false
	}
	value, diags := expr.Value(&hcl.EvalContext{})
	return value, !diags.HasErrors() && value.IsWhollyKnown()
}

// IgnoredPaths returns ignore_changes as paths. It is the one empty path for `all`.
func (r *Resource) IgnoredPaths() []cty.Path {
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
