package known

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge/change"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// PlannedChange holds a provider's plan for one resource: the prior state, the configuration and the planned state.
type PlannedChange struct {
	// Source and Version identify the provider, and Type is the resource type.
	Source, Version, Type string
	Schema                *protocol.BlockSchema
	// Prior is the state before the change. It is null if the resource is created or replaced.
	Prior, Config, Planned cty.Value
}

// TriggeredFault is an argument whose planned change would trigger a known provider fault.
type TriggeredFault struct {
	// Path is the attribute path of the argument in the configuration. A path step that selects an element of a set
	// uses the element itself as its key.
	Path cty.Path
	// Sentence describes to the user what `tfwitness probe` observed. It contains no attribute values, but the names in
	// it come from a report file and are not trusted.
	Sentence string
	// Replaces is set if `tfwitness probe` found that the provider fault makes every later plan replace the resource.
	Replaces bool
}

// TriggeredBy returns the arguments whose planned change would trigger a known fault. Each argument is listed once.
func (f *ProviderFaults) TriggeredBy(c PlannedChange) []TriggeredFault {
	if f == nil {
		return nil
	}
	var matches []TriggeredFault
	for _, fault := range f.byType[resourceTypeKeyOf(c.Source, c.Version, c.Type)] {
		for _, trigger := range fault.Probe.Triggers {
			eachOccurrenceOfArgument(
				c.Schema,
				c.Config,
				nil,
				strings.Split(trigger.Argument, "."),
				func(path cty.Path, field *protocol.AttributeOrBlockSchema) {
					isNew := !slices.ContainsFunc(matches, func(m TriggeredFault) bool { return m.Path.Equals(path) })
					if isNew && c.matchesFaultTrigger(trigger, path, field) {
						matches = append(matches, TriggeredFault{Path: path, Sentence: describeFault(fault, trigger), Replaces: fault.Replaces})
					}
				},
			)
		}
	}
	return matches
}

// eachOccurrenceOfArgument calls visit for every occurrence of a nested argument in a configuration. For the names
// "rule" and "port", it visits the port argument of each rule block, whether or not the port is set.
func eachOccurrenceOfArgument(
	schema *protocol.BlockSchema,
	object cty.Value,
	path cty.Path,
	names []string,
	visit func(cty.Path, *protocol.AttributeOrBlockSchema),
) {
	field := schema.Field(names[0])
	if field == nil || !compare.IsKnownNonNull(object) {
		return
	}
	path = compare.AppendPathStep(path, cty.GetAttrStep{Name: field.Name})
	value := object.GetAttr(field.Name)
	switch {
	case len(names) == 1:
		visit(path, field)
	case !compare.IsKnownNonNull(value):
	case field.Nesting == protocol.NestSingle || field.Nesting == protocol.NestGroup:
		eachOccurrenceOfArgument(field.Nested, value, path, names[1:], visit)
	case field.Nested != nil:
		for key, element := range value.Elements() {
			eachOccurrenceOfArgument(field.Nested, element, compare.AppendPathStep(path, cty.IndexStep{Key: key}), names[1:], visit)
		}
	}
}

func (c PlannedChange) matchesFaultTrigger(trigger finding.ConfigEditTriggeringFault, path cty.Path, field *protocol.AttributeOrBlockSchema) bool {
	written := compare.ValueAtPath(c.Config, path)
	old := compare.ValueAtPath(c.Prior, path)
	creates := c.Prior.IsNull()
	switch {
	case !written.IsKnown(), creates != (trigger.When == finding.OnCreate):
		return false
	case trigger.Action == finding.Repeat:
		return countBlocks(written) > max(1, countBlocks(old))
	case ClassifyArgumentChange(field, old, written) != trigger.Action:
		return false
	case trigger.Only != nil && !equalsJSONValue(written, trigger.Only):
		return false
	case creates:
		return true
	}
	// A provider bug that affects updates is triggered only if the provider plans to change this argument, so compare
	// the planned value with the old one. If they are equal, the old value may simply be the API's default.
	planned := compare.ValueAtPath(c.Planned, path)
	if trigger.Action == finding.Remove || trigger.Action == finding.Zero {
		return planned.IsKnown() && !compare.EqualIgnoringUnknownAndEmpty(planned, old)
	}
	return !planned.IsWhollyKnown() || !compare.EqualIgnoringUnknownAndEmpty(planned, old)
}

func countBlocks(blocks cty.Value) int {
	if !compare.IsKnownNonNull(blocks) || blocks.Type().IsObjectType() || !blocks.CanIterateElements() {
		return 0
	}
	return blocks.LengthInt()
}

// ClassifyArgumentChange says whether an argument is being set for the first time, changed, set to an empty value or
// removed, given its old value and its configured value.
func ClassifyArgumentChange(field *protocol.AttributeOrBlockSchema, old, configured cty.Value) finding.ArgumentEditAction {
	switch {
	case change.Argument{Field: field, Written: configured}.IsUnsetInConfig():
		return finding.Remove
	case compare.IsNullOrZeroValue(configured), field.Nested != nil && configured.IsWhollyKnown() && compare.HasOnlyNullOrZeroValues(configured):
		return finding.Zero
	case compare.HasOnlyNullOrZeroValues(old):
		return finding.Set
	default:
		return finding.Change
	}
}

func equalsJSONValue(value cty.Value, encoded []byte) bool {
	other, err := ctyjson.Unmarshal(encoded, value.Type())
	return err == nil && compare.Equal(value, other)
}
