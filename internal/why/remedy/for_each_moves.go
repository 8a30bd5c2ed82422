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

// instancesByIndex returns the managed instances that belong to each index of a converted block. A module call has several.
func (v *forEachConversion) instancesByIndex(name string) map[int][]*plan.ResourceInstance {
	prefix := v.frame.Address.PrefixAddress(name) + "["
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

// indexesOfExistingObjects returns, for each element of the list, the index under which the state has its object, or -1 if
// the element is new. It goes by the configured strings that only the objects of one index have.
func (v *forEachConversion) indexesOfExistingObjects(name string) []int {
	byIndex := v.instancesByIndex(name)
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

// addMovedBlocks adds the moved blocks to a fix, and records what the next plan may then do with each instance.
// shifted is the block whose objects show which index belongs to which key.
func (v *forEachConversion) addMovedBlocks(fix *Fix, shifted string) {
	existing := v.indexesOfExistingObjects(shifted)
	fix.Moves = map[string]*plan.ResourceInstance{}
	fix.Adds = map[string]*plan.ResourceInstance{}
	for _, name := range slices.Sorted(maps.Keys(v.blocks)) {
		block := v.blocks[name]
		byIndex := v.instancesByIndex(name)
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
				// An index that keeps its values, and is not moved, would lose its object although the user did not
				// remove it.
				if !slices.Contains(existing, index) && instance.Action != plan.NoOp {
					fix.Abandons = append(fix.Abandons, instance.Address)
				}
			}
		}
	}
}
