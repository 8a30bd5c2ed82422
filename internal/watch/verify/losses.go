package verify

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/watch/fault"
)

const showsAgain = " Every later plan will show this change again."

// The causes of a loss that shows when a resource is read back.
var (
	differs      = fault.Cause{Summary: "{path} {effect}"}
	neverSettles = fault.Cause{Summary: "{path} never settles"}
	reordered    = fault.Cause{Summary: neverSettles.Summary, Detail: "The same elements are read back in another order." + showsAgain}
	recomputed   = fault.Cause{Summary: neverSettles.Summary, Detail: "The provider plans a new computed value although nothing has changed." + showsAgain}
	vanished     = fault.Cause{Summary: "The resource is gone", Detail: "When it is read back, the provider finds no such resource. The next plan will create it again."}
)

// nextPlan is the provider's plan for a resource as it is now.
type nextPlan struct {
	client.Plan
	call   *record.Call
	values record.Values
	// differences are those between the plan and the object as it was read back.
	differences []compare.Difference
}

// weight orders differences by how likely each is the reason for a plan, rather than its side
// effect. Only those of the greatest weight are reported.
type weight int

const (
	// Any change makes a provider plan its computed values as unknown.
	weightUnknown weight = iota
	// Any change makes the older SDK swap null and empty values.
	weightCosmetic
	// A computed value, such as tags_all, follows the argument that it is made from.
	weightDerived
	weightWritten
)

func (n *nextPlan) weigh(d compare.Difference) weight {
	switch {
	case d.Class == compare.Unknown:
		return weightUnknown
	case d.Class == compare.Cosmetic && n.Legacy:
		return weightCosmetic
	case n.isDerived(d.Path):
		return weightDerived
	default:
		return weightWritten
	}
}

// isDerived reports whether the path passes through a computed attribute that is not written.
func (n *nextPlan) isDerived(path cty.Path) bool {
	for end := 1; end <= len(path); end++ {
		if compare.Follow(n.values.Config, path[:end]).IsNull() {
			fields := n.values.Schema.FieldsAlong(path[:end])
			return len(fields) > len(n.values.Schema.FieldsAlong(path[:end-1])) && fields[len(fields)-1].Computed
		}
	}
	return false
}

func (n *nextPlan) losses(reread *record.Call) []fault.Loss {
	var losses []fault.Loss
	heaviest := weightUnknown
	for _, d := range n.differences {
		switch w := n.weigh(d); {
		case w > heaviest:
			heaviest, losses = w, []fault.Loss{n.loss(d, reread)}
		// One attribute that is always unknown makes the others so, and no plan says which.
		case w == heaviest && (w > weightUnknown || len(losses) == 0):
			losses = append(losses, n.loss(d, reread))
		case w == heaviest:
			losses[0].Path = nil
		}
	}
	if len(n.Replace) > 0 && len(losses) > 0 && !slices.ContainsFunc(losses, func(l fault.Loss) bool { return l.Replaces }) {
		losses[0].Replaces = true
	}
	return losses
}

func (n *nextPlan) loss(d compare.Difference, reread *record.Call) fault.Loss {
	loss := fault.Loss{
		Call: n.call, Reread: reread, Kind: finding.PerpetualDiff, Path: d.Path, Missing: d.Missing,
		Written: compare.Follow(n.values.Config, d.Path), Stored: d.Have,
		Replaces: compare.OverlapsAny(d.Path, n.Replace),
	}
	switch d.Class {
	case compare.Unknown:
		loss.Cause = recomputed
	case compare.Reordered:
		loss.Cause = reordered
	case compare.Cosmetic, compare.Substantial:
		old := compare.Follow(n.values.Prior, d.Path)
		loss.KeptOld = n.call.RPC == protocol.Apply && !old.IsNull() && !compare.IsBlank(d.Have) && compare.Alike(old, d.Have)
		loss.Kind, loss.Cause = kindOf(loss), differs
		if loss.Kind == finding.PerpetualDiff {
			loss.Cause = neverSettles
		}
	}
	return loss
}

func kindOf(loss fault.Loss) finding.Kind {
	written, stored := loss.Written, loss.Stored
	switch {
	case loss.KeptOld:
		return finding.NotApplied
	case written.IsNull():
		return finding.PerpetualDiff
	case compare.IsBlank(stored):
		return finding.Dropped
	case !written.CanIterateElements() || !stored.CanIterateElements() || written.LengthInt() == stored.LengthInt():
		return finding.Changed
	case written.LengthInt() > stored.LengthInt():
		return finding.Dropped
	default:
		return finding.PerpetualDiff
	}
}
