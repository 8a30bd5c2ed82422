package redact

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// FormatAttributePath formats an attribute path for a report, as in rule[0].port. t is the type of the value at which
// the path starts. Steps that select an element of a set are left out. mayShowKey is called with each map key and its
// index in the path, and the text ends before the first key for which it returns false.
func FormatAttributePath(t cty.Type, path cty.Path, mayShowKey func(step int, key string) bool) string {
	var text strings.Builder
	for i, step := range path {
		key := compare.StepKey(step)
		switch {
		case t.IsSetType() || !key.Type().IsPrimitiveType():
		case key.Type() == cty.Number:
			fmt.Fprintf(&text, "[%s]", compare.PrimitiveAsString(key))
		case t.IsObjectType() && t.HasAttribute(key.AsString()):
			text.WriteString("." + key.AsString())
			t = t.AttributeType(key.AsString())
			continue
		case !mayShowKey(i, key.AsString()):
			return strings.TrimPrefix(text.String(), ".")
		case !t.IsMapType() && hclsyntax.ValidIdentifier(key.AsString()):
			text.WriteString("." + key.AsString())
		default:
			fmt.Fprintf(&text, "[%q]", key.AsString())
		}
		if t.IsCollectionType() {
			t = t.ElementType()
		} else {
			t = cty.DynamicPseudoType
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}
