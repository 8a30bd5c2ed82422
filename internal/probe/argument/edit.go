package argument

import (
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// Edits maps each argument to a value that overrides the user's value in a resource's configuration. An edit to an
// argument of a nested block applies to the first block of that type, and adds such a block if there is none. The value
// for a block itself is Present, Absent, or an object that is written as a second block.
type Edits map[*Argument]cty.Value

var (
	// Present, when used as a block's value in Edits, adds that block with only its required arguments.
	Present = cty.True
	// Absent, when used as a value in Edits, removes the attribute or the block. Any edits to arguments inside a
	// removed block have no effect.
	Absent = compare.Absent
)

// WritesSecondBlock reports whether the edits write the given nested block twice.
func (e Edits) WritesSecondBlock(block *Argument) bool {
	value, edited := e[block]
	return edited && block.HasNestedArguments() && !value.IsNull() && value.Type().IsObjectType()
}

// MergedWith returns the union of e and overrides, without modifying either. If both edit the same argument, the value
// in overrides wins.
func (e Edits) MergedWith(overrides Edits) Edits {
	merged := make(Edits, len(e)+len(overrides))
	maps.Copy(merged, e)
	maps.Copy(merged, overrides)
	return merged
}

// WithoutEditsToArguments returns a new set of edits that lacks the given arguments, so that those keep the user's values.
func (e Edits) WithoutEditsToArguments(arguments ...*Argument) Edits {
	rest := e.MergedWith(nil)
	maps.DeleteFunc(rest, func(a *Argument, _ cty.Value) bool { return slices.Contains(arguments, a) })
	return rest
}

// OnlyEditsToArguments returns a new set of edits with just the given arguments.
func (e Edits) OnlyEditsToArguments(arguments ...*Argument) Edits {
	some := e.MergedWith(nil)
	maps.DeleteFunc(some, func(a *Argument, _ cty.Value) bool { return !slices.Contains(arguments, a) })
	return some
}

// EditedArguments returns the edited arguments, sorted by name.
func (e Edits) EditedArguments() []*Argument {
	return slices.SortedFunc(maps.Keys(e), func(a, b *Argument) int { return strings.Compare(a.Name, b.Name) })
}

// ApplyEdits returns the configuration with the edits made. If an edit adds a block, valueForRequiredArgument supplies
// the value of each required argument in that block.
func (t *Tree) ApplyEdits(config cty.Value, edits Edits, valueForRequiredArgument func(*Argument) cty.Value) cty.Value {
	e := configEditor{edits: edits, fill: valueForRequiredArgument, entered: map[*Argument]bool{}, needed: map[*Argument]bool{}}
	for a, value := range edits {
		for around := a.Parent; around != nil; around = around.Parent {
			e.entered[around], e.needed[around] = true, e.needed[around] || !value.IsNull()
		}
	}
	return e.editObject(t.Schema, t.Top, config, false)
}

type configEditor struct {
	edits Edits
	fill  func(*Argument) cty.Value
	// entered is the set of nested blocks that contain any edited argument. needed is the set of nested blocks that
	// contain an argument to which an edit assigns a value. If the configuration lacks a block that is in needed, the
	// block is added.
	entered, needed map[*Argument]bool
}

func (e configEditor) editObject(schema *protocol.BlockSchema, arguments []*Argument, object cty.Value, isNewlyAdded bool) cty.Value {
	attributes := object.AsValueMap()
	for _, a := range arguments {
		name := a.Field.Name
		value, edited := e.edits[a]
		required := isNewlyAdded && !a.IsOptional()
		isWanted := edited || required
		switch {
		case edited && value.IsNull():
			attributes[name] = eval.EmptyBlockValue(schema).GetAttr(name)
		case a.HasNestedArguments() && isWanted, e.entered[a]:
			attributes[name] = e.editNestedBlock(a, attributes[name], isWanted || e.needed[a], isNewlyAdded)
		case edited:
			attributes[name] = value
		case required:
			attributes[name] = e.fill(a)
		}
	}
	return cty.ObjectVal(attributes)
}

func (e configEditor) editNestedBlock(block *Argument, value cty.Value, addIfMissing, parentIsNewlyAdded bool) cty.Value {
	elements := ObjectsInNestedBlock(block.Field, value)
	switch {
	case len(elements) > 0:
		elements[0] = e.editObject(block.Field.Nested, block.Children, elements[0], parentIsNewlyAdded)
	case !addIfMissing:
		return value
	default:
		for range max(1, block.Field.MinItems) {
			elements = append(elements, e.editObject(block.Field.Nested, block.Children, eval.EmptyBlockValue(block.Field.Nested), true))
		}
	}
	if e.edits.WritesSecondBlock(block) {
		elements = append(elements, e.edits[block])
	}
	return buildNestedBlockValue(block.Field, value, elements)
}

// buildNestedBlockValue packs the objects of a nested block into a list, set, map or single object, as the block's
// nesting mode requires. If the result is a map, its keys are taken from previousValue, the block's value before
// the edit.
func buildNestedBlockValue(field *protocol.AttributeOrBlockSchema, previousValue cty.Value, elements []cty.Value) cty.Value {
	isDynamic := field.Type == cty.DynamicPseudoType
	switch field.Nesting {
	case protocol.NestSet:
		return cty.SetVal(elements)
	case protocol.NestList:
		if isDynamic || !cty.CanListVal(elements) {
			return cty.TupleVal(elements)
		}
		return cty.ListVal(elements)
	case protocol.NestMap:
		keys, byKey := []string{Prefix}, map[string]cty.Value{}
		if !compare.IsNullOrZeroValue(previousValue) {
			keys = slices.Sorted(maps.Keys(previousValue.AsValueMap()))
		}
		for i, key := range keys {
			byKey[key] = elements[i]
		}
		if isDynamic || !cty.CanMapVal(byKey) {
			return cty.ObjectVal(byKey)
		}
		return cty.MapVal(byKey)
	default:
		return elements[0]
	}
}

// ZeroValue returns a type's zero value: false, 0, "" or an empty collection. For other types it returns null.
func ZeroValue(t cty.Type) cty.Value {
	switch {
	case t == cty.Bool:
		return cty.False
	case t == cty.Number:
		return cty.Zero
	case t == cty.String:
		return cty.StringVal("")
	case t.IsListType():
		return cty.ListValEmpty(t.ElementType())
	case t.IsSetType():
		return cty.SetValEmpty(t.ElementType())
	case t.IsMapType():
		return cty.MapValEmpty(t.ElementType())
	default:
		return cty.NullVal(t)
	}
}

// RewriteAttributes returns a copy of the object in which each attribute, at any depth of nested blocks, is replaced by
// the result of calling rewrite on it.
func (t *Tree) RewriteAttributes(object cty.Value, rewrite func(*Argument, cty.Value) cty.Value) cty.Value {
	return rewriteAttributes(t.Top, object, rewrite)
}

// RewriteAttributesOfBlock does what Tree.RewriteAttributes does, for one object of this nested block.
func (a *Argument) RewriteAttributesOfBlock(object cty.Value, rewrite func(*Argument, cty.Value) cty.Value) cty.Value {
	return rewriteAttributes(a.Children, object, rewrite)
}

func rewriteAttributes(arguments []*Argument, object cty.Value, rewrite func(*Argument, cty.Value) cty.Value) cty.Value {
	if !compare.IsKnownNonNull(object) || len(arguments) == 0 {
		return object
	}
	attributes := object.AsValueMap()
	for _, a := range arguments {
		value := attributes[a.Field.Name]
		if !a.HasNestedArguments() {
			attributes[a.Field.Name] = rewrite(a, value)
		} else if elements := ObjectsInNestedBlock(a.Field, value); len(elements) > 0 {
			for i, element := range elements {
				elements[i] = rewriteAttributes(a.Children, element, rewrite)
			}
			attributes[a.Field.Name] = buildNestedBlockValue(a.Field, value, elements)
		}
	}
	return cty.ObjectVal(attributes)
}
