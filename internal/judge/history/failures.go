package history

import (
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// AttemptedAttributeChange identifies an attempt to set one attribute of a remote object: the attribute's path, the
// configured value, and the value that the object has instead.
type AttemptedAttributeChange struct {
	// ProviderVersion is the version of the provider that attempted the change. A change that failed with one version
	// is not expected to fail with another, which may have fixed the fault.
	ProviderVersion string
	// Path is the attribute path of the changed value. It is empty if the change concerns the whole remote object. In
	// that case, a null value in the Stored field means that the remote object no longer exists.
	Path            cty.Path
	Written, Stored cty.Value
}

func (h *ApplyHistory) hashChange(c AttemptedAttributeChange) string {
	steps := []string{c.ProviderVersion}
	for _, step := range c.Path {
		steps = append(steps, compare.FingerprintOfValue(compare.StepKey(step)))
	}
	if len(c.Path) == 0 {
		return h.saltedHash(strings.Join(append(steps, compare.FingerprintOfValue(cty.BoolVal(c.Stored.IsNull()))), "\x00"))
	}
	return h.saltedHash(strings.Join(steps, "\x00")) + h.saltedHash(compare.FingerprintOfValue(c.Written) + "\x00" + compare.FingerprintOfValue(c.Stored))[:valueDigits]
}

// FailedChangeCircumstances describes the situation in which an applied change did not take effect, such as the
// resource's configuration at the time. The change is expected to fail again only while that situation stays the same.
type FailedChangeCircumstances struct {
	// Untried is true if the value that did not take effect has never been sent in an update, for example because it
	// was only sent when the object was created. Sending the value in an update may still succeed.
	Untried bool `json:"untried,omitempty"`
	// Own is a short hash of the resource's own configuration when the change failed. It is empty if an older release
	// of tfwitness wrote the record.
	Own string `json:"own,omitempty"`
	// Others holds one short hash for each other resource that may have overwritten the applied value. Each hash is
	// computed from that resource's configuration.
	Others []string `json:"others,omitempty"`
}

// FailedChange is a change that was applied but did not take effect, with the circumstances at the time.
type FailedChange struct {
	AttemptedAttributeChange
	FailedChangeCircumstances
}

// storedFailedChange is the form in which the history file stores a change that did not take effect. It has a hash in
// place of the attribute path and the values.
type storedFailedChange struct {
	Change string `json:"change"`
	FailedChangeCircumstances
}

// HasFailedChangesForRemoteObject reports whether an earlier apply made a change to a remote object that did not take
// effect. objectKey identifies the object by resource type and id (see record.RemoteObjectKey).
func (h *ApplyHistory) HasFailedChangesForRemoteObject(objectKey string) bool {
	return len(h.failures[h.saltedHash(objectKey)]) > 0
}

// FindEarlierFailureOfChange reports whether exactly this change was applied to the object before without taking
// effect. If so, it also returns the circumstances at the time.
func (h *ApplyHistory) FindEarlierFailureOfChange(objectKey string, c AttemptedAttributeChange) (circumstances FailedChangeCircumstances, failed bool) {
	mark := h.hashChange(c)
	for _, failure := range h.failures[h.saltedHash(objectKey)] {
		if failure.Change == mark {
			return failure.FailedChangeCircumstances, true
		}
	}
	return FailedChangeCircumstances{}, false
}

// recordFailedChanges updates the stored changes that did not take effect. For each remote object that was read again
// after the apply, it replaces the old entries with the new ones. It deletes the entries of the remote objects that the
// apply destroyed.
func (h *ApplyHistory) recordFailedChanges(apply ApplyOutcome) {
	for _, key := range apply.Ended {
		if _, lives := apply.Applied.byKey[key]; !lives {
			delete(h.failures, h.saltedHash(key))
		}
	}
	for key, failures := range apply.ReadBack {
		hashed := h.saltedHash(key)
		delete(h.failures, hashed)
		for _, failure := range failures {
			h.failures[hashed] = append(h.failures[hashed], storedFailedChange{h.hashChange(failure.AttemptedAttributeChange), failure.FailedChangeCircumstances})
		}
	}
}
