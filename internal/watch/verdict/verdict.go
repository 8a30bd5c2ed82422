// Package verdict says why a change is in a plan. It sees the stored state, the refreshed state,
// the configuration and the plan, and makes no call of its own.
package verdict

import (
	"runtime"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/change"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/watch/origin"
	"github.com/tfwitness/tfwitness/internal/watch/relate"
)

// Plan is a run's plan, with all that a verdict can draw on.
type Plan struct {
	Tree      *config.Tree
	Calls     []*record.Call
	Changes   change.RunChanges
	History   *history.History
	Origins   *origin.Resolver
	Relations *relate.Index

	// configured returns the history.ConfigurationMark of every resource in the plan.
	configured func() map[string]bool
}

// argument is one changed argument of one resource.
type argument struct {
	compare.Difference
	planned *change.Planned
	written cty.Value
	// stored is the value in the state before the refresh. It is Have if there was no refresh.
	stored   cty.Value
	replaces bool
}

func (a argument) loss(kind finding.Kind, cause judge.Cause) judge.Loss {
	return judge.Loss{
		Call: a.planned.Call, Kind: kind, Cause: cause, Path: a.Path, Missing: a.Missing,
		Written: a.written, Planned: a.Want, Stored: a.Have, Replaces: a.replaces,
	}
}

// spelling says how the stored value differs from the written one, if it is the same value in another spelling.
func (a argument) spelling() spelling.Kind {
	if a.written.IsNull() {
		return ""
	}
	kind, _ := spelling.Compare(a.Want, a.Have)
	return kind
}

// Repeats returns the changes that were applied before and did not hold.
func (p Plan) Repeats() []judge.Loss {
	p.configured = sync.OnceValue(p.configurationMarks)
	failedBefore := slices.DeleteFunc(slices.Clone(p.Changes.Planned), func(planned *change.Planned) bool { return !p.History.HasFailures(planned.Key) })
	losses, _ := judgeEach(failedBefore, nil, func(a argument) (judge.Loss, bool) { return p.repeat(a) })
	for _, read := range p.Changes.Gone {
		if p.vanishedBefore(read) && len(p.Origins.Of(read).Blocks) > 0 {
			losses = append(losses, judge.Loss{Call: read, Kind: finding.PerpetualDiff, Cause: goneAgain, Stored: compare.Absent, Written: compare.Absent})
		}
	}
	return losses
}

// All returns a verdict on every change, and a gap for each plan that cannot be read.
func (p Plan) All() ([]judge.Loss, []judge.Gap) {
	p.configured = sync.OnceValue(p.configurationMarks)
	refresh := p.Changes.MatchReadsToPlans(p.Calls)
	losses, gaps := judgeEach(p.Changes.Planned, refresh.Reads, func(a argument) (judge.Loss, bool) { return p.verdictOn(a), true })
	losses = append(losses, p.wholeResources(refresh)...)
	p.findCauses(losses)
	return losses, gaps
}

// judgeEach passes every changed argument of the existing resources to judge. reads may be nil.
func judgeEach(plans []*change.Planned, reads map[*change.Planned]*record.Call, decide func(argument) (judge.Loss, bool)) ([]judge.Loss, []judge.Gap) {
	type judged struct {
		*change.Planned
		losses []judge.Loss
	}
	var changed []*judged
	for _, planned := range plans {
		if !planned.Call.Creates() && !planned.NoOp {
			changed = append(changed, &judged{Planned: planned})
		}
	}
	errs := parallel.Each(runtime.GOMAXPROCS(0), changed, func(j *judged) error {
		arguments, err := changedArguments(j.Planned, reads[j.Planned])
		for _, a := range arguments {
			if loss, found := decide(a); found {
				j.losses = append(j.losses, loss)
			}
		}
		return err
	})
	var losses []judge.Loss
	var gaps []judge.Gap
	for i, j := range changed {
		losses = append(losses, j.losses...)
		if errs[i] != nil {
			gaps = append(gaps, judge.Gap{Call: j.Call, Reason: errs[i]})
		}
	}
	return losses, gaps
}

func changedArguments(planned *change.Planned, read *record.Call) ([]argument, error) {
	call := planned.Call
	v, err := call.Values()
	if err != nil {
		return nil, err
	}
	stored := v.Prior
	if read != nil && read.Prior != read.Result {
		if before, err := read.Values(); err == nil {
			stored = compare.FillBlocks(v.Schema, before.Prior)
		}
	}
	var arguments []argument
	replaces := false
	for _, d := range (change.Proposal{Schema: v.Schema, Config: v.Config, Prior: v.Prior, Planned: v.Result, Legacy: call.Legacy}).CausingDifferences() {
		a := argument{Difference: d, planned: planned, written: compare.Follow(v.Config, d.Path), stored: compare.Follow(stored, d.Path)}
		a.replaces = planned.Replaced && compare.OverlapsAny(d.Path, call.Replace)
		arguments = append(arguments, a)
		replaces = replaces || a.replaces
	}
	// The provider may name a computed attribute as what forces the replacement.
	if len(arguments) > 0 && planned.Replaced && len(call.Replace) > 0 && !replaces {
		arguments[0].replaces = true
	}
	return arguments, nil
}

// verdictOn gives the first verdict that fits.
func (p Plan) verdictOn(a argument) judge.Loss {
	if loss, repeats := p.repeat(a); repeats {
		return loss
	}
	if !a.written.IsWhollyKnown() {
		return a.loss(finding.Pending, unknownYet)
	}
	if a.Class == compare.Unknown {
		return a.loss(finding.Pending, computedAnew)
	}
	if kind := a.spelling(); kind != "" {
		loss := a.loss(finding.PerpetualDiff, otherSpelling)
		loss.Spelling = kind
		return loss
	}
	drifted := !compare.Alike(a.stored, a.Have) && compare.Alike(a.Want, a.stored)
	// A written value that the state did not hold either is an edit, whoever else has the old one.
	onlyRemoves := compare.IsEmpty(a.written) || a.Missing == nil && hasMoreElements(a.Have, a.Want)
	if rivals := p.rivals(a, true); len(rivals) > 0 && (drifted || onlyRemoves) {
		loss := a.loss(finding.PerpetualDiff, managedTwice)
		loss.Rivals = rivals
		return loss
	}
	if drifted {
		return a.loss(finding.Drift, drift)
	}
	return a.loss(finding.Pending, edit)
}

func hasMoreElements(have, want cty.Value) bool {
	return compare.IsKnownNonNull(have) && compare.IsKnownNonNull(want) && have.CanIterateElements() && want.CanIterateElements() && have.LengthInt() > want.LengthInt()
}

// rivals with strict returns only those that are made for the very thing in dispute.
func (p Plan) rivals(a argument, strict bool) []*record.Call {
	dispute := relate.Dispute{Call: a.planned.Call, Path: a.Path, Wanted: a.Want, Found: a.Have, Unwritten: a.written.IsNull()}
	return slices.DeleteFunc(p.Relations.OverwrittenBy(dispute), func(rival *record.Call) bool { return strict && !relate.ManagesSameThing(dispute, rival) })
}
