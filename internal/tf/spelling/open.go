package spelling

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// Document returns the JSON or YAML object or list that a string holds, and else a null value.
func Document(value cty.Value) cty.Value {
	if compare.IsKnownNonNull(value) && value.Type() == cty.String {
		if document := parseJSONOrYAML(value.AsString()); document.IsKnown() {
			return document
		}
	}
	return compare.Absent
}
