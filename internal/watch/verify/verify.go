// Package verify reads resources again after an apply, and asks their providers to plan them. The
// provider itself thereby decides which differences are harmless.
package verify

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/watch/fault"
)

// Options control a verification.
type Options struct {
	// Skip holds patterns of the resource types that must not be read.
	Skip        []string
	Parallelism int
	// Delay is the least time between the two reads of a resource that differs.
	Delay time.Duration
	// Ignored returns a resource's ignore_changes, and whether they are certain to be its own.
	Ignored func(*record.Call, record.Values) ([]cty.Path, bool)
	// Progress is told of each resource that is finished.
	Progress func()
}

// Gap is a resource that was not verified. Reason may quote a provider, and so hold secrets.
type Gap struct {
	Call   *record.Call
	Reason error
}

// QuotesProvider reports whether the reason holds a provider's own words.
func (g Gap) QuotesProvider() bool { return errors.As(g.Reason, new(providerError)) }

// Outcome is the result of a verification.
type Outcome struct {
	// Verified are the resources that were read back, with losses or without.
	Verified []*record.Call
	Losses   []fault.Loss
	Gaps     []Gap
	// Rereads are the second reads, for telling their exchanges apart.
	Rereads []*record.Call
}

var (
	errFailed    = errors.New("its apply failed")
	errSkipped   = errors.New("its type is on the skip list")
	errUncertain = errors.New("it differs where ignore_changes may apply, and its address is not known")
)

// subject is a resource on its way through both reads.
type subject struct {
	call   *record.Call
	read   *record.Call
	losses []fault.Loss
	err    error
}

// Run verifies the resources behind the calls: applies, or the plans of untouched resources. When
// ctx ends, what is left becomes a gap with the context's cause.
func Run(ctx context.Context, calls []*record.Call, options Options) Outcome {
	subjects := make([]*subject, len(calls))
	var readable []*subject
	for i, call := range calls {
		subjects[i] = &subject{call: call, err: refusal(call, options.Skip)}
		if subjects[i].err == nil {
			readable = append(readable, subjects[i])
		} else {
			options.Progress()
		}
	}
	// Many APIs are only eventually consistent, so nothing counts until a second, later read agrees.
	doubtful := examineAll(ctx, readable, options, false)
	examineAll(ctx, doubtful, options, true)

	var outcome Outcome
	for _, s := range subjects {
		if s.err != nil {
			outcome.Gaps = append(outcome.Gaps, Gap{s.call, s.err})
		} else {
			outcome.Verified, outcome.Losses = append(outcome.Verified, s.call), append(outcome.Losses, s.losses...)
		}
	}
	for _, s := range doubtful {
		if s.read != nil {
			outcome.Rereads = append(outcome.Rereads, s.read)
		}
	}
	return outcome
}

func refusal(call *record.Call, skip []string) error {
	switch {
	case call.Failed:
		return errFailed
	case slices.ContainsFunc(skip, func(pattern string) bool { matched, _ := path.Match(pattern, call.Type); return matched }):
		return errSkipped
	default:
		return nil
	}
}

// examineAll returns the subjects that deserve another look.
func examineAll(ctx context.Context, subjects []*subject, options Options, last bool) []*subject {
	errs := parallel.Each(options.Parallelism, subjects, func(s *subject) error {
		if last && s.read != nil {
			select {
			case <-time.After(time.Until(s.read.End.Add(options.Delay))):
			case <-ctx.Done():
			}
		}
		err := s.examine(ctx, options)
		if last || !s.inDoubt(err) {
			options.Progress()
		}
		return err
	})
	var doubtful []*subject
	for i, s := range subjects {
		if s.err = errs[i]; s.inDoubt(s.err) {
			doubtful = append(doubtful, s)
		}
	}
	return doubtful
}

func (s *subject) inDoubt(err error) bool {
	return err == nil && len(s.losses) > 0 || errors.As(err, new(providerError)) || errors.Is(err, errUncertain)
}

// providerError is a call that the provider failed, and that may succeed later.
type providerError struct {
	doing string
	err   error
}

func (e providerError) Error() string { return fmt.Sprintf("%s failed: %v", e.doing, e.err) }
