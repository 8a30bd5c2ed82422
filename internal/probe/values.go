package probe

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/expand"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// collectTestValuesFromUserConfig collects values that are worth trying for a resource's arguments: literals that any
// resource in the configuration writes, and the ids and names of the resource's dependencies.
func (p *Probe) collectTestValuesFromUserConfig(r *resource) argument.TestValuesFromUserConfig {
	s := argument.TestValuesFromUserConfig{Written: map[string][]cty.Value{}, BlockNames: map[string][]string{}}
	isPublic := func(config expand.ValueWithSensitivityMarks, name string, value cty.Value) bool {
		return value.IsWhollyKnown() && !compare.IsNullOrZeroValue(value) && config.SensitivityOfArgument(name) == redact.Literal &&
			!p.options.Secrets.AnySecretOrFragmentAppearsIn(value.GoString())
	}
	// foreign collects the resource names in the user's configuration, such as "orders-db". These names must not be
	// used as test values. The probe command creates its own objects under random names, so an object with one of the
	// user's names could only be a real one.
	var foreign []string
	for _, other := range p.resources {
		if other.copy == nil {
			continue
		}
		for _, a := range other.copy.Tree.All {
			value := a.FirstValueIn(other.Planned.Value)
			if a.HasNestedArguments() || a.IsSecret() || !isPublic(other.Planned, a.Name, value) {
				continue
			}
			s.Written[a.Field.Name] = append(s.Written[a.Field.Name], value)
		}
		foreign = append(foreign, other.writtenNames...)
	}
	isForeign := func(text string) bool { return slices.Contains(foreign, text) }
	for name, values := range s.Written {
		s.Written[name] = slices.DeleteFunc(values, func(value cty.Value) bool { return slices.ContainsFunc(compare.StringsIn(value), isForeign) })
	}
	for _, a := range r.copy.Tree.All {
		if a.Parent == nil || !a.Parent.IsRepeatableBlock() || a.Field.Name != "name" || a.Field.Type != cty.String || a.IsSecret() {
			continue
		}
		for _, value := range a.ValuesIn(r.Planned.Value) {
			if isPublic(r.Planned, a.Name, value) && !isForeign(value.AsString()) {
				s.BlockNames[a.Parent.Field.Name] = append(s.BlockNames[a.Parent.Field.Name], value.AsString())
			}
		}
	}
	for _, need := range r.needs {
		for _, name := range []string{"name", "path", "id", "arn", "accessor"} {
			field := need.Schema.Field(name)
			value := compare.ValueAtPath(need.Object, cty.GetAttrPath(name))
			if !need.isManaged() || field == nil || field.Type != cty.String || field.IsSecret() {
				continue
			}
			// isOfLiterals is true if an attribute of a dependency (the variable need) cannot have been derived from a
			// secret. That holds if the attribute is not computed, or if the dependency's whole configuration consists
			// of non-secret literals. Only such an attribute may be used as an argument value in a test, because tested
			// values are printed in reports.
			isOfLiterals := !field.Computed || need.Config.IsNonSecretLiteral()
			if isOfLiterals && isPublic(need.Config, name, value) {
				s.References = append(s.References, argument.ObjectIDOrName{Type: need.typeName(), Attribute: name, Text: value.AsString()})
			}
		}
	}
	return s
}
