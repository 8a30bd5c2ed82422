package proxy

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
)

var errClosed = errors.New("the run is over")

// providerProcess is a provider process that may still be starting. Its ready channel is closed when the start has
// finished. After that, the backend field holds the running process, or the err field says why it did not start.
type providerProcess struct {
	ready   chan struct{}
	backend RunningProvider
	err     error
}

func (p *providerProcess) waitUntilStarted(ctx context.Context) (RunningProvider, error) {
	select {
	case <-p.ready:
		return p.backend, p.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *providerProcess) hasFailedOrExited() bool {
	select {
	case <-p.ready:
		return p.err != nil || p.backend.Exited()
	default:
		return false
	}
}

// ProcessPool holds the processes of one provider for one Terraform process. Terraform opens several connections to a
// provider. Those that have not sent Configure share one process. When a connection sends Configure, it takes that
// process for itself.
type ProcessPool struct {
	group    *ProviderProcessGroup
	provider Provider

	mu     sync.Mutex
	shared *providerProcess
	all    []*providerProcess
	closed bool
}

func newProcessPool(group *ProviderProcessGroup, provider Provider, alreadyRunning RunningProvider) *ProcessPool {
	p := &ProcessPool{group: group, provider: provider}
	if alreadyRunning != nil {
		p.shared = &providerProcess{ready: make(chan struct{}), backend: alreadyRunning}
		close(p.shared.ready)
		p.all = append(p.all, p.shared)
	}
	return p
}

// PrestartProcess starts a spare provider process in the background, so that Terraform's next connection need not wait
// for one. It does nothing if there already is a spare process.
func (p *ProcessPool) PrestartProcess() { p.ensureUnconfiguredProcess() }

// ensureUnconfiguredProcess returns the provider process that is shared by all of Terraform's connections that have not
// sent Configure yet. It starts that process if it is not running.
func (p *ProcessPool) ensureUnconfiguredProcess() *providerProcess {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ensureUnconfiguredProcessLocked()
}

// takeUnconfiguredProcess gives the caller exclusive use of the unconfigured provider process that was shared until
// now. The pool starts another process the next time that one is needed.
func (p *ProcessPool) takeUnconfiguredProcess() *providerProcess {
	p.mu.Lock()
	defer p.mu.Unlock()
	taken := p.ensureUnconfiguredProcessLocked()
	p.shared = nil
	return taken
}

func (p *ProcessPool) ensureUnconfiguredProcessLocked() *providerProcess {
	if p.shared == nil || p.shared.hasFailedOrExited() {
		started := &providerProcess{ready: make(chan struct{}), err: errClosed}
		closed := p.closed
		p.shared, p.all = started, append(p.all, started)
		go func() {
			defer close(started.ready)
			if !closed {
				started.err = parallel.RunRecoveringPanic(func() (err error) {
					started.backend, err = p.provider.Start()
					return err
				})
			}
		}()
	}
	return p.shared
}

func (p *ProcessPool) stop() {
	p.mu.Lock()
	p.closed = true
	all := slices.Clone(p.all)
	p.mu.Unlock()

	var stopping sync.WaitGroup
	for _, process := range all {
		stopping.Go(func() {
			if backend, err := process.waitUntilStarted(context.Background()); err == nil {
				backend.Stop()
			}
		})
	}
	stopping.Wait()
}
