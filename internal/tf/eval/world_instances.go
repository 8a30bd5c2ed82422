package eval

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// maxWorldInstances is the largest value of a count argument that is expanded into instances. No real plan comes
// near it.
const maxWorldInstances = 1_000_000

// ExpandedBlockInstances lists the instances that the count or for_each of a resource, a module call or a dynamic block
// expands to.
type ExpandedBlockInstances struct {
	// AreKnown is false if the count or for_each is unknown or invalid. In that case Keys is empty.
	AreKnown bool
	// Keys holds the instance keys in order. A block with neither count nor for_each has the one key addrs.NoKey.
	Keys []cty.Value
	// Frames holds the evaluation scope of each instance, in the same order as Keys.
	Frames []*EvaluationFrame

	positions map[string]int
}

// FrameForInstanceKey returns the evaluation scope of the instance with the given key, or nil if there is no
// such instance.
func (i *ExpandedBlockInstances) FrameForInstanceKey(key cty.Value) *EvaluationFrame {
	if i.positions == nil {
		i.positions = make(map[string]int, len(i.Keys))
		for position, own := range i.Keys {
			i.positions[instanceKeyAsMapKey(own)] = position
		}
	}
	if position, exists := i.positions[instanceKeyAsMapKey(key)]; exists {
		return i.Frames[position]
	}
	return nil
}

func instanceKeyAsMapKey(key cty.Value) string {
	if key.Type() == cty.NilType || !compare.IsKnownNonNull(key) || !key.Type().IsPrimitiveType() {
		return ""
	}
	return key.Type().FriendlyName() + " " + compare.PrimitiveAsString(key)
}

func (i *ExpandedBlockInstances) addInstance(key cty.Value, frame *EvaluationFrame) {
	i.Keys = append(i.Keys, key)
	i.Frames = append(i.Frames, frame)
}

// ExpandCountOrForEach evaluates the count, for_each or enabled argument of a resource or a module call, and returns
// the resulting instances. The result is cached.
func (f *EvaluationFrame) ExpandCountOrForEach(repetition config.CountOrForEach) *ExpandedBlockInstances {
	if f.expansions[repetition] == nil {
		// Before evaluating the count or for_each, cache a result which says that the instances are unknown. If the
		// expression refers to its own block, it then finds that result and does not recurse forever.
		f.expansions[repetition] = &ExpandedBlockInstances{}
		f.expansions[repetition] = f.Top.expandCountOrForEachUncached(repetition)
	}
	return f.expansions[repetition]
}

func (f *EvaluationFrame) expandCountOrForEachUncached(repetition config.CountOrForEach) *ExpandedBlockInstances {
	if repetition.ForEach != nil {
		collection := f.CachedValueOf(repetition.ForEach)
		if t := collection.Type(); t.IsTupleType() || t.IsListType() {
			// Terraform rejects a list in for_each, so this value must really be a set. It looks like a list because
			// the plan's JSON writes both as arrays.
			collection, _ = convert.Convert(collection, cty.Set(cty.String))
		}
		return f.instancePerCollectionElement("each", repetition.ForEach, collection)
	}
	if repetition.Count != nil {
		return f.expandCount(repetition.Count)
	}
	instances := &ExpandedBlockInstances{AreKnown: true}
	isEnabled := cty.True
	if repetition.Enabled != nil {
		isEnabled, _ = convert.Convert(f.CachedValueOf(repetition.Enabled), cty.Bool)
		instances.AreKnown = isEnabled.Type() == cty.Bool && compare.IsKnownNonNull(isEnabled)
	}
	if instances.AreKnown && isEnabled.True() {
		instances.addInstance(addrs.NoKey, f)
	}
	return instances
}

func (f *EvaluationFrame) expandCount(expr hcl.Expression) *ExpandedBlockInstances {
	number, err := convert.Convert(f.CachedValueOf(expr), cty.Number)
	if err != nil || !compare.IsKnownNonNull(number) {
		return &ExpandedBlockInstances{}
	}
	count, _ := number.AsBigFloat().Int64()
	instances := &ExpandedBlockInstances{AreKnown: count <= maxWorldInstances}
	for index := int64(0); index < count && instances.AreKnown; index++ {
		key := cty.NumberIntVal(index)
		instances.addInstance(key, f.WithLoopVariable("count", LoopVariableBinding{Value: cty.ObjectVal(map[string]cty.Value{"index": key}), Key: key}))
	}
	return instances
}

// ExpandDynamicBlock evaluates a dynamic block's for_each, and returns one instance for each block that it generates.
func (f *EvaluationFrame) ExpandDynamicBlock(iterator string, forEach hcl.Expression) *ExpandedBlockInstances {
	return f.instancePerCollectionElement(iterator, forEach, f.CachedValueOf(forEach))
}

func (f *EvaluationFrame) instancePerCollectionElement(name string, expr hcl.Expression, collection cty.Value) *ExpandedBlockInstances {
	if !IsKnownIterableCollection(collection) {
		return &ExpandedBlockInstances{}
	}
	instances := &ExpandedBlockInstances{AreKnown: true}
	for key, element := range collection.Elements() {
		pair := cty.ObjectVal(map[string]cty.Value{"key": key, "value": element})
		instances.addInstance(key, f.WithLoopVariable(name, LoopVariableBinding{Value: pair, Collection: expr, In: f, Key: key}))
	}
	return instances
}

// IsKnownIterableCollection reports whether a value is a collection whose elements can be listed.
func IsKnownIterableCollection(value cty.Value) bool {
	return value.Type() != cty.NilType && compare.IsKnownNonNull(value) && value.CanIterateElements()
}

// CombineInstanceValuesByKey combines the values of the instances of a resource or module call into the value of a
// reference to it. That is a tuple if the block has count, an object if it has for_each, and otherwise the single
// instance, or null if there is none. An instance with the wrong kind of key, such as a string key under count, is
// left out.
func CombineInstanceValuesByKey(repetition config.CountOrForEach, keys, objects []cty.Value) cty.Value {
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
