// Package verify checks after an apply that resources match their configuration. It asks the provider to refresh each
// resource and to plan it again. Using the provider's plan means that a difference which the provider considers
// harmless is not mistaken for a pending change.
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

// Options control how resources are refreshed and planned again after an apply.
type Options struct {
	// Skip holds patterns of the resource types that must not be read.
	Skip        []string
	Parallelism int
	// Delay is the shortest pause before a resource is read again, after a read showed that it differs from
	// its configuration.
	Delay time.Duration
	// SettleTime is how long an eventually consistent API may take after a write before it returns the new values.
	SettleTime time.Duration
	// FailedBefore reports whether the same configured value also failed to take effect in an earlier apply. In that
	// case the verification does not wait for an eventually consistent API to catch up. key identifies the remote
	// object by resource type and id. The field may be nil.
	FailedBefore func(key string, loss judge.LostConfiguredValue) bool
	// Ignored returns the paths in a resource's ignore_changes. The boolean is false if the resource's block could not
	// be identified for certain, so that some of the paths may come from another block of the same type.
	Ignored func(*record.Call, record.DecodedCallValues) ([]cty.Path, bool)
	// Unfit returns an error if a resource should not be verified although its apply succeeded, for example because it
	// is tainted. Otherwise it returns nil.
	Unfit func(*record.Call) error
	// Progress is called once for each resource, when its verification ends.
	Progress func()
}

// RemoteObjectReadAfterApply identifies a remote object that was read again after the apply, and the provider call that
// read it.
type RemoteObjectReadAfterApply struct {
	// Key identifies the remote object by its resource type and id. It is computed by record.RemoteObjectKey.
	Key string
	// Read is the last read of the object, or nil. It is used to find the HTTP requests that belong to this object.
	Read *record.Call
}

// PostApplyVerificationResults holds the results of reading resources back and planning them again.
type PostApplyVerificationResults struct {
	// Verified holds the apply call or plan call of each resource that was read again after the apply, whether or not
	// the resource matched its configuration.
	Verified []*record.Call
	// Objects holds the object that was read for each call in Verified, in the same order.
	Objects []RemoteObjectReadAfterApply
	Losses  []judge.LostConfiguredValue
	Gaps    []judge.UnverifiedResource
	// Reads holds every read call that the verification made to a provider, including failed and repeated calls. The
	// list must be complete, because recorded HTTP requests are later assigned to provider calls by their timing. The
	// requests of a missing call would be assigned to the wrong resource.
	Reads []*record.Call
}

var (
	errFailed  = errors.New("its apply failed")
	errSkipped = errors.New("its type is on the skip list")
)

// RefreshAndPlanResourcesAfterApply refreshes and plans the resource of each call, to check that it matches its
// configuration. Each call is an apply call, or the plan call of an unchanged resource. If ctx is cancelled, the
// remaining resources are listed as not verified in the result's Gaps field.
func RefreshAndPlanResourcesAfterApply(ctx context.Context, calls []*record.Call, options Options) PostApplyVerificationResults {
	subjects := make([]*resourceToVerify, len(calls))
	var readable []*resourceToVerify
	for i, call := range calls {
		subjects[i] = &resourceToVerify{call: call, err: reasonToSkipVerifyingResource(call, options)}
		if subjects[i].err == nil {
			readable = append(readable, subjects[i])
		} else {
			options.Progress()
		}
	}
	readBackUntilConsistent(ctx, readable, options)

	var outcome PostApplyVerificationResults
	for _, s := range subjects {
		outcome.Reads = append(outcome.Reads, s.reads...)
		if s.err != nil {
			outcome.Gaps = append(outcome.Gaps, judge.UnverifiedResource{Call: s.call, Reason: s.err})
		} else {
			outcome.Verified = append(outcome.Verified, s.call)
			outcome.Losses = append(outcome.Losses, s.losses...)
			outcome.Objects = append(outcome.Objects, RemoteObjectReadAfterApply{s.key, s.read})
		}
	}
	return outcome
}

// ReadResourcesAgain reads some of the verified resources once more, so that the recorded HTTP traffic shows
// their latest values.
func (o *PostApplyVerificationResults) ReadResourcesAgain(ctx context.Context, calls []*record.Call, options Options) {
	again := RefreshAndPlanResourcesAfterApply(ctx, calls, options)
	o.Reads = append(o.Reads, again.Reads...)
	for i, call := range again.Verified {
		o.Objects[slices.Index(o.Verified, call)] = again.Objects[i]
	}
}

// MatchesSkipPattern reports whether one of the patterns matches a resource type.
func MatchesSkipPattern(patterns []string, typeName string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { matched, _ := path.Match(pattern, typeName); return matched })
}

// reasonToSkipVerifyingResource returns the reason for not reading a resource back, or nil.
func reasonToSkipVerifyingResource(call *record.Call, options Options) error {
	switch {
	case call.Failed:
		return errFailed
	case MatchesSkipPattern(options.Skip, call.Type):
		return errSkipped
	default:
		return options.Unfit(call)
	}
}
