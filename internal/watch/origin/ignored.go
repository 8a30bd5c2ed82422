package origin

import (
	"math"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/provider/record"
)

// Ignored returns the paths in the ignore_changes of a call's resource. If it cannot tell which
// of several blocks that is, and they differ, it returns the paths of them all, and is not certain.
// It pulls the state only when the source alone cannot settle it.
func (r *Resolver) Ignored(call *record.Call, values record.Values) (paths []cty.Path, certain bool) {
	all := r.typeOf(call)
	if all.agreed {
		return all.ignored, true
	}
	if makers := all.makersOf(values.Schema, values.Config); makers.agreed {
		return makers.ignored, true
	}
	return ignoredBy(r.Of(call).Blocks)
}

// EverIgnored returns the paths that any block of the call's type ignores.
func (r *Resolver) EverIgnored(call *record.Call) []cty.Path {
	return r.typeOf(call).ignored
}

// MayBeTriggered reports whether any block of the call's type has replace_triggered_by, or none is known.
func (r *Resolver) MayBeTriggered(call *record.Call) bool {
	return r.typeOf(call).mayBeTriggered
}

func ignoredBy(blocks []Block) (paths []cty.Path, agreed bool) {
	fewest := math.MaxInt
	for _, block := range blocks {
		own := block.IgnoredPaths()
		for _, path := range own {
			if !slices.ContainsFunc(paths, path.Equals) {
				paths = append(paths, path)
			}
		}
		fewest = min(fewest, len(own))
	}
	return slices.Clip(paths), fewest >= len(paths)
}
