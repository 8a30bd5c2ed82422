package upgrade

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// The check of a module makes up one ordinary word for nearly every string. Two revisions may treat that word alike and
// still differ for real values, so the comparison also tries the values in this file.

// maxCallersRespelled limits how many callers are tried again with other words.
const maxCallersRespelled = 40

// unusualEnding has the characters that a module is most likely to change when it builds a key.
const unusualEnding = "-A.b_c"

// distinctWord makes a word differ between the attributes of an object. place is the attribute's name, or "key".
func distinctWord(word, place string) string {
	return word + strings.ToLower(strings.ReplaceAll(place, "_", ""))
}

func unusualWord(word, _ string) string { return word + unusualEnding }

// withGeneratedStringsReplaced returns copies of the callers in which the made-up words inside collections are changed by respell.
func (c *Comparison) withGeneratedStringsReplaced(callers []inputs.InputSet, respell func(word, place string) string) (copies []inputs.InputSet) {
	for _, caller := range callers {
		respelled := slices.Clone(caller)
		values := c.earlier.space.VariableValuesPassedByModuleCaller(caller)
		for name, value := range values {
			if value.Type().IsPrimitiveType() || caller.HoldsSecret() || usesGuessedStructureOfUntypedInput(caller) {
				continue
			}
			if changed := respellWords(value, name, respell); !changed.RawEquals(respellWords(value, name, func(word, _ string) string { return word })) {
				variable := c.earlier.space.InputForRootVariable(c.earlier.byAddress["var."+name])
				respelled = slices.DeleteFunc(respelled, func(choice *inputs.InputValueChoice) bool { return choice.Input.IsNestedInOrEqualTo(variable) })
				respelled = respelled.CopyWithChoicesAdded(c.earlier.space.NewGeneratedValueChoice(variable, changed))
			}
		}
		if !slices.Equal(respelled, caller) && len(copies) < maxCallersRespelled {
			copies = append(copies, respelled)
		}
	}
	return copies
}

func respellWords(value cty.Value, place string, respell func(word, place string) string) cty.Value {
	switch {
	case value.RawEquals(cty.StringVal(inputs.OrdinaryWord)):
		return cty.StringVal(respell(inputs.OrdinaryWord, place))
	case !compare.IsKnownNonNull(value) || !value.CanIterateElements():
		return value
	case !value.Type().IsObjectType() && !value.Type().IsMapType():
		elements := value.AsValueSlice()
		for i, element := range elements {
			elements[i] = respellWords(element, place, respell)
		}
		return cty.TupleVal(elements)
	}
	entries := map[string]cty.Value{}
	for key, entry := range value.AsValueMap() {
		if key == inputs.OrdinaryWord {
			entries[respell(key, "key")] = respellWords(entry, "value", respell)
		} else {
			entries[key] = respellWords(entry, key, respell)
		}
	}
	return cty.ObjectVal(entries)
}

func (c *Comparison) hasUnusualWord(caller inputs.InputSet) bool {
	return slices.ContainsFunc(caller, func(choice *inputs.InputValueChoice) bool {
		return strings.Contains(choice.Value.GoString(), unusualEnding)
	})
}

// inputSetsWithPunctuationInStrings returns callers who each give one of the string inputs a word with one character that a pattern
// may have stopped allowing. The inputs belong to the current revision.
func (c *Comparison) inputSetsWithPunctuationInStrings(read []*inputs.ModuleInput) (callers []inputs.InputSet) {
	for _, in := range read {
		before := c.earlier.space.CounterpartOf(in)
		if before == nil || before.Type != cty.String {
			continue
		}
		for _, character := range []string{"-", "_", ".", "A", "1"} {
			word := cty.StringVal(inputs.OrdinaryWord + character + "a")
			callers = append(callers, c.earlier.Module.Start.Inputs.CopyWithChoicesAdded(c.earlier.space.NewGeneratedValueChoice(before, word)))
		}
	}
	return callers
}

// valuesOfOtherTypesFor returns values that an input's type allows in the earlier revision, and that a stricter type may not.
func (c *Comparison) valuesOfOtherTypesFor(in *inputs.ModuleInput) (choices []*inputs.InputValueChoice) {
	word := cty.StringVal(inputs.OrdinaryWord)
	if in.Type == cty.String {
		return append(choices, c.earlier.space.NewGeneratedValueChoice(in, word))
	}
	if in.Type == cty.DynamicPseudoType && in.Parent == nil && !in.Default.IsNull() && in.Default.Type().IsObjectType() {
		nested := cty.ObjectVal(map[string]cty.Value{inputs.OrdinaryWord: cty.TupleVal([]cty.Value{word})})
		return c.earlier.space.InputSetOfCaller(map[string]cty.Value{in.Name: nested}, inputs.Unexpected)
	}
	return nil
}
