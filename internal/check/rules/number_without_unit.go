package rules

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// numberWithoutUnit finds an input whose type keeps every caller from writing a duration. Many providers do not validate such
// an argument, so only the API refuses it. The evidence is the provider's own documentation of the argument.
var numberWithoutUnit = Rule{
	Name:  finding.RuleNumberWithoutUnit,
	Doc:   "An input of type `number` is passed to an argument that the provider documents as needing a unit.",
	check: applyCheckToEachArgumentAndBlock(checkNumberPassedWhereUnitIsNeeded),
}

var (
	// demandsUnit matches documentation which says that a duration ends in a unit, such as "terminated by 's'".
	demandsUnit = regexp.MustCompile(`(?i)(terminated (by|with)|ending (with|in)|ends? (with|in)|followed by|suffix(ed)?( with| by)?)( an?| the)? ["'` + "`" + `](ms|s|m|h)["'` + "`" + `]`)
	// mayLeaveOutUnit matches documentation which suggests that a plain number works too.
	mayLeaveOutUnit = regexp.MustCompile(`(?i)optional(ly)? (unit|suffix|followed)|or (as )?(an? )?(integer|number)|without (a )?(unit|suffix)|no (unit|suffix)`)
)

func checkNumberPassedWhereUnitIsNeeded(target RuleTarget, node *eval.ExprOrBlockNode) []issue.Issue {
	field := node.Field
	if node.Role != eval.Argument || field == nil || field.Type != cty.String {
		return nil
	}
	passed := target.Space.DependenciesOfExpression(node).InputsPassedUnchanged()
	at := slices.IndexFunc(passed, func(in *inputs.ModuleInput) bool { return in.Type == cty.Number })
	if at < 0 || !demandsUnit.MatchString(field.Description) || mayLeaveOutUnit.MatchString(field.Description) {
		return nil
	}
	seed, reached := target.Coverage.FirstInputsThatReachedArgument(node)
	if !reached || target.isAlreadyReported(func(found issue.Issue) bool { return found.Node == node }) {
		return nil
	}
	in := passed[at]
	found := newWarningAtArgumentOrBlock(
		finding.InvalidValue, node, target.addNonEmptyValueForInput(seed, in),
		fmt.Sprintf("%s is a number, but %s needs a unit", in.Address(), node.Path),
		fmt.Sprintf("The provider's documentation of the argument says %q. A number cannot have a unit, so no caller can give a valid value. "+
			"Declare the input as a string, or add the unit in the module.", demandsUnit.FindString(field.Description)),
	)
	found.Label = "number without unit"
	found.Cause = "numbers without unit in " + in.Variable.Address
	return []issue.Issue{found}
}
