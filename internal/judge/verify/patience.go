package verify

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/protocol"
)

// slowAPIFactor is the factor by which the wait for an eventually consistent API is extended, once any resource has had
// to be read more than twice before it matched its configuration. The API is then known to be slow, so other resources
// may need even longer.
const slowAPIFactor = 3

// readBackUntilConsistent refreshes and plans each resource. It does so again for the resources that differ from their
// configuration, for as long as an eventually consistent API may still be catching up. It does not wait at all if every
// resource matches its configuration.
func readBackUntilConsistent(ctx context.Context, subjects []*resourceToVerify, options Options) {
	settleTime := options.SettleTime
	for round := 1; len(subjects) > 0; round++ {
		errs := parallel.ForEach(options.Parallelism, subjects, func(s *resourceToVerify) error {
			select {
			case <-time.After(time.Until(s.nextRead)):
			case <-ctx.Done():
			}
			err := s.refreshAndPlan(ctx, options)
			if err == nil && len(s.losses) == 0 {
				options.Progress()
			}
			return err
		})
		for i, s := range subjects {
			s.err = errs[i]
			if round > 2 && s.needsNoMoreReads() {
				settleTime = slowAPIFactor * options.SettleTime
			}
		}
		var doubtful []*resourceToVerify
		for _, s := range slices.DeleteFunc(subjects, (*resourceToVerify).needsNoMoreReads) {
			if s.scheduleNextRead(ctx, round, settleTime, options) {
				doubtful = append(doubtful, s)
			} else {
				options.Progress()
			}
		}
		subjects = doubtful
	}
}

func (s *resourceToVerify) needsNoMoreReads() bool { return s.err == nil && len(s.losses) == 0 }

// scheduleNextRead sets the time of a resource's next read, given how many reads it has had. It returns false if no
// more reads are worthwhile.
func (s *resourceToVerify) scheduleNextRead(ctx context.Context, readsSoFar int, settleTime time.Duration, options Options) bool {
	lastRead := time.Now()
	if s.read != nil {
		lastRead = s.read.End
	}
	if readsSoFar == 1 {
		// After the first read, always schedule a second one to confirm that the resource differs from its
		// configuration, no matter how long ago the resource was applied.
		s.nextRead = lastRead.Add(options.Delay)
		return s.err == nil || errors.As(s.err, new(retryableProviderError)) || errors.Is(s.err, errUncertain)
	}
	giveUpAt := s.call.End.Add(settleTime)
	if limit, isLimited := ctx.Deadline(); isLimited {
		// Stop retrying shortly before the context's deadline. A read that timed out would get the resource reported as
		// not verified, and the differences that were already found would not be reported.
		giveUpAt = earlierTime(giveUpAt, limit.Add(-options.Delay))
	}
	// Make each pause between reads longer than the last, so that a value that never takes effect causes only a few
	// extra reads.
	s.nextRead = earlierTime(lastRead.Add(time.Duration(readsSoFar-1)*options.Delay), giveUpAt)
	mayGoAway := func(loss judge.LostConfiguredValue) bool {
		isKnown := options.FailedBefore != nil && options.FailedBefore(s.key, loss)
		return mayBeEventualConsistency(loss) && !isKnown
	}
	return s.err == nil && lastRead.Before(giveUpAt) && slices.ContainsFunc(s.losses, mayGoAway)
}

// mayBeEventualConsistency reports whether a value may seem not to have taken effect only because the API is slow to
// show the write. That is possible if the object is missing, has its old value, or lacks the configured one. It is not
// possible if the value is only formatted differently, or if the object has an extra value.
func mayBeEventualConsistency(loss judge.LostConfiguredValue) bool {
	if loss.Call.RPC != protocol.Apply || loss.Spelling != "" || loss.LostValueCause == recomputed || loss.LostValueCause == reordered {
		return false
	}
	if loss.Severity == finding.Note || loss.LostValueCause == documentSkipped {
		return false
	}
	return loss.KeptOld || loss.Kind != finding.PerpetualDiff
}

func earlierTime(a, b time.Time) time.Time {
	return slices.MinFunc([]time.Time{a, b}, time.Time.Compare)
}
