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

// A mark is a short salted hash that stands for values in the history.
const (
	// valueDigits is the length of a mark of values. Sixteen bits tell whether the values of one object
	// have changed, and are too few to confirm a guess at a secret.
	valueDigits = 4
	// identityDigits is the length of the part of a mark that tells a resource from the others of its type.
	identityDigits = 6
)

// StateMark stands for an object's arguments as the state holds them. When it changes between two
// runs of ours, somebody else has applied something to the object.
func (h *History) StateMark(schema *protocol.Block, object cty.Value) string {
	return h.hash(argumentsOf(schema, object, nil))[:valueDigits]
}

// ConfigurationMark stands for a resource as it is configured: its type, its arguments and its ignore_changes.
func (h *History) ConfigurationMark(typeName string, values record.Values, ignored []cty.Path) string {
	identity := h.hash(record.Key(typeName, values.Schema, cty.UnknownAsNull(values.Config)))
	return identity[:identityDigits] + h.hash(argumentsOf(values.Schema, values.Config, ignored) + fmt.Sprintf("%#v", ignored))[:valueDigits]
}

// argumentsOf returns a text that is the same for objects whose arguments are alike. It leaves out the
// sensitive arguments, and the ignored ones, for which the engine puts old values into a configuration.
func argumentsOf(schema *protocol.Block, object cty.Value, ignored []cty.Path) string {
	var text strings.Builder
	for _, field := range schema.Fields {
		path := cty.GetAttrPath(field.Name)
		isComputedOnly := field.Computed && !field.Optional
		if isComputedOnly || field.Secret() || field.Nested.HoldsSecret() || compare.OverlapsAny(path, ignored) {
			continue
		}
		if facts := compare.Facts(compare.Follow(object, path)); facts != "" {
			text.WriteString(field.Name + "\x00" + facts + "\x00")
		}
	}
	return text.String()
}

// Describes reports whether what is known of the object with a record.Key still fits the state, given
// the object's StateMark. A history from a release that kept no marks is taken to fit.
func (h *History) Describes(key, stateMark string) bool {
	marks := h.applied[h.hash(key)].stateMarks
	return len(marks) == 0 || slices.Contains(marks, stateMark)
}

// Forget drops what is known of the object with a record.Key.
func (h *History) Forget(key string) {
	delete(h.applied, h.hash(key))
	delete(h.failures, h.hash(key))
}
