package proxy

import (
	"slices"
	"sync"
	"time"

	"github.com/tfwitness/tfwitness/internal/protocol"
)

// ProviderProcessGroup holds all the provider processes of one engine process, and stops each when the engine would
// have. The zero value is ready to use.
//
// An engine walks its graph once to plan and once to apply, and normally stops its providers after each walk. It
// does not tell reattached providers when it is done with them. But a configured provider may hold a port or a
// lock that the next one needs, so ProviderProcessGroup infers the end of the plan from the calls that follow.
type ProviderProcessGroup struct {
	mu    sync.Mutex
	pools []*ProcessPool
	// configured holds the provider instances that have been configured, and so have a process of their own.
	configured []*providerInstance
	// planningUntil is the latest time at which the engine is known to have still been planning, and not applying.
	planningUntil time.Time
	applying      bool
}

// AddProviderPool creates the pool of processes for one provider. first, if not nil, is a process of that provider that is
// already running.
func (g *ProviderProcessGroup) AddProviderPool(provider Provider, first RunningProvider) *ProcessPool {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.pools = append(g.pools, newProcessPool(g, provider, first))
	return g.pools[len(g.pools)-1]
}

// trackRestartedInstance tracks a provider instance again after its process was stopped too early and restarted, so that
// the new process is stopped in turn.
func (g *ProviderProcessGroup) trackRestartedInstance(restarted *providerInstance) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.configured = append(g.configured, restarted)
}

// stopFinishedProcesses runs before each call of the engine. It stops the provider processes that the engine would
// have stopped by now, and waits until they are gone.
func (g *ProviderProcessGroup) stopFinishedProcesses(caller *providerInstance, rpc protocol.RPC, request []byte) {
	if rpc != protocol.Configure && rpc != protocol.Read && rpc != protocol.Apply {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.applying && rpc != protocol.Configure:
	case rpc == protocol.Read:
		// The engine reads resources only while it plans, so the apply has not started yet.
		g.planningUntil = time.Now()
	case rpc == protocol.Configure:
		g.stopProcessesOfEarlierGraphWalk(caller, request)
		g.configured = append(g.configured, caller)
	default:
		g.applying = true
		until := g.planningUntil
		for _, other := range slices.Clone(g.configured) {
			if other.opened.Before(until) {
				g.stopInstanceIfDone(other, nil, func(u providerInstanceUsage) bool { return !u.applied && u.lastUsed.Before(caller.opened) })
			}
		}
	}
}

// stopProcessesOfEarlierGraphWalk stops the process that served the newcomer's provider block in an earlier graph walk.
// That is the one with the same configuration. If none matches but every provider block has been configured before, it
// stops all the idle ones.
func (g *ProviderProcessGroup) stopProcessesOfEarlierGraphWalk(newcomer *providerInstance, configure []byte) {
	provider := newcomer.pool.provider
	earlier := slices.DeleteFunc(slices.Clone(g.configured), func(other *providerInstance) bool { return other.pool != newcomer.pool })
	idleSince := func(u providerInstanceUsage) bool { return !u.applied && u.lastUsed.Before(newcomer.opened) }
	blocks := provider.ProviderBlockCount()
	everyBlockServed := blocks > 0 && len(earlier) >= blocks
	for _, other := range earlier {
		if g.stopInstanceIfDone(other, newcomer, func(u providerInstanceUsage) bool {
			// An instance with no calls since Configure may belong to an identical provider block in this same
			// walk, so it is not a predecessor unless every block has one.
			isOfEarlierWalk := u.worked || everyBlockServed
			if !idleSince(u) || !isOfEarlierWalk {
				return false
			}
			return blocks == 1 || provider.MayBeSameProviderBlock(u.configure, configure)
		}) {
			return
		}
	}
	if everyBlockServed {
		for _, other := range earlier {
			g.stopInstanceIfDone(other, nil, idleSince)
		}
	}
}

func (g *ProviderProcessGroup) stopInstanceIfDone(other, successor *providerInstance, isDone func(providerInstanceUsage) bool) bool {
	retired, lastUsed := other.stopProcessIfIdleAndDone(isDone, successor)
	if retired {
		g.configured = slices.DeleteFunc(g.configured, func(i *providerInstance) bool { return i == other })
		if lastUsed.After(g.planningUntil) {
			g.planningUntil = lastUsed
		}
	}
	return retired
}

// StopConfiguredProcessesResumably stops the configured provider processes of an engine that has exited. If tfwitness
// calls one of those providers later, it is restarted.
func (g *ProviderProcessGroup) StopConfiguredProcessesResumably() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, other := range slices.Clone(g.configured) {
		g.stopInstanceIfDone(other, nil, func(providerInstanceUsage) bool { return true })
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
