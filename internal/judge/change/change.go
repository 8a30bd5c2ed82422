// Package change groups the provider calls of a Terraform run by what happened to each resource: it was planned,
// applied, destroyed, or found to no longer exist. A provider call carries no resource address, and two resources can
// have the same id. So the package finds the calls of one resource by comparing the whole configuration and state that
// each call carries.
package change

import (
	"runtime"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// maxPlansBetween limits how many earlier plan calls are examined in the search for the plan that an apply call carries
// out. A short search is enough, because Terraform plans a resource again just before applying it.
const maxPlansBetween = 100

// PlannedAndAppliedChanges holds everything that one run of Terraform planned and applied.
type PlannedAndAppliedChanges struct {
	// Planned holds each distinct plan for a resource, except the plans that destroy one.
	Planned []*PlannedResource
	// Applied holds the provider's apply calls that created or updated a resource, including the calls that failed.
	Applied []*record.Call
	// Destroyed holds the provider's apply calls that destroyed a resource.
	Destroyed []*record.Call
	// Gone holds the provider's read calls that found that a resource's remote object no longer exists.
	Gone []*record.Call
}

// PlannedResource holds the provider call that planned one resource, and says whether Terraform then replaced the
// resource or applied the plan.
type PlannedResource struct {
	Call *record.Call
	// Err is the error from decoding the values in the plan call. If Err is not nil, the fields that depend on those
	// values, such as Key and NoOp, are not set.
	Err error
	// Key identifies the existing object that the plan starts from (see record.RemoteObjectKey). It is empty if the
	// plan creates the resource.
	Key string
	// SharesKey is true if another resource in this Terraform run has the same type and id, and therefore the same
	// value in the Key field.
	SharesKey bool
	// NoOp is set when the provider plans no change.
	NoOp bool
	// Replaced is set if Terraform then planned the resource a second time, as a creation, in order to replace it. That
	// includes -replace and replace_triggered_by, where the provider plans no change.
	Replaced bool
	// Replacement is set if this plan creates the new object for a resource that Terraform is replacing.
	Replacement bool
	// Apply is the call that carried out this plan. It is nil if the plan was not applied.
	Apply *record.Call
}

// ExistsAndHasNoPlannedChange reports whether the resource exists, and the run left it alone.
func (p *PlannedResource) ExistsAndHasNoPlannedChange() bool { return p.NoOp && !p.Replaced }

// IgnoreChangesLookup returns the ignore_changes paths of all the resource blocks that have the same resource type as
// a provider call.
type IgnoreChangesLookup func(*record.Call) []cty.Path

// MayBeForciblyReplacedFunc reports whether Terraform may replace the resource of a provider call even if the provider
// does not require that, as with -replace or replace_triggered_by.
type MayBeForciblyReplacedFunc func(*record.Call) bool

// planCallDeduplicationKey is a map key that is equal for provider plan calls with the same inputs, and is used to skip
// repeated calls. Comparing the inputs by pointer is enough, because tfwitness stores equal values only once when it
// records provider calls.
type planCallDeduplicationKey struct {
	typeName                string
	provider, prior, config *pb.DynamicValue
}

// GroupCallsByResource groups a run's provider calls by what happened to each resource. The calls must be in the order
// in which they ended.
func GroupCallsByResource(calls []*record.Call, ignoreChangesOf IgnoreChangesLookup, mayForceReplacement MayBeForciblyReplacedFunc) PlannedAndAppliedChanges {
	var set PlannedAndAppliedChanges
	providerConfigs := map[*record.ProviderProcess]*pb.DynamicValue{}
	planned := map[planCallDeduplicationKey]*PlannedResource{}
	for i, call := range calls {
		key := planCallDeduplicationKey{call.Type, providerConfigs[call.Instance], call.Prior, call.Config}
		switch {
		case call.RPC == protocol.Configure:
			providerConfigs[call.Instance] = call.Config
		case call.RPC == protocol.Read && call.Result == nil && !call.Failed && !call.TooLarge:
			set.Gone = append(set.Gone, call)
		case call.RPC == protocol.Apply && call.DestroysObject():
			set.Destroyed = append(set.Destroyed, call)
		case call.RPC == protocol.Apply:
			set.Applied = append(set.Applied, call)
			if planned[key] == nil && !call.TooLarge {
				if plan := findPlanCallForApplyCall(call, calls[:i]); plan != nil {
					// Overwrite the apply call's configuration with that of its plan call. Terraform evaluates the
					// resource block again for the apply call, and a function such as uuid() then returns a new value
					// that the provider does not apply.
					call.Config, key.prior, key.config = plan.Config, plan.Prior, plan.Config
				}
			}
			if plan := planned[key]; plan != nil {
				plan.Apply = call
			}
		case call.RPC == protocol.Plan && !call.DestroysObject() && !call.Failed && planned[key] == nil:
			planned[key] = &PlannedResource{Call: call}
			set.Planned = append(set.Planned, planned[key])
		}
	}
	for i, err := range parallel.ForEach(runtime.GOMAXPROCS(0), set.Planned, (*PlannedResource).setRemoteObjectKeyAndNoOpFlag) {
		set.Planned[i].Err = err
	}
	set.linkPlansToReplacementsAndApplies(ignoreChangesOf, mayForceReplacement)
	return set
}

// findPlanCallForApplyCall returns the earlier plan call whose planned state an apply call carries out. It returns nil
// if no such call is found.
func findPlanCallForApplyCall(apply *record.Call, earlierCalls []*record.Call) *record.Call {
	schema, err := apply.Schema()
	if err != nil {
		return nil
	}
	planned, err := schema.DecodeValue(apply.Planned)
	if err != nil {
		return nil
	}
	tried := 0
	for _, plan := range slices.Backward(earlierCalls) {
		sameResource := plan.Instance == apply.Instance && plan.Type == apply.Type && plan.CreatesObject() == apply.CreatesObject()
		if plan.RPC != protocol.Plan || !sameResource || plan.End.After(apply.Start) {
			continue
		}
		if result, err := schema.DecodeValue(plan.Result); err == nil && compare.EqualIgnoringUnknownAndEmpty(planned, result) {
			return plan
		}
		tried++
		if tried == maxPlansBetween {
			break
		}
	}
	return nil
}

func (p *PlannedResource) setRemoteObjectKeyAndNoOpFlag() error {
	if p.Call.CreatesObject() {
		return nil
	}
	v, err := p.Call.DecodeValues()
	if err != nil {
		return err
	}
	p.Key = record.RemoteObjectKey(p.Call.Type, v.Schema, v.Prior)
	p.NoOp = p.Call.Result == p.Call.Prior || compare.Equal(compare.NullBlocksToEmpty(v.Schema, v.Result), compare.NullBlocksToEmpty(v.Schema, v.Prior))
	return nil
}

// linkPlansToReplacementsAndApplies fills in the fields of each resource's plan that depend on the other plans of the
// run. Those fields say whether another remote object has the same id, whether the plan is part of a replacement, and
// which apply call carried out the plan.
func (s PlannedAndAppliedChanges) linkPlansToReplacementsAndApplies(ignoreChangesOf IgnoreChangesLookup, mayForceReplacement MayBeForciblyReplacedFunc) {
	byKey := map[string][]*PlannedResource{}
	creations := newResourceCreatePlanIndex(ignoreChangesOf)
	for _, p := range s.Planned {
		if p.Call.CreatesObject() {
			creations.add(p)
		} else {
			byKey[p.Key] = append(byKey[p.Key], p)
		}
	}
	for _, twins := range byKey {
		sharesKey := slices.ContainsFunc(twins, func(p *PlannedResource) bool { return p.Call.Prior != twins[0].Call.Prior })
		// Collect the apply calls of all the plans for this remote object. Terraform plans a change a second time just
		// before applying it, with the unknown values filled in, so one apply call can belong to two plans.
		var applies []*record.Call
		for _, p := range twins {
			if p.Apply != nil {
				applies = append(applies, p.Apply)
			}
		}
		for _, p := range twins {
			p.SharesKey = sharesKey
			// Terraform replaces a resource by planning a new object with the same configuration. Raising a resource's
			// count also produces such a plan. So assume a replacement only if the provider requires one, or if
			// -replace or replace_triggered_by may force one.
			if replacement := creations.findCreatePlanWithSameConfig(p.Call); replacement != nil && p.Err == nil {
				if len(p.Call.Replace) > 0 || mayForceReplacement(p.Call) {
					p.Replaced, replacement.Replacement = true, true
				}
			}
			if p.Apply == nil && !p.NoOp && len(applies) == 1 {
				p.Apply = applies[0]
			}
		}
	}
}
