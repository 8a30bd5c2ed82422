// Package planrule finds the faults that no plan shows: the provider plans to keep, or to alter,
// what the configuration meant to change. Each rule is one file, and one line in rules.
package planrule

import (
	"context"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/change"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// Rule looks for one sort of fault.
type Rule interface {
	// Check is called for every argument of every plan, written or not, so it must be quick to
	// return nil. A loss at an argument in ignore_changes is dropped afterwards.
	Check(ctx context.Context, plan *ResourcePlan, argument change.Argument) *judge.Loss
}

// rules are tried in order, and the first loss at an argument is the one that is reported.
var rules = []Rule{
	removed{},
	emptied{},
	rounded{},
}

// ResourcePlan is one resource's plan, as a rule sees it.
type ResourcePlan struct {
	*change.Planned
	record.Values
	// Now is what this run writes, and Before what the previous apply wrote, if InHistory.
	Now, Before history.Written
	InHistory   bool

	asNew *cty.Value
}

// KeptLoss returns a loss if the resource has a value at an argument, and still has it after this
// run. Otherwise it returns nil.
func (p *ResourcePlan) KeptLoss(argument change.Argument, cause judge.Cause) *judge.Loss {
	old := compare.Follow(p.Prior, argument.Path)
	if p.Replaced || len(p.Call.Replace) > 0 || compare.IsDeeplyEmpty(old) || !keeps(p.Result, argument.Path, old) {
		return nil
	}
	if p.Apply != nil && !p.Apply.Failed {
		// A provider may plan to keep a value, and clear it all the same.
		if applied, err := p.Apply.Values(); err == nil && !keeps(applied.Result, argument.Path, old) {
			return nil
		}
	}
	return &judge.Loss{Call: p.Call, Kind: finding.NotApplied, Cause: cause, Path: argument.Path, Written: argument.Written, Stored: old, KeptOld: true}
}

// keeps reports whether an object has the old value at the path.
func keeps(object cty.Value, path cty.Path, old cty.Value) bool {
	value := compare.Follow(object, path)
	return value.IsWhollyKnown() && compare.Alike(old, value)
}

// AsNew returns what the provider would plan for a new object with this configuration, or null if
// it does not say. Schemas do not reveal defaults, but that plan does.
func (p *ResourcePlan) AsNew(ctx context.Context) cty.Value {
	if p.asNew == nil {
		p.asNew = &compare.Absent
		if provider, err := p.Call.Instance.Client(); err == nil {
			if plan, err := provider.Plan(ctx, client.Object{Type: p.Call.Type, Value: compare.Absent, Meta: p.Call.Meta}, p.Config, nil); err == nil {
				p.asNew = &plan.Planned
			}
		}
	}
	return *p.asNew
}
