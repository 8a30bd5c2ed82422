// Package docrule finds the members of a JSON or YAML document that did not take effect. It compares the document in a
// resource's configuration with another version of it, such as the one in the refreshed state or in the API's response.
// An API changes documents in many harmless ways, so most of this package decides which differences to ignore.
package docrule

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/document"
)

// ConfiguredJSONOrYAML is a document in a resource's configuration. It is either a string that holds JSON or YAML, or an
// object in an argument that accepts any type, such as the manifest of a kubernetes_manifest.
type ConfiguredJSONOrYAML struct {
	document.Document
	// Path is the attribute path of the argument that holds the document.
	Path cty.Path
	// config is the whole configuration of the resource.
	config cty.Value
}

// JSONAndYAMLDocumentsInConfig returns the JSON and YAML documents that the arguments of a resource hold. It leaves out
// write-only arguments.
func JSONAndYAMLDocumentsInConfig(values record.DecodedCallValues) (found []ConfiguredJSONOrYAML) {
	_ = cty.Walk(values.Config, func(path cty.Path, value cty.Value) (descend bool, err error) {
		fields := values.Schema.FieldsAlongPath(path)
		if len(fields) == 0 || !compare.IsKnownNonNull(value) {
			return true, nil
		}
		field := fields[len(fields)-1]
		if field.WriteOnly {
			return false, nil
		}
		if field.Type == cty.DynamicPseudoType && field.Nested == nil && value.Type().IsObjectType() {
			found = append(found, ConfiguredJSONOrYAML{document.Document{Value: value}, slices.Clone(path), values.Config})
			return false, nil
		}
		if written, isDocument := DocumentAt(values.Config, path); isDocument {
			found = append(found, written)
		}
		return true, nil
	})
	return found
}

// DocumentAt returns the JSON or YAML document in the string at an attribute path of a resource's configuration.
func DocumentAt(config cty.Value, path cty.Path) (ConfiguredJSONOrYAML, bool) {
	parsed, isDocument := document.Parse(compare.ValueAtPath(config, path))
	return ConfiguredJSONOrYAML{parsed, slices.Clone(path), config}, isDocument
}

// argumentValue returns the value of the argument that holds the document.
func (w ConfiguredJSONOrYAML) argumentValue() cty.Value { return compare.ValueAtPath(w.config, w.Path) }

// DescribeLostMembersForFindings returns the data for the findings about the given members, which did not take effect. shared holds the
// fields that all of those findings have in common, such as the provider call and the message.
func (w ConfiguredJSONOrYAML) DescribeLostMembersForFindings(members []document.Difference, shared judge.LostConfiguredValue) (losses []judge.LostConfiguredValue) {
	if len(members) == 0 {
		return nil
	}
	shared.Kind = KindOfFinding(members[0])
	if w.argumentValue().Type() == cty.String {
		shared.Path, shared.Written, shared.Members = w.Path, w.argumentValue(), members
		return []judge.LostConfiguredValue{shared}
	}
	// The document is an ordinary Terraform object, so each member has an attribute path of its own.
	for _, member := range members {
		shared.Kind = KindOfFinding(member)
		shared.Path, shared.Written, shared.Stored = slices.Concat(w.Path, member.Member), member.Written, member.Other
		losses = append(losses, shared)
	}
	return losses
}

// KindOfFinding returns the kind of the finding for a member that did not take effect. An added member counts as one
// that was taken out of the configuration, and is still there.
func KindOfFinding(member document.Difference) finding.Kind {
	switch member.Kind {
	case document.Missing:
		return finding.Dropped
	case document.Added:
		return finding.NotApplied
	default:
		return finding.Changed
	}
}
