package search

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// failsForEveryValueOfDeclaredType reports whether the failing expression would fail for every value that its
// variables' types allow. Only a few sample values can be tested, so the function can return true only for an error that
// does not depend on a value's content. For any other error it returns false, because some untested value might work.
func (c severityClassifier) failsForEveryValueOfDeclaredType(found issue.Issue, failing inputs.ExpressionDependencies) bool {
	// An untyped input that was not given cannot have caused the error, and giving it would only test another input.
	suspects := slices.DeleteFunc(slices.Clone(failing.InputsRead()), func(in *inputs.ModuleInput) bool {
		whole := c.space.ValueOfInput(c.space.InputForRootVariable(in.Variable), found.Inputs)
		return in.TypeContainsDynamicType() && whole == cty.NilVal && len(found.Inputs) > 0
	})
	// The check command tests a map variable with only a few fixed sample keys, such as "example". If the failing
	// expression converts those keys to numbers or bools, then the error might not occur with a different key.
	mayBeAboutKey := failing.MayContainKeysOfMapInput() && failedConversion.MatchString(found.Messages[0])
	isIndependentOfContent := isCausedByVariableType(found, failing) || lookupKeyCanNeverMatchInstanceKeys(found, failing)
	if !isIndependentOfContent || mayBeAboutKey {
		return false
	}
	if slices.ContainsFunc(suspects, (*inputs.ModuleInput).TypeContainsDynamicType) {
		return isForEachOverWrongType(found) && !c.faultVanishesWithOtherInputStructure(found, failing)
	}
	for _, suspect := range slices.Concat(failing.InputsWithGeneratedValue(found.Inputs), suspects) {
		for _, choice := range c.space.NonEmptyValuesToTry(suspect, replacementValuesSuggestedByError(found.Fault)...) {
			if c.prober.mustStopEvaluating() {
				return false
			}
			result := c.prober.reevaluateToReproduceFault(found.Fault, found.Inputs.CopyWithChoicesAdded(choice))
			isSwitch := choice.Value.Type() == cty.Bool && !slices.Contains(failing.InputsFlowingIntoValue(), suspect)
			if _, remains := result.findFault(found.FaultKey); !remains && !isSwitch && faultyExpressionWasEvaluated(found, result) {
				return false
			}
		}
	}
	return true
}

// faultyExpressionWasEvaluated reports whether the faulty argument or block was evaluated. For a for_each over the wrong type, a value that
// only makes the for_each empty does not count, because then nothing arrives in the block.
func faultyExpressionWasEvaluated(found issue.Issue, result *DeclarationEvaluationResult) bool {
	return slices.ContainsFunc(result.ResultsPerInstanceOf(found.Node), func(visit eval.ExprOrBlockResult) bool {
		return !isForEachOverWrongType(found) || visit.State != eval.Absent && visit.State != eval.Failed
	})
}

func isForEachOverWrongType(found issue.Issue) bool {
	return found.Summary == "Invalid dynamic for_each value" && !found.IsCausedByNullValue()
}

// faultVanishesWithOtherInputStructure reports whether a for_each that reads an input of type `any` would make a block, if that input had
// some other structure.
func (c severityClassifier) faultVanishesWithOtherInputStructure(found issue.Issue, failing inputs.ExpressionDependencies) bool {
	hasTried := false
	for _, suspect := range failing.InputsFlowingIntoValue() {
		if suspect.Type != cty.DynamicPseudoType || c.space.ValueOfInput(suspect, found.Inputs) == cty.NilVal {
			continue
		}
		hasTried = true
		for _, shape := range c.space.SamplesOfEveryShape(suspect) {
			result := c.prober.Evaluate(found.Inputs.WithoutValuesForNestedInputsOf(suspect).CopyWithChoicesAdded(shape))
			if c.prober.mustStopEvaluating() || faultyExpressionWasEvaluated(found, result) {
				return true
			}
		}
	}
	return !hasTried
}

var failedConversion = regexp.MustCompile(`\ba (number|bool) is required|to (a )?(number|bool)`)

// contentFreeErrors matches the evaluation errors that do not depend on a value's content. Most are about a value's type.
// The text to match is the diagnostic's summary, followed by ": " and the diagnostic's detail.
var contentFreeErrors = regexp.MustCompile(`^(Incorrect attribute value type|Invalid dynamic for_each value|Invalid for_each (set )?argument` +
	`|Iteration over non-iterable|Invalid template interpolation value|Inconsistent conditional result types|Invalid operand` +
	`|Invalid value for input variable|Invalid index: (This value does not have any indices|Elements of a set|.*not by numeric index|.*a number is required)` +
	`|Invalid function argument: .*(requires a|required|must have the same type|too many arguments)` +
	`|Error in function call: .*not enough arguments|(Not enough|Too many) function arguments)`)

