package proxy

import (
	"bytes"
	"context"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/protocol/pb"
)

// instance is one provider instance of the engine.
//
// A reattached engine never says that it is done with an instance, so an apply would end with the
// processes of its plan still running. Instead a process is retired when a later instance gets the
// same configuration, which marks a new walk of the graph. If that guess is ever wrong, the
// instance gets a new process, configured as before.
type instance struct {
	pool   *pool
	opened time.Time

	mu sync.Mutex
	// configure is the Configure request, or nil while the instance uses the shared process.
	configure []byte
	own       Backend
	busy      int
	lastUsed  time.Time
	planned   bool
	// pinned is set once the process holds something that a new one would lack.
	pinned bool
}

func (p *pool) newInstance() *instance { return &instance{pool: p, opened: time.Now()} }

// use runs one call against the instance's process.
func (i *instance) use(ctx context.Context, rpc protocol.RPC, request []byte, call func(Backend) error) error {
	backend, err := i.acquire(ctx, rpc, request)
	if err != nil || backend == nil {
		return err
	}
	defer func() {
		i.mu.Lock()
		defer i.mu.Unlock()
		i.busy--
		i.lastUsed = time.Now()
	}()
	if rpc == protocol.Configure {
		for _, earlier := range i.pool.enrol(i) {
			if earlier != i && earlier.retireFor(request, i.opened, backend) {
				break
			}
		}
	}
	return call(backend)
}

// acquire returns nil for a request to stop when there is no process to stop.
func (i *instance) acquire(ctx context.Context, rpc protocol.RPC, request []byte) (backend Backend, err error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	switch {
	case i.own != nil:
		backend = i.own
	case rpc == protocol.Configure:
		backend, err = i.pool.next(true).wait(ctx)
		i.own = backend
	case i.configure == nil:
		backend, err = i.pool.next(false).wait(ctx)
	case rpc == protocol.Stop:
		return nil, nil
	default:
		backend, err = i.revive(ctx)
	}
	if err != nil {
		return nil, err
	}
	if rpc == protocol.Configure {
		i.configure = request
	}
	i.busy++
	i.planned = i.planned || rpc == protocol.Plan
	i.pinned = i.pinned || rpc == protocol.Apply || rpc == protocol.OpenEphemeral || rpc == protocol.Other && i.own != nil
	return backend, nil
}

func (i *instance) revive(ctx context.Context) (Backend, error) {
	backend, err := i.pool.next(true).wait(ctx)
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
		return nil, err
	}
	i.own, i.pinned = backend, true
	return backend, nil
}

func (i *instance) retireFor(configure []byte, successorOpened time.Time, successor Backend) bool {
	// An instance that holds its lock is waiting for a process, and so is not done.
	if !i.mu.TryLock() {
		return false
	}
	defer i.mu.Unlock()
	if i.own == nil || i.pinned || !i.planned || i.busy > 0 || i.lastUsed.After(successorOpened) || !bytes.Equal(i.configure, configure) {
		return false
	}
	go i.own.Retire(successor)
	i.own = nil
	return true
}
