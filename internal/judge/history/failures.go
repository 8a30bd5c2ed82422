package history

import (
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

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

// Circumstances are what a change met when it was applied and did not hold. It can be expected to fail
// again only while they last.
type Circumstances struct {
	// Untried is set if no update has tried the change yet, as when only the object's creation lost the value.
	Untried bool `json:"untried,omitempty"`
	// Own is the ConfigurationMark of the resource itself. It is empty in a history from a release that kept none.
	Own string `json:"own,omitempty"`
	// Others holds the ConfigurationMark of each other resource that may have undone the change.
	Others []string `json:"others,omitempty"`
}

// Failure is a change that did not hold.
type Failure struct {
	Change
	Circumstances
}

// storedFailure is a Failure without its values.
type storedFailure struct {
	Change string `json:"change"`
	Circumstances
}

// HasFailures reports whether any change to the object with a record.Key is known to have failed.
func (h *History) HasFailures(key string) bool { return len(h.failures[h.hash(key)]) > 0 }

// Failed reports whether this very change was applied to the object before and did not hold, and what it met then.
func (h *History) Failed(key string, c Change) (met Circumstances, failed bool) {
	mark := h.mark(c)
	for _, failure := range h.failures[h.hash(key)] {
		if failure.Change == mark {
			return failure.Circumstances, true
		}
	}
	return Circumstances{}, false
}

// recordFailures replaces what is known of the objects that were read back, and forgets those that are no more.
func (h *History) recordFailures(apply Apply) {
	for _, key := range apply.Ended {
		if _, lives := apply.Applied.byKey[key]; !lives {
			delete(h.failures, h.hash(key))
		}
	}
	for key, failures := range apply.ReadBack {
		hashed := h.hash(key)
		delete(h.failures, hashed)
		for _, failure := range failures {
			h.failures[hashed] = append(h.failures[hashed], storedFailure{h.mark(failure.Change), failure.Circumstances})
		}
	}
}
