// Package verify reads resources again after an apply, and asks their providers to plan them. The
// provider itself thereby decides which differences are harmless.
//
// It may import base, tf, provider, finding, and fault beside it.
package verify

import (
	"context"
	"errors"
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
	// Unfit returns why a resource whose call succeeded must not be vouched for, or nil.
	Unfit func(*record.Call) error
	// Progress is told of each resource that is finished.
	Progress func()
}

// Outcome is the result of a verification.
type Outcome struct {
	// Verified are the resources that were read back, with losses or without.
	Verified []*record.Call
	Losses   []fault.Loss
	Gaps     []fault.Gap
	// Rereads are the second reads, for telling their exchanges apart.
	Rereads []*record.Call
}

var (
	errFailed  = errors.New("its apply failed")
	errSkipped = errors.New("its type is on the skip list")
)

// Run verifies the resources behind the calls: applies, or the plans of untouched resources. When
// ctx ends, what is left becomes a gap with the context's cause.
func Run(ctx context.Context, calls []*record.Call, options Options) Outcome {
	subjects := make([]*subject, len(calls))
	var readable []*subject
	for i, call := range calls {
		subjects[i] = &subject{call: call, err: whyUnread(call, options)}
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
			outcome.Gaps = append(outcome.Gaps, fault.Gap{Call: s.call, Reason: s.err})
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

// whyUnread returns the reason for not reading a resource back, or nil.
func whyUnread(call *record.Call, options Options) error {
	switch {
	case call.Failed:
		return errFailed
	case slices.ContainsFunc(options.Skip, func(pattern string) bool { matched, _ := path.Match(pattern, call.Type); return matched }):
		return errSkipped
	default:
		return options.Unfit(call)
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
		s.err = errs[i]
		if s.inDoubt(s.err) {
			doubtful = append(doubtful, s)
		}
	}
	return doubtful
}

// inDoubt reports whether a later read might give another answer.
func (s *subject) inDoubt(err error) bool {
	differs := err == nil && len(s.losses) > 0
	return differs || errors.As(err, new(providerError)) || errors.Is(err, errUncertain)
}
