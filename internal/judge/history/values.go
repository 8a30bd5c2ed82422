package history

import (
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// ArgumentValueHashes holds hashes of one object's argument values at an apply, so that a later plan can tell which
// arguments have been edited since. It never holds the values themselves.
type ArgumentValueHashes struct {
	ProviderVersion string `json:"provider"`
	// Arguments holds two short hashes for each top-level argument or block type: one of the configured value, and one
	// of the value in the state after the apply. An argument that has neither value has no entry.
	Arguments map[string]string `json:"arguments,omitempty"`
}

// notHashed is stored in place of the hashes of an argument that may be sensitive, or that is in ignore_changes.
const notHashed = "-"

// HashArgumentValues returns the hashes of an object's configuration and state. It leaves out the arguments for which
// mayHash returns false, and those that the schema marks as sensitive.
func (h *ApplyHistory) HashArgumentValues(
	providerVersion string,
	schema *protocol.BlockSchema,
	config, state cty.Value,
	mayHash func(argument string) bool,
) *ArgumentValueHashes {
	hashes := &ArgumentValueHashes{ProviderVersion: providerVersion, Arguments: map[string]string{}}
	for _, field := range schema.Fields {
		if field.Computed && !field.Optional {
			continue
		}
		path := cty.GetAttrPath(field.Name)
		written := compare.ValueAtPath(config, path)
		writtenText := valueAsTextIgnoringElementOrder(written, true)
		storedText := valueAsTextIgnoringElementOrder(compare.ValueAtPath(state, path), false)
		switch {
		case writtenText == "" && storedText == "" && written.IsWhollyKnown():
		case field.IsSecret() || field.Nested.HasSecretField() || !written.IsWhollyKnown() || !mayHash(field.Name):
			hashes.Arguments[field.Name] = notHashed
		default:
			hashes.Arguments[field.Name] = h.shortHashOfNamedValue(field.Name, writtenText) + h.shortHashOfNamedValue(field.Name, storedText)
		}
	}
	return hashes
}

func (h *ApplyHistory) shortHashOfNamedValue(name, text string) string {
	return h.saltedHash(name + "\x00" + text)[:valueDigits]
}

// valueAsTextIgnoringElementOrder converts a value to text for hashing. The text is the same whether the value was
// decoded with the provider's schema or without one. Without a schema a set looks like a list, so the order of elements
// is ignored. If includeEmptyValues is false, then false, 0, "" and empty blocks are left out.
func valueAsTextIgnoringElementOrder(value cty.Value, includeEmptyValues bool) string {
	var facts []string
	for path, part := range cty.DeepValues(value) {
		if !compare.IsKnownNonNull(part) {
			continue
		}
		isObject := part.Type().IsObjectType() || part.Type().IsMapType()
		switch {
		case part.Type().IsPrimitiveType() && (includeEmptyValues || !compare.IsNullOrZeroValue(part)):
			facts = append(facts, attributeNamesAndMapKeysInPath(value, path)+"="+compare.PrimitiveAsString(part))
		case isObject && includeEmptyValues:
			facts = append(facts, attributeNamesAndMapKeysInPath(value, path)+"{}")
		}
	}
	slices.Sort(facts)
	return strings.Join(slices.Compact(facts), "\x00")
}

// attributeNamesAndMapKeysInPath returns the attribute names and map keys of a path into a value, without any step into
// a list or a set.
func attributeNamesAndMapKeysInPath(value cty.Value, path cty.Path) string {
	var names strings.Builder
	for _, step := range path {
		if value.Type().IsSetType() {
			value = compare.StepKey(step)
			continue
		}
		if key := compare.StepKey(step); key.Type() == cty.String {
			names.WriteString(key.AsString() + ".")
		}
		value = compare.ValueAtPath(value, cty.Path{step})
	}
	return names.String()
}

// ComparisonWithLastApply says how a value compares with the one that was last applied.
type ComparisonWithLastApply int

// These are the possible results of comparing a value with the last apply.
const (
	// NotRecorded means that the history has no usable hash of the value, so it is not known whether the value changed.
	NotRecorded ComparisonWithLastApply = iota
	Unchanged
	Changed
)

// CompareArgumentWithLastApply reports whether a resource's top-level argument has the same configured value as at the
// last recorded apply. objectKey identifies the remote object by resource type and id.
//
// The result is NotRecorded if valueInState differs from the value that the recorded apply left in the state. Somebody
// has then run an apply without tfwitness, so the record is out of date.
func (h *ApplyHistory) CompareArgumentWithLastApply(objectKey, argumentName string, configuredValue, valueInState cty.Value) ComparisonWithLastApply {
	hashes := h.applied[h.saltedHash(objectKey)].values
	if hashes == nil || !configuredValue.IsWhollyKnown() {
		return NotRecorded
	}
	entry, hasEntry := hashes.Arguments[argumentName]
	if !hasEntry {
		entry = h.shortHashOfNamedValue(argumentName, "") + h.shortHashOfNamedValue(argumentName, "")
	}
	switch {
	case len(entry) != 2*valueDigits || entry[valueDigits:] != h.shortHashOfNamedValue(argumentName, valueAsTextIgnoringElementOrder(valueInState, false)):
		return NotRecorded
	case entry[:valueDigits] == h.shortHashOfNamedValue(argumentName, valueAsTextIgnoringElementOrder(configuredValue, true)):
		return Unchanged
	default:
		return Changed
	}
}

// ProviderVersionAtLastApply returns the provider version with which a resource was last applied, or "" if that is not
// known. objectKey identifies the remote object by resource type and id (see record.RemoteObjectKey).
func (h *ApplyHistory) ProviderVersionAtLastApply(objectKey string) string {
	if hashes := h.applied[h.saltedHash(objectKey)].values; hashes != nil {
		return hashes.ProviderVersion
	}
	return ""
}

// keepArgumentHashesOnlyIfEqual returns a if a and b hold the same argument hashes, and otherwise nil. It is used to merge
// the records of two objects that have the same id.
func keepArgumentHashesOnlyIfEqual(a, b *ArgumentValueHashes) *ArgumentValueHashes {
	if a != nil && b != nil && maps.Equal(a.Arguments, b.Arguments) {
		return a
	}
	return nil
}
