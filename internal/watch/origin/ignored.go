package origin

import (
	"math"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/provider/record"
)

// Ignored returns the ignore_changes paths of the resource that a provider call was about. If the call could come from
// several resource blocks that ignore different paths, it returns the paths of all of them, and isCertain is false. It
// runs the slow `terraform state pull` only if the configuration files are not enough to decide.
func (r *CallToResourceResolver) Ignored(call *record.Call, values record.DecodedCallValues) (ignoreChangesPaths []cty.Path, isCertain bool) {
	all := r.blocksWithTypeOf(call)
	if all.agreed {
		return all.ignored, true
	}
	if makers := all.blocksThatCouldProduceConfig(values.Schema, values.Config); makers.agreed {
		return makers.ignored, true
	}
	return ignoreChangesPathsOf(r.ResourcesOfCall(call).Blocks)
}

// IgnoredByAnyBlock returns the ignore_changes paths of all the resource blocks that have the call's resource type.
func (r *CallToResourceResolver) IgnoredByAnyBlock(call *record.Call) (ignoreChangesPaths []cty.Path) {
	return r.blocksWithTypeOf(call).ignored
}

// MayHaveReplaceTrigger reports whether any resource block of the call's type has replace_triggered_by. It is also true
// if no such block is known.
func (r *CallToResourceResolver) MayHaveReplaceTrigger(call *record.Call) bool {
	return r.blocksWithTypeOf(call).mayBeTriggered
}

func ignoreChangesPathsOf(blocks []ResourceBlock) (paths []cty.Path, sameInAllBlocks bool) {
	fewest := math.MaxInt
	for _, block := range blocks {
		own := block.IgnoreChangesPaths()
		for _, path := range own {
			if !slices.ContainsFunc(paths, path.Equals) {
				paths = append(paths, path)
			}
		}
		fewest = min(fewest, len(own))
	}
	return slices.Clip(paths), fewest >= len(paths)
}
