package record

import (
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// RemoteObjectKey returns a text that identifies a remote object: its type and id or, if it has no id, its required
// arguments. Two objects can have the same key, so callers must allow for that.
func RemoteObjectKey(typeName string, schema *protocol.BlockSchema, object cty.Value) string {
	if !compare.IsKnownNonNull(object) {
		return ""
	}
	if id := compare.IDAttribute(object); id != "" && hasNonSensitiveStringID(schema) {
		return RemoteObjectKeyFromID(typeName, id)
	}
	parts := []string{typeName}
	for _, field := range schema.Fields {
		if field.Required && !field.IsSecret() && !field.Nested.HasSecretField() {
			encoded, _ := ctyjson.SimpleJSONValue{Value: object.GetAttr(field.Name)}.MarshalJSON()
			parts = append(parts, string(encoded))
		}
	}
	return strings.Join(parts, "\x00")
}

// hasNonSensitiveStringID reports whether a schema has an id attribute that is a string and is not sensitive.
func hasNonSensitiveStringID(schema *protocol.BlockSchema) bool {
	field := schema.Field("id")
	return field != nil && field.Type == cty.String && !field.IsSecret()
}

// RemoteObjectKeyFromID returns the same key as RemoteObjectKey does for a remote object with the given resource type
// and id.
func RemoteObjectKeyFromID(typeName, id string) string { return typeName + "\x00" + id }
