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

// lateValue finds a count or for_each that fails when a caller passes a string which is sensitive, or which is unknown
// until the apply, such as another resource's id.
//
// The issue is a warning if the string's content does not affect which instances exist, as when a for_each only filters
// out the tags whose value is null. If the module really needs the string to decide which instances exist, the issue
// gets the lowest severity, "note".
var lateValue = Rule{
	Name:  finding.RuleLateValue,
	Doc:   "A `count` or `for_each` fails when a caller passes a string that is sensitive, or unknown until the apply.",
	check: checkUnknownOrSensitiveCountOrForEach,
}

// unknownOrSensitiveString is a kind of string that count and for_each may reject: one that is unknown until the
// apply, or one that is sensitive.
type unknownOrSensitiveString struct {
	// text is the placeholder that a test assigns to a variable to simulate an unknown or a sensitive string, such as
	// "(known after apply)". state is the result of a count or for_each that such a string breaks: eval.Unknown for an
	// unknown string, and eval.Failed for a sensitive one.
	text  string
	state eval.ValuePresence
	// The two fields below fill in this sentence in the report: "The plan fails if var.x is WHAT, as it is
	// when the caller takes it from SOURCE." An example of WHAT is "sensitive".
	what, source string
	// isUsual reports whether callers commonly pass this kind of string to an input with the given name. For example,
	// callers commonly pass an unknown string to subnet_id.
	isUsual func(name string) bool
}

var computedName = regexp.MustCompile(`(^|_)(id|arn|self_link)s?$`)

var restrictedValues = []unknownOrSensitiveString{
	{inputs.UnknownText, eval.Unknown, "unknown until the apply", "a resource in the same plan", computedName.MatchString},
	{inputs.SensitiveText, eval.Failed, "sensitive", "a sensitive variable or attribute", secretName.MatchString},
}

var secretName = regexp.MustCompile(`(^|_)(passwords?|passphrase|secrets?|token|private_key|secret_key|api_key)$`)

// checkUnknownOrSensitiveCountOrForEach reports a count or for_each that an unknown or sensitive string breaks. If
// several inputs can break it, only the most severe issue is returned, since one change to the expression fixes
// all of them.
func checkUnknownOrSensitiveCountOrForEach(target RuleTarget) []issue.Issue {
	repetition := target.Object.Repetition
	seed, reached := target.Coverage.FirstInputsThatReachedArgument(repetition)
	if !reached {
		return nil
	}
	if whenOn, seen := target.Coverage.SmallestInputsThatSetOrUnsetArgument(repetition, eval.Present); seen {
		seed = whenOn
	}
	var gravest []issue.Issue
	for _, in := range stringInputsReadBy(target, repetition) {
		for _, form := range restrictedValues {
			found, fails := form.checkIfBreaksCountOrForEach(target, in, seed)
			if isGravest := gravest == nil || found.Severity.Rank() > gravest[0].Severity.Rank(); fails && isGravest {
				gravest = []issue.Issue{found}
			}
		}
	}
	return gravest
}

// checkIfBreaksCountOrForEach sets one variable or attribute to an unknown or a sensitive string, and returns an issue
// if that breaks the count or for_each of the resource or module call being checked.
func (f unknownOrSensitiveString) checkIfBreaksCountOrForEach(target RuleTarget, in *inputs.ModuleInput, baseInputs inputs.InputSet) (issue.Issue, bool) {
	// A value in a map, such as a tag's value, can realistically be unknown during the plan, whatever the name of the
	// map variable is.
	isMapValue := f.state == eval.Unknown && in.IsCollectionElement() && in.Parent.Type.IsMapType()
	values := target.Space.TwoDistinctSampleValues(in)
	isRealistic := isMapValue || f.isUsual(in.NameOrEnclosingCollectionName())
	if !isRealistic || values == nil || target.Prober.ReachedAttemptLimit() {
		return issue.Issue{}, false
	}
	repetition := target.Object.Repetition
	set := baseInputs.CopyWithChoicesAdded(target.Space.NewGeneratedValueChoice(in, cty.StringVal(f.text)))
	keys, known := evaluateCountOrForEachKeys(target, baseInputs.CopyWithChoicesAdded(values[0]))
	if !known || !target.Prober.Evaluate(set).AnyInstanceOfArgumentHasPresence(repetition, f.state) {
		return issue.Issue{}, false
	}
	found := newWarningAtArgumentOrBlock(finding.EvalError, repetition, set, fmt.Sprintf("Invalid %s argument", repetition.Name),
		fmt.Sprintf("The plan fails if %s is %s, as it is when the caller takes it from %s.", in.Address(), f.what, f.source))
	found.Label = f.what
	found.Cause = in.Address() + " is " + f.what
	// The if statement below lowers the issue's severity when the module really needs the string during the plan, to
	// decide which instances exist. One such case is a count or for_each that depends on an unknown id, as in
	// `var.vpc_id == null ? 0 : 1`. Another is one that depends on a whole variable, and not on one of its
	// elements or attributes.
	isUnknownID := f.state == eval.Unknown && !isMapValue
	if in.Parent == nil || isUnknownID || len(keys) == 0 || otherInputValueChangesInstanceKeys(target, in, baseInputs, keys, values[1]) {
		found.DowngradeSeverityToNote(issue.NeedsEarlyValue)
	}
	return found, true
}

func stringInputsReadBy(target RuleTarget, node *eval.ExprOrBlockNode) []*inputs.ModuleInput {
	var all []*inputs.ModuleInput
	for _, in := range target.Space.DependenciesOfExpression(node).InputsRead() {
		for _, part := range in.SelfAndAllNestedInputs() {
			if part.HasStringType() && !slices.Contains(all, part) {
				all = append(all, part)
			}
		}
	}
	return all
}

// evaluateCountOrForEachKeys evaluates the count or for_each of a resource or module call with the variable values in
// set. It returns the resulting instance keys, and whether those keys are known.
func evaluateCountOrForEachKeys(target RuleTarget, set inputs.InputSet) (keys []string, known bool) {
	for _, visit := range target.Prober.Evaluate(set).ResultsPerInstanceOf(target.Object.Repetition) {
		if visit.State == eval.Unknown || visit.State == eval.Failed {
			return nil, false
		}
		known = true
		if value := visit.Value.Value; value.CanIterateElements() {
			for key := range value.Elements() {
				keys = append(keys, key.AsString())
			}
		} else if visit.State != eval.Absent {
			keys = append(keys, value.GoString())
		}
	}
	return keys, known
}

// otherInputValueChangesInstanceKeys reports whether setting a variable or attribute to some other string changes which
// instances a count or for_each creates.
func otherInputValueChangesInstanceKeys(
	target RuleTarget,
	in *inputs.ModuleInput,
	baseInputs inputs.InputSet,
	originalKeys []string,
	otherValue *inputs.InputValueChoice,
) bool {
	others := append(slices.Clone(in.Choices), otherValue, target.Space.NewGeneratedValueChoice(in, cty.StringVal("")))
	return slices.ContainsFunc(others, func(choice *inputs.InputValueChoice) bool {
		otherKeys, known := evaluateCountOrForEachKeys(target, baseInputs.CopyWithChoicesAdded(choice))
		mayDiffer := !known || !slices.Equal(originalKeys, otherKeys)
		return mayDiffer && !choice.Value.IsNull()
	})
}
