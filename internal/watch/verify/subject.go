package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/watch/fault"
)

var errUncertain = errors.New("it differs where ignore_changes may apply, and its address is not known")

// subject is a resource on its way through both reads.
type subject struct {
	call *record.Call
	// read is the latest read, or nil.
	read   *record.Call
	losses []fault.Loss
	err    error
}

// examine does what the next plan would do for this one resource.
func (s *subject) examine(ctx context.Context, options Options) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	values, err := s.call.Values()
	if err != nil {
		return err
	}
	provider, err := s.call.Instance.Client()
	if err != nil {
		return err
	}
	s.losses = nil
	refreshed, err := s.refresh(ctx, provider, values)
	if err != nil {
		return failure(ctx, "reading it back", err)
	}
	if refreshed.Value.IsNull() {
		s.losses = []fault.Loss{{Call: s.call, Reread: s.read, Kind: finding.Dropped, Cause: vanished, Written: values.Config, Stored: refreshed.Value}}
		return nil
	}
	next := nextPlan{call: s.call, values: values}
	ask := func(ignored []cty.Path) (err error) {
		if next.Plan, err = provider.Plan(ctx, refreshed, values.Config, ignored); err == nil {
			next.differences = compare.Diff(next.Planned, refreshed.Value)
		}
		return failure(ctx, "planning it again", err)
	}
	if err := ask(nil); err != nil || len(next.differences) == 0 {
		return err
	}

	// An apply request does not reveal ignore_changes, so look them up now that they matter.
	ignored, certain := options.Ignored(s.call, values)
	if ignoresAll := slices.ContainsFunc(ignored, func(path cty.Path) bool { return len(path) == 0 }); ignoresAll {
		next.differences = nil
	} else if len(ignored) > 0 {
		if err := ask(ignored); err != nil {
			return err
		}
	}
	if len(next.differences) == 0 && !certain {
		return errUncertain
	}
	s.losses = next.losses(s.read)
	return nil
}

// refresh reads the object that the run ended with.
func (s *subject) refresh(ctx context.Context, provider client.Client, values record.Values) (client.Object, error) {
	call := s.call
	object, encoded := client.Object{Type: call.Type, Value: values.Result, Private: call.Private, Identity: call.Identity, Meta: call.Meta}, call.Result
	if call.RPC == protocol.Plan {
		object.Value, encoded = values.Prior, call.Prior
	}
	if object.Value.IsNull() {
		return object, nil
	}
	s.read = &record.Call{Instance: call.Instance, RPC: protocol.Read, Type: call.Type, Start: time.Now(), Config: call.Config, Prior: encoded}
	defer func() { s.read.End = time.Now() }()
	return provider.Read(ctx, object)
}

// providerError is a call that the provider failed, and that may succeed later.
type providerError struct {
	doing string
	err   error
}

func (e providerError) Error() string { return fmt.Sprintf("%s failed: %v", e.doing, e.err) }

// failure puts the error of a call into words. It returns nil for nil.
func failure(ctx context.Context, doing string, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return providerError{doing, err}
	}
}
