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

// CreateOrUpdateResult is the result of reading an object back after one create or update. It lists the configured
// values that did not take effect.
type CreateOrUpdateResult struct {
	Losses []judge.LostConfiguredValue
	// Lagged is true if the API was slow to become consistent: the first read after the create or update did not return
	// the new values, but a later read did.
	Lagged bool
}

// readBackFailedError says that an object could not be read back after a create or update, so it is not known whether
// the configured values took effect.
type readBackFailedError struct{ reason string }

func (e readBackFailedError) Error() string { return e.reason }

// providerCallRecorder records the provider calls of one create or update, in the same format as the calls of a real
// Terraform run. The code that checks a `tfwitness apply` run for values that did not take effect (packages planrule
// and verify) can then check these calls too.
type providerCallRecorder struct {
	log      record.CallLog
	instance record.ProviderProcess
	provider protocol.Caller
	schemas  *protocol.ProviderSchemas
	// lastApply is the provider's raw response to the latest apply.
	lastApply []byte
	// reads is the number of times that the object was read back after the create or update. lastRead is the provider's
	// raw response to the last of those reads.
	reads    int
	lastRead []byte
}

// callerFunc adapts a function to the protocol.Caller interface.
type callerFunc func(context.Context, protocol.RPC, []byte) ([]byte, error)

func (f callerFunc) Call(ctx context.Context, rpc protocol.RPC, request []byte) ([]byte, error) {
	return f(ctx, rpc, request)
}

// recordingClient wraps a provider client so that its calls are recorded. It also stores the client's connection to the
// provider process, so that the same process can later read the object back to check the create or update.
func (r *providerCallRecorder) recordingClient(providerInfo *record.Provider, provider client.Client) client.Client {
	r.provider, r.instance.Provider, r.instance.Caller = provider.Caller, providerInfo, callerFunc(r.callAndSaveReadResourceResponse)
	r.schemas = provider.Schemas
	provider.Caller = callerFunc(r.callAndRecord)
	return provider
}

func (r *providerCallRecorder) callAndRecord(ctx context.Context, rpc protocol.RPC, request []byte) ([]byte, error) {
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

func (r *providerCallRecorder) callAndSaveReadResourceResponse(ctx context.Context, rpc protocol.RPC, request []byte) ([]byte, error) {
	response, err := r.provider.Call(ctx, rpc, request)
	if rpc == protocol.Read {
		r.reads, r.lastRead = r.reads+1, response
	}
	return response, err
}

// emptyIgnoreChangesLookup stands in for the lookup of a resource's ignore_changes setting, and always reports that no
// argument is ignored. That is correct here, because the probe command creates its resources without ignore_changes.
type emptyIgnoreChangesLookup struct{}

func (emptyIgnoreChangesLookup) IgnoredByAnyBlock(*record.Call) []cty.Path { return nil }

func (emptyIgnoreChangesLookup) Ignored(*record.Call, record.DecodedCallValues) (paths []cty.Path, certain bool) {
	return nil, true
}

func (w *createOrUpdateOperation) findValuesThatDidNotTakeEffect(ctx context.Context) (CreateOrUpdateResult, error) {
	changes := change.GroupCallsByResource(w.calls.log.Calls(), emptyIgnoreChangesLookup{}.IgnoredByAnyBlock, func(*record.Call) bool { return false })
	review := planrule.FindValuesIgnoredOrAlteredByPlans(ctx, changes, w.history, emptyIgnoreChangesLookup{}, nil)
	review.RecordApplyInHistory(true, "", nil)
	outcome := verify.RefreshAndPlanResourcesAfterApply(ctx, changes.Applied, verify.Options{
		Parallelism: 1, Delay: w.Settle, Ignored: emptyIgnoreChangesLookup{}.Ignored, Unfit: func(*record.Call) error { return nil }, Progress: func() {},
	})
	if gaps := slices.Concat(review.Gaps, outcome.Gaps); len(gaps) > 0 {
		if refusal := (*client.DiagnosticsError)(nil); errors.As(gaps[0].Reason, &refusal) {
			return CreateOrUpdateResult{}, refusal
		}
		return CreateOrUpdateResult{}, readBackFailedError{gaps[0].Reason.Error()}
	}
	step := CreateOrUpdateResult{Losses: slices.Concat(outcome.Losses, review.Losses), Lagged: w.calls.reads > 1 && len(outcome.Losses) == 0}
	if err := w.storeLastReadResponseAsState(); err != nil {
		return CreateOrUpdateResult{}, err
	}
	if len(step.Losses) > 0 {
		if err := w.checkPlanAfterApplyIsValid(ctx); err != nil {
			return CreateOrUpdateResult{}, err
		}
	}
	return step, nil
}

// storeLastReadResponseAsState stores the result of the latest read as the object's state, as Terraform's refresh would
// before the next apply. If that read found no object, the old state is kept, because the API may just be slow to show
// the object, and the state is needed to destroy the object later.
func (w *createOrUpdateOperation) storeLastReadResponseAsState() error {
	var response pb.ReadResponse
	if err := proto.Unmarshal(w.calls.lastRead, &response); err != nil {
		return err
	}
	state, err := w.Tree.Schema.DecodeValue(response.GetState())
	if err == nil && !state.IsNull() {
		w.CollectSecrets(w.config, state)
		w.object.Value, w.object.Private, w.object.Identity = compare.NullBlocksToEmpty(w.Tree.Schema, state), response.GetPrivate(), response.Identity
	}
	return err
}
