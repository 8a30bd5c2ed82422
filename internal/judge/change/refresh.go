package change

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// RefreshResults holds the provider's read calls from Terraform's refresh, matched with the plan calls that followed.
type RefreshResults struct {
	// Reads maps each planned resource to the provider's read call that refreshed the resource before the plan. A
	// resource that was not refreshed has no entry.
	Reads map[*PlannedResource]*record.Call
	// Unplanned holds the provider's read calls for resources that Terraform refreshed, but for which it did
	// not then ask the provider to plan an update. That happens when a resource is tainted, or was removed from
	// the configuration.
	Unplanned []*record.Call
}

// MatchReadsToPlans pairs each read call of Terraform's refresh with the plan calls that used the result of that read
// as their prior state.
func (s PlannedAndAppliedChanges) MatchReadsToPlans(calls []*record.Call) RefreshResults {
	r := RefreshResults{Reads: map[*PlannedResource]*record.Call{}}
	byValue := map[*pb.DynamicValue][]*PlannedResource{}
	byKey := map[string][]*PlannedResource{}
	for _, p := range s.Planned {
		if !p.Call.CreatesObject() {
			byValue[p.Call.Prior] = append(byValue[p.Call.Prior], p)
			byKey[p.Key] = append(byKey[p.Key], p)
		}
	}
	for _, read := range calls {
		if read.RPC != protocol.Read || read.Failed || read.Result == nil {
			continue
		}
		plans := byValue[read.Result]
		if len(plans) == 0 {
			// No plan call has exactly the state that this read call returned. That can happen because Terraform
			// normalizes the state from providers that use the legacy SDK. Match by the remote object's id instead.
			if v, err := read.DecodeValues(); err == nil {
				plans = byKey[record.RemoteObjectKey(read.Type, v.Schema, v.Result)]
			}
		}
		plans = slices.DeleteFunc(slices.Clone(plans), func(p *PlannedResource) bool { return p.Call.Instance != read.Instance || p.Call.Type != read.Type })
		if len(plans) == 0 {
			r.Unplanned = append(r.Unplanned, read)
		}
		for _, p := range plans {
			if r.Reads[p] == nil || readCallMatchesPlanBetter(read, r.Reads[p], p) {
				r.Reads[p] = read
			}
		}
	}
	return r
}

// readCallMatchesPlanBetter reports whether readCall is more likely than otherReadCall to be the refresh of the planned
// resource. The choice arises when two resources manage the same remote object. The better match is the read call whose
// prior state differs less from the planned state.
func readCallMatchesPlanBetter(readCall, otherReadCall *record.Call, planned *PlannedResource) bool {
	plan, planErr := planned.Call.DecodeValues()
	ours, oursErr := readCall.DecodeValues()
	theirs, theirsErr := otherReadCall.DecodeValues()
	return planErr == nil && oursErr == nil && theirsErr == nil && len(compare.Diff(plan.Result, ours.Prior)) < len(compare.Diff(plan.Result, theirs.Prior))
}
