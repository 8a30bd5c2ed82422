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

// lateValue finds a count or for_each that fails when a caller passes a string which is unknown until
// the apply, such as another resource's id, or a string which is sensitive.
//
// It is a warning if the string decides nothing, as a tag's value behind `if v != null` does not.
// If the module needs the string to know its instances, it is a note.
var lateValue = Rule{
	Name:  finding.RuleLateValue,
	Doc:   "A `count` or `for_each` fails when a caller passes a string that is sensitive, or unknown until the apply.",
	check: checkLateValue,
}

// lateForm is a form that a string can take in a real call.
type lateForm struct {
	// text stands for the form in a set of inputs, and state is how it leaves a count or for_each.
	text  string
	state eval.State
	// what and source word the finding.
	what, source string
	// isUsual reports whether callers usually pass an input of that name in this form.
	isUsual func(name string) bool
}

var computedName = regexp.MustCompile(`(^|_)(id|arn|self_link)s?$`)

var lateForms = []lateForm{
	{inputs.UnknownText, eval.Unknown, "unknown until the apply", "a resource in the same plan", computedName.MatchString},
	{inputs.SensitiveText, eval.Failed, "sensitive", "a sensitive variable or attribute", secretName.MatchString},
}

var secretName = regexp.MustCompile(`(^|_)(passwords?|passphrase|secrets?|token|private_key|secret_key|api_key)$`)

// checkLateValue returns at most one issue, the gravest, since one change to the expression mends all.
func checkLateValue(target Target) []issue.Issue {
	repetition := target.Object.Repetition
	seed, reached := target.Coverage.Seed(repetition)
	if !reached {
		return nil
	}
	if whenOn, seen := target.Coverage.Example(repetition, eval.Present); seen {
		seed = whenOn
	}
	var gravest []issue.Issue
	for _, in := range stringsRead(target, repetition) {
		for _, form := range lateForms {
			found, fails := form.try(target, in, seed)
			if fails && (gravest == nil || found.Severity.Rank() > gravest[0].Severity.Rank()) {
				gravest = []issue.Issue{found}
			}
		}
	}
	return gravest
}

// try returns the issue that arises when the input takes this form, if one does.
func (f lateForm) try(target Target, in *inputs.Input, seed inputs.Set) (issue.Issue, bool) {
	named := in
	for named.IsElement() {
		named = named.Parent
	}
	// The values of a map, such as tags, come from anywhere.
	isMapValue := f.state == eval.Unknown && in.IsElement() && in.Parent.Type.IsMapType()
	values := target.Space.Distinct(in)
	if !isMapValue && !f.isUsual(named.Name) || values == nil || target.Prober.OutOfBudget() {
		return issue.Issue{}, false
	}
	repetition := target.Object.Repetition
	set := seed.With(target.Space.NewChoice(in, cty.StringVal(f.text)))
	keys, known := instanceKeys(target, seed.With(values[0]))
	if !known || !target.Prober.Evaluate(set).Shows(repetition, f.state) {
		return issue.Issue{}, false
	}
	found := newIssue(finding.EvalError, repetition, set, fmt.Sprintf("Invalid %s argument", repetition.Name),
		fmt.Sprintf("The plan fails if %s is %s, as it is when the caller takes it from %s.", in.Address(), f.what, f.source))
	found.Label, found.Cause = f.what, in.Address()+" is "+f.what
	// An id that is tested for null is a switch: it decides something by being there at all.
	isSwitch := in.Parent == nil || f.state == eval.Unknown && !isMapValue
	if isSwitch || len(keys) == 0 || changesKeys(target, in, seed, keys, values[1]) {
		found.Demote(issue.NeedsEarlyValue)
	}
	return found, true
}

func stringsRead(target Target, node *eval.Node) []*inputs.Input {
	var all []*inputs.Input
	for _, in := range target.Space.OfExpression(node).Reads() {
		for _, part := range in.WithDescendants() {
			if part.IsText() && !slices.Contains(all, part) {
				all = append(all, part)
			}
		}
	}
	return all
}

// instanceKeys returns the keys of the target's instances, and whether they are known.
func instanceKeys(target Target, set inputs.Set) (keys []string, known bool) {
	for _, visit := range target.Prober.Evaluate(set).Visits {
		if visit.Node != target.Object.Repetition {
			continue
		}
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

// changesKeys reports whether some other string for an input gives other instances.
func changesKeys(target Target, in *inputs.Input, seed inputs.Set, keys []string, other *inputs.Choice) bool {
	others := append(slices.Clone(in.Choices), other, target.Space.NewChoice(in, cty.StringVal("")))
	return slices.ContainsFunc(others, func(choice *inputs.Choice) bool {
		otherKeys, known := instanceKeys(target, seed.With(choice))
		return !choice.Value.IsNull() && (!known || !slices.Equal(keys, otherKeys))
	})
}
