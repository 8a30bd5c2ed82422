package check

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// userGivenTexts has an entry for each string, number and map key in the variable values that the user gave in a
// variable file, an option or the environment. The entry is true if the text must be kept out of reports, and false if
// the text may be shown because the module's source code contains it anyway.
type userGivenTexts map[textInVariableValue]bool

// textInVariableValue is one string, number or map key in the value of a variable.
type textInVariableValue struct{ variable, text string }

// collectUserValues returns the variable values that the user gave, and registers them for redaction.
func (m *loadedModule) collectUserValues(appearsInModuleSource func(text string) bool) userGivenTexts {
	given := userGivenTexts{}
	for _, assignment := range slices.Concat(m.userAssignmentLists()...) {
		m.options.Secrets.AddVariableValue(assignment.Name, assignment.Value, appearsInModuleSource)
		for _, text := range keysStringsAndNumbersIn(assignment.Value) {
			given[textInVariableValue{assignment.Name, text}] = !appearsInModuleSource(text)
		}
	}
	return given
}

// anyOccursInValue reports whether a value that was tried for a variable holds any string, number or key that the user
// gave for that variable.
func (g userGivenTexts) anyOccursInValue(variable string, value cty.Value) bool {
	return slices.ContainsFunc(keysStringsAndNumbersIn(value), func(text string) bool { return g[textInVariableValue{variable, text}] })
}

// keysStringsAndNumbersIn returns the keys, strings and numbers anywhere in a value. It leaves out empty strings
// and zero, which reveal nothing.
func keysStringsAndNumbersIn(value cty.Value) (texts []string) {
	for path, part := range cty.DeepValues(value) {
		if len(path) > 0 && compare.StepKey(path[len(path)-1]).Type() == cty.String {
			texts = append(texts, compare.Text(compare.StepKey(path[len(path)-1])))
		}
		isText := part.Type() == cty.String || part.Type() == cty.Number
		if isText && part.IsKnown() && !compare.IsEmpty(part) {
			texts = append(texts, compare.Text(part))
		}
	}
	return texts
}
