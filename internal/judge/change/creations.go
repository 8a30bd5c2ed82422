package change

import (
	"hash/maphash"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// creations holds the plans of new objects. The engine plans a resource that it replaces twice on
// one provider instance: from its old object, and then from none.
type creations struct {
	ignored IgnoredPaths
	seed    maphash.Seed
	types   map[string]bool
	plans   map[creation]*Planned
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
	return &creations{ignored: ignored, seed: maphash.MakeSeed(), types: map[string]bool{}, plans: map[creation]*Planned{}}
}

func (c *creations) add(p *Planned) {
	c.types[p.Call.Type], c.plans[c.keyOf(p.Call)] = true, p
}

// replacementOf returns the plan of a resource as a new one, given its plan from its old object, or nil.
func (c *creations) replacementOf(plan *record.Call) *Planned {
	if !c.types[plan.Type] {
		return nil
	}
	return c.plans[c.keyOf(plan)]
}

func (c *creations) keyOf(plan *record.Call) creation {
	key := creation{instance: plan.Instance, typeName: plan.Type, config: plan.Config}
	paths := c.ignored(plan)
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
