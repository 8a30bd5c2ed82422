package proxy

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
)

var errClosed = errors.New("the run is over")

// process is a provider process that may still be starting. ready is closed once backend or err is set.
type process struct {
	ready   chan struct{}
	backend Backend
	err     error
}

func (p *process) wait(ctx context.Context) (Backend, error) {
	select {
	case <-p.ready:
		return p.backend, p.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *process) dead() bool {
	select {
	case <-p.ready:
		return p.err != nil || p.backend.Exited()
	default:
		return false
	}
}

// Pool holds one provider's processes for one engine process. All unconfigured provider instances share one
// process, and the next instance to be configured takes that process over.
type Pool struct {
	group    *Group
	provider Provider

	mu     sync.Mutex
	shared *process
	all    []*process
	closed bool
}

func newPool(group *Group, provider Provider, first Backend) *Pool {
	p := &Pool{group: group, provider: provider}
	if first != nil {
		p.shared = &process{ready: make(chan struct{}), backend: first}
		close(p.shared.ready)
		p.all = append(p.all, p.shared)
	}
	return p
}

// StartAhead starts a process for the next provider instance, unless one is waiting already.
func (p *Pool) StartAhead() { p.startShared() }

// startShared returns the process that unconfigured provider instances share, and starts it if it is not running.
func (p *Pool) startShared() *process {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.sharedLocked()
}

// takeShared hands the process that unconfigured instances share over to the caller. The next unconfigured
// instance gets a new one.
func (p *Pool) takeShared() *process {
	p.mu.Lock()
	defer p.mu.Unlock()
	taken := p.sharedLocked()
	p.shared = nil
	return taken
}

func (p *Pool) sharedLocked() *process {
	if p.shared == nil || p.shared.dead() {
		started := &process{ready: make(chan struct{}), err: errClosed}
		closed := p.closed
		p.shared, p.all = started, append(p.all, started)
		go func() {
			defer close(started.ready)
			if !closed {
				started.err = parallel.Guard(func() (err error) {
					started.backend, err = p.provider.Start()
					return err
				})
			}
		}()
	}
	return p.shared
}

func (p *Pool) stop() {
	p.mu.Lock()
	p.closed = true
	all := slices.Clone(p.all)
	p.mu.Unlock()

	var stopping sync.WaitGroup
	for _, process := range all {
		stopping.Go(func() {
			if backend, err := process.wait(context.Background()); err == nil {
				backend.Stop()
			}
		})
	}
	stopping.Wait()
}
