package sandbox

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/protobuf/proto"

	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/change"
	"github.com/tfwitness/tfwitness/internal/judge/planrule"
	"github.com/tfwitness/tfwitness/internal/judge/verify"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// WriteResult holds the values that one create or update lost.
type WriteResult struct {
	Losses []judge.Loss
	// Lagged is set if the first read did not show the written values, but a later read did.
	Lagged bool
}

// readBackFailedError says that an object could not be read back after a write, so it is not known whether values were
// lost.
type readBackFailedError struct{ reason string }

func (e readBackFailedError) Error() string { return e.reason }

// callRecorder records the provider calls of one write, in the form that packages planrule and verify expect from
// a real engine run.
type callRecorder struct {
	log      record.CallLog
	instance record.ProviderProcess
	provider protocol.Caller
	schemas  *protocol.Schemas
	// lastApply is the provider's raw response to the latest apply.
	lastApply []byte
	// reads counts the reads that verified the write, and lastRead is the provider's raw response to the latest.
	reads    int
	lastRead []byte
}

// callerFunc adapts a function to the protocol.Caller interface.
type callerFunc func(context.Context, protocol.RPC, []byte) ([]byte, error)

func (f callerFunc) Call(ctx context.Context, rpc protocol.RPC, request []byte) ([]byte, error) {
	return f(ctx, rpc, request)
}

// recordingClient returns a client that records its calls to the provider. The reads and plans that verify the write
// later go to the same provider process.
func (r *callRecorder) recordingClient(of *record.Provider, provider client.Client) client.Client {
	r.provider, r.instance.Provider, r.instance.Caller = provider.Caller, of, callerFunc(r.callForVerification)
	r.schemas = provider.Schemas
	provider.Caller = callerFunc(r.callAndRecord)
	return provider
}

func (r *callRecorder) callAndRecord(ctx context.Context, rpc protocol.RPC, request []byte) ([]byte, error) {
	start := time.Now()
	response, err := r.provider.Call(ctx, rpc, request)
	if err == nil {
		r.log.Record(&r.instance, rpc, start, request, append([]byte{}, response...))
	}
	if rpc == protocol.Apply {
		r.lastApply = response
	}
	return response, err
}

func (r *callRecorder) callForVerification(ctx context.Context, rpc protocol.RPC, request []byte) ([]byte, error) {
	response, err := r.provider.Call(ctx, rpc, request)
	if rpc == protocol.Read {
		r.reads, r.lastRead = r.reads+1, response
	}
	return response, err
}

// emptyIgnoreChanges says that no argument is in ignore_changes, which holds for every throw-away resource.
type emptyIgnoreChanges struct{}

func (emptyIgnoreChanges) IgnoredByAnyBlock(*record.Call) []cty.Path { return nil }

func (emptyIgnoreChanges) Ignored(*record.Call, record.DecodedCallValues) ([]cty.Path, bool) {
	return nil, true
}

func (w *writeOperation) findLostValues(ctx context.Context) (WriteResult, error) {
	changes := change.GroupCallsByResource(w.calls.log.Calls(), emptyIgnoreChanges{}.IgnoredByAnyBlock, func(*record.Call) bool { return false })
	review := planrule.ReviewPlans(ctx, changes, w.history, emptyIgnoreChanges{}, nil)
	review.RecordApply(true, "", nil)
	outcome := verify.Run(ctx, changes.Applied, verify.Options{
		Parallelism: 1, Delay: w.Settle, Ignored: emptyIgnoreChanges{}.Ignored, Unfit: func(*record.Call) error { return nil }, Progress: func() {},
	})
	if gaps := slices.Concat(review.Gaps, outcome.Gaps); len(gaps) > 0 {
		if refusal := (*client.DiagnosticsError)(nil); errors.As(gaps[0].Reason, &refusal) {
			return WriteResult{}, refusal
		}
		return WriteResult{}, readBackFailedError{gaps[0].Reason.Error()}
	}
	step := WriteResult{Losses: slices.Concat(outcome.Losses, review.Losses), Lagged: w.calls.reads > 1 && len(outcome.Losses) == 0}
	if err := w.storeLastReadAsState(); err != nil {
		return WriteResult{}, err
	}
	if len(step.Losses) > 0 {
		if err := w.checkNextPlanIsValid(ctx); err != nil {
			return WriteResult{}, err
		}
	}
	return step, nil
}

// storeLastReadAsState stores the result of the last verifying read as the object's state, as the refresh before a next
// apply would. If that read found nothing, the old state stays: the API may only be slow, and the object must
// still be destroyed.
func (w *writeOperation) storeLastReadAsState() error {
	var response pb.ReadResponse
	if err := proto.Unmarshal(w.calls.lastRead, &response); err != nil {
		return err
	}
	state, err := w.Tree.Schema.Decode(response.GetState())
	if err == nil && !state.IsNull() {
		w.CollectSecrets(w.config, state)
		w.object.Value, w.object.Private, w.object.Identity = compare.NullBlocksToEmpty(w.Tree.Schema, state), response.GetPrivate(), response.Identity
	}
	return err
}
