package explain

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
)

// maxApplying is the most resources that are worth naming as candidates.
const maxApplying = 20

// applying holds the resources whose apply has begun and is not known to have ended. Only a trace
// log says when one ends.
type applying struct {
	addresses  []string
	overflowed bool
}

// read takes an entry of the engine's own, and notes an apply that it begins or ends.
func (a *applying) read(text []byte) {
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

// candidates returns the resources that a provider may be writing for, or nil if that is not known.
// resourceType is the provider's own word, or "".
func (a *applying) candidates(provider, resourceType string) []string {
	if a.overflowed {
		return nil
	}
	var candidates []string
	for _, resource := range a.addresses {
		if itsType := addrs.ResourceType(resource); itsType == resourceType || resourceType == "" && strings.HasPrefix(itsType, provider+"_") {
			candidates = append(candidates, resource)
		}
	}
	slices.Sort(candidates)
	return candidates
}
