// Package verify reads resources again after an apply, and asks their providers to plan them. The
// provider itself thereby decides which differences are harmless.
package verify

import (
	"context"
	"errors"
	"path"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/provider/record"
)

// Options control a verification.
type Options struct {
	// Skip holds patterns of the resource types that must not be read.
	Skip        []string
	Parallelism int
	// Delay is the least time between two reads of a resource that differs.
	Delay time.Duration
	// SettleTime is how long after a write an API may take to show it.
	SettleTime time.Duration
	// FailedBefore reports whether an earlier apply met the same loss in the object with a record.Key.
	// Nothing waits for such a loss to go away. It may be nil.
	FailedBefore func(key string, loss judge.Loss) bool
	// Ignored returns a resource's ignore_changes, and whether they are certain to be its own.
	Ignored func(*record.Call, record.Values) ([]cty.Path, bool)
	// Unfit returns why a resource whose call succeeded must not be vouched for, or nil.
	Unfit func(*record.Call) error
	// Progress is told of each resource that is finished.
	Progress func()
}

// Object is a resource's object as it was read back.
type Object struct {
	// Key is its record.Key.
	Key string
	// Read is the last read, by which its exchanges can be told from others. It may be nil.
	Read *record.Call
}

// Verification is the result of a verification.
type Verification struct {
	// Verified are the resources that were read back, with losses or without.
	Verified []*record.Call
	// Objects holds what was read of each of those.
	Objects []Object
	Losses  []judge.Loss
	Gaps    []judge.Gap
	// Reads holds every read, also one that failed or was repeated. The exchanges of one that is
	// left out would pass for those of another resource that was read at the same time.
	Reads []*record.Call
}

var (
	errFailed  = errors.New("its apply failed")
	errSkipped = errors.New("its type is on the skip list")
)

// Run verifies the resources behind the calls: applies, or the plans of untouched resources. When
// ctx ends, what is left becomes a gap with the context's cause.
func Run(ctx context.Context, calls []*record.Call, options Options) Verification {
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
	examineUntilSettled(ctx, readable, options)

	var outcome Verification
	for _, s := range subjects {
		outcome.Reads = append(outcome.Reads, s.reads...)
		if s.err != nil {
			outcome.Gaps = append(outcome.Gaps, judge.Gap{Call: s.call, Reason: s.err})
		} else {
			outcome.Verified = append(outcome.Verified, s.call)
			outcome.Losses = append(outcome.Losses, s.losses...)
			outcome.Objects = append(outcome.Objects, Object{s.key, s.read})
		}
	}
	return outcome
}

// ReadAgain reads some of the verified resources once more, so that their latest exchanges are newer.
func (o *Verification) ReadAgain(ctx context.Context, calls []*record.Call, options Options) {
	again := Run(ctx, calls, options)
	o.Reads = append(o.Reads, again.Reads...)
	for i, call := range again.Verified {
		o.Objects[slices.Index(o.Verified, call)] = again.Objects[i]
	}
}

// Skips reports whether one of the patterns matches a resource type.
func Skips(patterns []string, typeName string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { matched, _ := path.Match(pattern, typeName); return matched })
}

// whyUnread returns the reason for not reading a resource back, or nil.
func whyUnread(call *record.Call, options Options) error {
	switch {
	case call.Failed:
		return errFailed
	case Skips(options.Skip, call.Type):
		return errSkipped
	default:
		return options.Unfit(call)
	}
}
