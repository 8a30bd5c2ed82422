// Package planrule finds faults that Terraform's plan output hides: the provider plans to keep an argument's old value,
// or plans a value other than the configured one. To add a rule, implement the Rule interface in a new file, and add
// the new type to the list named rules.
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

// Rule detects one kind of silent fault in a provider's plan.
type Rule interface {
	// Check examines one argument in a resource's plan. It returns a description of each problem if the provider ignores
	// or alters the configured value, and otherwise nil. Check must be fast, because it is called for every argument of
	// every plan. It need not handle ignore_changes, because the caller discards the results for ignored arguments.
	Check(ctx context.Context, plan *ResourcePlan, argument change.Argument) []judge.LostConfiguredValue
}

// rules lists the checks that are run on each argument of a plan, in order of precedence. If several of them find a
// problem with the same argument, only the first rule's problems are reported.
var rules = []Rule{
	removedArgumentKeepsValueRule{},
	emptiedArgumentKeepsValueRule{},
	emptiedMapEntryKeepsValueRule{},
	largeNumberRoundedRule{},
	editedDocumentKeepsValueRule{},
	movedBlockInheritsValueRule{},
}

// ResourcePlan is the input of a rule: the provider's plan for one resource, with the names of the arguments that are
// set now and that were set at the previous apply.
type ResourcePlan struct {
	*change.PlannedResource
	record.DecodedCallValues
	// Now lists the arguments that this run's configuration sets. Before lists those that the previous apply set,
	// and is valid only if InHistory is true.
	Now, Before history.ConfiguredArgumentNames
	InHistory   bool

	history *history.ApplyHistory
	asNew   *cty.Value
}

// DetectProviderKeepingOldValue returns the data for a finding if the argument had a non-empty value before this
// run, and the provider keeps that value. Otherwise it returns nil.
func (p *ResourcePlan) DetectProviderKeepingOldValue(argument change.Argument, cause judge.LostValueCause) []judge.LostConfiguredValue {
	old := compare.ValueAtPath(p.Prior, argument.Path)
	if p.Replaced || len(p.Call.Replace) > 0 || compare.HasOnlyNullOrZeroValues(old) || !hasOldValueAtPath(p.Result, argument.Path, old) {
		return nil
	}
	if p.Apply != nil && !p.Apply.Failed {
		// The provider planned to keep the argument's old value, but may still have cleared it during the apply. Report
		// nothing if the state after the apply no longer has the old value.
		if applied, err := p.Apply.DecodeValues(); err == nil && !hasOldValueAtPath(applied.Result, argument.Path, old) {
			return nil
		}
	}
	return []judge.LostConfiguredValue{{Call: p.Call, Kind: finding.NotApplied, LostValueCause: cause, Path: argument.Path, Written: argument.Written, Stored: old, KeptOld: true}}
}

// hasOldValueAtPath reports whether the attribute at path in a resource's state or planned state is known and equals
// the value old.
func hasOldValueAtPath(object cty.Value, path cty.Path, old cty.Value) bool {
	value := compare.ValueAtPath(object, path)
	return value.IsWhollyKnown() && compare.EqualIgnoringUnknownAndEmpty(old, value)
}

// PlanAsIfCreatingResource returns the state that the provider would plan if it had to create this resource from
// scratch, or null if that plan fails. The result reveals the default values of the arguments, which provider schemas
// do not include.
func (p *ResourcePlan) PlanAsIfCreatingResource(ctx context.Context) cty.Value {
	if p.asNew == nil {
		p.asNew = &compare.Absent
		if provider, err := p.Call.Instance.Client(); err == nil {
			if plan, err := provider.Plan(ctx, client.ResourceState{Type: p.Call.Type, Value: compare.Absent, Meta: p.Call.Meta}, p.Config, nil); err == nil {
				p.asNew = &plan.Planned
			}
		}
	}
	return *p.asNew
}
