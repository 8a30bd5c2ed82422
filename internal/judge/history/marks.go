package history

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// The history file stores short salted hashes in place of values. These are their lengths in hexadecimal digits.
const (
	// valueDigits is the number of hexadecimal digits in a stored hash of argument values. Four digits are enough to
	// notice that a value has changed. They reveal little about a secret value, because many values share each hash.
	valueDigits = 4
	// identityDigits is the number of hexadecimal digits in the stored hash that identifies a resource among the other
	// resources of its type.
	identityDigits = 6
)

// HashResourceState returns a short hash of a resource's argument values in the Terraform state. If the hash changes
// between two runs of tfwitness, somebody has run an apply without tfwitness in between.
func (h *ApplyHistory) HashResourceState(schema *protocol.BlockSchema, object cty.Value) string {
	return h.saltedHash(argumentsAsTextForHashing(schema, object, nil))[:valueDigits]
}

// HashResourceConfiguration returns a short hash of a resource's configuration: its type, its arguments and
// its ignore_changes.
func (h *ApplyHistory) HashResourceConfiguration(typeName string, values record.DecodedCallValues, ignored []cty.Path) string {
	identity := h.saltedHash(record.RemoteObjectKey(typeName, values.Schema, cty.UnknownAsNull(values.Config)))
	return identity[:identityDigits] + h.saltedHash(argumentsAsTextForHashing(values.Schema, values.Config, ignored) + fmt.Sprintf("%#v", ignored))[:valueDigits]
}

// argumentsAsTextForHashing returns an object's arguments as text for hashing. It leaves out sensitive arguments. It
// also leaves out those in ignore_changes, because Terraform replaces their configured values by the old ones.
func argumentsAsTextForHashing(schema *protocol.BlockSchema, object cty.Value, ignored []cty.Path) string {
	var text strings.Builder
	for _, field := range schema.Fields {
		path := cty.GetAttrPath(field.Name)
		isComputedOnly := field.Computed && !field.Optional
		if isComputedOnly || field.IsSecret() || field.Nested.HasSecretField() || compare.PathOverlapsAny(path, ignored) {
			continue
		}
		if facts := compare.FingerprintOfValue(compare.ValueAtPath(object, path)); facts != "" {
			text.WriteString(field.Name + "\x00" + facts + "\x00")
		}
	}
	return text.String()
}

// MatchesRecordedStateHash reports whether the hash of an object's current state equals the hash that was recorded at
// the last apply. Older releases of tfwitness recorded no such hash, and it returns true for their records.
func (h *ApplyHistory) MatchesRecordedStateHash(objectKey, stateHash string) bool {
	marks := h.applied[h.saltedHash(objectKey)].stateMarks
	return len(marks) == 0 || slices.Contains(marks, stateHash)
}

// ForgetRemoteObject deletes everything that the history has recorded about one remote object. objectKey identifies the
// object by resource type and id (see record.RemoteObjectKey).
func (h *ApplyHistory) ForgetRemoteObject(objectKey string) {
	delete(h.applied, h.saltedHash(objectKey))
	delete(h.failures, h.saltedHash(objectKey))
}
