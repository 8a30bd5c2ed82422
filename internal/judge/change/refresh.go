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
	// Reads maps each plan to the read that refreshed its object, if there was one.
	Reads map[*PlannedResource]*record.Call
	// Unplanned are the reads of objects that no plan then started from: their resources have left
	// the configuration, or are tainted.
	Unplanned []*record.Call
}

// MatchReadsToPlans matches each read of the engine's refresh with the plans that started from its result.
func (s RunChanges) MatchReadsToPlans(calls []*record.Call) RefreshResults {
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
			// The values may not match exactly, because the engine normalizes what the older SDK reads. Match by
			// the object's id instead.
			if v, err := read.DecodeValues(); err == nil {
				plans = byKey[record.RemoteObjectKey(read.Type, v.Schema, v.Result)]
			}
		}
		plans = slices.DeleteFunc(slices.Clone(plans), func(p *PlannedResource) bool { return p.Call.Instance != read.Instance || p.Call.Type != read.Type })
		if len(plans) == 0 {
			r.Unplanned = append(r.Unplanned, read)
		}
		for _, p := range plans {
			if r.Reads[p] == nil || isLikelierReadForPlan(read, r.Reads[p], p) {
				r.Reads[p] = read
			}
		}
	}
	return r
}

// isLikelierReadForPlan reports whether read is more likely than other to belong to plan p, when two resources manage
// one object. The better match is the read whose prior state is closer to the plan.
func isLikelierReadForPlan(read, other *record.Call, p *PlannedResource) bool {
	plan, planErr := p.Call.DecodeValues()
	ours, oursErr := read.DecodeValues()
	theirs, theirsErr := other.DecodeValues()
	return planErr == nil && oursErr == nil && theirsErr == nil && len(compare.Diff(plan.Result, ours.Prior)) < len(compare.Diff(plan.Result, theirs.Prior))
}
