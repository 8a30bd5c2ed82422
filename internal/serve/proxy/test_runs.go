package proxy

import (
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
)

// TestRunObserver is told how `terraform test` is getting on. Terraform's provider calls are held back until a method
// returns, so the observer can read resources before the next run or the clean-up changes them.
type TestRunObserver interface {
	// RunStartedAt is called once for each run block that has used a provider, in order. It is called in hindsight, but
	// before the end of that run's apply is reported.
	RunStartedAt(start time.Time)
	// ApplyHasEnded is called when Terraform seems to have finished applying a plan. Rarely the apply goes on afterwards,
	// and the method is then called again.
	ApplyHasEnded()
	// WasWrittenSince reports whether a create or update since the given time returned the object that a state holds as
	// this JSON.
	WasWrittenSince(since time.Time, typeName string, stateJSON []byte) bool
}

const (
	// quietTimeBeforeNewRun is how long Terraform must make no further call, before a write that looks like the first of a new
	// run is taken to be that. See testCalls.seemsToHoldPlanOfNewRun.
	quietTimeBeforeNewRun = 250 * time.Millisecond
	quietCheckInterval    = 2 * time.Millisecond
)

// testRunTracker infers from the provider calls where the runs of `terraform test` start and end, since the provider
// protocol does not say.
//
// Each run validates the module, then plans, and then perhaps applies. The clean-up plans and applies without validating.
// The engine usually opens new connections to its providers for each of these steps. But if a provider is configured in
// the test file, Terraform keeps one connection to it for the whole file.
type testRunTracker struct {
	group    *ProviderProcessGroup
	observer TestRunObserver

	mu sync.Mutex
	// configureRequests holds the Configure request of each connection that has sent one.
	configureRequests map[*providerInstance][]byte
	// hasValidated is true if a resource has been validated on an unconfigured connection since the last Configure request.
	hasValidated bool
	// calls holds the provider calls since the end of the previous apply. When the next apply has ended, they show when each
	// run block in between started.
	calls testCalls
	// callsRunning counts the calls that have been forwarded and have not ended. lastActivity is when a call last arrived or ended.
	callsRunning int
	lastActivity time.Time

	// appliers holds the connections on which the current apply has changed something.
	appliers                      []*providerInstance
	appliesRunning                int
	firstApplyStart, lastApplyEnd time.Time
	// endOfFinishedRun is the end of the previous apply, if it is certain that its run is over.
	endOfFinishedRun time.Time
}

// ObserveTestRuns makes the group report the runs of `terraform test`. Call it before Terraform connects.
func (g *ProviderProcessGroup) ObserveTestRuns(observer TestRunObserver) {
	g.tests = &testRunTracker{group: g, observer: observer, configureRequests: map[*providerInstance][]byte{}}
}

// ReportLastTestRuns reports the runs that have not been reported yet. Call it after `terraform test` has exited.
func (g *ProviderProcessGroup) ReportLastTestRuns() {
	t := g.tests
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.appliers) > 0 {
		t.reportEndOfApply()
	}
	for _, start := range t.calls.runStarts() {
		t.observer.RunStartedAt(start)
	}
	t.calls = nil
}

// beforeCall is called before a call from Terraform is forwarded. It returns a function to call once the call has ended.
func (t *testRunTracker) beforeCall(caller *providerInstance, rpc protocol.RPC, request []byte) (afterCall func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, isConfigured := t.configureRequests[caller]
	call := describeTestCall(caller.pool, isConfigured, rpc, request)
	t.lastActivity = call.arrived
	if call.kind != otherCall {
		t.calls = append(t.calls, call)
	}

	switch {
	case !t.isBetweenChangesOfApply():
	case t.showsThatRunIsOver(rpc, request), call.kind == writeCall && t.waitToSeeIfNewRunHasPlanned(call):
		t.reportEndOfApply()
		t.endOfFinishedRun = t.lastApplyEnd
		t.group.stopProcessesOfFinishedApply(t.lastApplyEnd)
	case call.kind == unconfiguredValidation, t.seemsToBelongToLaterPlanOrApply(caller, rpc, request):
		t.reportEndOfApply()
		t.group.stopProcessesOfFinishedApply(t.lastApplyEnd)
	}

	switch {
	case call.kind == unconfiguredValidation:
		t.hasValidated = true
	case rpc == protocol.Configure:
		t.configureRequests[caller] = request
		if t.hasValidated {
			t.hasValidated = false
			t.group.stopProcessesOfFinishedApply(caller.opened)
		}
	case rpc == protocol.Apply:
		if len(t.appliers) == 0 {
			t.firstApplyStart = call.arrived
		}
		if !slices.Contains(t.appliers, caller) {
			t.appliers = append(t.appliers, caller)
		}
		t.appliesRunning++
	}
	t.callsRunning++
	return func() { t.noteEndOfCall(rpc) }
}

