// Package sandbox creates, updates and destroys the throw-away copies of the user's resources. It is the only code in
// tfwitness that changes remote objects through a provider. It records each object on disk before creating it. After
// each create or update, it checks that the configured values took effect, just as `tfwitness apply` does.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/probe/journal"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/provider/record"
)

const (
	// finishGrace is how long a provider call may keep running after the user interrupts the run. The wait is
	// worthwhile because only a finished call reveals whether an object was created.
	finishGrace = 2 * time.Second
	// stopGrace is how long a provider has to answer once it is asked to stop.
	stopGrace = 10 * time.Second
	// maxProcessAge is how long a provider process is reused. Some providers fetch short-lived credentials when
	// they are configured, and these must not expire in use.
	maxProcessAge = 10 * time.Minute
)

var (
	// ErrTooSlow says that a provider call was stopped because it exceeded its time limit.
	ErrTooSlow = errors.New("the provider took too long")
	// ErrCrashed says that the provider's process failed during a call.
	ErrCrashed = errors.New("the provider crashed")
)

// ProviderAccount is one provider configuration, such as aws.west, with a pool of running provider processes. Each
// provider call gets a process to itself, so one call that crashes or is stopped affects no other call. The type is
// safe for concurrent use.
type ProviderAccount struct {
	// Name is the provider configuration's address.
	Name     string
	Provider *record.Provider
	Identity journal.AccountIdentity
	// Start starts a provider process, and configures it.
	Start func(context.Context) (calls client.Client, stop func(), err error)

	mu   sync.Mutex
	idle []*providerProcess
	busy int
	// released is signalled whenever a provider process is returned to the pool. It is created only when a caller first
	// has to wait for a free process, and is nil until then.
	released *sync.Cond
	// full is true once an attempt to start an additional provider process has failed, for example because the provider
	// listens on a fixed port. From then on no more processes are started, and callers wait for a running one to
	// become free.
	full bool
}

type providerProcess struct {
	calls   client.Client
	stop    func()
	started time.Time
	// failed is set once a call to the process has ended without an answer, as in a crash.
	failed atomic.Bool
}

// Call forwards a call to the provider process, and marks the process as failed if no answer comes.
func (p *providerProcess) Call(ctx context.Context, rpc protocol.RPC, request []byte) ([]byte, error) {
	response, err := p.calls.Caller.Call(ctx, rpc, request)
	if err != nil {
		p.failed.Store(true)
	}
	return response, err
}

func (a *ProviderAccount) acquireProcess(ctx context.Context) (*providerProcess, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for {
		if last := len(a.idle) - 1; last >= 0 {
			p := a.idle[last]
			a.idle, a.busy = a.idle[:last], a.busy+1
			return p, nil
		}
		if !a.full || a.busy == 0 {
			calls, stop, err := a.Start(ctx)
			if err == nil {
				a.busy++
				return &providerProcess{calls: calls, stop: stop, started: time.Now()}, nil
			}
			a.full = a.busy > 0
			if !a.full {
				return nil, fmt.Errorf("provider %s cannot be configured: %v", a.Name, err) //nolint:errorlint // Wrapping it would make it look like the refusal of a tried value.
			}
		}
		if a.released == nil {
			a.released = sync.NewCond(&a.mu)
		}
		a.released.Wait()
	}
}

func (a *ProviderAccount) releaseProcess(p *providerProcess, reusable bool) {
	reusable = reusable && time.Since(p.started) < maxProcessAge
	if !reusable {
		p.stop()
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.busy--
	if reusable {
		a.idle = append(a.idle, p)
	}
	if a.released != nil {
		a.released.Broadcast()
	}
}

// Close stops the provider processes. It must not be called while a provider call is in progress.
func (a *ProviderAccount) Close() {
	for _, p := range a.idle {
		p.stop()
	}
	a.idle = nil
}

// runWithProviderProcess calls the function work with a client for a provider process that nothing else is using. If
// ctx ends or a non-zero timeout passes, the method asks the provider to stop, as Terraform would. It still waits a
// while for the provider's response, which may contain the id of an object that was just created.
func (a *ProviderAccount) runWithProviderProcess(ctx context.Context, timeout time.Duration, work func(context.Context, client.Client) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	p, err := a.acquireProcess(ctx)
	if err != nil {
		return err
	}
	calls, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	done := make(chan error, 1)
	go func() {
		done <- parallel.RunRecoveringPanic(func() error { return work(calls, client.Client{Caller: p, Schemas: p.calls.Schemas}) })
	}()
	var expired <-chan time.Time
	if timeout > 0 {
		expired = time.After(timeout)
	}
	var cutShort error
	select {
	case err = <-done:
	case <-expired:
		cutShort = ErrTooSlow
	case <-ctx.Done():
		select {
		case err = <-done:
		case <-time.After(finishGrace):
			cutShort = context.Cause(ctx)
		}
	}
	switch {
	case cutShort != nil:
		defer time.AfterFunc(stopGrace, cancel).Stop()
		// Ask the provider to stop its running call. An error is ignored, because the call is cancelled anyway if it
		// has not ended within the stopGrace time limit.
		_ = p.calls.Interrupt(calls)
		<-done
		err = cutShort
	case p.failed.Load():
		err = ErrCrashed
	}
	a.releaseProcess(p, cutShort == nil && !p.failed.Load())
	return err
}

// ReadDataSource reads a data source.
func (a *ProviderAccount) ReadDataSource(ctx context.Context, typeName string, config cty.Value) (value cty.Value, err error) {
	err = a.runWithProviderProcess(ctx, 0, func(ctx context.Context, provider client.Client) (err error) {
		value, err = provider.ReadDataSource(ctx, typeName, config)
		return err
	})
	return value, err
}
