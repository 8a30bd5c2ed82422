package fix

import (
	"context"
	"errors"
	"slices"
)

// trialResult is what one plan has shown about a set of fixes.
type trialResult struct {
	plan *ExplainedPlan
	// harm says what the edits have done to the plan that they were not meant to. It is empty if they did no harm.
	harm string
	// inVain holds the fixes whose change is still in the plan.
	inVain []fixGroup
}

// findProvenFixes returns the candidates that pass their proof together, and the plan that proves them.
//
// It first tries all of them in one plan. If that plan shows harm, it finds the first harmful fix by bisection, drops it,
// and tries all the rest again. So one bad fix among 200 costs nine more plans.
func (r *fixRun) findProvenFixes(ctx context.Context, current *ExplainedPlan, candidates []fixGroup) ([]fixGroup, *ExplainedPlan, error) {
	// The first `harmless` candidates are known to do no harm together, and harmlessResult is the trial that showed it.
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

// tryFixes makes the edits, plans, and undoes the edits again.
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
		// One edit for many instances is worth keeping only if it works for all of them.
		if slices.ContainsFunc(fixesIn([]fixGroup{group}), proof.isChangeStillPlanned) {
			result.inVain = append(result.inVain, group)
		}
	}
	return result, nil
}
