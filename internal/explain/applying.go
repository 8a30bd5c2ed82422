package explain

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
)

// maxApplying is how many resources are tracked as being applied at once. A longer list of candidates for an API
// warning would not help the reader.
const maxApplying = 20

// resourcesBeingApplied holds the resources whose apply has begun in the log and is not known to have ended. An API
// warning is probably about one of them. Only a trace log says when an apply ends.
type resourcesBeingApplied struct {
	addresses  []string
	overflowed bool
}

// recordApplyStartOrEnd takes a log entry of the engine itself, and records the resource whose apply it begins or ends.
func (a *resourcesBeingApplied) recordApplyStartOrEnd(text []byte) {
	text, _, _ = bytes.Cut(text, []byte("\n"))
	if vertex, ok := bytes.CutPrefix(text, []byte("vertex ")); ok {
		if quoted, ended := bytes.CutSuffix(vertex, []byte(": visit complete")); ended {
			name := strings.ReplaceAll(strings.Trim(string(quoted), `"`), `\"`, `"`)
			a.addresses = slices.DeleteFunc(a.addresses, func(address string) bool { return address == name })
		}
	} else if address, _, began := bytes.Cut(text, []byte(": applying the planned ")); began && !slices.Contains(a.addresses, string(address)) {
		a.overflowed = a.overflowed || len(a.addresses) == maxApplying || len(address) > maxPath
		if !a.overflowed {
			a.addresses = append(a.addresses, string(address))
		}
	}
}

// addressesRequestMayBeFor returns the addresses of the resources that a provider's HTTP request may be for, or nil
// if that is not known. resourceType is the type that the provider logged with the request, or "".
func (a *resourcesBeingApplied) addressesRequestMayBeFor(provider, resourceType string) []string {
	if a.overflowed {
		return nil
	}
	var candidates []string
	for _, resource := range a.addresses {
		itsType := addrs.ResourceType(resource)
		mayBeOfProvider := resourceType == "" && strings.HasPrefix(itsType, provider+"_")
		if itsType == resourceType || mayBeOfProvider {
			candidates = append(candidates, resource)
		}
	}
	slices.Sort(candidates)
	return candidates
}
