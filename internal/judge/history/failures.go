package history

import (
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// Change is a change to one part of an object, which an apply may or may not bring about.
type Change struct {
	// ProviderVersion is part of the change's identity, because another version of the provider may fix the fault.
	ProviderVersion string
	// Path leads to the changed value, and is empty for the whole object. In that case Stored is null if the
	// object is gone.
	Path            cty.Path
	Written, Stored cty.Value
}

func (h *History) hashChange(c Change) string {
	steps := []string{c.ProviderVersion}
	for _, step := range c.Path {
		steps = append(steps, compare.ContentKey(compare.StepKey(step)))
	}
	if len(c.Path) == 0 {
		return h.hash(strings.Join(append(steps, compare.ContentKey(cty.BoolVal(c.Stored.IsNull()))), "\x00"))
	}
	return h.hash(strings.Join(steps, "\x00")) + h.hash(compare.ContentKey(c.Written) + "\x00" + compare.ContentKey(c.Stored))[:valueDigits]
}

// Circumstances describe the situation in which an applied change did not take effect. The change is expected to
// fail again only while they stay the same.
type Circumstances struct {
	// Untried is set if no update has tried the change yet, as when only the object's creation lost the value.
	Untried bool `json:"untried,omitempty"`
	// Own is a short hash of the resource's own configuration at the time. It is empty in a history from an older
	// release.
	Own string `json:"own,omitempty"`
	// Others holds a short hash of the configuration of each other resource that may have undone the change.
	Others []string `json:"others,omitempty"`
}

// Failure is a change that was applied but did not take effect, with the circumstances at the time.
type Failure struct {
	Change
	Circumstances
}

// storedFailure is a Failure as the history file stores it, with a hash in place of the path and the values.
type storedFailure struct {
	Change string `json:"change"`
	Circumstances
}

// HasFailures reports whether an earlier apply failed to make some change to an object. key is the object's
// record.RemoteObjectKey.
func (h *History) HasFailures(key string) bool { return len(h.failures[h.hash(key)]) > 0 }

// Failed reports whether exactly this change was applied to the object before without taking effect. If so, it
// also returns the circumstances at the time.
func (h *History) Failed(key string, c Change) (met Circumstances, failed bool) {
	mark := h.hashChange(c)
	for _, failure := range h.failures[h.hash(key)] {
		if failure.Change == mark {
			return failure.Circumstances, true
		}
	}
	return Circumstances{}, false
}

// recordFailures replaces the stored failures of each object that the apply read back, and deletes those of the
// objects that no longer exist.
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
			h.failures[hashed] = append(h.failures[hashed], storedFailure{h.hashChange(failure.Change), failure.Circumstances})
		}
	}
}
