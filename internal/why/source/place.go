package source

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// Slot is one argument of a block, perhaps only one key of it, or all the nested blocks of one type.
type Slot struct {
	Block *Block
	Name  string
	// Keys lead into the argument's maps and objects. They stop before any list or set.
	Keys []cty.Value
}

// Value returns what the source writes in the slot.
func (s Slot) Value() cty.Value {
	value, _ := PartAt(s.Block.ValueOf(s.Name), s.Keys)
	return value
}

// Place is where the source writes one part of a planned object.
type Place struct {
	Slot
	// SlotSteps is how many steps of the part's path lead to the slot.
	SlotSteps int
	// Written is what the source gives for the whole path. It is null if the source leaves the part out.
	Written cty.Value
	// At is the nearest thing that is written: at worst, the header of the resource.
	At hcl.Range
	// SpelledSteps is how many steps of the path the resource's own block spells out.
	SpelledSteps int
	// IsLiteral is set if the expression at At is a constant.
	IsLiteral bool

	// route leads from the resource's block to the slot's.
	route []routeStep
}

// routeStep is the step from a block into one of its nested blocks.
type routeStep struct {
	Slot
	index int
	// steps is how many steps of the path lead to the nested blocks of that type.
	steps int
}

// Locate follows a path of a planned object through the block. The path must not be empty.
func (b *Block) Locate(planned cty.Value, path cty.Path) Place {
	place := Place{Slot: Slot{Block: b}, At: b.Header}
	for {
		step := place.SlotSteps
		place.Name = compare.Text(compare.StepKey(path[step]))
		place.SlotSteps++
		if attribute := place.Block.Arguments[place.Name]; attribute != nil {
			place.enterArgument(attribute, planned, path)
			return place
		}
		place.Written = place.Block.ValueOf(place.Name)
		nested := place.Block.Nested[place.Name]
		if len(nested) == 0 {
			if forEachs := place.Block.ForEachs[place.Name]; len(forEachs) > 0 {
				place.At = forEachs[0].Range()
			}
			return place
		}
		index := 0
		inside := step + 1
		if inside < len(path) && !IsKeyed(compare.Follow(planned, path[:inside])) {
			index = likeliestElement(valuesOf(nested), compare.Follow(planned, path[:inside+1]), indexOf(path[inside]))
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
		place.route = append(place.route, routeStep{Slot: place.Slot, index: index, steps: step + 1})
		place.Block = nested[index]
		place.SlotSteps = inside
	}
}

// indexOf returns the index that a step selects in a list, or -1 for any other step.
func indexOf(step cty.PathStep) int {
	key := compare.StepKey(step)
	if key.Type() != cty.Number || !compare.IsKnownNonNull(key) {
		return -1
	}
	index, _ := key.AsBigFloat().Int64()
	return int(index)
}

// enterArgument follows the rest of the path through an argument's value, and as far as it can through its expression.
func (p *Place) enterArgument(attribute *hcl.Attribute, planned cty.Value, path cty.Path) {
	p.At = attribute.NameRange
	p.SpelledSteps = p.SlotSteps
	p.Written = p.Block.ValueOf(p.Name)
	expr := attribute.Expr
	for step := p.SlotSteps; step < len(path); step++ {
		key := compare.StepKey(path[step])
		if IsSequence(p.Written) && p.Written.LengthInt() > 0 {
			elements := p.Written.AsValueSlice()
			index := likeliestElement(elements, compare.Follow(planned, path[:step+1]), indexOf(path[step]))
			key = cty.NumberIntVal(int64(index))
			p.Written = elements[index]
		} else {
			p.Written = Part(p.Written, key)
			if p.SlotSteps == step && key.Type() == cty.String {
				p.Keys = append(p.Keys, key)
				p.SlotSteps++
			}
		}
		if part, at := config.PartOfConstructor(expr, key); part != nil && p.SpelledSteps == step {
			expr = part
			p.At = at
			p.SpelledSteps++
		}
	}
	_, p.IsLiteral = config.ConstantValue(expr)
}

// Counterpart returns the slot of the place as an earlier version of the resource's block has it. If that version has
// another number of blocks on the way, it returns the slot of those blocks in both versions instead.
// steps is how many steps of the path lead to the slots.
func (p Place) Counterpart(earlier *Block) (now, then Slot, steps int) {
	for _, step := range p.route {
		blocks := step.Block.Nested[step.Name]
		candidates := earlier.Nested[step.Name]
		if len(blocks) != len(candidates) {
			return step.Slot, Slot{Block: earlier, Name: step.Name}, step.steps
		}
		partner := PairBlocks(blocks, candidates)[step.index]
		if partner != step.index && Same(blocks[step.index].Value(), candidates[partner].Value()) {
			// The block has only changed its position.
			return step.Slot, Slot{Block: earlier, Name: step.Name}, step.steps
		}
		earlier = candidates[partner]
	}
	return p.Slot, Slot{Block: earlier, Name: p.Name, Keys: p.Keys}, p.SlotSteps
}
