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

// IgnoreChangesLookup finds the ignore_changes paths of the resource that a recorded call to a provider refers to.
type IgnoreChangesLookup interface {
	// IgnoredByAnyBlock returns the ignore_changes paths of all the resource blocks that have the call's resource type.
	IgnoredByAnyBlock(*record.Call) []cty.Path
	// Ignored returns the ignore_changes paths of the resource that the call was about. certain is false if some of the
	// paths may belong to a similar resource instead. It can be slow.
	Ignored(*record.Call, record.DecodedCallValues) (paths []cty.Path, certain bool)
}

// ArgumentSafeToHashFunc reports whether a hash of a resource's top-level argument may be stored in the history file.
// It must return false for an argument that may be sensitive, and it must be safe for concurrent use.
type ArgumentSafeToHashFunc func(call *record.Call, argument string) bool

// PlanRuleResults holds the result of checking a run's plans for configured values that a provider silently ignores
// or alters.
type PlanRuleResults struct {
	Losses []judge.LostConfiguredValue
	// Gaps are the plans that could not be checked, each with the reason.
	Gaps []judge.UnverifiedResource
	// WithoutHistory counts the existing objects for which no earlier apply is recorded.
	WithoutHistory int

	changes   change.PlannedAndAppliedChanges
	history   *history.ApplyHistory
	ignoring  IgnoreChangesLookup
	mayHash   ArgumentSafeToHashFunc
	untouched history.RemoteObjectRecords

	mu sync.Mutex
	// stillSet maps each remote object to the arguments that the user set to an empty value, but whose old value the
	// provider kept. The history file records these arguments as still non-empty, so that later runs keep reporting the
	// problem until it is fixed.
	stillSet map[string][]string
	// ignoredEdits holds the top-level arguments whose edit the provider ignores, each as the object's key, a space and the
	// argument's name. The history gets no hash of them, so that later runs do not take the edit for applied.
	ignoredEdits sync.Map
}

// FindValuesIgnoredOrAlteredByPlans checks a run's plans with every rule of this package. The providers must still be
// running. mayHash says which arguments may be hashed into the history file, and is nil if the run does not write to
// that file.
func FindValuesIgnoredOrAlteredByPlans(
	ctx context.Context,
	changes change.PlannedAndAppliedChanges,
	applyHistory *history.ApplyHistory,
	ignoreChanges IgnoreChangesLookup,
	mayHash ArgumentSafeToHashFunc,
) *PlanRuleResults {
	r := &PlanRuleResults{changes: changes, history: applyHistory, ignoring: ignoreChanges, mayHash: mayHash, stillSet: map[string][]string{}}
	plans := make([]*planWithIgnoredOrAlteredValues, len(changes.Planned))
	for i, planned := range changes.Planned {
		plans[i] = &planWithIgnoredOrAlteredValues{PlannedResource: planned}
	}
	unknown := map[string]bool{}
	for i, err := range parallel.ForEach(runtime.GOMAXPROCS(0), plans, func(j *planWithIgnoredOrAlteredValues) error { return r.runRulesOnPlan(ctx, j) }) {
		if err != nil {
			r.Gaps = append(r.Gaps, judge.UnverifiedResource{Call: plans[i].Call, Reason: err})
		}
		r.Losses = append(r.Losses, plans[i].losses...)
		if _, known := applyHistory.ArgumentsSetByLastApply(plans[i].Key); plans[i].Key != "" && !known {
			unknown[plans[i].Key] = true
		}
	}
	r.WithoutHistory = len(unknown)
	return r
}

// planWithIgnoredOrAlteredValues holds the plan for one resource, and the configured values that the provider ignored
// or altered in that plan. To save memory it does not keep the decoded state and configuration, because a run can have
// tens of thousands of plans.
type planWithIgnoredOrAlteredValues struct {
	*change.PlannedResource
	losses []judge.LostConfiguredValue
}

