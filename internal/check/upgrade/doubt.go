package upgrade

import (
	"regexp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

const (
	// maxCallersPerQuestion limits how many callers are tried for one condition, one variable's type or one resource.
	maxCallersPerQuestion = 600
	// maxConfirmations limits how many callers are run through the whole earlier revision for one question.
	maxConfirmations = 8
)

// findInputsWithLeastDoubt returns the first of the callers who is affected, and with whom the earlier revision worked. It
// prefers a caller about whom there is no doubt. doubtOf says why a real caller may never pass such values, or returns "".
func (c *Comparison) findInputsWithLeastDoubt(
	callers []inputs.InputSet,
	isAffected func(inputs.InputSet) bool,
	doubtOf func(inputs.InputSet) issue.SeverityDowngradeReason,
) (best inputs.InputSet, doubt issue.SeverityDowngradeReason, exists bool) {
	confirmations := 0
	for _, caller := range callers {
		if confirmations == maxConfirmations || c.IsIncomplete() {
			break
		}
		if !isAffected(caller) {
			continue
		}
		caller = c.earlier.prober.AddInputsUntilArgumentEvaluates(caller, nil)
		if !c.isAcceptedByEarlierConditions(caller) || !isAffected(caller) {
			continue
		}
		doubtAbout := func(caller inputs.InputSet) issue.SeverityDowngradeReason {
			if usesGuessedStructureOfUntypedInput(caller) {
				return issue.GeneratedShape
			}
			return doubtOf(caller)
		}
		reason := doubtAbout(caller)
		if exists && reason != "" {
			continue
		}
		if confirmations++; !c.earlierRevisionHadNoError(caller) {
			continue
		}
		best = c.minimiseInputsThatShowChange(caller, func(smaller inputs.InputSet) bool {
			return isAffected(smaller) && (reason != "" || doubtAbout(smaller) == "")
		})
		doubt, exists = reason, true
		if doubt == "" {
			break
		}
	}
	return best, doubt, exists
}

// usesGuessedStructureOfUntypedInput reports whether the structure of one of a caller's values had to be guessed, because its type has `any`.
func usesGuessedStructureOfUntypedInput(caller inputs.InputSet) bool {
	return slices.ContainsFunc(caller, func(choice *inputs.InputValueChoice) bool {
		return choice.IsEdgeCaseModuleNeverChecksFor() && !choice.Value.Type().IsPrimitiveType() && choice.Input.TypeContainsDynamicType()
	})
}

// freeTextName matches the names of arguments for which an API accepts an ordinary word.
var freeTextName = regexp.MustCompile(`(^|_)(name|prefix|suffix|description|comment)$`)

// reasonGeneratedValuesMayBeUnrealistic returns a reason for doubt if one of the suspects has a made-up value, which the earlier revision
// handed to an API unchanged. The API may always have refused that value, so that the new check only fails sooner.
func (c *Comparison) reasonGeneratedValuesMayBeUnrealistic(caller inputs.InputSet, suspects []*inputs.ModuleInput) issue.SeverityDowngradeReason {
	for _, in := range suspects {
		value := c.earlier.space.ValueOfInput(in, caller)
		if !c.earlier.space.InputHasGeneratedValue(in, caller) || !value.Type().IsPrimitiveType() {
			continue
		}
		if c.earlier.space.NewGeneratedValueChoice(in, value).IsStringOutsideAllowedValues() {
			return issue.GeneratedValue
		}
		isOrdinaryWord := value.RawEquals(cty.StringVal(inputs.OrdinaryWord))
		for _, argument := range c.earlier.argumentsSentToAPI(in) {
			if !isOrdinaryWord || !freeTextName.MatchString(argument.Name) {
				return issue.MayNeverHaveWorked
			}
		}
	}
	return ""
}

// argumentsSentToAPI returns the arguments that get the value of an input unchanged, in the resources of providers that have
// an API. A provider whose provider block has no arguments is taken to have none. A map, such as tags, does not count.
func (r revisionUnderTest) argumentsSentToAPI(in *inputs.ModuleInput) (arguments []*eval.ExprOrBlockNode) {
	for _, object := range r.Module.Program.Objects {
		if object.ProviderSchema == nil || len(object.ProviderSchema.Fields) == 0 {
			continue
		}
		for node := range object.AllArgumentsAndNestedBlocks() {
			isPlainArgument := node.Role == eval.Argument && node.Field != nil && !node.Field.Type.IsMapType()
			if isPlainArgument && slices.ContainsFunc(r.space.DependenciesOfExpression(node).InputsPassedUnchanged(), in.IsNestedInOrEqualTo) {
				arguments = append(arguments, node)
			}
		}
	}
	return arguments
}

func downgradedToNoteIfInDoubt(found issue.Issue, doubt issue.SeverityDowngradeReason) issue.Issue {
	if doubt != "" {
		found.DowngradeSeverityToNote(doubt)
	}
	return found
}
