package record

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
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

// maxPlansBetween bounds the search for the plan of an apply, which the engine makes just before it.
const maxPlansBetween = 100

type planKey struct {
	typeName      string
	prior, config *pb.DynamicValue
}

// Sort goes through the calls of a log. A resource is planned again just before it is applied.
func Sort(calls []*Call) Changes {
	var changes Changes
	seen := map[planKey]bool{}
	for i, call := range calls {
		switch key := (planKey{call.Type, call.Prior, call.Config}); {
		case call.RPC == protocol.Apply && call.Destroys():
			changes.Destroyed = append(changes.Destroyed, call)
		case call.RPC == protocol.Apply:
			if !seen[key] && !call.TooLarge {
				call.adoptPlannedConfig(calls[:i])
			}
			changes.Applied = append(changes.Applied, call)
		case call.RPC == protocol.Plan && !call.Destroys() && !call.Failed && !seen[key]:
			seen[key] = true
			changes.Planned = append(changes.Planned, call)
		}
	}
	return changes
}

// adoptPlannedConfig gives an apply the configuration that its plan was made from. The engine
// evaluates the source once more for the apply, so uuid() there has a value that was never applied.
func (c *Call) adoptPlannedConfig(earlier []*Call) {
	schema, err := c.Schema()
	if err != nil {
		return
	}
	planned, err := schema.Decode(c.Planned)
	if err != nil {
		return
	}
	tried := 0
	for _, plan := range slices.Backward(earlier) {
		if plan.RPC != protocol.Plan || plan.Instance != c.Instance || plan.Type != c.Type || plan.Creates() != c.Creates() || plan.End.After(c.Start) {
			continue
		}
		if result, err := schema.Decode(plan.Result); err == nil && compare.Alike(planned, result) {
			c.Config = plan.Config
			return
		}
		if tried++; tried == maxPlansBetween {
			return
		}
	}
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
