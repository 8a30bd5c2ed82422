package proxy

import (
	"context"
	"errors"
	"slices"
	"sync"
)

var errClosed = errors.New("the run is over")

// process is a backend that may still be starting.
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

// pool holds a provider's processes. One is shared by all instances that are not configured yet,
// and becomes the own process of the next that is.
type pool struct {
	provider Provider

	mu         sync.Mutex
	shared     *process
	all        []*process
	configured []*instance
	closed     bool
}

func newPool(provider Provider, first Backend) *pool {
	p := &pool{provider: provider}
	if first != nil {
		p.shared = &process{ready: make(chan struct{}), backend: first}
		close(p.shared.ready)
		p.all = append(p.all, p.shared)
	}
	return p
}

func (p *pool) startAhead() { p.next(false) }

// next returns the shared process, which it starts if need be. With take, it is shared no longer.
func (p *pool) next(take bool) *process {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shared == nil || p.shared.dead() {
		started, closed := &process{ready: make(chan struct{}), err: errClosed}, p.closed
		p.shared, p.all = started, append(p.all, started)
		go func() {
			defer close(started.ready)
			if !closed {
				started.backend, started.err = p.provider.Start()
			}
		}()
	}
	shared := p.shared
	if take {
		p.shared = nil
	}
	return shared
}

// enrol notes a configured instance, and returns those before it.
func (p *pool) enrol(newcomer *instance) []*instance {
	p.mu.Lock()
	defer p.mu.Unlock()
	earlier := slices.Clone(p.configured)
	p.configured = append(p.configured, newcomer)
	return earlier
}

func (p *pool) stop() {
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
