package trail

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

const (
	// minDistinctive is the length from which a value is taken to be in a body by more than chance.
	minDistinctive = 4
	// maxDocument is the length of the longest string that is opened as a JSON document.
	maxDocument = 256 << 10
)

// field is one written primitive or empty value, with what is needed to find it in a body.
type field struct {
	// path leads to it, or to the document that it is in.
	path cty.Path
	// name is that of its argument or map key, and lineage has the names down to that one, normalised.
	name    string
	lineage []string
	value   cty.Value
	// object is the innermost object or map that holds it.
	object cty.Value
	// inList is set for an element of a list or a set, which has no name of its own.
	inList bool
	// inDocument is set for a member of a JSON document that is written as a string.
	inDocument bool
}

// text is the value in lower case, or "" for an empty collection.
func (f field) text() string {
	if !f.value.Type().IsPrimitiveType() {
		return ""
	}
	return strings.ToLower(compare.Text(f.value))
}

func (f field) place() string { return strings.Join(f.lineage, "\x00") }

// fieldAt returns the value at a path through a configuration, as yet undivided.
func fieldAt(config cty.Value, path cty.Path, value cty.Value) field {
	f := field{value: config, object: cty.EmptyObjectVal}
	for _, step := range path {
		f = f.child(compare.StepKey(step), compare.Follow(f.value, cty.Path{step}))
	}
	f.value = value
	return f
}

// child returns the part of a collection or an object with the given key.
func (f field) child(key, value cty.Value) field {
	child := f
	child.value = value
	if !f.inDocument {
		child.path = compare.Extend(f.path, compare.StepInto(f.value, key))
	}
	child.inList = f.value.Type().IsSetType() || key.Type() != cty.String || !compare.Present(key)
	if !child.inList {
		child.name, child.object = key.AsString(), f.value
		child.lineage = append(slices.Clip(f.lineage), normalise(child.name))
	}
	return child
}

// parts returns the fields that a value consists of. With openDocuments, those of a JSON string are its members.
func (f field) parts(openDocuments bool) []field {
	if !compare.Present(f.value) {
		return nil
	}
	if document, isDocument := documentIn(f.value); isDocument && openDocuments {
		f.value, f.inDocument = document, true
	}
	if f.value.Type().IsPrimitiveType() || compare.IsEmpty(f.value) {
		return []field{f}
	}
	var parts []field
	for key, value := range f.value.Elements() {
		parts = append(parts, f.child(key, value).parts(openDocuments)...)
	}
	return parts
}

func documentIn(value cty.Value) (cty.Value, bool) {
	if !compare.Present(value) || value.Type() != cty.String {
		return value, false
	}
	text := strings.TrimSpace(value.AsString())
	var document ctyjson.SimpleJSONValue
	if !strings.HasPrefix(text, "{") || len(text) > maxDocument || document.UnmarshalJSON([]byte(text)) != nil {
		return value, false
	}
	return document.Value, true
}

// census counts what a resource's configuration holds, to tell how far one of its fields can be
// mistaken for another.
type census struct {
	// texts counts the fields with each value, and places those with each lineage.
	texts, places map[string]int
	// names holds every argument's normalised name, whether it is written or not.
	names map[string]bool
}

func censusOf(config cty.Value) census {
	c := census{texts: map[string]int{}, places: map[string]int{}, names: map[string]bool{}}
	var previous field
	for _, f := range fieldAt(config, nil, config).parts(true) {
		c.texts[f.text()]++
		// The elements of one list count once.
		if !f.inList || f.place() != previous.place() || !f.object.RawEquals(previous.object) {
			c.places[f.place()]++
		}
		previous = f
	}
	for path := range cty.DeepValues(config) {
		if len(path) > 0 {
			if attribute, isAttribute := path[len(path)-1].(cty.GetAttrStep); isAttribute {
				c.names[normalise(attribute.Name)] = true
			}
		}
	}
	return c
}

// isDistinctive reports whether a field's value would be recognised under any name.
func (c census) isDistinctive(f field) bool { return isTelling(f.text()) && c.texts[f.text()] == 1 }

func isTelling(text string) bool {
	return len(text) >= minDistinctive && text != "true" && text != "false"
}

// countIn returns how many of the resource's values are in a lower-case text by more than chance.
func (c census) countIn(raw string) (count int) {
	for text := range c.texts {
		if isTelling(text) && strings.Contains(raw, text) {
			count++
		}
	}
	return count
}

// siblingsOf returns the values beside a field that no other part of the resource has.
func (c census) siblingsOf(f field) []string {
	var siblings []string
	for _, value := range f.object.Elements() {
		if !compare.Present(value) {
			continue
		}
		if text := (field{value: value}).text(); text != "" && text != f.text() && c.texts[text] == 1 {
			siblings = append(siblings, text)
		}
	}
	return siblings
}
