package fix

import (
	"context"
	"errors"
	"slices"
)

// trialResult is the result of testing a set of fixes by running `terraform plan` on the edited configuration.
type trialResult struct {
	plan *ExplainedPlan
	// harm describes an unwanted side effect of the tested fixes, such as a failing plan or a newly planned
	// replacement. It is empty if the fixes had no side effect.
	harm string
	// inVain holds the fixes that did not work: Terraform still plans the change that they were meant to remove.
	inVain []fixGroup
}

// findProvenFixes tests the candidate fixes with `terraform plan`. It returns the fixes that together remove their
// unwanted changes without side effects, and the plan that was made with those fixes in place.
//
// It first tests all the candidates in one plan. If that plan shows a side effect, it finds the first fix responsible
// by binary search, drops that fix, and tests the rest again. So one bad fix among 200 costs nine more plans.
func (r *fixRun) findProvenFixes(ctx context.Context, current *ExplainedPlan, candidates []fixGroup) (verified []fixGroup, planWithFixes *ExplainedPlan, _ error) {
	// harmless is the number of fixes, from the start of the candidates list, that are known to have no side effects
	// when made together. harmlessResult holds the result of the plan that tested those fixes.
	harmless := 0
	harmlessResult := trialResult{plan: current}
	for {
		result := harmlessResult
		var err error
		if harmless < len(candidates) {
			result, err = r.tryFixes(ctx, current, candidates)
		}
		switch {
		case err != nil:
			return nil, nil, err
		case result.harm == "" && len(result.inVain) == 0:
			return candidates, result.plan, nil
		case result.harm == "":
			for _, group := range result.inVain {
				r.refuse(group, "the plan still has the change after the proposed edit")
			}
			candidates = slices.DeleteFunc(slices.Clone(candidates), r.isRefused)
			harmless = 0
			harmlessResult = trialResult{plan: current}
			continue
		}
		harmful := len(candidates)
		for harmful-harmless > 1 {
			middle := (harmless + harmful) / 2
			partial, err := r.tryFixes(ctx, current, candidates[:middle])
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
		r.refuse(candidates[harmless], result.harm)
		candidates = slices.Delete(slices.Clone(candidates), harmless, harmless+1)
	}
}

func (r *fixRun) refuse(group fixGroup, reason string) {
	for _, fix := range group {
		r.refusals[fix.Key] = reason
	}
}

func (r *fixRun) isRefused(group fixGroup) bool { return r.refusals[group[0].Key] != "" }

// tryFixes tests a set of fixes. It writes their edits to the configuration files, runs `terraform plan`, and restores
// the files. It then compares the new plan with the current one.
func (r *fixRun) tryFixes(ctx context.Context, current *ExplainedPlan, groups []fixGroup) (trialResult, error) {
	if err := r.Journal.Write(fileChangesFor(current, groups)); err != nil {
		return trialResult{}, err
	}
	next, planErr := r.plan(ctx, len(groups))
	if err := r.Journal.UndoLast(); err != nil {
		return trialResult{}, err
	}
	if errors.Is(planErr, ErrPlanFailed) {
		return trialResult{harm: "the plan fails with the proposed edit"}, nil
	}
	if planErr != nil {
		return trialResult{}, planErr
	}
	proof := newPlanComparison(current.Explanation, next.Plan, fixesIn(groups))
	result := trialResult{plan: next, harm: proof.findUnintendedChange()}
	for _, group := range groups {
		// The fixes in a group all make the same text edit, for different resource instances. Treat the whole group as
		// failed if the unwanted change is still planned for any of those instances.
		if slices.ContainsFunc(fixesIn([]fixGroup{group}), proof.isChangeStillPlanned) {
			result.inVain = append(result.inVain, group)
		}
	}
	return result, nil
}
