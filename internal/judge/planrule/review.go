package planrule

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/change"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// IgnoreChangesLookup finds the ignore_changes paths of the resource behind a provider call.
type IgnoreChangesLookup interface {
	// IgnoredByAnyBlock returns the paths that any resource of the call's type ignores.
	IgnoredByAnyBlock(*record.Call) []cty.Path
	// Ignored returns the paths that the call's own resource may ignore. It can be slow.
	Ignored(*record.Call, record.DecodedCallValues) (paths []cty.Path, certain bool)
}

// MayHash reports whether history may keep a hash of one top-level argument of the resource behind a provider call.
// It must return false for an argument that may be sensitive, and be safe for concurrent use.
type MayHash func(call *record.Call, argument string) bool

// Review holds the silent faults that the rules found in a run's plans.
type Review struct {
	Losses []judge.Loss
	// Gaps are the plans that could not be checked, each with the reason.
	Gaps []judge.Gap
	// WithoutHistory counts the existing objects for which no earlier apply is recorded.
	WithoutHistory int

	changes   change.RunChanges
	history   *history.History
	ignoring  IgnoreChangesLookup
	mayHash   MayHash
	untouched history.Objects

	mu sync.Mutex
	// stillSet holds, by object key, the emptied arguments that kept their old value. The history records them as
	// still set, so that they are reported again until they are fixed.
	stillSet map[string][]string
}

// ReviewPlans applies every rule to a run's plans. The providers must still be running.
// mayHash is nil for a run that adds nothing to the history.
func ReviewPlans(ctx context.Context, changes change.RunChanges, past *history.History, ignoring IgnoreChangesLookup, mayHash MayHash) *Review {
	r := &Review{changes: changes, history: past, ignoring: ignoring, mayHash: mayHash, stillSet: map[string][]string{}}
	plans := make([]*planWithLosses, len(changes.Planned))
	for i, planned := range changes.Planned {
		plans[i] = &planWithLosses{PlannedResource: planned}
	}
	unknown := map[string]bool{}
	for i, err := range parallel.Each(runtime.GOMAXPROCS(0), plans, func(j *planWithLosses) error { return r.applyRules(ctx, j) }) {
		if err != nil {
			r.Gaps = append(r.Gaps, judge.Gap{Call: plans[i].Call, Reason: err})
		}
		r.Losses = append(r.Losses, plans[i].losses...)
		if _, known := past.ArgumentsSetBefore(plans[i].Key); plans[i].Key != "" && !known {
			unknown[plans[i].Key] = true
		}
	}
	r.WithoutHistory = len(unknown)
	return r
}

// planWithLosses is a plan with the lost values that the rules found in it. It does not keep the plan's decoded
// values, because a run can have tens of thousands of plans.
type planWithLosses struct {
	*change.PlannedResource
	losses []judge.Loss
}

func (r *Review) applyRules(ctx context.Context, j *planWithLosses) (err error) {
	if j.Err != nil {
		return j.Err
	}
	plan := &ResourcePlan{PlannedResource: j.PlannedResource}
	if plan.DecodedCallValues, err = j.Call.Values(); err != nil {
		return err
	}
	if !j.Call.CreatesObject() {
		plan.Before, plan.InHistory = r.history.ArgumentsSetBefore(j.Key)
		plan.Now = history.WrittenIn(plan.Schema, plan.Config, r.ignoring.IgnoredByAnyBlock(j.Call))
	}
	ignored := sync.OnceValue(func() []cty.Path {
		paths, _ := r.ignoring.Ignored(j.Call, plan.DecodedCallValues)
		return paths
	})
	var stillSet []string
	change.EachArgument(plan.Schema, plan.Config, func(argument change.Argument) {
		loss := firstLoss(ctx, plan, argument)
		if loss == nil || compare.OverlapsAny(loss.Path, ignored()) {
			return
		}
		j.losses = append(j.losses, *loss)
		if loss.KeptOld && !argument.IsUnwritten() && plan.Before.Sets(argument.Name) {
			stillSet = append(stillSet, argument.Name)
		}
	})
	if j.ExistsAndWasLeftAlone() {
		r.untouched.Add(j.Key, plan.Now.WithSet(stillSet...), r.history.StateHash(plan.Schema, plan.Prior), r.hashValues(j.Call, plan.DecodedCallValues, plan.Prior))
	} else if len(stillSet) > 0 {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.stillSet[j.Key] = append(r.stillSet[j.Key], stillSet...)
	}
	return nil
}

// hashValues returns the hashes of a call's configuration and of the state that the run leaves, or nil if none are kept.
func (r *Review) hashValues(call *record.Call, values record.DecodedCallValues, state cty.Value) *history.ValueHashes {
	if r.mayHash == nil {
		return nil
	}
	ignored := r.ignoring.IgnoredByAnyBlock(call)
	return r.history.HashValues(call.Instance.Provider.Version, values.Schema, values.Config, state, func(argument string) bool {
		// For an ignored argument, the engine puts the old value into the configuration.
		return !compare.OverlapsAny(cty.GetAttrPath(argument), ignored) && r.mayHash(call, argument)
	})
}

func firstLoss(ctx context.Context, plan *ResourcePlan, argument change.Argument) *judge.Loss {
	for _, rule := range rules {
		if loss := rule.Check(ctx, plan, argument); loss != nil {
			return loss
		}
	}
	return nil
}

// RecordPlan stores in the history the resources that a saved plan leaves unchanged, because the apply of that
// plan will not mention them.
func (r *Review) RecordPlan(planFile string) { r.history.RecordPlan(planFile, &r.untouched) }

// RecordApply stores in the history which arguments an apply set. planFile is the saved plan that was applied, or
// "". readBack holds the failed changes by object, and may be nil.
func (r *Review) RecordApply(completed bool, planFile string, readBack map[string][]history.Failure) {
	apply := history.Apply{Completed: completed, PlanFile: planFile, Applied: &history.Objects{}, Untouched: &r.untouched, ReadBack: readBack}
	parallel.Each(runtime.GOMAXPROCS(0), slices.Concat(r.changes.Destroyed, r.changes.Applied), func(call *record.Call) error {
		v, err := call.Values()
		if err != nil || call.Failed {
			return err
		}
		if !call.DestroysObject() {
			key := record.RemoteObjectKey(call.Type, v.Schema, v.Result)
			written := history.WrittenIn(v.Schema, v.Config, r.ignoring.IgnoredByAnyBlock(call)).WithSet(r.stillSet[key]...)
			apply.Applied.Add(key, written, r.history.StateHash(v.Schema, v.Result), r.hashValues(call, v, v.Result))
		}
		before := record.RemoteObjectKey(call.Type, v.Schema, v.Prior)
		r.mu.Lock()
		defer r.mu.Unlock()
		apply.Ended = append(apply.Ended, before)
		return nil
	})
	r.history.RecordApply(apply)
}
