package check

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// userSuppliedLiteralsToRedact has an entry for each string, number and map key in the variable values that the user
// gave in a .tfvars file, a -var option or an environment variable. The entry is true if the text must be kept out of
// reports. It is false if the text may be shown, because the module's source code contains the same text anyway.
type userSuppliedLiteralsToRedact map[variableNameAndLiteral]bool

// variableNameAndLiteral pairs the name of a variable with one string, number or map key that occurs in
// that variable's value.
type variableNameAndLiteral struct{ variable, text string }

// collectUserSuppliedValuesToRedact returns the variable values that the user gave, and registers them for redaction.
func (m *loadedModule) collectUserSuppliedValuesToRedact(appearsInModuleSource func(text string) bool) userSuppliedLiteralsToRedact {
	given := userSuppliedLiteralsToRedact{}
	for _, assignment := range slices.Concat(m.variableAssignmentsPerVarFile()...) {
		m.options.Secrets.AddExternallySetVariableValue(assignment.Name, assignment.Value, appearsInModuleSource)
		for _, text := range keysStringsAndNumbersIn(assignment.Value) {
			given[variableNameAndLiteral{assignment.Name, text}] = !appearsInModuleSource(text)
		}
	}
	return given
}

// anyOccursInValue reports whether value contains a string, number or map key that the user gave for the named variable
// and that must be kept out of reports.
func (g userSuppliedLiteralsToRedact) anyOccursInValue(variable string, value cty.Value) bool {
	return slices.ContainsFunc(keysStringsAndNumbersIn(value), func(text string) bool { return g[variableNameAndLiteral{variable, text}] })
}

// keysStringsAndNumbersIn returns the keys, strings and numbers anywhere in a value. It leaves out empty strings
// and zero, which reveal nothing.
func keysStringsAndNumbersIn(value cty.Value) (texts []string) {
	for path, part := range cty.DeepValues(value) {
		if len(path) > 0 && compare.StepKey(path[len(path)-1]).Type() == cty.String {
			texts = append(texts, compare.PrimitiveAsString(compare.StepKey(path[len(path)-1])))
		}
		isText := part.Type() == cty.String || part.Type() == cty.Number
		if isText && part.IsKnown() && !compare.IsNullOrZeroValue(part) {
			texts = append(texts, compare.PrimitiveAsString(part))
		}
	}
	return texts
}
