package fix

import (
	"context"
	"errors"
	"slices"
)

// resultOfPlanningWithFixes is the result of testing a set of fixes by running `terraform plan` on the edited
// configuration.
type resultOfPlanningWithFixes struct {
	plan *PlanWithCausesAndFindings
	// harm describes an unwanted side effect of the tested fixes, such as a failing plan or a newly planned
	// replacement. It is empty if the fixes had no side effect.
	harm string
	// inVain holds the fixes that did not work: Terraform still plans the change that they were meant to remove.
	inVain []fixesWithIdenticalEdits
}

// findFixesVerifiedByPlan tests the candidate fixes with `terraform plan`. It returns the fixes that together remove their
// unwanted changes without side effects, and the plan that was made with those fixes in place.
//
// It first tests all the candidates in one plan. If that plan shows a side effect, it finds the first fix responsible
// by binary search, drops that fix, and tests the rest again. So one bad fix among 200 costs nine more plans.
func (r *fixCommandRun) findFixesVerifiedByPlan(ctx context.Context, current *PlanWithCausesAndFindings, candidates []fixesWithIdenticalEdits) (verified []fixesWithIdenticalEdits, planWithFixes *PlanWithCausesAndFindings, _ error) {
	// harmless is the number of fixes, from the start of the candidates list, that are known to have no side effects
	// when made together. harmlessResult holds the result of the plan that tested those fixes.
	harmless := 0
	harmlessResult := resultOfPlanningWithFixes{plan: current}
	for {
		result := harmlessResult
		var err error
		if harmless < len(candidates) {
			result, err = r.planWithFixesThenUndoEdits(ctx, current, candidates)
		}
		switch {
		case err != nil:
			return nil, nil, err
		case result.harm == "" && len(result.inVain) == 0:
			return candidates, result.plan, nil
		case result.harm == "":
			for _, group := range result.inVain {
				r.markFixesAsRejected(group, "the plan still has the change after the proposed edit")
			}
			candidates = slices.DeleteFunc(slices.Clone(candidates), r.areFixesMarkedAsRejected)
			harmless = 0
			harmlessResult = resultOfPlanningWithFixes{plan: current}
			continue
		}
		harmful := len(candidates)
		for harmful-harmless > 1 {
			middle := (harmless + harmful) / 2
			partial, err := r.planWithFixesThenUndoEdits(ctx, current, candidates[:middle])
			switch {
			case err != nil:
				return nil, nil, err
			case partial.harm == "":
				harmless = middle
				harmlessResult = partial
			default:
				harmful = middle
				result = partial
			}
		}
		r.markFixesAsRejected(candidates[harmless], result.harm)
		candidates = slices.Delete(slices.Clone(candidates), harmless, harmless+1)
	}
}

func (r *fixCommandRun) markFixesAsRejected(group fixesWithIdenticalEdits, reason string) {
	for _, fix := range group {
		r.refusals[fix.Key] = reason
	}
}

func (r *fixCommandRun) areFixesMarkedAsRejected(group fixesWithIdenticalEdits) bool {
	return r.refusals[group[0].Key] != ""
}

// planWithFixesThenUndoEdits tests a set of fixes. It writes their edits to the configuration files, runs `terraform
// plan`, and restores the files. It then compares the new plan with the current one.
func (r *fixCommandRun) planWithFixesThenUndoEdits(ctx context.Context, current *PlanWithCausesAndFindings, groups []fixesWithIdenticalEdits) (resultOfPlanningWithFixes, error) {
	if err := r.Journal.WriteUndoableEdits(groupEditsOfFixesByFile(current, groups)); err != nil {
		return resultOfPlanningWithFixes{}, err
	}
	next, planErr := r.runTerraformPlan(ctx, len(groups))
	if err := r.Journal.UndoLastBatchOfEdits(); err != nil {
		return resultOfPlanningWithFixes{}, err
	}
	if errors.Is(planErr, ErrPlanFailed) {
		return resultOfPlanningWithFixes{harm: "the plan fails with the proposed edit"}, nil
	}
	if planErr != nil {
		return resultOfPlanningWithFixes{}, planErr
	}
	proof := newPlanComparison(current.Explanation, next.Plan, flattenFixGroups(groups))
	result := resultOfPlanningWithFixes{plan: next, harm: proof.describeFirstSideEffectOfFixes()}
	for _, group := range groups {
		// The fixes in a group all make the same text edit, for different resource instances. Treat the whole group as
		// failed if the unwanted change is still planned for any of those instances.
		if slices.ContainsFunc(flattenFixGroups([]fixesWithIdenticalEdits{group}), proof.fixFailedToRemovePlannedChange) {
			result.inVain = append(result.inVain, group)
		}
	}
	return result, nil
}
