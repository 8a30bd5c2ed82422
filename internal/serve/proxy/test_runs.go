package proxy

import (
	"slices"
	"sync"
	"time"

	"github.com/tfwitness/tfwitness/internal/protocol"
)

// TestRunObserver is told how `terraform test` is getting on. Terraform's provider calls are held back until a method
// returns, so the observer can read resources before the next run or the clean-up changes them.
type TestRunObserver interface {
	// ApplyHasEnded is called when Terraform seems to have finished applying a plan. Rarely the apply goes on afterwards,
	// and the method is then called again.
	ApplyHasEnded()
	// RunIsStarting is called before a run block configures its first provider.
	RunIsStarting()
}

// testRunTracker infers from the provider calls where the runs of `terraform test` start and end, since the provider
// protocol does not say.
//
// Each run validates the module with providers that are not configured, then plans, and then perhaps applies. The clean-up
// plans and applies without validating. Terraform opens new connections to its providers for each of these steps.
type testRunTracker struct {
	group    *ProviderProcessGroup
	observer TestRunObserver

	mu sync.Mutex
	// configureRequests holds the Configure request of each connection that has sent one.
	configureRequests map[*providerInstance][]byte
	// hasValidated is true if a resource has been validated on an unconfigured connection since the last Configure request.
	hasValidated bool
	// appliers holds the connections on which the current apply has changed something.
	appliers       []*providerInstance
	appliesRunning int
	lastApplyEnd   time.Time
}

// ObserveTestRuns makes the group report the runs of `terraform test`. Call it before Terraform connects.
func (g *ProviderProcessGroup) ObserveTestRuns(observer TestRunObserver) {
	g.tests = &testRunTracker{group: g, observer: observer, configureRequests: map[*providerInstance][]byte{}}
}

// beforeCall is called before a call from Terraform is forwarded. It returns a function to call once the call has ended.
func (t *testRunTracker) beforeCall(caller *providerInstance, rpc protocol.RPC, request []byte) (afterCall func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, isConfigured := t.configureRequests[caller]
	validatesBlock := rpc == protocol.ValidateResource || rpc == protocol.ValidateDataSource || rpc == protocol.ValidateEphemeral
	startsValidation := validatesBlock && !isConfigured

	if len(t.appliers) > 0 && t.appliesRunning == 0 && (startsValidation || t.belongsToLaterPlanOrApply(caller, rpc, request)) {
		t.appliers = nil
		t.observer.ApplyHasEnded()
		t.group.stopProcessesOfFinishedApply(t.lastApplyEnd)
	}
	switch {
	case startsValidation:
		t.hasValidated = true
	case rpc == protocol.Configure:
		t.configureRequests[caller] = request
		if t.hasValidated {
			t.hasValidated = false
			t.group.stopProcessesOfFinishedApply(caller.opened)
			t.observer.RunIsStarting()
		}
	case rpc == protocol.Apply:
		if !slices.Contains(t.appliers, caller) {
			t.appliers = append(t.appliers, caller)
		}
		t.appliesRunning++
		return t.noteEndOfApplyCall
	}
	return func() {}
}

func (t *testRunTracker) noteEndOfApplyCall() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.appliesRunning--
	t.lastApplyEnd = time.Now()
}

// belongsToLaterPlanOrApply reports whether a call shows that the apply which made the latest changes is over.
func (t *testRunTracker) belongsToLaterPlanOrApply(caller *providerInstance, rpc protocol.RPC, request []byte) bool {
	switch rpc {
	case protocol.Read:
		// Terraform reads resources only while it plans.
		return true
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
		if instance.opened.Before(openedBefore) {
			g.stopInstanceIfNoLongerNeeded(instance, nil, func(providerInstanceUsage) bool { return true })
		}
	}
}
