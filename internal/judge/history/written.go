package history

import (
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/judge/change"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// ConfiguredArgumentNames holds the sorted names of the arguments that one object's configuration sets, split into
// those with a non-empty value and those with an empty one. It holds no values and no map keys.
type ConfiguredArgumentNames struct {
	Set   []string `json:"set,omitempty"`
	Empty []string `json:"empty,omitempty"`
}

// ListConfiguredArguments lists the names of the arguments that a configuration sets. It leaves out those in
// ignore_changes, because Terraform fills them with their prior values in a plan request, so they would wrongly appear
// to be set.
func ListConfiguredArguments(schema *protocol.BlockSchema, config cty.Value, ignored []cty.Path) ConfiguredArgumentNames {
	var w ConfiguredArgumentNames
	change.EachArgument(schema, config, func(a change.Argument) {
		switch {
		case a.IsUnsetInConfig() || compare.PathOverlapsAny(a.Path, ignored):
		case compare.IsNullOrZeroValue(a.Written):
			w.Empty = append(w.Empty, a.Name)
		default:
			w.Set = append(w.Set, a.Name)
			if len(a.EmptyMapEntries()) > 0 {
				w.Empty = append(w.Empty, a.WildcardPathOfMapEntries())
			}
		}
	})
	return w.sorted()
}

// HasNonEmptyArgument reports whether the configuration gives the named argument a non-empty value.
func (w ConfiguredArgumentNames) HasNonEmptyArgument(name string) bool {
	_, found := slices.BinarySearch(w.Set, name)
	return found
}

// HasEmptyArgument reports whether an argument is written as "", false, 0 or an empty collection.
func (w ConfiguredArgumentNames) HasEmptyArgument(name string) bool {
	_, found := slices.BinarySearch(w.Empty, name)
	return found
}

// WithArgumentsMarkedNonEmpty returns a copy in which the named arguments are listed as having a non-empty value.
func (w ConfiguredArgumentNames) WithArgumentsMarkedNonEmpty(names ...string) ConfiguredArgumentNames {
	empty := slices.DeleteFunc(slices.Clone(w.Empty), func(name string) bool { return slices.Contains(names, name) })
	return ConfiguredArgumentNames{Set: slices.Concat(w.Set, names), Empty: empty}.sorted()
}

// remoteObjectRecord is what the history stores about one remote object: the names of its configured arguments, and
// hashes of its state and values. In the rare case that several remote objects have the same type and id, one record
// holds what is true of all of them.
type remoteObjectRecord struct {
	written    ConfiguredArgumentNames
	stateMarks []string
	// values holds the hashes of the object's argument values. It is nil if the last apply used an older release of
	// tfwitness, which did not record them.
	values *ArgumentValueHashes
}

// mergeRemoteObjectRecords combines the history's records of two remote objects that have the same type and id. The
// result lists an argument as set only if both objects set it.
func mergeRemoteObjectRecords(a, b remoteObjectRecord) remoteObjectRecord {
	set := slices.DeleteFunc(slices.Clone(a.written.Set), func(name string) bool { return !b.written.HasNonEmptyArgument(name) })
	return remoteObjectRecord{
		written:    ConfiguredArgumentNames{Set: set, Empty: slices.Concat(a.written.Empty, b.written.Empty)}.sorted(),
		stateMarks: slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.stateMarks, b.stateMarks)))),
		values:     keepArgumentHashesOnlyIfEqual(a.values, b.values),
	}
}

func (w ConfiguredArgumentNames) sorted() ConfiguredArgumentNames {
	return ConfiguredArgumentNames{Set: slices.Compact(slices.Sorted(slices.Values(w.Set))), Empty: slices.Compact(slices.Sorted(slices.Values(w.Empty)))}
}

// asMapKey returns a string that is equal for equal lists of arguments, for use as a map key.
func (w ConfiguredArgumentNames) asMapKey() string {
	return strings.Join(w.Set, " ") + "|" + strings.Join(w.Empty, " ")
}

// RemoteObjectRecords collects, for each remote object in a Terraform run, the names of its configured arguments and
// hashes of their values. The zero value is ready to use, and it is safe for concurrent use.
type RemoteObjectRecords struct {
	mu    sync.Mutex
	byKey map[string]remoteObjectRecord
	// distinct holds one shared copy of each distinct list of argument names. Sharing saves memory, because most
	// resources set the same arguments as some other resource.
	distinct map[string]ConfiguredArgumentNames
}

// Add records the names of the arguments that an object sets, the hash of its state, and the hashes of its argument
// values. valueHashes may be nil. If an object with the same key was added before, the two records are merged, and keep
// only what is true of both objects.
func (o *RemoteObjectRecords) Add(objectKey string, argumentNames ConfiguredArgumentNames, stateHash string, valueHashes *ArgumentValueHashes) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.byKey == nil {
		o.byKey = map[string]remoteObjectRecord{}
		o.distinct = map[string]ConfiguredArgumentNames{}
	}
	added := remoteObjectRecord{argumentNames, []string{stateHash}, valueHashes}
	if other, shared := o.byKey[objectKey]; shared {
		added = mergeRemoteObjectRecords(other, added)
	}
	text := added.written.asMapKey()
	if _, known := o.distinct[text]; !known {
		o.distinct[text] = added.written
	}
	added.written = o.distinct[text]
	o.byKey[objectKey] = added
}
