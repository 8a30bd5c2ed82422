package plan

import (
	"iter"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// SensitiveValues yields every value that the plan marks as sensitive in the instance's stored, refreshed and
// planned attributes.
func (i *ResourceInstance) SensitiveValues() iter.Seq[cty.Value] {
	return func(yield func(cty.Value) bool) {
		for _, o := range i.storedRefreshedAndPlannedObjects() {
			// An attribute that is marked sensitive in any version of the resource instance (before the refresh, after
			// it, or as planned) is treated as sensitive in all three versions. That hides both the old and the new
			// value of an attribute that is sensitive on only one side of a change.
			for _, marked := range i.storedRefreshedAndPlannedObjects() {
				if !yieldSensitiveParts(o.json, marked.sensitive, yield) {
					return
				}
			}
		}
	}
}

func (i *ResourceInstance) storedRefreshedAndPlannedObjects() []*resourceObjectJSON {
	return slices.Compact([]*resourceObjectJSON{i.stored, i.refreshed, i.planned})
}

func yieldSensitiveParts(value, marks any, yield func(cty.Value) bool) bool {
	switch marks := marks.(type) {
	case bool:
		return !marks || yield(jsonToValueOfInferredType(value, nil))
	case []any:
		for index, inner := range marks {
			if !yieldSensitiveParts(jsonArrayElement(value, index), inner, yield) {
				return false
			}
		}
	case map[string]any:
		for name, inner := range marks {
			if !yieldSensitiveParts(jsonObjectMember(value, name), inner, yield) {
				return false
			}
		}
	}
	return true
}

// CountPathStepsToSensitiveValue follows an attribute path until it reaches a value that is marked sensitive, before or
// after the planned change, and returns how many steps it took. For example, the path tags["a"] gives 1 if the whole
// tags map is sensitive. isSensitive is false if the path passes through no sensitive value. If one element of a list
// or set is sensitive, all its elements are treated as sensitive.
func (i *ResourceInstance) CountPathStepsToSensitiveValue(path cty.Path) (steps int, isSensitive bool) {
	for steps := range len(path) + 1 {
		if slices.ContainsFunc(i.sensitiveMarksAtPath(path[:steps]), isJSONTrue) {
			return steps, true
		}
	}
	if i.Schema != nil {
		for steps := 1; steps <= len(path); steps++ {
			if fields := i.Schema.FieldsAlongPath(path[:steps]); len(fields) > 0 && fields[len(fields)-1].IsSecret() {
				return steps, true
			}
		}
	}
	return 0, false
}

// HasSensitiveValueAtPath reports whether the value at a path is sensitive, or has a sensitive part.
func (i *ResourceInstance) HasSensitiveValueAtPath(path cty.Path) bool {
	_, isSensitive := i.CountPathStepsToSensitiveValue(path)
	return isSensitive || slices.ContainsFunc(i.sensitiveMarksAtPath(path), hasAnySensitiveMark)
}

func (i *ResourceInstance) sensitiveMarksAtPath(path cty.Path) []any {
	var marks []any
	for _, o := range i.storedRefreshedAndPlannedObjects() {
		marks = append(marks, o.sensitive)
	}
	for _, step := range path {
		key := compare.StepKey(step)
		var inner []any
		for _, mark := range marks {
			if elements, isArray := mark.([]any); isArray {
				inner = append(inner, elements...)
			} else if key.Type() == cty.String && compare.IsKnownNonNull(key) {
				inner = append(inner, jsonObjectMember(mark, key.AsString()))
			}
		}
		marks = inner
	}
	return marks
}

func hasAnySensitiveMark(marks any) bool {
	return !yieldSensitiveParts(nil, marks, func(cty.Value) bool { return false })
}

// ArgumentsWithChangedSensitivity returns the names of the arguments whose sensitive marks differ between the refreshed
// state and the planned value.
func (i *ResourceInstance) ArgumentsWithChangedSensitivity() []string {
	before, _ := i.refreshed.sensitive.(map[string]any)
	after, _ := i.planned.sensitive.(map[string]any)
	names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return haveSameSensitiveMarks(before[name], after[name]) })
}

func haveSameSensitiveMarks(a, b any) bool {
	if !hasAnySensitiveMark(a) || !hasAnySensitiveMark(b) || isJSONTrue(a) || isJSONTrue(b) {
		return hasAnySensitiveMark(a) == hasAnySensitiveMark(b) && isJSONTrue(a) == isJSONTrue(b)
	}
	for _, marks := range []any{a, b} {
		members, _ := marks.(map[string]any)
		for name := range members {
			if !haveSameSensitiveMarks(jsonObjectMember(a, name), jsonObjectMember(b, name)) {
				return false
			}
		}
		elements, _ := marks.([]any)
		for index := range elements {
			if !haveSameSensitiveMarks(jsonArrayElement(a, index), jsonArrayElement(b, index)) {
				return false
			}
		}
	}
	return true
}
