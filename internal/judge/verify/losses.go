package verify

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
)

// These are the messages for the differences that appear when a resource is refreshed and planned again after an apply.
var (
	differs      = judge.LostValueCause{Summary: "{path} {effect}"}
	changesAgain = judge.LostValueCause{Summary: "{path} {outlook}"}
	reordered    = judge.LostValueCause{Summary: changesAgain.Summary, Detail: "The same elements are read back in another order."}
	recomputed   = judge.LostValueCause{Summary: changesAgain.Summary, Detail: "The provider plans a new computed value although nothing has changed."}
	respelled    = judge.LostValueCause{
		Summary: "{path} reads back in another spelling",
		Detail:  "The value is in force, but the provider treats the two spellings as different values.",
	}
	vanished = judge.LostValueCause{
		Summary: "The resource is gone",
		Detail:  "When it is read back, the provider finds no such resource. The next plan will create it again.",
	}
)

// planAfterApply is what the provider plans for a resource when it is refreshed and planned again after the apply.
type planAfterApply struct {
	client.PlannedChange
	call   *record.Call
	values record.DecodedCallValues
	// differences holds the differences that are the reason why the provider plans a change. Side effects, such as
	// computed values that become unknown, are left out.
	differences []compare.Difference
}

func (n *planAfterApply) valuesThatDidNotTakeEffect(reread *record.Call) []judge.LostConfiguredValue {
	var losses []judge.LostConfiguredValue
	for _, d := range n.differences {
		losses = append(losses, n.unappliedValueFromPlanDifference(d, reread))
	}
	if len(n.Replace) > 0 && len(losses) > 0 && !slices.ContainsFunc(losses, func(l judge.LostConfiguredValue) bool { return l.Replaces }) {
		losses[0].Replaces = true
	}
	return losses
}

func (n *planAfterApply) unappliedValueFromPlanDifference(d compare.Difference, reread *record.Call) judge.LostConfiguredValue {
	loss := judge.LostConfiguredValue{
		Call: n.call, Reread: reread, Kind: finding.PerpetualDiff, Path: d.Path, Missing: d.Missing,
		Written: compare.ValueAtPath(n.values.Config, d.Path), Stored: d.Have, Planned: d.Want,
		Replaces: compare.PathOverlapsAny(d.Path, n.Replace),
	}
	switch d.Class {
	case compare.Unknown:
		loss.LostValueCause = recomputed
	case compare.Reordered:
		loss.LostValueCause = reordered
	case compare.Cosmetic, compare.Substantial:
		old := compare.ValueAtPath(n.values.Prior, d.Path)
		loss.KeptOld = n.call.RPC == protocol.Apply && !old.IsNull() && !compare.IsNullOrZeroLength(d.Have) && compare.EqualIgnoringUnknownAndEmpty(old, d.Have)
		loss.Kind, loss.LostValueCause = findingKindOf(loss), differs
		if loss.Kind == finding.PerpetualDiff {
			loss.LostValueCause = changesAgain
		}
	}
	// If the configuration sets this argument, check whether its planned value and its refreshed value are the same
	// value in different notations, such as "1m" and "60s".
	if !loss.Written.IsNull() {
		loss.Spelling, _ = spelling.DifferOnlyInNotation(d.Want, d.Have)
	}
	if loss.Spelling == spelling.Order {
		loss.LostValueCause = reordered
	} else if loss.Spelling != "" && d.Class != compare.Reordered {
		loss.LostValueCause = respelled
	}
	loss.Recurs = n.nextApplyWouldRepeatFailedWrite(loss, d)
	return withDocumentMembersThatCauseDiff(loss)
}

// nextApplyWouldRepeatFailedWrite reports whether the next apply would only repeat the request that has just failed. It
// returns false if the next apply would be the first update to send the value. Many APIs accept in an update a value
// that they ignored in a create, or that they lost while another argument was updated.
func (n *planAfterApply) nextApplyWouldRepeatFailedWrite(loss judge.LostConfiguredValue, d compare.Difference) bool {
	switch {
	case n.call.RPC != protocol.Apply:
		return false
	case loss.Spelling != "":
		return true
	case n.call.CreatesObject():
		return len(n.Replace) > 0
	default:
		return !d.Want.IsWhollyKnown() || !compare.EqualIgnoringUnknownAndEmpty(compare.ValueAtPath(n.values.Prior, d.Path), d.Want)
	}
}

func findingKindOf(loss judge.LostConfiguredValue) finding.Kind {
	written, stored := loss.Written, loss.Stored
	switch {
	case loss.KeptOld:
		return finding.NotApplied
	case written.IsNull():
		return finding.PerpetualDiff
	case compare.IsNullOrZeroLength(stored):
		return finding.Dropped
	case !written.CanIterateElements() || !stored.CanIterateElements() || written.LengthInt() == stored.LengthInt():
		return finding.Changed
	case written.LengthInt() > stored.LengthInt():
		return finding.Dropped
	default:
		return finding.PerpetualDiff
	}
}