func isCausedByVariableType(found issue.Issue, failing inputs.ExpressionDependencies) bool {
	if found.Reporter == issue.ByProvider {
		// The provider rejected an argument's value. Blame the variable's declared type if the variable is a number and
		// the argument is a string, because no number can be a valid duration, ARN or keyword.
		wantsText := found.Node.Field != nil && found.Node.Field.Type == cty.String
		onlyNumbers := !slices.ContainsFunc(failing.InputsFlowingIntoValue(), func(in *inputs.ModuleInput) bool { return in.Type != cty.Number })
		return found.Kind == finding.InvalidValue && wantsText && onlyNumbers && len(failing.InputsPassedUnchanged()) > 0
	}
	if found.Summary == "Unsupported attribute" {
		// The expression read an attribute that an object does not have. If the object comes from a variable, the
		// variable's declared type lacks the attribute, so the type is the cause. If the object may come from a
		// resource or from a function such as jsondecode, its attributes do not depend on any variable's type.
		return !failing.MayComeFromFunctionOrResource()
	}
	return contentFreeErrors.MatchString(found.Summary + ": " + found.Messages[0])
}

// lookupKeyCanNeverMatchInstanceKeys reports whether an expression failed to find an instance of a resource or a module, although
// the key that it looked for and the instances' keys are made from the same text. An example is
// aws_subnet.a["${each.key}-a"], where the instances have the keys "${key}_a". No value of that text can help.
func lookupKeyCanNeverMatchInstanceKeys(found issue.Issue, failing inputs.ExpressionDependencies) bool {
	if found.Summary != "Invalid index" || !isComputedIndexIntoInstances(found.Node, found.Culprit) {
		return false
	}
	var sources []*inputs.ModuleInput
	for _, in := range failing.InputsRead() {
		isText := in.Type == cty.String || in.Type == cty.Number
		if isText || in.Type.IsMapType() {
			sources = append(sources, in)
		}
	}
	return len(sources) == 1 && !failing.ReadsSeveralCollectionVariables()
}

func isComputedIndexIntoInstances(node *eval.ExprOrBlockNode, brackets hcl.Range) (found bool) {
	_ = hclsyntax.VisitAll(node.Expr, func(part hclsyntax.Node) hcl.Diagnostics {
		index, isIndex := part.(*hclsyntax.IndexExpr)
		if !isIndex || index.BracketRange != brackets {
			return nil
		}
		if collection, isReference := index.Collection.(*hclsyntax.ScopeTraversalExpr); isReference {
			object, ref := node.Owner.Module.ResolveReference(collection.Traversal)
			found = object != nil && object.Repetition != nil && object.Repetition.Role == eval.ForEach && len(ref.Rest) == 0
		}
		return nil
	})
	return found
}

// shortTexts are tried in place of a made-up string, beside the samples of each format. They get past a limit on the length.
var shortTexts = []string{"a", "A", "1"}

// providerRefusesTextThatModuleAddsToInput reports whether a provider refuses a string because of the text that the module puts around
// a made-up value, as in "${each.key}:queue". The evidence is that the provider accepts the made-up value on its own,
// and refuses the module's string whichever sample stands in the value's place.
func (c severityClassifier) providerRefusesTextThatModuleAddsToInput(found issue.Issue, failing inputs.ExpressionDependencies) bool {
	isRefusedText := found.Reporter == issue.ByProvider && found.Kind == finding.InvalidValue &&
		found.Value != cty.NilVal && compare.IsKnownNonNull(found.Value) && found.Value.Type() == cty.String
	if !isRefusedText {
		return false
	}
	text := found.Value.AsString()
	madeUp := slices.DeleteFunc(failing.GeneratedStringsInInputs(found.Inputs), func(sample string) bool { return !strings.Contains(text, sample) })
	leavesPartEmpty := len(failing.OptionalInputsLeftUnset(found.Inputs)) > 0
	if len(madeUp) != 1 || madeUp[0] == text || leavesPartEmpty || !c.prober.providerAcceptsAnotherString(found, madeUp[0]) {
		return false
	}
	return !slices.ContainsFunc(slices.Concat(shortTexts, inputs.SampleStringOfEachFormat()), func(other string) bool {
		return c.prober.providerAcceptsAnotherString(found, strings.ReplaceAll(text, madeUp[0], other))
	})
}

// providerAcceptsAnotherString reports whether the provider would accept text in place of the string that it refused.
func (p *EvaluatorWithAttemptLimit) providerAcceptsAnotherString(found issue.Issue, text string) (isAccepted bool) {
	for _, body := range p.Evaluate(found.Inputs).Bodies {
		holdsRefusedValue := slices.ContainsFunc(body.Visits, func(visit eval.ExprOrBlockResult) bool {
			return visit.Node == found.Node && visit.Value.RawEquals(found.Value)
		})
		if holdsRefusedValue && p.err == nil {
			isAccepted, p.err = p.validator.AcceptsAnotherStringForArgument(p.ctx, p.Target, body, found.Fault, text)
			break
		}
	}
	return isAccepted
}