func (r *PlanRuleResults) runRulesOnPlan(ctx context.Context, reviewed *planWithIgnoredOrAlteredValues) (err error) {
	if reviewed.Err != nil {
		return reviewed.Err
	}
	plan := &ResourcePlan{PlannedResource: reviewed.PlannedResource, history: r.history}
	if plan.DecodedCallValues, err = reviewed.Call.DecodeValues(); err != nil {
		return err
	}
	if !reviewed.Call.CreatesObject() {
		plan.Before, plan.InHistory = r.history.ArgumentsSetByLastApply(reviewed.Key)
		plan.Now = history.ListConfiguredArguments(plan.Schema, plan.Config, r.ignoring.IgnoredByAnyBlock(reviewed.Call))
	}
	ignored := sync.OnceValue(func() []cty.Path {
		paths, _ := r.ignoring.Ignored(reviewed.Call, plan.DecodedCallValues)
		return paths
	})
	var stillSet []string
	change.EachArgument(plan.Schema, plan.Config, func(argument change.Argument) {
		for _, loss := range runRulesOnArgumentUntilFirstProblem(ctx, plan, argument) {
			if compare.PathOverlapsAny(loss.Path, ignored()) {
				continue
			}
			reviewed.losses = append(reviewed.losses, loss)
			switch {
			case loss.LostValueCause == editIgnoredCause:
				r.ignoredEdits.Store(reviewed.Key+" "+compare.StepKey(loss.Path[0]).AsString(), true)
			case !loss.KeptOld || argument.IsUnsetInConfig() || !plan.Before.HasNonEmptyArgument(argument.Name):
			case len(loss.Path) > len(argument.Path):
				stillSet = append(stillSet, argument.WildcardPathOfMapEntries())
			default:
				stillSet = append(stillSet, argument.Name)
			}
		}
	})
	if reviewed.ExistsAndHasNoPlannedChange() {
		r.untouched.Add(
			reviewed.Key,
			plan.Now.WithArgumentsMarkedNonEmpty(stillSet...),
			r.history.HashResourceState(plan.Schema, plan.Prior),
			r.hashArgumentValuesForHistory(reviewed.Call, plan.DecodedCallValues, plan.Prior),
		)
	} else if len(stillSet) > 0 {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.stillSet[reviewed.Key] = append(r.stillSet[reviewed.Key], stillSet...)
	}
	return nil
}

// hashArgumentValuesForHistory returns the hashes to record in the history for a resource's configuration and for its
// state after the run. It returns nil if this run does not write to the history.
func (r *PlanRuleResults) hashArgumentValuesForHistory(call *record.Call, values record.DecodedCallValues, state cty.Value) *history.ArgumentValueHashes {
	if r.mayHash == nil {
		return nil
	}
	ignored := r.ignoring.IgnoredByAnyBlock(call)
	objectKey := record.RemoteObjectKey(call.Type, values.Schema, state)
	return r.history.HashArgumentValues(call.Instance.Provider.Version, values.Schema, values.Config, state, func(argument string) bool {
		// Do not hash an argument in ignore_changes, because Terraform replaces its configured value by the old one.
		_, isEditIgnored := r.ignoredEdits.Load(objectKey + " " + argument)
		return !isEditIgnored && !compare.PathOverlapsAny(cty.GetAttrPath(argument), ignored) && r.mayHash(call, argument)
	})
}

func runRulesOnArgumentUntilFirstProblem(ctx context.Context, plan *ResourcePlan, argument change.Argument) []judge.LostConfiguredValue {
	for _, rule := range rules {
		if losses := rule.Check(ctx, plan, argument); len(losses) > 0 {
			return losses
		}
	}
	return nil
}

// RecordSavedPlanInHistory stores in the history the resources that a saved plan leaves unchanged, because the apply of
// that plan will not mention them.
func (r *PlanRuleResults) RecordSavedPlanInHistory(planFile string) {
	r.history.RecordResourcesUnchangedBySavedPlan(planFile, &r.untouched)
}

// RecordApplyInHistory stores in the history which arguments an apply set. planFile is the saved plan that was applied,
// or "". failuresByObjectKey holds the changes that did not take effect, and may be nil.
func (r *PlanRuleResults) RecordApplyInHistory(succeeded bool, planFile string, failuresByObjectKey map[string][]history.FailedChange) {
	apply := history.ApplyOutcome{
		Completed: succeeded,
		PlanFile:  planFile,
		Applied:   &history.RemoteObjectRecords{},
		Untouched: &r.untouched,
		ReadBack:  failuresByObjectKey,
	}
	parallel.ForEach(runtime.GOMAXPROCS(0), slices.Concat(r.changes.Destroyed, r.changes.Applied), func(call *record.Call) error {
		v, err := call.DecodeValues()
		if err != nil || call.Failed {
			return err
		}
		if !call.DestroysObject() {
			key := record.RemoteObjectKey(call.Type, v.Schema, v.Result)
			written := history.ListConfiguredArguments(v.Schema, v.Config, r.ignoring.IgnoredByAnyBlock(call)).WithArgumentsMarkedNonEmpty(r.stillSet[key]...)
			apply.Applied.Add(key, written, r.history.HashResourceState(v.Schema, v.Result), r.hashArgumentValuesForHistory(call, v, v.Result))
		}
		before := record.RemoteObjectKey(call.Type, v.Schema, v.Prior)
		r.mu.Lock()
		defer r.mu.Unlock()
		apply.Ended = append(apply.Ended, before)
		return nil
	})
	r.history.RecordApply(apply)
}
