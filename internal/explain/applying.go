package explain

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
)

// maxApplying is the most resources that are tracked as being applied at the same time. When a provider's API returns a
// warning, the report lists these resources as its possible causes, and a longer list would not help the user.
const maxApplying = 20

// resourcesBeingApplied holds the resources whose apply had started but not ended, as of the log line that is being
// read. If a provider's API returns a warning at that point, the warning is probably about one of these resources.
// Terraform logs the end of a resource's apply only with TF_LOG=trace.
type resourcesBeingApplied struct {
	addresses  []string
	overflowed bool
}

// recordApplyStartOrEnd reads a log message from Terraform core. If the message says that the apply of a resource
// begins or ends, the resource is added to the list or removed from it.
func (a *resourcesBeingApplied) recordApplyStartOrEnd(logMessage []byte) {
	logMessage, _, _ = bytes.Cut(logMessage, []byte("\n"))
	if vertex, ok := bytes.CutPrefix(logMessage, []byte("vertex ")); ok {
		if quoted, ended := bytes.CutSuffix(vertex, []byte(": visit complete")); ended {
			name := strings.ReplaceAll(strings.Trim(string(quoted), `"`), `\"`, `"`)
			a.addresses = slices.DeleteFunc(a.addresses, func(address string) bool { return address == name })
		}
	} else if address, _, began := bytes.Cut(logMessage, []byte(": applying the planned ")); began && !slices.Contains(a.addresses, string(address)) {
		a.overflowed = a.overflowed || len(a.addresses) == maxApplying || len(address) > maxPath
		if !a.overflowed {
			a.addresses = append(a.addresses, string(address))
		}
	}
}

// resourcesThatMayHaveSentHTTPRequest returns the addresses of the resources that a provider's HTTP request may be for,
// or nil if that is not known. resourceType is the type that the provider logged with the request, or "".
func (a *resourcesBeingApplied) resourcesThatMayHaveSentHTTPRequest(provider, resourceType string) []string {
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
