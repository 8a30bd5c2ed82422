package history

import (
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// ValueHashes lets a later plan tell which arguments of one object have been edited since an apply. It holds no value.
type ValueHashes struct {
	ProviderVersion string `json:"provider"`
	// Arguments holds two short hashes for each top-level argument or block type: one of what was written, and one
	// of what the state held afterwards. An argument that was neither written nor stored has no entry.
	Arguments map[string]string `json:"arguments,omitempty"`
}

// notHashed is the entry of an argument that may be sensitive, or that is in ignore_changes.
const notHashed = "-"

// HashValues returns the hashes of an object's configuration and state. It leaves out the arguments for which
// mayHash returns false, and those that the schema marks as sensitive.
func (h *History) HashValues(providerVersion string, schema *protocol.Block, config, state cty.Value, mayHash func(argument string) bool) *ValueHashes {
	hashes := &ValueHashes{ProviderVersion: providerVersion, Arguments: map[string]string{}}
	for _, field := range schema.Fields {
		if field.Computed && !field.Optional {
			continue
		}
		path := cty.GetAttrPath(field.Name)
		written := compare.Follow(config, path)
		writtenText := contentAsText(written, true)
		storedText := contentAsText(compare.Follow(state, path), false)
		switch {
		case writtenText == "" && storedText == "" && written.IsWhollyKnown():
		case field.IsSecret() || field.Nested.HasSecretField() || !written.IsWhollyKnown() || !mayHash(field.Name):
			hashes.Arguments[field.Name] = notHashed
		default:
			hashes.Arguments[field.Name] = h.shortHashOf(field.Name, writtenText) + h.shortHashOf(field.Name, storedText)
		}
	}
	return hashes
}

func (h *History) shortHashOf(name, text string) string {
	return h.hash(name + "\x00" + text)[:valueDigits]
}

// contentAsText returns the same text for a value whether it has its schema's types or only those that JSON or HCL
// imply. It therefore ignores the order of elements. countsEmpty says whether false, 0, "" and an empty block count.
func contentAsText(value cty.Value, countsEmpty bool) string {
	var facts []string
	for path, part := range cty.DeepValues(value) {
		if !compare.IsKnownNonNull(part) {
			continue
		}
		isObject := part.Type().IsObjectType() || part.Type().IsMapType()
		switch {
		case part.Type().IsPrimitiveType() && (countsEmpty || !compare.IsEmpty(part)):
			facts = append(facts, namesAlong(value, path)+"="+compare.Text(part))
		case isObject && countsEmpty:
			facts = append(facts, namesAlong(value, path)+"{}")
		}
	}
	slices.Sort(facts)
	return strings.Join(slices.Compact(facts), "\x00")
}

// namesAlong returns the attribute names and map keys of a path into a value, without any step into a list or a set.
func namesAlong(value cty.Value, path cty.Path) string {
	var names strings.Builder
	for _, step := range path {
		if value.Type().IsSetType() {
			value = compare.StepKey(step)
			continue
		}
		if key := compare.StepKey(step); key.Type() == cty.String {
			names.WriteString(key.AsString() + ".")
		}
		value = compare.Follow(value, cty.Path{step})
	}
	return names.String()
}

// Comparison says how a value compares with the one that was last applied.
type Comparison int

// The comparisons.
const (
	// NotRecorded means that history cannot say.
	NotRecorded Comparison = iota
	Unchanged
	Changed
)

// CompareArgument says whether a top-level argument of the object with a record.RemoteObjectKey is written as it was at
// the last apply. stored is what the state holds for the argument. If that is not what the apply left, somebody has
// since applied something without tfwitness, and history cannot say.
func (h *History) CompareArgument(key, name string, written, stored cty.Value) Comparison {
	hashes := h.applied[h.hash(key)].values
	if hashes == nil || !written.IsWhollyKnown() {
		return NotRecorded
	}
	entry, hasEntry := hashes.Arguments[name]
	if !hasEntry {
		entry = h.shortHashOf(name, "") + h.shortHashOf(name, "")
	}
	switch {
	case len(entry) != 2*valueDigits || entry[valueDigits:] != h.shortHashOf(name, contentAsText(stored, false)):
		return NotRecorded
	case entry[:valueDigits] == h.shortHashOf(name, contentAsText(written, true)):
		return Unchanged
	default:
		return Changed
	}
}

// ProviderVersion returns the version of the provider with which the object with a record.RemoteObjectKey was last
// applied, or "".
func (h *History) ProviderVersion(key string) string {
	if hashes := h.applied[h.hash(key)].values; hashes != nil {
		return hashes.ProviderVersion
	}
	return ""
}

// sharedHashes returns the hashes of two objects that share a key, or nil if they differ.
func sharedHashes(a, b *ValueHashes) *ValueHashes {
	if a != nil && b != nil && maps.Equal(a.Arguments, b.Arguments) {
		return a
	}
	return nil
}
