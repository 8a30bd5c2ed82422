package proxy

import (
	"slices"
	"sync"
	"time"

	"github.com/tfwitness/tfwitness/internal/protocol"
)

// ProviderProcessGroup holds all the provider processes of one Terraform process. It stops each at the point where
// Terraform would have stopped a provider that it had started itself. The zero value is ready to use.
//
// Terraform walks its graph once to plan and once to apply, and normally stops its providers after each walk. It sends
// no such signal to providers in TF_REATTACH_PROVIDERS. But a provider process from the plan may hold a port or a lock
// that the process for the apply needs. So the group infers from Terraform's calls when the plan has ended.
type ProviderProcessGroup struct {
	mu    sync.Mutex
	pools []*ProcessPool
	// configured holds the provider instances that have been configured, and so have a process of their own.
	configured []*providerInstance
	// planningUntil is the latest time at which Terraform is known to have still been planning. A connection to a
	// provider that Terraform opened before this time was opened for the plan, and not for the apply.
	planningUntil time.Time
	applying      bool
	// tests is nil unless the command is `terraform test`.
	tests *testRunTracker
}

// AddProviderPool creates the pool of processes for one provider. alreadyRunning is a process of that provider to add
// to the pool, and may be nil.
func (g *ProviderProcessGroup) AddProviderPool(provider Provider, alreadyRunning RunningProvider) *ProcessPool {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.pools = append(g.pools, newProcessPool(g, provider, alreadyRunning))
	return g.pools[len(g.pools)-1]
}

// trackRestartedProviderInstance is called when a provider process was stopped as no longer needed, but Terraform then
// used its connection again, so that a new process was started. It adds the connection's providerInstance back to the
// group's list, so that the group can stop the new process later.
func (g *ProviderProcessGroup) trackRestartedProviderInstance(restarted *providerInstance) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.configured = append(g.configured, restarted)
}

// stopProcessesNoLongerNeeded is called before each call from Terraform is forwarded. It stops the provider processes
// that Terraform would have stopped by now if it had started them itself, and waits for them to exit.
func (g *ProviderProcessGroup) stopProcessesNoLongerNeeded(caller *providerInstance, rpc protocol.RPC, request []byte) {
	if rpc != protocol.Configure && rpc != protocol.Read && rpc != protocol.Apply {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.applying && rpc != protocol.Configure:
	case rpc == protocol.Read:
		// Terraform reads resources only while it plans, so the apply has not started yet.
		g.planningUntil = time.Now()
	case rpc == protocol.Configure:
		g.stopProcessesOfEarlierGraphWalk(caller, request)
		g.configured = append(g.configured, caller)
	default:
		g.applying = true
		until := g.planningUntil
		for _, other := range slices.Clone(g.configured) {
			if other.opened.Before(until) && !other.pool.provider.IsConfiguredInTestFile() {
				g.stopInstanceIfNoLongerNeeded(other, nil, func(u providerInstanceUsage) bool { return !u.applied && u.lastUsed.Before(caller.opened) })
			}
		}
	}
}

// stopProcessesOfEarlierGraphWalk is called when Terraform configures a provider on a new connection, as it does at the
// start of the apply. It stops the process that served the same provider block in an earlier walk of Terraform's graph,
// such as the plan. That process is recognized by having the same provider configuration.
//
// No process matches if the provider's configuration has changed since the plan. As a fallback, the method stops all of
// the provider's idle processes if there are already as many processes as provider blocks.
func (g *ProviderProcessGroup) stopProcessesOfEarlierGraphWalk(newInstance *providerInstance, configureRequest []byte) {
	provider := newInstance.pool.provider
	earlier := slices.DeleteFunc(slices.Clone(g.configured), func(other *providerInstance) bool { return other.pool != newInstance.pool })
	idleSince := func(u providerInstanceUsage) bool {
		// The process for a test file's provider block is not stopped when an apply ends, so it has to be stopped here.
		return (!u.applied || provider.IsConfiguredInTestFile()) && u.lastUsed.Before(newInstance.opened)
	}
	blocks := provider.ProviderBlockCount()
	everyBlockServed := blocks > 0 && len(earlier) >= blocks
	for _, other := range earlier {
		if g.stopInstanceIfNoLongerNeeded(other, newInstance, func(u providerInstanceUsage) bool {
			// isOfEarlierWalk is true if an already configured provider instance seems to be left over from an earlier
			// phase of Terraform's run, such as the plan. The signs are that the instance has already handled calls
			// after Configure, or that there are already as many instances as provider blocks. Without either sign, the
			// instance may have just been configured in the current phase, for a second provider block with
			// identical arguments.
			isOfEarlierWalk := u.worked || everyBlockServed
			if !idleSince(u) || !isOfEarlierWalk {
				return false
			}
			return blocks == 1 || provider.MayBeSameProviderBlock(u.configure, configureRequest)
		}) {
			return
		}
	}
	if everyBlockServed {
		for _, other := range earlier {
			g.stopInstanceIfNoLongerNeeded(other, nil, idleSince)
		}
	}
}

func (g *ProviderProcessGroup) stopInstanceIfNoLongerNeeded(instance, successor *providerInstance, isUnneeded func(providerInstanceUsage) bool) (stopped bool) {
	retired, lastUsed := instance.stopProcessIfIdleAndUnneeded(isUnneeded, successor)
	if retired {
		g.configured = slices.DeleteFunc(g.configured, func(i *providerInstance) bool { return i == instance })
		if lastUsed.After(g.planningUntil) {
			g.planningUntil = lastUsed
		}
	}
	return retired
}

// StopConfiguredProcessesAllowingRestart stops the configured provider processes after their Terraform process has exited.
// If tfwitness later calls one of those providers itself, that provider is restarted.
func (g *ProviderProcessGroup) StopConfiguredProcessesAllowingRestart() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, other := range slices.Clone(g.configured) {
		g.stopInstanceIfNoLongerNeeded(other, nil, func(providerInstanceUsage) bool { return true })
	}
}

// Stop ends every provider process, and prevents new ones from starting.
func (g *ProviderProcessGroup) Stop() {
	g.mu.Lock()
	pools := slices.Clone(g.pools)
	g.mu.Unlock()
	var stopping sync.WaitGroup
	for _, pool := range pools {
		stopping.Go(pool.stop)
	}
	stopping.Wait()
}
