package source

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// Slot identifies a part of a block that can be compared between two versions of a configuration. The part is one
// argument, one map key within an argument, or all the nested blocks of one type.
type Slot struct {
	Block *EvaluatedBlock
	Name  string
	// Keys are the map keys and attribute names that select a value inside the argument. They never include an index
	// into a list or a set.
	Keys []cty.Value
}

// Value returns the configured value of the argument, map key or nested blocks that s identifies.
func (s Slot) Value() cty.Value {
	value, _ := NestedValueAtKeys(s.Block.ValueOfArgumentOrBlockType(s.Name), s.Keys)
	return value
}

// AttributeLocationInConfig says where in the configuration an attribute of a planned resource is set, and to what value.
type AttributeLocationInConfig struct {
	Slot
	// SlotSteps is how many leading steps of the attribute path lead to the argument, map key or block type that the
	// embedded Slot identifies.
	SlotSteps int
	// Written is the configured value at the full attribute path. It is null if the configuration does not set it.
	Written cty.Value
	// At is the source range of the expression that sets the attribute. If the attribute has no expression of its own,
	// At is the range of the nearest enclosing expression or block, which may be the header of the resource block.
	At hcl.Range
	// SpelledSteps is how many leading steps of the attribute path appear literally in the resource block, as opposed
	// to coming from a variable or another expression.
	SpelledSteps int
	// IsLiteral is true if the expression in the source range At is a constant, such as "web" or 5.
	IsLiteral bool

	// route lists the nested blocks on the way from the resource block down to the block that holds the attribute.
	route []stepIntoNestedBlock
}

// stepIntoNestedBlock records which nested block an attribute path passes through, such as the second rule block for
// the path rule[1].port.
type stepIntoNestedBlock struct {
	Slot
	index int
	// steps is the length of the attribute path up to and including the name of this nested block type. For example, it
	// is 1 for the rule block in rule[1].port.
	steps int
}

// LocateAttributePath finds where the block sets the attribute at the given path of the planned object. The path must
// not be empty.
func (b *EvaluatedBlock) LocateAttributePath(planned cty.Value, path cty.Path) AttributeLocationInConfig {
	place := AttributeLocationInConfig{Slot: Slot{Block: b}, At: b.Header}
	for {
		step := place.SlotSteps
		place.Name = compare.PrimitiveAsString(compare.StepKey(path[step]))
		place.SlotSteps++
		if attribute := place.Block.Arguments[place.Name]; attribute != nil {
			place.followPathIntoArgument(attribute, planned, path)
			return place
		}
		place.Written = place.Block.ValueOfArgumentOrBlockType(place.Name)
		nested := place.Block.Nested[place.Name]
		if len(nested) == 0 {
			if forEachs := place.Block.ForEachs[place.Name]; len(forEachs) > 0 {
				place.At = forEachs[0].Range()
			}
			return place
		}
		index := 0
		inside := step + 1
		if inside < len(path) && !IsKnownMapOrObject(compare.ValueAtPath(planned, path[:inside])) {
			index = indexOfMostSimilarElement(valuesOfBlocks(nested), compare.ValueAtPath(planned, path[:inside+1]), listIndexOfPathStep(path[inside]))
			inside++
		}
		place.At = nested[index].Header
		place.SpelledSteps = inside
		if inside == len(path) {
			if inside > step+1 {
				place.Written = nested[index].Value()
			}
			return place
		}
		place.route = append(place.route, stepIntoNestedBlock{Slot: place.Slot, index: index, steps: step + 1})
		place.Block = nested[index]
		place.SlotSteps = inside
	}
}

// listIndexOfPathStep returns the index that a step selects in a list, or -1 for any other step.
func listIndexOfPathStep(step cty.PathStep) int {
	key := compare.StepKey(step)
	if key.Type() != cty.Number || !compare.IsKnownNonNull(key) {
		return -1
	}
	index, _ := key.AsBigFloat().Int64()
	return int(index)
}

// followPathIntoArgument follows the remaining steps of an attribute path into an argument, and sets p.Written to the value
// there. It also narrows p.At to the matching element, as far as the argument is written as literal objects and lists.
func (p *AttributeLocationInConfig) followPathIntoArgument(attribute *hcl.Attribute, planned cty.Value, path cty.Path) {
	p.At = attribute.NameRange
	p.SpelledSteps = p.SlotSteps
	p.Written = p.Block.ValueOfArgumentOrBlockType(p.Name)
	expr := attribute.Expr
	for step := p.SlotSteps; step < len(path); step++ {
		key := compare.StepKey(path[step])
		if IsKnownListTupleOrSet(p.Written) && p.Written.LengthInt() > 0 {
			elements := p.Written.AsValueSlice()
			index := indexOfMostSimilarElement(elements, compare.ValueAtPath(planned, path[:step+1]), listIndexOfPathStep(path[step]))
			key = cty.NumberIntVal(int64(index))
			p.Written = elements[index]
		} else {
			p.Written = ElementOrAttributeAtKey(p.Written, key)
			if p.SlotSteps == step && key.Type() == cty.String {
				p.Keys = append(p.Keys, key)
				p.SlotSteps++
			}
		}
		if part, at := config.ElementOfObjectOrTupleLiteral(expr, key); part != nil && p.SpelledSteps == step {
			expr = part
			p.At = at
			p.SpelledSteps++
		}
	}
	_, p.IsLiteral = config.ConstantValue(expr)
}

// MatchWithEarlierBlock finds the counterpart of this attribute in an earlier version of its resource block, so that
// the two can be compared. Normally currentPart and earlierPart are the argument in each version. If a nested block
// around the attribute was added, removed or reordered, they are instead all the nested blocks of that type. pathSteps
// is the length of the attribute path that leads to the returned parts.
func (p AttributeLocationInConfig) MatchWithEarlierBlock(earlierBlock *EvaluatedBlock) (currentPart, earlierPart Slot, pathSteps int) {
	for _, step := range p.route {
		blocks := step.Block.Nested[step.Name]
		candidates := earlierBlock.Nested[step.Name]
		if len(blocks) != len(candidates) {
			return step.Slot, Slot{Block: earlierBlock, Name: step.Name}, step.steps
		}
		partner := MatchCurrentBlocksToEarlier(blocks, candidates)[step.index]
		if partner != step.index && AreEqualAfterTypeConversion(blocks[step.index].Value(), candidates[partner].Value()) {
			// The nested block that holds the attribute has only moved to another position since the earlier version of
			// the configuration. So return all the nested blocks of its type, to be compared as a list.
			return step.Slot, Slot{Block: earlierBlock, Name: step.Name}, step.steps
		}
		earlierBlock = candidates[partner]
	}
	return p.Slot, Slot{Block: earlierBlock, Name: p.Name, Keys: p.Keys}, p.SlotSteps
}
