package proxy

import (
	"context"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
)

// providerInstance is one provider instance as the engine sees it, with its own gRPC connection. It shares a provider
// process with other instances until it is configured, and then has its own.
//
// That process is stopped ("retired") once the engine seems to be done with it (see ProviderProcessGroup). If the
// engine uses the instance again, it gets a new process with the same configuration.
type providerInstance struct {
	pool   *ProcessPool
	opened time.Time

	mu sync.Mutex
	// configure is the Configure request, or nil while the instance uses the shared process.
	configure []byte
	own       RunningProvider
	// successor is the instance that serves the same provider block in a later graph walk, such as the apply. It
	// is nil if that is not known.
	successor *providerInstance
	callsOpen int
	// ephemeralsOpen counts the ephemeral resources that only this process can renew and close.
	ephemeralsOpen int
	lastUsed       time.Time
	// worked is set once the instance has had any call after Configure, and applied once it has had an apply call.
	worked, applied bool
}

// withProcess runs one call of the engine against the instance's provider process, and starts a process if
// necessary.
func (i *providerInstance) withProcess(ctx context.Context, rpc protocol.RPC, request []byte, call func(RunningProvider) error) error {
	backend, restarted, err := i.acquireProcess(ctx, rpc, request)
	if err != nil || backend == nil {
		return err
	}
	defer i.releaseProcess()
	if restarted {
		i.pool.group.trackRestartedInstance(i)
	}
	i.pool.group.stopFinishedProcesses(i, rpc, request)
	return call(backend)
}

// acquireProcess returns the provider process for a call, and counts the call as open. It returns nil for a Stop
// request if the instance's process has been stopped already.
func (i *providerInstance) acquireProcess(ctx context.Context, rpc protocol.RPC, request []byte) (backend RunningProvider, restarted bool, err error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	switch {
	case i.own != nil:
		backend = i.own
	case rpc == protocol.Configure:
		backend, err = i.pool.takeUnconfiguredProcess().waitUntilStarted(ctx)
		i.own = backend
	case i.configure == nil:
		backend, err = i.pool.ensureUnconfiguredProcess().waitUntilStarted(ctx)
	case rpc == protocol.Stop:
		return nil, false, nil
	default:
		backend, err = i.restartProcess(ctx)
		restarted = true
	}
	if err != nil {
		return nil, false, err
	}
	i.callsOpen++
	i.worked = i.configure != nil
	switch rpc {
	case protocol.Configure:
		i.configure = request
	case protocol.Apply:
		i.applied = true
	case protocol.OpenEphemeral:
		i.ephemeralsOpen++
	case protocol.CloseEphemeral:
		i.ephemeralsOpen--
	}
	return backend, restarted, nil
}

func (i *providerInstance) releaseProcess() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.callsOpen--
	i.lastUsed = time.Now()
}

// restartProcess starts and configures a new process for an instance whose process was stopped. The caller must hold
// i.mu.
func (i *providerInstance) restartProcess(ctx context.Context) (RunningProvider, error) {
	backend, err := i.pool.takeUnconfiguredProcess().waitUntilStarted(ctx)
	if err != nil {
		return nil, err
	}
	answer, err := backend.Call(ctx, protocol.Configure, i.configure)
	var response pb.DiagnosticsResponse
	if err == nil {
		err = proto.Unmarshal(answer, &response)
	}
	if err == nil {
		err = protocol.FirstError(response.GetDiagnostics())
	}
	if err != nil {
		backend.Stop()
		return nil, err
	}
	i.own = backend
	return backend, nil
}

// ensureProcessRunning returns a running process with this instance's configuration, so that tfwitness can make its own
// calls after the original process was stopped.
func (i *providerInstance) ensureProcessRunning(ctx context.Context) (RunningProvider, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	switch {
	case i.own != nil:
		return i.own, nil
	case i.successor != nil:
		return i.successor.ensureProcessRunning(ctx)
	default:
		return i.restartProcess(ctx)
	}
}

// providerInstanceUsage is a snapshot of how a provider instance has been used, for deciding whether the engine is done
// with it.
type providerInstanceUsage struct {
	configure       []byte
	lastUsed        time.Time
	worked, applied bool
}

// stopProcessIfIdleAndDone stops the instance's process if it is idle and isDone returns true. It waits for the process
// to exit. successor may be nil. It returns whether it stopped the process, and when the instance was last used.
func (i *providerInstance) stopProcessIfIdleAndDone(isDone func(providerInstanceUsage) bool, successor *providerInstance) (retired bool, lastUsed time.Time) {
	// If the lock is held, the instance is waiting for a process to start, and so is not idle.
	if !i.mu.TryLock() {
		return false, time.Time{}
	}
	defer i.mu.Unlock()
	if i.own == nil || i.callsOpen > 0 || i.ephemeralsOpen > 0 || !isDone(providerInstanceUsage{i.configure, i.lastUsed, i.worked, i.applied}) {
		return false, time.Time{}
	}
	i.own.StopResumably(i.ensureProcessRunning)
	i.own, i.successor = nil, successor
	return true, i.lastUsed
}
