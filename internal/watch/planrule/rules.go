package planrule

import (
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/watch/fault"
)

// plan is one resource's plan under review.
type plan struct {
	call   *record.Call
	values record.Values
	// key is the hashed key of the prior object. It is empty for a new one.
	key string
	// now is what this run writes, and before what the previous apply wrote.
	now, before shape
	isNoOp      bool
	suspicions  []suspicion
}

// suspicion is a loss that has yet to pass the tests that need the rest of the run.
type suspicion struct {
	fault.Loss
	place place
}

// suspect applies the rules that need only the plan and the history.
func (p *plan) suspect() {
	v := p.values
	places(v.Schema, v.Config, func(at place) {
		loss := fault.Loss{Call: p.call, Kind: finding.NotApplied, Path: at.path, Written: at.written, KeptOld: true}
		switch {
		case at.isUnwritten() && p.before.sets(at.name) && !p.now.sets(at.name):
			loss.Cause = fault.Removed
		// Written empty twice running, and never otherwise, it is the idiom for "let the server choose".
		case !at.isUnwritten() && !at.field.IsBlock && compare.IsEmpty(at.written) && !p.before.empties(at.name):
			loss.Cause = fault.Emptied
		case at.field.Nested == nil && mayRound(at.written) && rounded(at.written, compare.Follow(v.Result, at.path)):
			loss.Kind, loss.Cause, loss.Stored, loss.KeptOld = finding.Changed, fault.Rounded, compare.Follow(v.Result, at.path), false
			p.suspicions = append(p.suspicions, suspicion{loss, at})
			return
		default:
			return
		}
		if loss.Stored = compare.Follow(v.Prior, at.path); holdsSomething(loss.Stored) && keeps(v.Result, at.path, loss.Stored) && !p.call.Replaces {
			p.suspicions = append(p.suspicions, suspicion{loss, at})
		}
	})
}

func holdsSomething(value cty.Value) bool {
	for _, leaf := range compare.Leaves(value) {
		if !compare.IsEmpty(leaf) {
			return true
		}
	}
	return false
}

// keeps reports whether an object has the old value at the path.
func keeps(object cty.Value, path cty.Path, old cty.Value) bool {
	value := compare.Follow(object, path)
	return value.IsWhollyKnown() && compare.Alike(old, value)
}

// dropDefaults clears the suspicion of an argument whose old value is what a new resource would
// get anyway. Schemas do not reveal defaults, but the plan of a creation does.
func (p *plan) dropDefaults(ctx context.Context) {
	if !slices.ContainsFunc(p.suspicions, func(s suspicion) bool { return s.Cause == fault.Removed }) {
		return
	}
	fresh, known := p.planAsNew(ctx)
	p.suspicions = slices.DeleteFunc(p.suspicions, func(s suspicion) bool {
		return s.Cause == fault.Removed && (!known && !s.place.field.IsBlock || known && keeps(fresh, s.Path, s.Stored))
	})
}

func (p *plan) planAsNew(ctx context.Context) (cty.Value, bool) {
	schema := p.values.Schema
	none, noneErr := schema.Encode(cty.NullVal(schema.Type))
	proposed, proposedErr := schema.Encode(compare.Propose(schema, compare.Absent, p.values.Config))
	var response pb.PlanResponse
	if noneErr != nil || proposedErr != nil || protocol.Invoke(ctx, p.call.Instance.Caller, protocol.Plan, &pb.PlanRequest{
		TypeName: p.call.Type, Prior: none, Proposed: proposed, Config: p.call.Config, Meta: p.call.Meta, Capabilities: p.call.Instance.Capabilities(),
	}, &response) != nil || protocol.FirstError(response.GetDiagnostics()) != nil {
		return cty.NilVal, false
	}
	fresh, err := schema.Decode(response.GetState())
	return fresh, err == nil
}
