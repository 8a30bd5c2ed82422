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

// Written is the names of the arguments that one object's configuration writes, sorted. It holds
// no value and no map key.
type Written struct {
	Set   []string `json:"set,omitempty"`
	Empty []string `json:"empty,omitempty"`
}

// WrittenIn lists the arguments of a configuration. It leaves out the ignored ones: in a plan
// request they hold the prior value, and so would look written.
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

// WithSet returns a copy in which the named arguments count as set.
func (w Written) WithSet(names ...string) Written {
	empty := slices.DeleteFunc(slices.Clone(w.Empty), func(name string) bool { return slices.Contains(names, name) })
	return Written{Set: slices.Concat(w.Set, names), Empty: empty}.sorted()
}

// object is what the history knows about the remote object with a given key. In the rare case that several objects
// share a key, it holds what is true of them all.
type object struct {
	written    Written
	stateMarks []string
	// values is nil if the object was last applied with a release that kept no such hashes.
	values *ValueHashes
}

// merge combines the records of two objects that share a key. An argument counts as set only if both objects set
// it.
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

// Add records which arguments an object sets, the hash of its state and those of its values, which may be nil. If
// another object has the same key, only what is true of both is kept.
func (o *Objects) Add(key string, written Written, stateMark string, values *ValueHashes) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.byKey == nil {
		o.byKey = map[string]object{}
		o.distinct = map[string]Written{}
	}
	added := object{written, []string{stateMark}, values}
	if other, shared := o.byKey[key]; shared {
		added = merge(other, added)
	}
	text := added.written.mapKey()
	if _, known := o.distinct[text]; !known {
		o.distinct[text] = added.written
	}
	added.written = o.distinct[text]
	o.byKey[key] = added
}
