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
func (i *Instance) SensitiveValues() iter.Seq[cty.Value] {
	return func(yield func(cty.Value) bool) {
		for _, o := range i.objects() {
			// Apply the sensitive marks of each version (stored, refreshed and planned) to every version. An attribute
			// that is sensitive only before or only after the change is then hidden in both.
			for _, marked := range i.objects() {
				if !eachMarked(o.json, marked.sensitive, yield) {
					return
				}
			}
		}
	}
}

func (i *Instance) objects() []*object {
	return slices.Compact([]*object{i.stored, i.refreshed, i.planned})
}

func eachMarked(value, marks any, yield func(cty.Value) bool) bool {
	switch marks := marks.(type) {
	case bool:
		return !marks || yield(impliedValue(value, nil))
	case []any:
		for index, inner := range marks {
			if !eachMarked(element(value, index), inner, yield) {
				return false
			}
		}
	case map[string]any:
		for name, inner := range marks {
			if !eachMarked(member(value, name), inner, yield) {
				return false
			}
		}
	}
	return true
}

// SensitivePrefix returns the number of leading steps of an attribute path that reach a wholly sensitive value,
// before or after the planned change. For tags["a"], that is 1 if all of tags is sensitive. isSensitive is false if
// the path passes through no sensitive value. If one element of a list or set is sensitive, all its elements are
// treated as sensitive.
func (i *Instance) SensitivePrefix(path cty.Path) (steps int, isSensitive bool) {
	for steps := range len(path) + 1 {
		if slices.ContainsFunc(i.marksAt(path[:steps]), isTrue) {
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

// HoldsSensitive reports whether the value at a path is sensitive, or has a sensitive part.
func (i *Instance) HoldsSensitive(path cty.Path) bool {
	_, isSensitive := i.SensitivePrefix(path)
	return isSensitive || slices.ContainsFunc(i.marksAt(path), hasMark)
}

func (i *Instance) marksAt(path cty.Path) []any {
	var marks []any
	for _, o := range i.objects() {
		marks = append(marks, o.sensitive)
	}
	for _, step := range path {
		key := compare.StepKey(step)
		var inner []any
		for _, mark := range marks {
			if elements, isArray := mark.([]any); isArray {
				inner = append(inner, elements...)
			} else if key.Type() == cty.String && compare.IsKnownNonNull(key) {
				inner = append(inner, member(mark, key.AsString()))
			}
		}
		marks = inner
	}
	return marks
}

func hasMark(marks any) bool {
	return !eachMarked(nil, marks, func(cty.Value) bool { return false })
}

// ArgumentsWithOtherSensitivity returns the names of the arguments whose sensitive marks differ between the refreshed
// state and the planned value.
func (i *Instance) ArgumentsWithOtherSensitivity() []string {
	before, _ := i.refreshed.sensitive.(map[string]any)
	after, _ := i.planned.sensitive.(map[string]any)
	names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return haveSameMarks(before[name], after[name]) })
}

func haveSameMarks(a, b any) bool {
	if !hasMark(a) || !hasMark(b) || isTrue(a) || isTrue(b) {
		return hasMark(a) == hasMark(b) && isTrue(a) == isTrue(b)
	}
	for _, marks := range []any{a, b} {
		members, _ := marks.(map[string]any)
		for name := range members {
			if !haveSameMarks(member(a, name), member(b, name)) {
				return false
			}
		}
		elements, _ := marks.([]any)
		for index := range elements {
			if !haveSameMarks(element(a, index), element(b, index)) {
				return false
			}
		}
	}
	return true
}
