package rules

import (
	"fmt"

	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// blockPerKey finds a for_each that lacks its brackets. The input is one set of settings, whose keys the module reads by name,
// but the for_each makes a block for each of those keys.
var blockPerKey = Rule{
	Name:     finding.RuleBlockPerKey,
	Doc:      "A dynamic block that is allowed only once is repeated for each key of a map of settings.",
	rootOnly: true,
	check:    applyCheckToEachArgumentAndBlock(checkBlockRepeatedForEachSetting),
}

func checkBlockRepeatedForEachSetting(target RuleTarget, block *eval.ExprOrBlockNode) []issue.Issue {
	seed, reached := target.Coverage.FirstInputsThatReachedArgument(block)
	if block.Role != eval.DynamicBlock || !reached || referencesDynamicBlockIterator(block, block.Children) {
		return nil
	}
	for _, settings := range target.Space.DependenciesOfExpression(block).InputsPassedUnchanged() {
		keys := settings.KeysThatModuleReadsByName()
		if len(keys) < 2 {
			continue
		}
		withOneKey := seed.WithoutValuesForNestedInputsOf(settings).CopyWithChoicesAdded(target.Space.SampleWithKeys(settings, keys[:1]))
		withTwoKeys := withOneKey.CopyWithChoicesAdded(target.Space.SampleWithKeys(settings, keys[:2]))
		fault, fails := faultThatCertainlyOccursIn(target, block, withTwoKeys)
		if !fails || fault.Kind != finding.InvalidValue || !evaluatesWithoutError(target, block, withOneKey) {
			continue
		}
		fault.Messages = append(fault.Messages, fmt.Sprintf(
			"for_each makes one block for each key of %s, so it fails as soon as a caller sets two of the keys that the module reads. "+
				"Put the map into a list, as in [%[1]s], to make a single block.", settings.Address()))
		return []issue.Issue{{Fault: fault, Object: target.Object, Inputs: withTwoKeys, Severity: finding.Warning}}
	}
	return nil
}
