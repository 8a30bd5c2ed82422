package spelling

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// ParseJSONOrYAMLString parses a string value as JSON or YAML, and returns the object or list that it holds. For any
// other value it returns null.
func ParseJSONOrYAMLString(value cty.Value) cty.Value {
	if compare.IsKnownNonNull(value) && value.Type() == cty.String {
		if document := parseJSONOrYAML(value.AsString()); document.IsKnown() {
			return document
		}
	}
	return compare.Absent
}
