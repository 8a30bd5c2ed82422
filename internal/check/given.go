package check

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// givenValues holds the strings, numbers and keys that the user gave each variable from outside the
// source: in a variable file, an option or the environment. Reports may not hold those.
type givenValues map[string]map[string]bool

// learnGivenValues returns the values that the user gave, and tells the collector of secrets about them.
func (m *loadedModule) learnGivenValues(isInSource func(text string) bool) givenValues {
	given := givenValues{}
	for _, assignment := range slices.Concat(m.usersValues()...) {
		m.options.Secrets.AddGiven(assignment.Name, assignment.Value, isInSource)
		if given[assignment.Name] == nil {
			given[assignment.Name] = map[string]bool{}
		}
		for _, text := range textsIn(assignment.Value) {
			given[assignment.Name][text] = !isInSource(text)
		}
	}
	return given
}

// isIn reports whether a value of a variable holds anything that the user gave that variable.
func (g givenValues) isIn(variable string, value cty.Value) bool {
	return slices.ContainsFunc(textsIn(value), func(text string) bool { return g[variable][text] })
}

// textsIn returns the keys, strings and numbers in a value. It leaves out the empty ones, which say nothing.
func textsIn(value cty.Value) (texts []string) {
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
