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

// Written holds the sorted names of the arguments that one object's configuration sets, split into those with a
// non-empty value and those with an empty one. It holds no values and no map keys.
type Written struct {
	Set   []string `json:"set,omitempty"`
	Empty []string `json:"empty,omitempty"`
}

// WrittenIn lists the names of the arguments that a configuration sets. It leaves out those in ignore_changes, because
// Terraform fills them with their prior values in a plan request, so they would wrongly appear to be set.
func WrittenIn(schema *protocol.Block, config cty.Value, ignored []cty.Path) Written {
	var w Written
	change.EachArgument(schema, config, func(a change.Argument) {
		switch {
		case a.IsUnwritten() || compare.OverlapsAny(a.Path, ignored):
		case compare.IsEmpty(a.Written):
			w.Empty = append(w.Empty, a.Name)
		default:
			w.Set = append(w.Set, a.Name)
		}
	})
	return w.sorted()
}

// Sets reports whether the configuration gives the named argument a non-empty value.
func (w Written) Sets(name string) bool {
	_, found := slices.BinarySearch(w.Set, name)
	return found
}

// Empties reports whether an argument is written as "", false, 0 or an empty collection.
func (w Written) Empties(name string) bool {
	_, found := slices.BinarySearch(w.Empty, name)
	return found
}

// WithSet returns a copy in which the named arguments are listed as having a non-empty value.
func (w Written) WithSet(names ...string) Written {
	empty := slices.DeleteFunc(slices.Clone(w.Empty), func(name string) bool { return slices.Contains(names, name) })
	return Written{Set: slices.Concat(w.Set, names), Empty: empty}.sorted()
}

// object is what the history knows about the remote object with a given key. In the rare case that several objects
// share a key, it holds what is true of them all.
type object struct {
	written    Written
	stateMarks []string
	// values holds the hashes of the object's argument values. It is nil if the last apply used an older release of
	// tfwitness, which did not record them.
	values *ValueHashes
}

// merge combines the records of two objects that share a key. An argument counts as set only if both objects set it.
func merge(a, b object) object {
	set := slices.DeleteFunc(slices.Clone(a.written.Set), func(name string) bool { return !b.written.Sets(name) })
	return object{
		written:    Written{Set: set, Empty: slices.Concat(a.written.Empty, b.written.Empty)}.sorted(),
		stateMarks: slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.stateMarks, b.stateMarks)))),
		values:     sharedHashes(a.values, b.values),
	}
}

func (w Written) sorted() Written {
	return Written{Set: slices.Compact(slices.Sorted(slices.Values(w.Set))), Empty: slices.Compact(slices.Sorted(slices.Values(w.Empty)))}
}

// mapKey returns a string that is equal for equal lists of arguments, for use as a map key.
func (w Written) mapKey() string { return strings.Join(w.Set, " ") + "|" + strings.Join(w.Empty, " ") }

// Objects collects which arguments each object of a run sets, by record.RemoteObjectKey. The zero value is ready to
// use, and it is safe for concurrent use.
type Objects struct {
	mu    sync.Mutex
	byKey map[string]object
	// distinct stores each list of arguments once, to save memory. Most objects have the same list as others.
	distinct map[string]Written
}

// Add records the names of the arguments that an object sets, the hash of its state, and the hashes of its argument
// values. valueHashes may be nil. If an object with the same key was added before, the two records are merged, and keep
// only what is true of both objects.
func (o *Objects) Add(objectKey string, argumentNames Written, stateHash string, valueHashes *ValueHashes) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.byKey == nil {
		o.byKey = map[string]object{}
		o.distinct = map[string]Written{}
	}
	added := object{argumentNames, []string{stateHash}, valueHashes}
	if other, shared := o.byKey[objectKey]; shared {
		added = merge(other, added)
	}
	text := added.written.mapKey()
	if _, known := o.distinct[text]; !known {
		o.distinct[text] = added.written
	}
	added.written = o.distinct[text]
	o.byKey[objectKey] = added
}
