package eval

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// maxWorldInstances is the largest count that a World expands. No real plan comes near it.
const maxWorldInstances = 1_000_000

// Instances is the instances that a resource, a module call or a dynamic block has in a World.
type Instances struct {
	// AreKnown is false if the count or for_each is unknown or invalid. There are then no keys.
	AreKnown bool
	// Keys holds the instance keys in order. A block with neither count nor for_each has the one key addrs.NoKey.
	Keys []cty.Value
	// Frames holds the frame of the instance with each key.
	Frames []*Frame

	positions map[string]int
}

// Frame returns the frame of the instance with that key, or nil if there is none.
func (i *Instances) Frame(key cty.Value) *Frame {
	if i.positions == nil {
		i.positions = make(map[string]int, len(i.Keys))
		for position, own := range i.Keys {
			i.positions[keyAsText(own)] = position
		}
	}
	if position, exists := i.positions[keyAsText(key)]; exists {
		return i.Frames[position]
	}
	return nil
}

func keyAsText(key cty.Value) string {
	if key.Type() == cty.NilType || !compare.IsKnownNonNull(key) || !key.Type().IsPrimitiveType() {
		return ""
	}
	return key.Type().FriendlyName() + " " + compare.Text(key)
}

func (i *Instances) add(key cty.Value, frame *Frame) {
	i.Keys = append(i.Keys, key)
	i.Frames = append(i.Frames, frame)
}

// Expand returns the instances of a resource or a module call in this frame's module.
func (f *Frame) Expand(repetition config.Repetition) *Instances {
	if f.expansions[repetition] == nil {
		// A count that refers to its own block finds these, which are not known.
		f.expansions[repetition] = &Instances{}
		f.expansions[repetition] = f.Top.expand(repetition)
	}
	return f.expansions[repetition]
}

func (f *Frame) expand(repetition config.Repetition) *Instances {
	if repetition.ForEach != nil {
		collection := f.Value(repetition.ForEach)
		if t := collection.Type(); t.IsTupleType() || t.IsListType() {
			// The engine accepts no list here, so this is a set that the plan's JSON could not tell from one.
			collection, _ = convert.Convert(collection, cty.Set(cty.String))
		}
		return f.iterate("each", repetition.ForEach, collection)
	}
	if repetition.Count != nil {
		return f.count(repetition.Count)
	}
	instances := &Instances{AreKnown: true}
	isEnabled := cty.True
	if repetition.Enabled != nil {
		isEnabled, _ = convert.Convert(f.Value(repetition.Enabled), cty.Bool)
		instances.AreKnown = isEnabled.Type() == cty.Bool && compare.IsKnownNonNull(isEnabled)
	}
	if instances.AreKnown && isEnabled.True() {
		instances.add(addrs.NoKey, f)
	}
	return instances
}

func (f *Frame) count(expr hcl.Expression) *Instances {
	number, err := convert.Convert(f.Value(expr), cty.Number)
	if err != nil || !compare.IsKnownNonNull(number) {
		return &Instances{}
	}
	count, _ := number.AsBigFloat().Int64()
	instances := &Instances{AreKnown: count <= maxWorldInstances}
	for index := int64(0); index < count && instances.AreKnown; index++ {
		key := cty.NumberIntVal(index)
		instances.add(key, f.With("count", Binding{Value: cty.ObjectVal(map[string]cty.Value{"index": key}), Key: key}))
	}
	return instances
}

// ExpandDynamic returns the blocks that a dynamic block generates in this frame.
func (f *Frame) ExpandDynamic(iterator string, forEach hcl.Expression) *Instances {
	return f.iterate(iterator, forEach, f.Value(forEach))
}

func (f *Frame) iterate(name string, expr hcl.Expression, collection cty.Value) *Instances {
	if !CanIterate(collection) {
		return &Instances{}
	}
	instances := &Instances{AreKnown: true}
	for key, element := range collection.Elements() {
		pair := cty.ObjectVal(map[string]cty.Value{"key": key, "value": element})
		instances.add(key, f.With(name, Binding{Value: pair, Collection: expr, In: f, Key: key}))
	}
	return instances
}

// CanIterate reports whether a value is a collection whose elements can be listed.
func CanIterate(value cty.Value) bool {
	return value.Type() != cty.NilType && compare.IsKnownNonNull(value) && value.CanIterateElements()
}

// CollectInstances returns what a reference to a resource or a module call gives, from the objects of its instances:
// a tuple under count, an object under for_each, and otherwise the one object, or null if there is none.
// An object whose key does not fit the repetition is left out.
func CollectInstances(repetition config.Repetition, keys, objects []cty.Value) cty.Value {
	var byIndex []cty.Value
	byName := map[string]cty.Value{}
	single := compare.Absent
	for i, key := range keys {
		switch key.Type() {
		case cty.Number:
			index, _ := key.AsBigFloat().Int64()
			for int64(len(byIndex)) <= min(index, maxWorldInstances) {
				byIndex = append(byIndex, compare.Absent)
			}
			if index >= 0 && index <= maxWorldInstances {
				byIndex[index] = objects[i]
			}
		case cty.String:
			byName[key.AsString()] = objects[i]
		default:
			single = objects[i]
		}
	}
	switch {
	case repetition.Count != nil:
		return cty.TupleVal(byIndex)
	case repetition.ForEach != nil:
		return cty.ObjectVal(byName)
	default:
		return single
	}
}
