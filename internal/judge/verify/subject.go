package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/change"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

var errUncertain = errors.New("it differs where ignore_changes may apply, and its address is not known")

// resourceToVerify is a resource that is being refreshed and planned again after an apply, to check that it matches
// its configuration.
type resourceToVerify struct {
	call *record.Call
	key  string
	// read is the latest provider call that refreshed the resource, or nil if there has been none. reads holds all the
	// calls that refreshed the resource during verification.
	read   *record.Call
	reads  []*record.Call
	losses []judge.LostConfiguredValue
	err    error
	// nextRead is the earliest time at which the resource is read again.
	nextRead time.Time
}

// refreshAndPlan refreshes and plans this one resource, as the next `terraform plan` would, and records the differences
// in s.losses.
func (s *resourceToVerify) refreshAndPlan(ctx context.Context, options Options) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	values, err := s.call.DecodeValues()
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
		return wrapProviderError(ctx, "reading it back", err)
	}
	if refreshed.Value.IsNull() {
		s.losses = []judge.LostConfiguredValue{
			{
				Call:           s.call,
				Reread:         s.read,
				Kind:           finding.Dropped,
				LostValueCause: vanished,
				Written:        values.Config,
				Planned:        values.Config,
				Stored:         refreshed.Value,
				Recurs:         s.call.CreatesObject(),
			},
		}
		return nil
	}
	next := planAfterApply{call: s.call, values: values}
	ask := func(ignored []cty.Path) (err error) {
		if next.PlannedChange, err = provider.Plan(ctx, refreshed, values.Config, ignored); err == nil {
			next.differences = change.ProposedChange{Schema: values.Schema, Config: values.Config, Prior: refreshed.Value, Planned: next.Planned, Legacy: next.Legacy}.DifferencesThatCausePlannedChange()
		}
		return wrapProviderError(ctx, "planning it again", err)
	}
	hidden := findUnappliedValuesHiddenFromPlan(s.call, values, refreshed.Value)
	if err := ask(nil); err != nil || len(next.differences)+len(hidden) == 0 {
		return err
	}
	differs := len(next.differences) > 0

	// Get the resource's ignore_changes paths from the configuration files, because Terraform does not send them to the
	// provider. The lookup can be slow, so it is done only now that a difference has been found.
	ignored, certain := options.Ignored(s.call, values)
	if ignoresAll := slices.ContainsFunc(ignored, func(path cty.Path) bool { return len(path) == 0 }); ignoresAll {
		next.differences = nil
	} else if len(ignored) > 0 && differs {
		if err := ask(ignored); err != nil {
			return err
		}
	}
	if differs && len(next.differences) == 0 && !certain {
		return errUncertain
	}
	s.losses = next.valuesThatDidNotTakeEffect(s.read)
	for _, loss := range hidden {
		planShows := slices.ContainsFunc(next.differences, func(d compare.Difference) bool {
			isInCopy := loss.FoundIn != nil && compare.PathsOverlap(d.Path, loss.FoundIn)
			return len(d.Path) > 0 && (isInCopy || compare.PathsOverlap(d.Path, loss.Path))
		})
		if !planShows && !compare.PathOverlapsAny(loss.Path, ignored) {
			loss.Reread = s.read
			s.losses = append(s.losses, loss)
		}
	}
	return nil
}

// refresh asks the provider to read the resource's object, starting from its state at the end of the run.
func (s *resourceToVerify) refresh(ctx context.Context, provider client.Client, values record.DecodedCallValues) (client.ResourceState, error) {
	call := s.call
	object := client.ResourceState{Type: call.Type, Value: values.Result, Private: call.Private, Identity: call.Identity, Meta: call.Meta}
	encoded := call.Result
	if call.RPC == protocol.Plan {
		object.Value, encoded = values.Prior, call.Prior
	}
	s.key = record.RemoteObjectKey(call.Type, values.Schema, object.Value)
	if object.Value.IsNull() {
		return object, nil
	}
	s.read = &record.Call{Instance: call.Instance, RPC: protocol.Read, Type: call.Type, Start: time.Now(), Config: call.Config, Prior: encoded}
	s.reads = append(s.reads, s.read)
	defer func() { s.read.End = time.Now() }()
	return provider.ReadResource(ctx, object)
}

// retryableProviderError is the error of a provider call that may succeed if it is repeated.
type retryableProviderError struct {
	doing string
	err   error
}

func (e retryableProviderError) Error() string { return fmt.Sprintf("%s failed: %v", e.doing, e.err) }

// wrapProviderError prefixes a provider's error with the operation that failed, and marks the error as retryable. It
// returns nil if err is nil. If ctx has been cancelled, it returns the cause of the cancellation instead.
func wrapProviderError(ctx context.Context, operation string, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return retryableProviderError{operation, err}
	}
}
