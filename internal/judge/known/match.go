package known

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// Change is the plan of one resource.
type Change struct {
	// Source and Version are the provider's.
	Source, Version, Type string
	Schema                *protocol.Block
	// Prior is null for a new object, and for one that is replaced.
	Prior, Config, Planned cty.Value
}

// Match is an argument that meets a known fault.
type Match struct {
	// Path leads to the argument in the configuration. A step into a set has the element as its key.
	Path cty.Path
	// Sentence says what the probe saw. It holds no value, but its names come from a file.
	Sentence string
	// Replaces is set if the fault made every later plan replace the resource.
	Replaces bool
}

// Meet returns the arguments at which a change does what a probe saw go wrong, each once.
func (f *Faults) Meet(change Change) []Match {
	if f == nil {
		return nil
	}
	var matches []Match
	for _, fault := range f.byType[keyOf(change.Source, change.Version, change.Type)] {
		for _, trigger := range fault.Probe.Triggers {
			eachPlace(change.Schema, change.Config, nil, strings.Split(trigger.Argument, "."), func(path cty.Path, field *protocol.Field) {
				isNew := !slices.ContainsFunc(matches, func(m Match) bool { return m.Path.Equals(path) })
				if isNew && change.meets(trigger, path, field) {
					matches = append(matches, Match{Path: path, Sentence: sentence(fault, trigger), Replaces: fault.Replaces})
				}
			})
		}
	}
	return matches
}

// eachPlace visits a nested argument in every block that is written around it.
func eachPlace(schema *protocol.Block, object cty.Value, path cty.Path, names []string, visit func(cty.Path, *protocol.Field)) {
	field := schema.Field(names[0])
	if field == nil || !compare.Present(object) {
		return
	}
	path = compare.Extend(path, cty.GetAttrStep{Name: field.Name})
	value := object.GetAttr(field.Name)
	switch {
	case len(names) == 1:
		visit(path, field)
	case !compare.Present(value):
	case field.Nesting == protocol.NestSingle || field.Nesting == protocol.NestGroup:
		eachPlace(field.Nested, value, path, names[1:], visit)
	case field.Nested != nil:
		for key, element := range value.Elements() {
			eachPlace(field.Nested, element, compare.Extend(path, cty.IndexStep{Key: key}), names[1:], visit)
		}
	}
}

func (c Change) meets(trigger finding.Trigger, path cty.Path, field *protocol.Field) bool {
	written := compare.Follow(c.Config, path)
	old := compare.Follow(c.Prior, path)
	creates := c.Prior.IsNull()
	if !written.IsKnown() || creates != (trigger.When == finding.OnCreate) || ActionOf(field, old, written) != trigger.Action {
		return false
	}
	if trigger.Only != nil && !isValue(written, trigger.Only) {
		return false
	}
	if creates {
		return true
	}
	// Without a planned change, what an unwritten argument holds may be the API's own default.
	planned := compare.Follow(c.Planned, path)
	if trigger.Action == finding.Remove || trigger.Action == finding.Zero {
		return planned.IsKnown() && !compare.Alike(planned, old)
	}
	return !planned.IsWhollyKnown() || !compare.Alike(planned, old)
}

// ActionOf says what it does to an argument that has the old value to be given the written one.
func ActionOf(field *protocol.Field, old, written cty.Value) finding.Action {
	noBlocks := field.IsBlock && !written.Type().IsObjectType() && compare.IsEmpty(written)
	switch {
	case written.IsNull() || noBlocks:
		return finding.Remove
	case compare.IsEmpty(written) || field.Nested != nil && written.IsWhollyKnown() && compare.IsDeeplyEmpty(written):
		return finding.Zero
	case compare.IsDeeplyEmpty(old):
		return finding.Set
	default:
		return finding.Change
	}
}

func isValue(value cty.Value, encoded []byte) bool {
	other, err := ctyjson.Unmarshal(encoded, value.Type())
	return err == nil && compare.Equal(value, other)
}
