package search

import (
	"cmp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// MinimiseInputSet removes variable values from set for as long as isStillAcceptable returns true for the remaining
// values. It stops when no single further value can be removed.
func (p *EvaluatorWithAttemptLimit) MinimiseInputSet(set inputs.InputSet, isStillAcceptable func(inputs.InputSet) bool) inputs.InputSet {
	for chunk := (len(set) + 1) / 2; chunk > 0; {
		before := len(set)
		// Try first to remove the sample values that the check command made up. An error that can be reproduced without
		// them is more convincing, and may be reported at a higher severity.
		order := slices.Clone(set)
		slices.SortStableFunc(order, func(a, b *inputs.InputValueChoice) int { return cmp.Compare(b.Source, a.Source) })
		for removed := range slices.Chunk(order, chunk) {
			if smaller := set.Without(removed...); !p.mustStopEvaluating() && isStillAcceptable(smaller) {
				set = smaller
			}
		}
		if chunk > 1 || len(set) == before {
			chunk /= 2
		}
	}
	return set
}

// These penalties are used while searching for variable values with which an argument evaluates without error, so that
// the provider can validate it. The search prefers the values with the lowest total penalty. Each failed expression
// costs 1. costOfUnreached applies if the argument is not evaluated at all, as when its resource has `count = 0`.
// costOfRefused applies if a validation or precondition rejects the values.
const (
	costOfUnreached = 1 << 10
	costOfRefused   = 1 << 20
)

// weightedCountOfEvaluationErrors returns a penalty for one test, which is zero if the argument (node) was evaluated
// and nothing failed. The penalty is highest if the module rejected the variable values. It is lower if the argument
// was not evaluated, and lowest if only some expressions failed. If node is nil, it does not matter which arguments
// were evaluated.
func weightedCountOfEvaluationErrors(result *DeclarationEvaluationResult, node *eval.ExprOrBlockNode) int {
	switch {
	case result.Refused:
		return costOfRefused + len(result.RefusedBy)
	case node != nil && !result.DidEvaluateNode(node):
		return costOfUnreached
	}
	return len(result.Failures)
}

// AddInputsUntilArgumentEvaluates adds further variable values to set, until the given argument is evaluated and
// nothing fails. For example, it sets a second variable that a validation demands, or turns on the flag that a
// count depends on.
func (p *EvaluatorWithAttemptLimit) AddInputsUntilArgumentEvaluates(set inputs.InputSet, node *eval.ExprOrBlockNode) inputs.InputSet {
	costOf := func(candidate inputs.InputSet) (int, []*inputs.InputValueChoice) {
		result := p.Evaluate(candidate)
		obstacles := result.RefusedBy
		if !result.Refused && node != nil && !result.DidEvaluateNode(node) {
			obstacles = inputs.EnclosingBlockCountAndForEachNodes(node)
		}
		for _, failure := range result.Failures {
			obstacles = append(obstacles, failure.Node)
		}
		var remedies []*inputs.InputValueChoice
		for _, obstacle := range obstacles {
			remedies = append(remedies, p.space.InputValuesToTryForArgument(obstacle)...)
		}
		return weightedCountOfEvaluationErrors(result, node), remedies
	}
	set = p.addInputValuesThatReduceErrors(set, costOf)
	if filled, isAccepted := p.setEmptyInputsUntilValidationRulesPass(set); isAccepted {
		return p.addInputValuesThatReduceErrors(filled, costOf)
	}
	return set
}

// setEmptyInputsUntilValidationRulesPass helps with a condition that demands several inputs at once, where no single further
// value shows any progress. If conditions reject set, it gives a value to each empty input that they read. isAccepted
// is true if that satisfies them, and filled then has only those further values that are needed.
func (p *EvaluatorWithAttemptLimit) setEmptyInputsUntilValidationRulesPass(set inputs.InputSet) (filled inputs.InputSet, isAccepted bool) {
	var further inputs.InputSet
	for _, in := range p.space.DependenciesOfArgumentsAndBlocks(p.EvaluateDeclaration(nil, set).RefusedBy...).InputsRead() {
		choices := p.space.NonEmptyValuesToTry(in)
		if in.IsEmptyByDefault() && in.Type != cty.Bool && len(choices) > 0 && set.IsCompatibleWith(choices[0]) {
			further = further.CopyWithChoicesAdded(choices[0])
		}
	}
	accepts := func(further inputs.InputSet) bool {
		candidate := set.CopyWithChoicesAdded(further...)
		return (p.mayTry == nil || p.mayTry(candidate)) && !p.EvaluateDeclaration(nil, candidate).Refused
	}
	if len(further) < 2 || p.mustStopEvaluating() || !accepts(further) {
		return set, false
	}
	return set.CopyWithChoicesAdded(p.MinimiseInputSet(further, accepts)...), true
}

// maxRemedies limits the search for a variable value that makes an error go away. The method
// addInputValuesThatReduceErrors gives up after trying this many values in a row without any improvement.
const maxRemedies = 60

// addInputValuesThatReduceErrors extends a combination of variable values, one value at a time, to get rid of errors.
// For any combination, the callback costOf returns two things: a weighted count of the errors, and variable values that
// might fix those errors. The method adds the first of those values that lowers the count, and repeats until the count
// is zero or no value helps.
func (p *EvaluatorWithAttemptLimit) addInputValuesThatReduceErrors(
	set inputs.InputSet,
	costOf func(inputs.InputSet) (cost int, remedies []*inputs.InputValueChoice),
) inputs.InputSet {
	cost, remedies := costOf(set)
	tried := map[*inputs.InputValueChoice]bool{}
	for cost > 0 && len(remedies) > 0 && len(tried) < maxRemedies && !p.mustStopEvaluating() {
		remedy := remedies[0]
		remedies = remedies[1:]
		if tried[remedy] || remedy.IsEdgeCaseModuleNeverChecksFor() || !set.IsCompatibleWith(remedy) {
			continue
		}
		tried[remedy] = true
		if p.mayTry != nil && !p.mayTry(set.CopyWithChoicesAdded(remedy)) {
			continue
		}
		if lower, next := costOf(set.CopyWithChoicesAdded(remedy)); lower < cost {
			set = set.CopyWithChoicesAdded(remedy)
			cost, remedies = lower, next
			clear(tried)
		}
	}
	return set
}
