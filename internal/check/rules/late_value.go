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

// lateValue finds a count or for_each that fails when a caller passes a string which is sensitive, or which is
// unknown until the apply, such as another resource's id.
//
// It is a warning if the string's content does not affect which instances exist, as with a tag's value behind `if
// v != null`. If the module needs the string to know its instances, it is a note.
var lateValue = Rule{
	Name:  finding.RuleLateValue,
	Doc:   "A `count` or `for_each` fails when a caller passes a string that is sensitive, or unknown until the apply.",
	check: checkUnknownOrSensitiveCountOrForEach,
}

// unknownOrSensitiveString is a kind of string that count and for_each may reject: one that is unknown until the
// apply, or one that is sensitive.
type unknownOrSensitiveString struct {
	// text is the placeholder that stands for such a string in an input set. state is the state of a count or
	// for_each that the string has broken.
	text  string
	state eval.ValueState
	// what and source are phrases for the finding's detail: what the string is, and where a caller gets one.
	what, source string
	// isUsual reports whether callers usually pass such a string to an input with this name, as they pass an
	// unknown string to subnet_id.
	isUsual func(name string) bool
}

var computedName = regexp.MustCompile(`(^|_)(id|arn|self_link)s?$`)

var restrictedValues = []unknownOrSensitiveString{
	{inputs.UnknownText, eval.Unknown, "unknown until the apply", "a resource in the same plan", computedName.MatchString},
	{inputs.SensitiveText, eval.Failed, "sensitive", "a sensitive variable or attribute", secretName.MatchString},
}

var secretName = regexp.MustCompile(`(^|_)(passwords?|passphrase|secrets?|token|private_key|secret_key|api_key)$`)

// checkUnknownOrSensitiveCountOrForEach reports a count or for_each that an unknown or sensitive string breaks. It
// returns only the most severe issue, since one change to the expression fixes them all.
func checkUnknownOrSensitiveCountOrForEach(target RuleTarget) []issue.Issue {
	repetition := target.Object.Repetition
	seed, reached := target.Coverage.FirstInputsThatEvaluateNode(repetition)
	if !reached {
		return nil
	}
	if whenOn, seen := target.Coverage.SmallestInputsGivingState(repetition, eval.Present); seen {
		seed = whenOn
	}
	var gravest []issue.Issue
	for _, in := range stringInputsReadBy(target, repetition) {
		for _, form := range restrictedValues {
			found, fails := form.issueWhenAssignedToInput(target, in, seed)
			if isGravest := gravest == nil || found.Severity.Rank() > gravest[0].Severity.Rank(); fails && isGravest {
				gravest = []issue.Issue{found}
			}
		}
	}
	return gravest
}

// issueWhenAssignedToInput gives an input an unknown or a sensitive string, and returns an issue if that breaks the
// count or for_each.
func (f unknownOrSensitiveString) issueWhenAssignedToInput(target RuleTarget, in *inputs.Input, seed inputs.InputSet) (issue.Issue, bool) {
	// Any value in a map, such as a tag, may be unknown, whatever the input is called.
	isMapValue := f.state == eval.Unknown && in.IsCollectionElement() && in.Parent.Type.IsMapType()
	values := target.Space.TwoDistinctChoices(in)
	isRealistic := isMapValue || f.isUsual(in.OwnOrCollectionName())
	if !isRealistic || values == nil || target.Prober.OutOfBudget() {
		return issue.Issue{}, false
	}
	repetition := target.Object.Repetition
	set := seed.With(target.Space.NewChoice(in, cty.StringVal(f.text)))
	keys, known := instanceKeys(target, seed.With(values[0]))
	if !known || !target.Prober.Evaluate(set).HasNodeInState(repetition, f.state) {
		return issue.Issue{}, false
	}
	found := newIssue(finding.EvalError, repetition, set, fmt.Sprintf("Invalid %s argument", repetition.Name),
		fmt.Sprintf("The plan fails if %s is %s, as it is when the caller takes it from %s.", in.Address(), f.what, f.source))
	found.Label = f.what
	found.Cause = in.Address() + " is " + f.what
	// Testing a variable or an id for null is a deliberate switch, so the module really needs that value in the
	// plan.
	isUnknownID := f.state == eval.Unknown && !isMapValue
	if in.Parent == nil || isUnknownID || len(keys) == 0 || changesInstanceKeys(target, in, seed, keys, values[1]) {
		found.DemoteToNote(issue.NeedsEarlyValue)
	}
	return found, true
}

func stringInputsReadBy(target RuleTarget, node *eval.Node) []*inputs.Input {
	var all []*inputs.Input
	for _, in := range target.Space.DependenciesOfExpression(node).InputsRead() {
		for _, part := range in.WithDescendants() {
			if part.HasStringType() && !slices.Contains(all, part) {
				all = append(all, part)
			}
		}
	}
	return all
}

// instanceKeys returns the instance keys that the resource or module call has under an input set, and whether they
// are known.
func instanceKeys(target RuleTarget, set inputs.InputSet) (keys []string, known bool) {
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

// changesInstanceKeys reports whether giving an input some other string changes which instances exist.
func changesInstanceKeys(target RuleTarget, in *inputs.Input, seed inputs.InputSet, keys []string, other *inputs.ValueChoice) bool {
	others := append(slices.Clone(in.Choices), other, target.Space.NewChoice(in, cty.StringVal("")))
	return slices.ContainsFunc(others, func(choice *inputs.ValueChoice) bool {
		otherKeys, known := instanceKeys(target, seed.With(choice))
		mayDiffer := !known || !slices.Equal(keys, otherKeys)
		return mayDiffer && !choice.Value.IsNull()
	})
}
