package proxy

import (
	"context"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
)

// providerInstance is one gRPC connection from Terraform, which Terraform treats as one running provider. Until
// Terraform sends Configure on the connection, the instance shares a real provider process with other instances. After
// that it has a process of its own.
//
// ProviderProcessGroup stops that process once Terraform no longer seems to need it. If Terraform uses the instance
// again, a new process is started with the same configuration.
type providerInstance struct {
	pool   *ProcessPool
	opened time.Time

	mu sync.Mutex
	// configure is the encoded Configure request that Terraform sent. It is nil until then, and meanwhile this instance
	// shares a provider process with the other unconfigured instances.
	configure []byte
	own       RunningProvider
	// successor is the provider instance that Terraform opened later for the same provider block, for example when it
	// moved on from the plan to the apply. It is nil if no such instance is known.
	successor *providerInstance
	callsOpen int
	// ephemeralsOpen counts the ephemeral resources that this instance's provider process has opened and not yet
	// closed. The process must keep running while there are any, because no other process can renew or close them.
	ephemeralsOpen int
	lastUsed       time.Time
	// worked is true once the provider instance has received any call after Configure. applied is true once it has
	// received an ApplyResourceChange call.
	worked, applied bool
}

// runRPCOnProviderProcess handles one RPC from Terraform, by passing the instance's provider process to the call
// function. It first starts a process if the instance has none.
func (i *providerInstance) runRPCOnProviderProcess(ctx context.Context, rpc protocol.RPC, request []byte, call func(RunningProvider) error) error {
	if tests := i.pool.group.tests; tests != nil && rpc != protocol.Stop {
		defer tests.beforeCall(i, rpc, request)()
	}
	backend, restarted, err := i.acquireProcess(ctx, rpc, request)
	if err != nil || backend == nil {
		return err
	}
	defer i.releaseProcess()
	if restarted {
		i.pool.group.trackRestartedProviderInstance(i)
	}
	i.pool.group.stopProcessesNoLongerNeeded(i, rpc, request)
	return call(backend)
}

// acquireProcess returns the provider process that should handle a call, and increments the count of calls in progress.
// For a Stop request to an instance whose process has already been stopped, it returns a nil process.
func (i *providerInstance) acquireProcess(ctx context.Context, rpc protocol.RPC, request []byte) (process RunningProvider, restarted bool, err error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	switch {
	case i.own != nil:
		process = i.own
	case rpc == protocol.Configure:
		process, err = i.pool.takeUnconfiguredProcess().waitUntilStarted(ctx)
		i.own = process
	case i.configure == nil:
		process, err = i.pool.ensureUnconfiguredProcess().waitUntilStarted(ctx)
	case rpc == protocol.Stop:
		return nil, false, nil
	default:
		process, err = i.restartProcess(ctx)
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
	return process, restarted, nil
}

func (i *providerInstance) releaseProcess() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.callsOpen--
	i.lastUsed = time.Now()
}

// restartProcess starts and configures a new process for an instance whose process was stopped. The caller must
// hold i.mu.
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

// providerInstanceUsage is a snapshot of how a provider instance has been used, for deciding whether Terraform is done
// with it.
type providerInstanceUsage struct {
	configure       []byte
	lastUsed        time.Time
	worked, applied bool
}

// stopProcessIfIdleAndUnneeded stops the instance's process and waits for it to exit, provided that the process is idle
// and isUnneeded returns true. successor is the instance that takes over the same provider block, and may be nil. The
// results say whether the process was stopped and, if so, when it was last used.
func (i *providerInstance) stopProcessIfIdleAndUnneeded(
	isUnneeded func(providerInstanceUsage) bool,
	successor *providerInstance,
) (stopped bool, lastUsed time.Time) {
	// A process that the user started is never stopped. If the lock is held, the instance is waiting for a process to start, and so is not idle.
	if i.pool.provider.IsStartedByUser() || !i.mu.TryLock() {
		return false, time.Time{}
	}
	defer i.mu.Unlock()
	if i.own == nil || i.callsOpen > 0 || i.ephemeralsOpen > 0 || !isUnneeded(providerInstanceUsage{i.configure, i.lastUsed, i.worked, i.applied}) {
		return false, time.Time{}
	}
	i.own.StopResumably(i.ensureProcessRunning)
	i.own, i.successor = nil, successor
	return true, i.lastUsed
}
