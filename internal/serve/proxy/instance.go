package proxy

import (
	"context"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
)

// instance is one provider instance of the engine, which opens a connection for each. It uses its
// pool's shared process until it is configured, and then has one of its own.
//
// Its process is retired once the engine seems to be done with it (see Group). If it is used after
// all, it gets a new process, configured as before.
type instance struct {
	pool   *Pool
	opened time.Time

	mu sync.Mutex
	// configure is the Configure request, or nil while the instance uses the shared process.
	configure []byte
	own       Backend
	// successor is the instance that took over this one's provider block in a later walk, if known.
	successor *instance
	callsOpen int
	// ephemeralsOpen counts the ephemeral resources that only this process can renew and close.
	ephemeralsOpen int
	lastUsed       time.Time
	// worked is set by the first call after Configure, and applied by the first apply.
	worked, applied bool
}

// use runs one call of the engine against the instance's process.
func (i *instance) use(ctx context.Context, rpc protocol.RPC, request []byte, call func(Backend) error) error {
	backend, restarted, err := i.acquire(ctx, rpc, request)
	if err != nil || backend == nil {
		return err
	}
	defer i.release()
	if restarted {
		i.pool.group.enrol(i)
	}
	i.pool.group.beforeCall(i, rpc, request)
	return call(backend)
}

// acquire returns nil for a request to stop when there is no process to stop.
func (i *instance) acquire(ctx context.Context, rpc protocol.RPC, request []byte) (backend Backend, restarted bool, err error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	switch {
	case i.own != nil:
		backend = i.own
	case rpc == protocol.Configure:
		backend, err = i.pool.takeShared().wait(ctx)
		i.own = backend
	case i.configure == nil:
		backend, err = i.pool.startShared().wait(ctx)
	case rpc == protocol.Stop:
		return nil, false, nil
	default:
		backend, err = i.restart(ctx)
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

func (i *instance) release() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.callsOpen--
	i.lastUsed = time.Now()
}

// restart gives a retired instance a new process. The caller holds the lock.
func (i *instance) restart(ctx context.Context) (Backend, error) {
	backend, err := i.pool.takeShared().wait(ctx)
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

// resume returns a process with the instance's configuration, for calls of our own after it was retired.
func (i *instance) resume(ctx context.Context) (Backend, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	switch {
	case i.own != nil:
		return i.own, nil
	case i.successor != nil:
		return i.successor.resume(ctx)
	default:
		return i.restart(ctx)
	}
}

// usage is what is known of an instance that the engine may be done with.
type usage struct {
	configure       []byte
	lastUsed        time.Time
	worked, applied bool
}

// retireIf ends the instance's process, and waits for that, if it is idle and isDone agrees.
// successor may be nil. It returns whether it did so, and when the instance was last used.
func (i *instance) retireIf(isDone func(usage) bool, successor *instance) (retired bool, lastUsed time.Time) {
	// An instance that holds its lock is waiting for a process, and so is not idle.
	if !i.mu.TryLock() {
		return false, time.Time{}
	}
	defer i.mu.Unlock()
	if i.own == nil || i.callsOpen > 0 || i.ephemeralsOpen > 0 || !isDone(usage{i.configure, i.lastUsed, i.worked, i.applied}) {
		return false, time.Time{}
	}
	i.own.Retire(i.resume)
	i.own, i.successor = nil, successor
	return true, i.lastUsed
}
