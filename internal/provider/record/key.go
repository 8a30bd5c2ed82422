package record

import (
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfwitness/tfwitness/internal/protocol"
)

// Key returns a text that identifies a remote object: its type and id or, if it has no id, its required arguments.
// Two objects can have the same key, so callers must allow for that.
func Key(typeName string, schema *protocol.Block, object cty.Value) string {
	if object.IsNull() || !object.IsKnown() {
		return ""
	}
	if field := schema.Field("id"); field != nil && field.Type == cty.String && !field.Secret() {
		if id := object.GetAttr("id"); id.IsKnown() && !id.IsNull() && id.AsString() != "" {
			return typeName + "\x00" + id.AsString()
		}
	}
	parts := []string{typeName}
	for _, field := range schema.Fields {
		if field.Required && !field.Secret() && !field.Nested.HoldsSecret() {
			encoded, _ := ctyjson.SimpleJSONValue{Value: object.GetAttr(field.Name)}.MarshalJSON()
			parts = append(parts, string(encoded))
		}
	}
	return strings.Join(parts, "\x00")
}
