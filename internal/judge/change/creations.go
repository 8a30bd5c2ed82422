package change

import (
	"hash/maphash"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// creationPlanIndex indexes the plans that create objects, in order to recognize replacements. Terraform plans a
// replaced resource twice on one provider instance: first from its old object, and then as a creation.
type creationPlanIndex struct {
	ignored IgnoreChangesLookup
	seed    maphash.Seed
	types   map[string]bool
	plans   map[creationPlanKey]*PlannedResource
}

type creationPlanKey struct {
	instance *record.ProviderProcess
	typeName string
	// The resource's configuration is identified by config or, for resource types that use ignore_changes, by hash. The
	// hash omits the ignored arguments, because the two plan calls of a replacement have different values for them: the
	// old values in the first call, and the configured ones in the second.
	config *pb.DynamicValue
	hash   uint64
}

func newCreationPlanIndex(ignoreChangesOf IgnoreChangesLookup) *creationPlanIndex {
	return &creationPlanIndex{ignored: ignoreChangesOf, seed: maphash.MakeSeed(), types: map[string]bool{}, plans: map[creationPlanKey]*PlannedResource{}}
}

func (c *creationPlanIndex) add(p *PlannedResource) {
	c.types[p.Call.Type], c.plans[c.indexKeyOfPlanCall(p.Call)] = true, p
}

// findCreatePlanWithSameConfig takes the plan for an existing object, and returns the plan that creates an object with
// the same configuration, or nil.
func (c *creationPlanIndex) findCreatePlanWithSameConfig(plan *record.Call) *PlannedResource {
	if !c.types[plan.Type] {
		return nil
	}
	return c.plans[c.indexKeyOfPlanCall(plan)]
}

func (c *creationPlanIndex) indexKeyOfPlanCall(plan *record.Call) creationPlanKey {
	key := creationPlanKey{instance: plan.Instance, typeName: plan.Type, config: plan.Config}
	paths := c.ignored(plan)
	if len(paths) == 0 {
		return key
	}
	values, err := plan.DecodeValues()
	if err != nil {
		return key
	}
	arguments := values.Config.AsValueMap()
	for _, path := range paths {
		if len(path) == 0 {
			clear(arguments)
		} else {
			delete(arguments, compare.PrimitiveAsString(compare.StepKey(path[0])))
		}
	}
	key.config, key.hash = nil, maphash.String(c.seed, cty.ObjectVal(arguments).GoString())
	return key
}
