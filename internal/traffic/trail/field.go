package trail

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/document"
)

const (
	// minDistinctive is the minimum length that a value must have for a match in an HTTP body to be trusted. Shorter
	// values often match by coincidence.
	minDistinctive = 4
)

// configuredValueWithContext is one value from a resource's configuration, together with its name and its enclosing
// block. Those help to find the corresponding field in an HTTP body.
type configuredValueWithContext struct {
	// path is the attribute path of the value in the configuration. If the value is inside a JSON-encoded string
	// argument, path is the path of that argument.
	path cty.Path
	// name is the argument name or map key under which the value is configured. lineage is the path of names that leads
	// to the value, such as ["rule", "port"], with each name in the form that normaliseFieldName returns.
	name    string
	lineage []string
	value   cty.Value
	// object is the innermost block, object or map that contains the value.
	object cty.Value
	// inList is true if the configured value is an element of a list or a set, and so has no name of its own.
	inList bool
	// inDocument is true if the value is inside a JSON or YAML document that the configuration gives as a string, such as
	// a policy.
	inDocument bool
	// member is the value's path inside that document.
	member cty.Path
	// isMapEntry is true if name is a key that the user chose, and not the name of an argument.
	isMapEntry bool
}

// lowerCaseValueText returns the value as lower-case text, or "" if it is not a primitive.
func (f configuredValueWithContext) lowerCaseValueText() string {
	if !f.value.Type().IsPrimitiveType() {
		return ""
	}
	return strings.ToLower(compare.PrimitiveAsString(f.value))
}

func (f configuredValueWithContext) attributePathWithoutIndexes() string {
	return strings.Join(f.lineage, "\x00")
}

// configuredValueAtPath returns the value at a path in a resource's configuration, together with its name and its enclosing
// block. The value may be a collection.
func configuredValueAtPath(config cty.Value, path cty.Path, value cty.Value) configuredValueWithContext {
	f := configuredValueWithContext{value: config, object: cty.EmptyObjectVal}
	for _, step := range path {
		f = f.nestedValueAtKey(compare.StepKey(step), compare.ValueAtPath(f.value, cty.Path{step}))
	}
	f.value = value
	return f
}

// nestedValueAtKey returns one element or attribute of this configured collection or object, together with its name and its
// enclosing block. key is the element's index, its map key or the attribute's name.
func (f configuredValueWithContext) nestedValueAtKey(key, value cty.Value) configuredValueWithContext {
	child := f
	child.value = value
	if step := compare.PathStepForKey(f.value, key); f.inDocument {
		child.member = compare.AppendPathStep(f.member, step)
	} else {
		child.path = compare.AppendPathStep(f.path, step)
	}
	child.isMapEntry = f.value.Type().IsMapType()
	child.inList = f.value.Type().IsSetType() || key.Type() != cty.String || !compare.IsKnownNonNull(key)
	if !child.inList {
		child.name, child.object = key.AsString(), f.value
		child.lineage = append(slices.Clip(f.lineage), normaliseFieldName(child.name))
	}
	return child
}

// flattenIntoLeafValues flattens the value into its primitive values and empty collections. If splitDocuments is
// true, a string that holds a JSON or YAML document is parsed and flattened too.
func (f configuredValueWithContext) flattenIntoLeafValues(splitDocuments bool) []configuredValueWithContext {
	if !compare.IsKnownNonNull(f.value) {
		return nil
	}
	if parsed, isDocument := document.Parse(f.value); isDocument && splitDocuments {
		f.value, f.inDocument = parsed.Value, true
	}
	if f.value.Type().IsPrimitiveType() || compare.IsNullOrZeroValue(f.value) {
		return []configuredValueWithContext{f}
	}
	var parts []configuredValueWithContext
	for key, value := range f.value.Elements() {
		parts = append(parts, f.nestedValueAtKey(key, value).flattenIntoLeafValues(splitDocuments)...)
	}
	return parts
}

// configValueAndNameCounts records how often each value occurs in a resource's configuration, and which argument names
// the resource has. When a value is found in an HTTP body, these counts show whether more than one argument could have
// supplied it.
type configValueAndNameCounts struct {
	// texts maps each configured value, as lower-case text, to the number of fields that have that value. places maps
	// each attribute path without indexes, such as rule.port, to the number of blocks that set it.
	texts, places map[string]int
	// names holds the normalised name of every argument of the resource, whether or not it is set.
	names map[string]bool
	// mapKeys maps each key of a map to the number of maps that have it.
	mapKeys map[string]int
}

func countConfigValuesAndNames(config cty.Value) configValueAndNameCounts {
	c := configValueAndNameCounts{texts: map[string]int{}, places: map[string]int{}, names: map[string]bool{}, mapKeys: map[string]int{}}
	var previous configuredValueWithContext
	for _, f := range configuredValueAtPath(config, nil, config).flattenIntoLeafValues(true) {
		c.texts[f.lowerCaseValueText()]++
		if f.isMapEntry {
			c.mapKeys[f.name]++
		}
		// Count in how many blocks each argument is set. An argument that holds a list is visited once for each
		// element, so count only the first element of each list.
		if !f.inList || f.attributePathWithoutIndexes() != previous.attributePathWithoutIndexes() || !f.object.RawEquals(previous.object) {
			c.places[f.attributePathWithoutIndexes()]++
		}
		previous = f
	}
	for path := range cty.DeepValues(config) {
		if len(path) > 0 {
			if attribute, isAttribute := path[len(path)-1].(cty.GetAttrStep); isAttribute {
				c.names[normaliseFieldName(attribute.Name)] = true
			}
		}
	}
	return c
}

// isValueLongAndUnique reports whether a configured value is long enough not to match by chance, and occurs only once
// in its resource's configuration. Such a value can be recognised in an HTTP body whatever the API calls the field.
func (c configValueAndNameCounts) isValueLongAndUnique(f configuredValueWithContext) bool {
	return isUnlikelyToMatchByChance(f.lowerCaseValueText()) && c.texts[f.lowerCaseValueText()] == 1
}

func isUnlikelyToMatchByChance(text string) bool {
	return len(text) >= minDistinctive && text != "true" && text != "false"
}

// countConfigValuesInText returns how many of the resource's values occur in a lower-case text. It ignores booleans and
// short values, which occur by chance.
func (c configValueAndNameCounts) countConfigValuesInText(raw string) (count int) {
	for text := range c.texts {
		if isUnlikelyToMatchByChance(text) && strings.Contains(raw, text) {
			count++
		}
	}
	return count
}

// uniqueValuesInSameBlock returns the values of the other arguments in the same block or map as the field, if they
// occur nowhere else in the resource. Finding such a value in an HTTP body shows which part of the body corresponds to
// that block.
func (c configValueAndNameCounts) uniqueValuesInSameBlock(f configuredValueWithContext) []string {
	var siblings []string
	for _, value := range f.object.Elements() {
		if !compare.IsKnownNonNull(value) {
			continue
		}
		if text := (configuredValueWithContext{value: value}).lowerCaseValueText(); text != "" && text != f.lowerCaseValueText() && c.texts[text] == 1 {
			siblings = append(siblings, text)
		}
	}
	return siblings
}
