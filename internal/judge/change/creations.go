package change

import (
	"hash/maphash"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// resourceCreatePlanIndex indexes the plans that create objects, in order to recognize replacements. Terraform plans a
// replaced resource twice on one provider instance: first from its old object, and then as a creation.
type resourceCreatePlanIndex struct {
	ignored IgnoreChangesLookup
	seed    maphash.Seed
	types   map[string]bool
	plans   map[resourceCreatePlanKey]*PlannedResource
}

type resourceCreatePlanKey struct {
	instance *record.ProviderProcess
	typeName string
	// config and hash are two ways to identify the resource's configuration. config is the normal one. hash is used for
	// resource types with ignore_changes, and leaves out the ignored arguments. Those arguments differ between the two
	// plan calls of a replacement: the first call has the old values, and the second has the configured values.
	config *pb.DynamicValue
	hash   uint64
}

func newResourceCreatePlanIndex(ignoreChangesOf IgnoreChangesLookup) *resourceCreatePlanIndex {
	return &resourceCreatePlanIndex{ignored: ignoreChangesOf, seed: maphash.MakeSeed(), types: map[string]bool{}, plans: map[resourceCreatePlanKey]*PlannedResource{}}
}

func (c *resourceCreatePlanIndex) add(p *PlannedResource) {
	c.types[p.Call.Type], c.plans[c.indexKeyOfPlanCall(p.Call)] = true, p
}

// findCreatePlanWithSameConfig takes the plan for an existing object, and returns the plan that creates an object with
// the same configuration, or nil.
func (c *resourceCreatePlanIndex) findCreatePlanWithSameConfig(plan *record.Call) *PlannedResource {
	if !c.types[plan.Type] {
		return nil
	}
	return c.plans[c.indexKeyOfPlanCall(plan)]
}

func (c *resourceCreatePlanIndex) indexKeyOfPlanCall(plan *record.Call) resourceCreatePlanKey {
	key := resourceCreatePlanKey{instance: plan.Instance, typeName: plan.Type, config: plan.Config}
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
