package change

import (
	"hash/maphash"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/provider/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// creations holds the plans of new objects. The engine plans a resource that it replaces twice on
// one provider instance: from its old object, and then from none.
type creations struct {
	ignored IgnoredPaths
	seed    maphash.Seed
	types   map[string]bool
	plans   map[creation]bool
}

type creation struct {
	instance *record.Instance
	typeName string
	// One of these stands for the configuration. A hash is for a type with ignore_changes, where
	// the first plan has the old values in the ignored arguments, so those are left out.
	config *pb.DynamicValue
	hash   uint64
}

func newCreations(ignored IgnoredPaths) *creations {
	return &creations{ignored: ignored, seed: maphash.MakeSeed(), types: map[string]bool{}, plans: map[creation]bool{}}
}

func (c *creations) add(plan *record.Call) {
	c.types[plan.Type], c.plans[c.keyOf(plan)] = true, true
}

// replaces reports whether the resource of a plan was also planned as a new one.
func (c *creations) replaces(plan *record.Call) bool {
	return c.types[plan.Type] && c.plans[c.keyOf(plan)]
}

func (c *creations) keyOf(plan *record.Call) creation {
	key, paths := creation{instance: plan.Instance, typeName: plan.Type, config: plan.Config}, c.ignored(plan)
	if len(paths) == 0 {
		return key
	}
	values, err := plan.Values()
	if err != nil {
		return key
	}
	arguments := values.Config.AsValueMap()
	for _, path := range paths {
		if len(path) == 0 {
			clear(arguments)
		} else {
			delete(arguments, compare.Text(compare.StepKey(path[0])))
		}
	}
	key.config, key.hash = nil, maphash.String(c.seed, cty.ObjectVal(arguments).GoString())
	return key
}
