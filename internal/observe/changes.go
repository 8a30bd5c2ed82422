package observe

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
)

// Changes sorts a run's calls by what became of each resource.
type Changes struct {
	// Applied are the applies that created or updated a resource, failed ones included.
	Applied []*Call
	// Destroyed are the applies that removed one.
	Destroyed []*Call
	// Planned holds each distinct plan of a resource that is to exist, once.
	Planned []*Call
}

type planKey struct {
	typeName      string
	prior, config *pb.DynamicValue
}

// Sort goes through the calls of a log. A resource is planned again just before it is applied.
func Sort(calls []*Call) Changes {
	var changes Changes
	seen := map[planKey]bool{}
	for _, call := range calls {
		switch key := (planKey{call.Type, call.Prior, call.Config}); {
		case call.RPC == protocol.Apply && call.Destroys():
			changes.Destroyed = append(changes.Destroyed, call)
		case call.RPC == protocol.Apply:
			changes.Applied = append(changes.Applied, call)
		case call.RPC == protocol.Plan && !call.Destroys() && !call.Failed && !call.TooLarge && !seen[key]:
			seen[key] = true
			changes.Planned = append(changes.Planned, call)
		}
	}
	return changes
}

// Touched returns the applies of the run by the Key of the object that each started from.
func (c Changes) Touched() map[string]*Call {
	touched := map[string]*Call{}
	for _, call := range slices.Concat(c.Applied, c.Destroyed) {
		if call.Creates() {
			continue
		}
		if values, err := call.Values(); err == nil {
			touched[Key(call.Type, values.Schema, values.Prior)] = call
		}
	}
	return touched
}
