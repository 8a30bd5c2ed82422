package proxy

import (
	"slices"
	"sync"
	"time"

	"github.com/tfwitness/tfwitness/internal/protocol"
)

// Group holds the pools of one engine process, and ends each provider process when the engine
// would have. The zero value is ready.
//
// An engine walks its graph once to plan and once to apply, and ends its providers after each
// walk. A reattached one never says so. But a configured provider may hold a port or a lock that
// the next one needs, so the end of the plan's walk has to be told from the calls that follow.
type Group struct {
	mu    sync.Mutex
	pools []*Pool
	// configured holds the instances that have a process of their own.
	configured []*instance
	// planningUntil is a time at which the engine is known to have been planning still.
	planningUntil time.Time
	applying      bool
}

// Add returns a new pool in the group. first, if not nil, is a process that is already running.
func (g *Group) Add(provider Provider, first Backend) *Pool {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.pools = append(g.pools, newPool(g, provider, first))
	return g.pools[len(g.pools)-1]
}

// enrol takes back an instance that was retired too early, so that it is retired again in time.
func (g *Group) enrol(restarted *instance) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.configured = append(g.configured, restarted)
}

// beforeCall returns when every process that the engine would have ended before this call is gone.
func (g *Group) beforeCall(caller *instance, rpc protocol.RPC, request []byte) {
	if rpc != protocol.Configure && rpc != protocol.Read && rpc != protocol.Apply {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.applying && rpc != protocol.Configure:
	case rpc == protocol.Read:
		// Only a plan refreshes.
		g.planningUntil = time.Now()
	case rpc == protocol.Configure:
		g.retirePredecessors(caller, request)
		g.configured = append(g.configured, caller)
	default:
		g.applying = true
		until := g.planningUntil
		for _, other := range slices.Clone(g.configured) {
			if other.opened.Before(until) {
				g.retire(other, nil, func(u usage) bool { return !u.applied && u.lastUsed.Before(caller.opened) })
			}
		}
	}
}

// retirePredecessors retires the instance that served the newcomer's provider block in an earlier
// walk: the one with the same configuration or, if every block has an instance already, all of them.
func (g *Group) retirePredecessors(newcomer *instance, configure []byte) {
	provider := newcomer.pool.provider
	earlier := slices.DeleteFunc(slices.Clone(g.configured), func(other *instance) bool { return other.pool != newcomer.pool })
	idleSince := func(u usage) bool { return !u.applied && u.lastUsed.Before(newcomer.opened) }
	blocks := provider.Blocks()
	everyBlockServed := blocks > 0 && len(earlier) >= blocks
	for _, other := range earlier {
		if g.retire(other, newcomer, func(u usage) bool {
			// An instance that has done nothing yet may be a twin in this same walk.
			return idleSince(u) && (u.worked || everyBlockServed) && (blocks == 1 || provider.SameBlock(u.configure, configure))
		}) {
			return
		}
	}
	if everyBlockServed {
		for _, other := range earlier {
			g.retire(other, nil, idleSince)
		}
	}
}

func (g *Group) retire(other, successor *instance, isDone func(usage) bool) bool {
	retired, lastUsed := other.retireIf(isDone, successor)
	if retired {
		g.configured = slices.DeleteFunc(g.configured, func(i *instance) bool { return i == other })
		if lastUsed.After(g.planningUntil) {
			g.planningUntil = lastUsed
		}
	}
	return retired
}

// Retire ends the configured processes of an engine that has exited. Calls of our own still work.
func (g *Group) Retire() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, other := range slices.Clone(g.configured) {
		g.retire(other, nil, func(usage) bool { return true })
	}
}

// Stop ends every process for good.
func (g *Group) Stop() {
	g.mu.Lock()
	pools := slices.Clone(g.pools)
	g.mu.Unlock()
	var stopping sync.WaitGroup
	for _, pool := range pools {
		stopping.Go(pool.stop)
	}
	stopping.Wait()
}
