package inputs

import (
	"iter"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
)

// markInputsSecret is called for an expression whose value is sensitive. It marks as secret every variable or attribute
// whose content or keys may end up in that value.
func (o *exprDataflow) markInputsSecret() {
	whole := dataflowComputedFrom(o)
	if whole.holdsKeys {
		whole.from = union(whole.from, whole.sizes)
	}
	for _, in := range whole.from {
		in.secret = true
	}
}

// replaceSecrets returns a copy of a variable's value, in which each secret or unknown part is replaced by the result
// of calling replace on that part.
//
// A value is secret if its name or content looks like a secret, or if any entry of inputsOfValue is marked as secret.
// inputsOfValue lists the ways in which the module can refer to the value. For example, the entry "a" of the map
// var.users is both var.users["a"] and var.users[*].
func replaceSecrets(inputsOfValue inputList, name string, value cty.Value, secrets *redact.Secrets, replace func(*ModuleInput, cty.Value) cty.Value) cty.Value {
	if funcs.CannotHoldSecret(value) {
		return value
	}
	in := inputsOfValue[0]
	isMarked := slices.ContainsFunc(inputsOfValue, func(in *ModuleInput) bool { return in.secret })
	if isMarked || !value.IsKnown() || nameOrValueLooksSecret(name, value, secrets) {
		return replace(in, value)
	}
	return in.transformElementsAndAttributes(value, func(part *ModuleInput, key string, element cty.Value) cty.Value {
		if secrets.AnySecretOrFragmentAppearsIn(key) {
			replace(part, cty.StringVal(key))
			return cty.NilVal
		}
		parts := inputList{part}
		for _, whole := range inputsOfValue {
			parts = append(parts, whole.childrenMatchingKey(key)...)
		}
		if isListSetOrTuple(value.Type()) {
			key = name
		}
		return replaceSecrets(parts, key, element, secrets, replace)
	})
}

func nameOrValueLooksSecret(name string, value cty.Value, secrets *redact.Secrets) bool {
	if value.Type() != cty.String {
		return false
	}
	return redact.NameLooksSecret(name) || redact.NamesSuggestCredential(name) || redact.HoldsCredential(value) ||
		secrets.AnySecretOrFragmentAppearsIn(value.AsString())
}

func (in *ModuleInput) childrenMatchingKey(key string) inputList {
	return slices.DeleteFunc(inputList{in.children[key], in.children[anyElement]}, func(part *ModuleInput) bool { return part == nil })
}

// RegisterSecretsInVariableValue registers as secrets the parts of a variable's value that flow into something
// sensitive, such as a password argument.
func (s *SearchSpace) RegisterSecretsInVariableValue(variableName string, value cty.Value, secrets *redact.Secrets) {
	if root := s.roots[s.module.Objects["var."+variableName]]; root != nil {
		root.registerSecretsInValue(value, secrets)
	}
}

func (in *ModuleInput) registerSecretsInValue(value cty.Value, secrets *redact.Secrets) {
	switch {
	case in.secret:
		secrets.AddAllValuesAndMapKeysAsSecrets(value)
	case value.IsKnown() && !value.IsNull():
		in.transformElementsAndAttributes(value, func(_ *ModuleInput, key string, element cty.Value) cty.Value {
			for _, part := range in.childrenMatchingKey(key) {
				part.registerSecretsInValue(element, secrets)
			}
			return element
		})
	}
}

// NewInputSetWithSecretsUnredacted converts the user's variable values into an InputSet (a combination of values to
// test the module with). Secrets keep their real values. Each entry that holds a secret gets Secret = true, so that
// reports can leave it out.
func (s *SearchSpace) NewInputSetWithSecretsUnredacted(values map[string]cty.Value, secrets *redact.Secrets) InputSet {
	var set InputSet
	for root, value := range s.iterateVariablesWithValues(values) {
		choice := &InputValueChoice{Input: root, Value: value, Source: Supplied}
		replaceSecrets(inputList{root}, root.Name, value, secrets, func(_ *ModuleInput, part cty.Value) cty.Value {
			choice.Secret = true
			return part
		})
		if !root.choiceKeepsDefaultValue(choice) {
			set = set.CopyWithChoicesAdded(s.assignChoiceID(choice))
		}
	}
	return set
}

// HoldsSecret reports whether any variable value in the set holds a secret that the user gave.
func (s InputSet) HoldsSecret() bool {
	return slices.ContainsFunc(s, func(choice *InputValueChoice) bool { return choice.Secret })
}

// VariableValuesWithoutSecrets returns those variable values of the set that may be shown in a report, and the sorted
// names of the variables that are left out because they hold a secret.
func (s *SearchSpace) VariableValuesWithoutSecrets(set InputSet, secrets *redact.Secrets) (shown map[string]cty.Value, hiddenNames []string) {
	shown = s.VariableValuesPassedByModuleCaller(set)
	for root, value := range s.iterateVariablesWithValues(maps.Clone(shown)) {
		if set.choicesForInputAndNestedInputs(root).HoldsSecret() || holdsKnownSecret(value, secrets) {
			hiddenNames = append(hiddenNames, root.Name)
			delete(shown, root.Name)
		}
	}
	return shown, hiddenNames
}

// holdsKnownSecret reports whether a value contains a string that is registered as a secret, such as a password that
// was copied from a variable's default. It ignores tfwitness's own standard sample strings, such as "example", even if
// the user's password happens to equal one of them.
func holdsKnownSecret(value cty.Value, secrets *redact.Secrets) bool {
	for _, part := range cty.DeepValues(value) {
		if part.Type() == cty.String && compare.IsKnownNonNull(part) && !isBuiltInSampleString(part.AsString()) &&
			secrets.AnyWholeSecretAppearsIn(part.AsString()) {
			return true
		}
	}
	return false
}

// iterateVariablesWithValues takes a map from variable names to values. In order of name, it yields each variable's
// ModuleInput together with that variable's value. It skips names that the root module does not declare.
func (s *SearchSpace) iterateVariablesWithValues(values map[string]cty.Value) iter.Seq2[*ModuleInput, cty.Value] {
	return func(yield func(*ModuleInput, cty.Value) bool) {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if root := s.roots[s.module.Objects["var."+name]]; root != nil && !yield(root, values[name]) {
				return
			}
		}
	}
}
