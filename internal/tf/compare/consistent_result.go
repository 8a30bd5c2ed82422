package compare

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
)

// InconsistentPathsAfterApply returns the attribute paths at which the result of an apply differs from its plan in a
// way that makes Terraform stop with "Provider produced inconsistent result after apply". Unlike Diff, it treats null
// and an empty value as different.
//
// Terraform tolerates all such differences from a provider that uses the legacy SDK's type system.
func InconsistentPathsAfterApply(schema *protocol.BlockSchema, planned, result cty.Value) []cty.Path {
	return inconsistentPathsInValue(nil, NullBlocksToEmpty(schema, planned), NullBlocksToEmpty(schema, result))
}

func inconsistentPathsInValue(path cty.Path, planned, result cty.Value) []cty.Path {
	var consistent bool
	switch t := planned.Type(); {
	case t == cty.DynamicPseudoType:
		consistent = true
	case len(result.Type().TestConformance(t)) > 0:
		consistent = false
	case !planned.IsKnown():
		consistent = !contradictsUnknownValueRefinements(planned, result)
	case planned.IsNull() || !IsKnownNonNull(result):
		consistent = planned.IsNull() && result.IsNull()
	case t.IsPrimitiveType():
		consistent = planned.Equals(result).True()
	case t.IsSetType():
		consistent = isAppliedSetConsistentWithPlan(planned.AsValueSlice(), result.AsValueSlice())
	default:
		return inconsistentPathsInElements(path, planned, result)
	}
	if consistent {
		return nil
	}
	return []cty.Path{path}
}

// inconsistentPathsInElements compares a planned list, tuple, map or object with the applied one, element by element.
// It returns the attribute paths at which the applied value contradicts the plan.
func inconsistentPathsInElements(path cty.Path, planned, result cty.Value) []cty.Path {
	if planned.LengthInt() != result.LengthInt() {
		return []cty.Path{path}
	}
	var inconsistent []cty.Path
	for key, part := range planned.Elements() {
		if planned.Type().IsMapType() && result.HasIndex(key).False() {
			return []cty.Path{path}
		}
		step := PathStepForKey(planned, key)
		inconsistent = append(inconsistent, inconsistentPathsInValue(AppendPathStep(path, step), part, valueAtStep(result, step))...)
	}
	return inconsistent
}

// isAppliedSetConsistentWithPlan compares the elements of a set in the plan with its elements after the apply. It
// reports whether every element on each side matches some element on the other. The applied set may be smaller, because
// two planned elements with unknown parts may turn out to be equal.
func isAppliedSetConsistentWithPlan(planned, result []cty.Value) bool {
	if len(result) > len(planned) {
		return false
	}
	explained := make([]bool, len(result))
	for _, element := range planned {
		found := false
		for i, outcome := range result {
			if len(inconsistentPathsInValue(nil, element, outcome)) == 0 {
				found = true
				explained[i] = true
			}
		}
		if !found {
			return false
		}
	}
	return !slices.Contains(explained, false)
}
