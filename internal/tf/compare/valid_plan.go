package compare

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
)

// InvalidPathsInPlan returns the attribute paths at which a planned object differs from its configuration in a way that
// makes Terraform stop with "Provider produced invalid plan". prior is null for a new object. The configuration must be
// wholly known.
//
// Terraform tolerates all such differences from a provider that uses the legacy SDK's type system.
func InvalidPathsInPlan(schema *protocol.BlockSchema, prior, config, planned cty.Value) []cty.Path {
	return invalidPathsInObject(schema, nil, prior, config, planned)
}

func invalidPathsInObject(schema *protocol.BlockSchema, path cty.Path, prior, config, planned cty.Value) []cty.Path {
	if !planned.IsKnown() || planned.IsNull() != config.IsNull() {
		return []cty.Path{path}
	}
	if planned.IsNull() {
		return nil
	}
	var invalid []cty.Path
	for _, field := range schema.Fields {
		step := cty.GetAttrStep{Name: field.Name}
		before := ValueAtPath(prior, cty.Path{step})
		invalid = append(invalid, invalidPathsInField(field, AppendPathStep(path, step), before, config.GetAttr(field.Name), planned.GetAttr(field.Name))...)
	}
	return invalid
}

func invalidPathsInField(field *protocol.AttributeOrBlockSchema, path cty.Path, prior, config, planned cty.Value) []cty.Path {
	switch {
	case planned.RawEquals(config), field.IsBlock && field.Computed && IsNullOrZeroValue(config):
		return nil
	case field.IsBlock:
		return invalidPathsInNestedField(field, path, prior, config, planned)
	case plannedMayDifferFromConfig(field, prior, config, planned):
		return nil
	case field.Nested != nil && !config.IsNull():
		return invalidPathsInNestedField(field, path, prior, config, planned)
	default:
		return []cty.Path{path}
	}
}

// plannedMayDifferFromConfig reports whether Terraform allows a provider to plan a value for an attribute that differs
// from the value in the configuration.
func plannedMayDifferFromConfig(field *protocol.AttributeOrBlockSchema, prior, config, planned cty.Value) bool {
	if config.IsNull() {
		return field.Computed || planned.IsNull()
	}
	if planned.IsNull() {
		return field.WriteOnly
	}
	// A provider may plan the prior value in place of the configured one, to signal that the two are equivalent.
	return planned.RawEquals(prior)
}

func invalidPathsInNestedField(field *protocol.AttributeOrBlockSchema, path cty.Path, prior, config, planned cty.Value) []cty.Path {
	if field.IsSingleNestedObject() {
		return invalidPathsInObject(field.Nested, path, prior, config, planned)
	}
	here := []cty.Path{path}
	if !IsKnownNonNull(planned) {
		return here
	}
	configured := 0
	if !config.IsNull() {
		configured = config.LengthInt()
	}
	if field.Nesting == protocol.NestSet {
		if isValidPlannedSet(field, configured, planned) {
			return nil
		}
		return here
	}
	if planned.LengthInt() != configured {
		return here
	}
	var invalid []cty.Path
	for key, element := range planned.Elements() {
		step := PathStepForKey(planned, key)
		invalid = append(
			invalid,
			invalidPathsInObject(field.Nested, AppendPathStep(path, step), valueAtStep(prior, step), valueAtStep(config, step), element)...)
	}
	return invalid
}

// isValidPlannedSet reports whether Terraform would accept a planned set of nested objects. A set's planned elements
// cannot be paired with the configured ones, so little can be checked: a nested attribute must have the configured
// number of elements, and a set of blocks must have no unknown element.
func isValidPlannedSet(field *protocol.AttributeOrBlockSchema, configuredLength int, planned cty.Value) bool {
	if !field.IsBlock {
		return !contradictsUnknownValueRefinements(planned.Length(), cty.NumberIntVal(int64(configuredLength)))
	}
	return !slices.ContainsFunc(planned.AsValueSlice(), func(element cty.Value) bool { return !element.IsKnown() })
}

// contradictsUnknownValueRefinements reports whether the actual value contradicts what is known about the expected
// value. For example, null contradicts an unknown value that is refined as "not null".
func contradictsUnknownValueRefinements(expected, actual cty.Value) bool {
	included := expected.Range().Includes(actual)
	return included.IsKnown() && included.False()
}
