package remedy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
	"github.com/zclconf/go-cty/cty"
)

// instancesOfBlockByCountIndex returns the managed resource instances in the plan that belong to a block with count,
// grouped by count index. For a module block, one index can have several resource instances.
func (v *countToForEachConversion) instancesOfBlockByCountIndex(addressOfBlock string) map[int][]*plan.ResourceInstance {
	prefix := v.frame.Address.PrefixAddress(addressOfBlock) + "["
	byIndex := map[int][]*plan.ResourceInstance{}
	for _, instance := range v.Project.Plan.Instances {
		var index int
		if rest, isInBlock := strings.CutPrefix(instance.Address, prefix); isInBlock && instance.IsManaged() && !instance.IsDeposed {
			_, _ = fmt.Sscanf(rest, "%d", &index) // The block has a count, so the key is a number.
			byIndex[index] = append(byIndex[index], instance)
		}
	}
	return byIndex
}

// countIndexInStateOfEachListElement returns, for each element of the list in `count = length(LIST)`, the count index
// at which the state holds that element's remote object. The index is -1 for a new element. An element is matched to an
// object by a configured string, such as a name, that contains the element's for_each key and occurs at only one index
// in the state.
func (v *countToForEachConversion) countIndexInStateOfEachListElement(addressOfBlock string) []int {
	byIndex := v.instancesOfBlockByCountIndex(addressOfBlock)
	holders := map[string]map[int]bool{}
	for index, instances := range byIndex {
		for _, instance := range instances {
			for _, text := range compare.StringsIn(instance.ValueAfterRefresh()) {
				if holders[text] == nil {
					holders[text] = map[int]bool{}
				}
				holders[text][index] = true
			}
		}
	}
	existing := make([]int, len(v.keys))
	for index, key := range v.keys {
		existing[index] = -1
		for _, instance := range byIndex[index] {
			block := v.Current.BlockOfInstance(instance)
			if block == nil {
				continue
			}
			for _, text := range compare.StringsIn(block.Value()) {
				if strings.Contains(strings.ToLower(text), strings.ToLower(key)) && len(holders[text]) == 1 {
					existing[index] = slices.Collect(maps.Keys(holders[text]))[0]
				}
			}
		}
	}
	return existing
}

// addMovedBlocks adds to a fix the moved blocks that move each existing instance from its count index to its for_each
// key. It also records in the fix which instances the next plan is expected to keep, create or destroy. The instances
// of the block at shiftedBlockAddress are used to match the old indexes to the new keys.
func (v *countToForEachConversion) addMovedBlocks(fix *Fix, shiftedBlockAddress string) {
	existing := v.countIndexInStateOfEachListElement(shiftedBlockAddress)
	fix.Moves = map[string]*plan.ResourceInstance{}
	fix.Adds = map[string]*plan.ResourceInstance{}
	for _, name := range slices.Sorted(maps.Keys(v.blocks)) {
		block := v.blocks[name]
		byIndex := v.instancesOfBlockByCountIndex(name)
		for index, key := range v.keys {
			from := fmt.Sprintf("%s[%d]", name, existing[index])
			to := name + addrs.FormatInstanceKey(cty.StringVal(key))
			hasObject := slices.ContainsFunc(byIndex[existing[index]], func(instance *plan.ResourceInstance) bool { return instance.Action != plan.Create })
			expected := fix.Adds
			if hasObject {
				expected = fix.Moves
				fix.Edits = append(fix.Edits, v.files[block.TypeRange.Filename].AddBlockAfter(block, movedBlockText(from, to)))
			}
			for _, instance := range byIndex[index] {
				indexed := v.frame.Address.PrefixAddress(fmt.Sprintf("%s[%d]", name, index))
				expected[v.frame.Address.PrefixAddress(to)+strings.TrimPrefix(instance.Address, indexed)] = instance
			}
		}
		for index, instances := range byIndex {
			for _, instance := range instances {
				// An instance that gets no moved block will be destroyed after the conversion to for_each. Record that
				// as acceptable only if the current plan already changes or destroys the instance. If the plan leaves
				// the instance unchanged, the user did not mean to remove it.
				if !slices.Contains(existing, index) && instance.Action != plan.NoOp {
					fix.Abandons = append(fix.Abandons, instance.Address)
				}
			}
		}
	}
}
