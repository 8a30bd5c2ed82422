package redact

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// PathText formats a path into a value of type t for a report, such as rule[0].port. It omits steps into sets, and ends
// before the first map key for which mayShowKey returns false. That function gets the key's position in the path too.
func PathText(t cty.Type, path cty.Path, mayShowKey func(step int, key string) bool) string {
	var text strings.Builder
	for i, step := range path {
		key := compare.StepKey(step)
		switch {
		case t.IsSetType() || !key.Type().IsPrimitiveType():
		case key.Type() == cty.Number:
			fmt.Fprintf(&text, "[%s]", compare.Text(key))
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
