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

// slowAPIFactor multiplies the time to wait for an eventually consistent API, once some resource has needed more
// than two reads. The API has then shown that it is slow, and other resources may need longer still.
const slowAPIFactor = 3

// readBackUntilConsistent reads back and plans each resource, and repeats that for those that differ while the API may
// still be catching up. A resource that reads back as written causes no wait.
func readBackUntilConsistent(ctx context.Context, subjects []*resourceToVerify, options Options) {
	settleTime := options.SettleTime
	for round := 1; len(subjects) > 0; round++ {
		errs := parallel.Each(options.Parallelism, subjects, func(s *resourceToVerify) error {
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
func (s *resourceToVerify) scheduleNextRead(ctx context.Context, reads int, settleTime time.Duration, options Options) bool {
	lastRead := time.Now()
	if s.read != nil {
		lastRead = s.read.End
	}
	if reads == 1 {
		// Always confirm a difference with a second read, however long ago the write was.
		s.nextRead = lastRead.Add(options.Delay)
		return s.err == nil || errors.As(s.err, new(retryableProviderError)) || errors.Is(s.err, errUncertain)
	}
	giveUpAt := s.call.End.Add(settleTime)
	if limit, isLimited := ctx.Deadline(); isLimited {
		// Stop before the deadline. Reaching it would report the resource as not verified, and hide the finding.
		giveUpAt = earlier(giveUpAt, limit.Add(-options.Delay))
	}
	// Each pause is longer than the last, so that a real fault costs only a few more reads.
	s.nextRead = earlier(lastRead.Add(time.Duration(reads-1)*options.Delay), giveUpAt)
	mayGoAway := func(loss judge.Loss) bool {
		isKnown := options.FailedBefore != nil && options.FailedBefore(s.key, loss)
		return mayBeEventualConsistency(loss) && !isKnown
	}
	return s.err == nil && lastRead.Before(giveUpAt) && slices.ContainsFunc(s.losses, mayGoAway)
}

// mayBeEventualConsistency reports whether a lost value could be explained by an API that does not show the write yet:
// the object is missing, has its old value, or lacks the written one. A different spelling or an extra value cannot.
func mayBeEventualConsistency(loss judge.Loss) bool {
	if loss.Call.RPC != protocol.Apply || loss.Spelling != "" || loss.Cause == recomputed || loss.Cause == reordered {
		return false
	}
	return loss.KeptOld || loss.Kind != finding.PerpetualDiff
}

func earlier(a, b time.Time) time.Time {
	return slices.MinFunc([]time.Time{a, b}, time.Time.Compare)
}
