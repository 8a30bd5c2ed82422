// Package verdict finds the changes in a plan that are expected to fail. A change is expected to fail if it did not
// take effect in an earlier apply, or if it triggers a provider fault that `tfwitness probe` has reported. The package
// makes no provider calls.
package verdict

import (
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/change"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/judge/relate"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/watch/origin"
)

// PlannedChanges is what the providers have planned in one run, together with the history of earlier applies.
type PlannedChanges struct {
	Changes   change.PlannedAndAppliedChanges
	History   *history.ApplyHistory
	Origins   *origin.CallToResourceResolver
	Relations *relate.RelatedResourceIndex

	// configured returns a set that holds the hash of the configuration of every resource in the plan.
	configured func() map[string]bool
}

// changedArgument is one argument that the plan changes in one existing resource.
type changedArgument struct {
	compare.Difference
	planned *change.PlannedResource
	// written is the argument's value in the configuration.
	written cty.Value
	// replaces is set if this change forces the resource to be replaced.
	replaces bool
}

// asPerpetualDiff returns the data for a finding which says that this change will appear again in every plan.
func (a changedArgument) asPerpetualDiff(cause judge.LostValueCause) judge.LostConfiguredValue {
	loss := judge.LostConfiguredValue{
		Call: a.planned.Call, Kind: finding.PerpetualDiff, LostValueCause: cause, Path: a.Path, Missing: a.Missing,
		Written: a.written, Planned: a.Want, Stored: a.Have, Replaces: a.replaces,
	}
	if !a.written.IsNull() {
		loss.Spelling, _ = spelling.DifferOnlyInNotation(a.Want, a.Have)
	}
	return loss
}

// FindChangesThatFailedBefore returns the planned changes that an earlier apply already attempted, and that did not
// take effect then.
func (p PlannedChanges) FindChangesThatFailedBefore() []judge.LostConfiguredValue {
	p.configured = sync.OnceValue(p.configurationHashes)
	var losses []judge.LostConfiguredValue
	for _, planned := range p.Changes.Planned {
		if planned.Call.CreatesObject() || planned.NoOp || !p.History.HasFailedChangesForRemoteObject(planned.Key) {
			continue
		}
		for _, argument := range changedArguments(planned) {
			if loss, isRepeat := p.perpetualDiffIfChangeFailedBefore(argument); isRepeat {
				losses = append(losses, loss)
			}
		}
	}
	for _, read := range p.Changes.Gone {
		if p.resourceVanishedAfterEarlierCreate(read) && len(p.Origins.ResourcesOfCall(read).Blocks) > 0 {
			losses = append(losses, judge.LostConfiguredValue{Call: read, Kind: finding.PerpetualDiff, LostValueCause: goneAgain, Stored: compare.Absent, Written: compare.Absent})
		}
	}
	return losses
}

// changedArguments returns the arguments that are the reason for a resource's planned change. It returns nil if the
// plan cannot be decoded, since package planrule already reports such a plan as not verified.
func changedArguments(planned *change.PlannedResource) []changedArgument {
	call := planned.Call
	v, err := call.DecodeValues()
	if err != nil {
		return nil
	}
	var arguments []changedArgument
	proposal := change.ProposedChange{Schema: v.Schema, Config: v.Config, Prior: v.Prior, Planned: v.Result, Legacy: call.Legacy}
	for _, d := range proposal.DifferencesThatCausePlannedChange() {
		replaces := planned.Replaced && compare.PathOverlapsAny(d.Path, call.Replace)
		arguments = append(arguments, changedArgument{Difference: d, planned: planned, written: compare.ValueAtPath(v.Config, d.Path), replaces: replaces})
	}
	// Make sure that the report mentions the replacement. If the provider attributes the replacement only to computed
	// attributes, no changed argument is marked as forcing it, so mark the first one.
	isForced := planned.Replaced && len(call.Replace) > 0
	if isForced && len(arguments) > 0 && !slices.ContainsFunc(arguments, func(a changedArgument) bool { return a.replaces }) {
		arguments[0].replaces = true
	}
	return arguments
}
