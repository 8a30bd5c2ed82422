package verify

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/watch/fault"
)

var errDeferred = errors.New("the provider deferred it")

// examine does what the next plan would do for this one resource.
func (s *subject) examine(ctx context.Context, options Options) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	values, err := s.call.Values()
	if err != nil {
		return err
	}
	s.losses = nil
	refreshed, err := s.refresh(ctx)
	if err != nil {
		return explain(ctx, "reading it back", err)
	}
	stored, err := values.Schema.Decode(refreshed.GetState())
	if err != nil {
		return errors.New("what the provider read back does not fit its schema")
	}
	if stored.IsNull() {
		s.losses = []fault.Loss{{Call: s.call, Reread: s.read, Kind: finding.Dropped, Cause: fault.Vanished, Written: values.Config, Stored: stored}}
		return nil
	}
	next := nextPlan{call: s.call, values: values, stored: compare.FillBlocks(values.Schema, stored), refreshed: refreshed}
	if err := next.ask(ctx, nil); err != nil || len(next.differences) == 0 {
		return explain(ctx, "planning it again", err)
	}

	// An apply request does not reveal ignore_changes, so look them up now that they matter.
	ignored, certain := options.Ignored(s.call, values)
	if slices.ContainsFunc(ignored, func(path cty.Path) bool { return len(path) == 0 }) {
		next.differences = nil
	} else if len(ignored) > 0 {
		if err := next.ask(ctx, ignored); err != nil {
			return explain(ctx, "planning it again", err)
		}
	}
	if len(next.differences) == 0 && !certain {
		return errUncertain
	}
	s.losses = next.losses(s.read)
	return nil
}

func explain(ctx context.Context, doing string, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return providerError{doing, err}
	}
}

func (s *subject) refresh(ctx context.Context) (*pb.ReadResponse, error) {
	call := s.call
	state := call.Result
	if call.RPC == protocol.Plan {
		state = call.Prior
	}
	if state == nil {
		return &pb.ReadResponse{}, nil
	}
	var response pb.ReadResponse
	s.read = &record.Call{Instance: call.Instance, RPC: protocol.Read, Type: call.Type, Start: time.Now(), Config: call.Config, Prior: state}
	err := protocol.Invoke(ctx, call.Instance.Caller, protocol.Read, &pb.ReadRequest{
		TypeName: call.Type, State: state, Private: call.Private, Meta: call.Meta, Identity: call.Identity, Capabilities: call.Instance.Capabilities(),
	}, &response)
	s.read.End = time.Now()
	if err == nil && response.Deferred != nil {
		err = errDeferred
	}
	return &response, errors.Join(err, protocol.FirstError(response.GetDiagnostics()))
}

// nextPlan is the provider's plan for a resource as it is now.
type nextPlan struct {
	call      *record.Call
	values    record.Values
	stored    cty.Value
	refreshed *pb.ReadResponse

	legacy      bool
	differences []compare.Difference
	// replacing holds the paths whose difference forces a replacement.
	replacing []cty.Path
}

func (n *nextPlan) ask(ctx context.Context, ignored []cty.Path) error {
	schema := n.values.Schema
	config := compare.Ignore(n.values.Config, n.stored, ignored)
	request := &pb.PlanRequest{
		TypeName: n.call.Type, Private: n.refreshed.GetPrivate(), Meta: n.call.Meta,
		Identity: n.refreshed.Identity, Capabilities: n.call.Instance.Capabilities(), Config: n.call.Config,
	}
	var priorErr, proposedErr, configErr error
	request.Prior, priorErr = schema.Encode(n.stored)
	request.Proposed, proposedErr = schema.Encode(compare.Propose(schema, n.stored, config))
	if len(ignored) > 0 {
		request.Config, configErr = schema.Encode(config)
	}
	if errors.Join(priorErr, proposedErr, configErr) != nil {
		return errors.New("its values cannot be encoded")
	}
	var response pb.PlanResponse
	if err := protocol.Invoke(ctx, n.call.Instance.Caller, protocol.Plan, request, &response); err != nil {
		return err
	}
	if err := protocol.FirstError(response.GetDiagnostics()); err != nil {
		return err
	}
	if response.Deferred != nil {
		return errDeferred
	}
	planned, err := schema.Decode(response.GetState())
	if err != nil || planned.IsNull() {
		return errors.New("the provider's plan does not fit its schema")
	}
	if n.legacy = response.GetLegacyTypeSystem(); n.legacy {
		// The older SDK may plan its own value where the configuration has the ignored one.
		planned = compare.Ignore(compare.FillBlocks(schema, planned), n.stored, ignored)
	}
	n.differences, n.replacing = compare.Diff(planned, n.stored), nil
	for _, encoded := range response.GetRequiresReplace() {
		if path := protocol.Path(encoded); !compare.Equal(compare.Follow(planned, path), compare.Follow(n.stored, path)) {
			n.replacing = append(n.replacing, path)
		}
	}
	return nil
}