func (t *testRunTracker) noteEndOfCall(rpc protocol.RPC) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.callsRunning--
	t.lastActivity = time.Now()
	if rpc == protocol.Apply {
		t.appliesRunning--
		t.lastApplyEnd = t.lastActivity
	}
}

// isBetweenChangesOfApply reports whether an apply has changed something, and is changing nothing at the moment.
func (t *testRunTracker) isBetweenChangesOfApply() bool {
	return len(t.appliers) > 0 && t.appliesRunning == 0
}

// reportEndOfApply reports the runs that started before the current apply, and then the end of that apply.
func (t *testRunTracker) reportEndOfApply() {
	starts := slices.DeleteFunc(t.calls.runStarts(), t.firstApplyStart.Before)
	hasWritten := slices.ContainsFunc(t.calls, func(call testCall) bool { return call.kind == writeCall && call.arrived.Before(t.lastApplyEnd) })
	if len(starts) == 0 && hasWritten && !t.endOfFinishedRun.IsZero() {
		// The validation was not recognized, but these writes cannot belong to the previous run.
		starts = []time.Time{t.endOfFinishedRun}
	}
	for _, start := range starts {
		t.observer.RunStartedAt(start)
	}
	t.appliers, t.calls, t.endOfFinishedRun = nil, t.calls.since(t.lastApplyEnd), time.Time{}
	t.observer.ApplyHasEnded()
}

// showsThatRunIsOver reports whether a call can only belong to a plan that comes after the current apply.
func (t *testRunTracker) showsThatRunIsOver(rpc protocol.RPC, request []byte) bool {
	// Terraform reads resources only while it plans.
	if rpc == protocol.Read {
		return true
	}
	// Before Terraform works on an object in the state, it has the provider upgrade that state. An apply does not come back to
	// an object that it has written.
	var upgrade pb.UpgradeRequest
	return rpc == protocol.UpgradeState && proto.Unmarshal(request, &upgrade) == nil &&
		t.observer.WasWrittenSince(t.firstApplyStart, upgrade.GetTypeName(), upgrade.GetState().GetJson())
}

// waitToSeeIfNewRunHasPlanned reports whether a write is the first of a new run. It is needed for a run that uses the same
// connection as the previous run and starts with an empty state, as the module under test does after a helper module.
// The method releases the lock while it waits for the calls that would show that the same apply is going on.
func (t *testRunTracker) waitToSeeIfNewRunHasPlanned(write testCall) bool {
	for t.isBetweenChangesOfApply() && t.calls.since(t.lastApplyEnd).seemsToHoldPlanOfNewRun(write) {
		if t.callsRunning == 0 && time.Since(t.lastActivity) >= quietTimeBeforeNewRun {
			return true
		}
		t.mu.Unlock()
		time.Sleep(quietCheckInterval)
		t.mu.Lock()
	}
	return false
}

// seemsToBelongToLaterPlanOrApply reports whether a call on a new connection suggests that the current apply is over.
func (t *testRunTracker) seemsToBelongToLaterPlanOrApply(caller *providerInstance, rpc protocol.RPC, request []byte) bool {
	switch rpc {
	case protocol.Configure:
		// One apply configures each provider block once.
		provider := caller.pool.provider
		return slices.ContainsFunc(t.appliers, func(applier *providerInstance) bool {
			return applier.pool == caller.pool && (provider.ProviderBlockCount() == 1 || provider.MayBeSameProviderBlock(t.configureRequests[applier], request))
		})
	case protocol.Apply:
		// The clean-up may have planned without reading, and with other credentials. Its first change gives it away.
		return caller.opened.After(t.lastApplyEnd) && protocol.IsRequestToDestroy(request)
	default:
		return false
	}
}

// stopProcessesOfFinishedApply stops the idle provider processes whose connections were opened before the given time, as
// Terraform does with its own at the end of an apply. The group then expects a plan again.
func (g *ProviderProcessGroup) stopProcessesOfFinishedApply(openedBefore time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.applying = false
	for _, instance := range slices.Clone(g.configured) {
		if instance.opened.Before(openedBefore) && !instance.pool.provider.IsConfiguredInTestFile() {
			g.stopInstanceIfNoLongerNeeded(instance, nil, func(providerInstanceUsage) bool { return true })
		}
	}
}
