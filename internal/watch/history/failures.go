package history

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// valueDigits is how much of the hash of a change's values is kept. Sixteen bits tell the same
// change from another on one argument of one object, and are too few to confirm a guess at a secret.
const valueDigits = 4

// Change is a change to one part of an object, which an apply may or may not bring about.
type Change struct {
	// ProviderVersion is a part of it, as another version may mend the fault.
	ProviderVersion string
	// Path is empty for the object as a whole. Stored is then null if the object is gone.
	Path            cty.Path
	Written, Stored cty.Value
}

func (h *History) mark(c Change) string {
	steps := []string{c.ProviderVersion}
	for _, step := range c.Path {
		steps = append(steps, compare.Facts(compare.StepKey(step)))
	}
	if len(c.Path) == 0 {
		return h.hash(strings.Join(append(steps, compare.Facts(cty.BoolVal(c.Stored.IsNull()))), "\x00"))
	}
	return h.hash(strings.Join(steps, "\x00")) + h.hash(compare.Facts(c.Written) + "\x00" + compare.Facts(c.Stored))[:valueDigits]
}

// HasFailures reports whether any change to the object with a record.Key is known to have failed.
func (h *History) HasFailures(key string) bool { return len(h.failed[h.hash(key)]) > 0 }

// Failed reports whether this very change was applied to the object before, and did not hold.
func (h *History) Failed(key string, c Change) bool {
	return slices.Contains(h.failed[h.hash(key)], h.mark(c))
}

// recordFailures replaces what is known of the objects that were read back, and forgets those that are no more.
func (h *History) recordFailures(apply Apply) {
	for _, key := range apply.Ended {
		if _, lives := apply.Applied.byKey[key]; !lives {
			delete(h.failed, h.hash(key))
		}
	}
	for key, changes := range apply.ReadBack {
		delete(h.failed, h.hash(key))
		for _, c := range changes {
			h.failed[h.hash(key)] = append(h.failed[h.hash(key)], h.mark(c))
		}
	}
}
