package proxy

import (
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
)

// testCallKind sorts the provider calls of `terraform test` by what they tell about its progress.
type testCallKind int

const (
	otherCall testCallKind = iota
	// unconfiguredValidation validates a block on a connection that has not been configured.
	unconfiguredValidation
	// configuredValidation validates a resource on a connection that has been configured.
	configuredValidation
	configureCall
	// planCall plans a resource that is still in the configuration.
	planCall
	// writeCall creates or updates an object.
	writeCall
)

// testCall holds what is needed of one provider call to find where the runs of a test start.
type testCall struct {
	kind     testCallKind
	arrived  time.Time
	provider *ProcessPool
	// typeName is the resource type, for the calls that are about one resource.
	typeName string
	// config is the resource's encoded configuration, and plansNewObject says that it has no prior state. Both are set
	// only for a planCall.
	config         string
	plansNewObject bool
}

func describeTestCall(provider *ProcessPool, isConfigured bool, rpc protocol.RPC, request []byte) testCall {
	call := testCall{arrived: time.Now(), provider: provider}
	var (
		validation pb.ConfigRequest
		plan       pb.PlanRequest
		apply      pb.ApplyRequest
	)
	validatesBlock := rpc == protocol.ValidateResource || rpc == protocol.ValidateDataSource || rpc == protocol.ValidateEphemeral
	switch {
	case rpc == protocol.Configure:
		call.kind = configureCall
	case validatesBlock && !isConfigured:
		call.kind = unconfiguredValidation
	case rpc == protocol.ValidateResource && proto.Unmarshal(request, &validation) == nil:
		call.kind, call.typeName = configuredValidation, validation.GetTypeName()
	case rpc == protocol.Plan && proto.Unmarshal(request, &plan) == nil && !protocol.IsEncodedNull(plan.GetConfig()):
		call.kind, call.typeName = planCall, plan.GetTypeName()
		call.config, call.plansNewObject = string(plan.GetConfig().GetMsgpack()), protocol.IsEncodedNull(plan.GetPrior())
	case rpc == protocol.Apply && proto.Unmarshal(request, &apply) == nil && !protocol.IsEncodedNull(apply.GetPlanned()):
		call.kind, call.typeName = writeCall, apply.GetTypeName()
	}
	return call
}

// testCalls is a stretch of the provider calls of `terraform test`, in the order in which they arrived.
type testCalls []testCall

// runStarts returns the times at which runs started. Every run begins by validating the whole module, and then plans.
//
// The validation is easy to recognize if it uses a provider that has not been configured. But Terraform configures the
// providers of a test file's own provider blocks only once, and uses those connections for everything. There the
// validation shows only in that no plan of the resource follows it, as one does during a plan or an apply.
func (calls testCalls) runStarts() []time.Time {
	var starts []time.Time
	var validation testCalls
	isUnplanned := calls.validationsWithoutPlan()
	for i, call := range calls {
		validatedItsProvider := slices.ContainsFunc(validation, func(earlier testCall) bool {
			return earlier.kind == unconfiguredValidation && earlier.provider == call.provider
		})
		switch {
		// A mocked provider and an overridden resource are validated at every step, but never configured or planned.
		case call.kind == unconfiguredValidation && calls[i:].count(configureCall, call) > 0,
			isUnplanned[i] && calls[i:].count(planCall, call) > 0:
			validation = append(validation, call)
		case call.kind == planCall && len(validation) > 0, call.kind == configureCall && validatedItsProvider:
			starts, validation = append(starts, validation[0].arrived), nil
		}
	}
	return starts
}

// validationsWithoutPlan reports for each call whether it is a configuredValidation that no plan has followed so far.
func (calls testCalls) validationsWithoutPlan() []bool {
	isUnplanned := make([]bool, len(calls))
	waitingByType := map[string][]int{}
	// To plan a replacement, Terraform validates once and plans twice: first with the existing object, and then without it.
	mayBeReplaced := map[[2]string]int{}
	for i, call := range calls {
		waiting, resource := waitingByType[call.typeName], [2]string{call.typeName, call.config}
		switch {
		case call.kind == configuredValidation:
			isUnplanned[i], waitingByType[call.typeName] = true, append(waiting, i)
		case call.kind != planCall:
		case call.plansNewObject && mayBeReplaced[resource] > 0:
			mayBeReplaced[resource]--
		case len(waiting) > 0:
			latest := len(waiting) - 1
			isUnplanned[waiting[latest]], waitingByType[call.typeName] = false, waiting[:latest]
			if !call.plansNewObject {
				mayBeReplaced[resource]++
			}
		}
	}
	return isUnplanned
}

// seemsToHoldPlanOfNewRun reports whether the calls look like the validation and the plan of a new run, followed by the
// start of its apply with the given write. In the middle of an apply, the calls can look like that too, but only for the
// moment that it takes each validated resource to be planned and applied.
func (calls testCalls) seemsToHoldPlanOfNewRun(write testCall) bool {
	return len(calls.runStarts()) > 0 && calls.count(planCall, write) > calls.count(writeCall, write)
}

// count returns how many calls are of the given kind, and have the provider and the resource type of the given call.
func (calls testCalls) count(kind testCallKind, like testCall) (count int) {
	for _, call := range calls {
		if call.kind == kind && call.provider == like.provider && call.typeName == like.typeName {
			count++
		}
	}
	return count
}

// since returns the calls that arrived after the given time.
func (calls testCalls) since(start time.Time) testCalls {
	first, _ := slices.BinarySearchFunc(calls, start, func(call testCall, at time.Time) int { return call.arrived.Compare(at) })
	return calls[first:]
}
