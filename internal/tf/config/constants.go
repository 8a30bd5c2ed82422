package config

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// ConstantAttributeAsStrings evaluates an attribute that must be a constant, and returns its value as strings: none for
// null, and one for a string, number or bool. If allowList is set, a list gives one string for each element.
func ConstantAttributeAsStrings(attribute *hcl.Attribute, allowList bool) ([]string, hcl.Diagnostics) {
	value, faults := attribute.Expr.Value(nil)
	if faults.HasErrors() || value.IsNull() {
		return nil, faults
	}
	elements, wanted := []cty.Value{value}, "a single value"
	if allowList {
		wanted = "a string or a list of strings"
		if value.Type().IsTupleType() && value.IsKnown() {
			elements = value.AsValueSlice()
		}
	}
	texts := make([]string, len(elements))
	for i, element := range elements {
		text, err := convert.Convert(element, cty.String)
		if err != nil || text.IsNull() || !text.IsKnown() {
			return nil, ErrorDiagnosticAt("Invalid value for "+attribute.Name, "Expected "+wanted+".", attribute.Expr.Range())
		}
		texts[i] = text.AsString()
	}
	return texts, nil
}

// ErrorDiagnosticAt returns a single error diagnostic that points at a source range.
func ErrorDiagnosticAt(summary, detail string, at hcl.Range) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: summary, Detail: detail, Subject: &at}}
}
