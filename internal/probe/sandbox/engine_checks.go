package sandbox

import (
	"context"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/protobuf/proto"

	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// The engine's own words for the answers that it refuses.
const (
	invalidPlan        = "Provider produced invalid plan"
	inconsistentResult = "Provider produced inconsistent result after apply"
	invalidResult      = "Provider returned invalid result object after apply"
)

// EngineError is an answer of the provider at which the engine would stop. That is a fault, but not a silent one.
type EngineError struct {
	// Summary is that of the engine's error.
	Summary string
	// Name is that of the value at fault, without indexes or keys. It is empty for the whole object.
	Name string
}

func (e *EngineError) Error() string {
	if e.Name == "" {
		return fmt.Sprintf("the engine stops with %q", e.Summary)
	}
	return fmt.Sprintf("the engine stops with %q because of %s", e.Summary, e.Name)
}

// checkedPlan asks for a plan, and refuses it where the engine would.
func (w *writing) checkedPlan(ctx context.Context, provider client.Client, prior client.Object) (client.PlannedChange, error) {
	plan, err := provider.Plan(ctx, prior, w.config, nil)
	if err != nil || plan.Legacy {
		return plan, err
	}
	if paths := compare.InvalidInPlan(w.Tree.Schema, prior.Value, w.config, plan.Planned); len(paths) > 0 {
		return plan, &EngineError{Summary: invalidPlan, Name: w.Tree.NameAt(paths[0])}
	}
	return plan, nil
}

// checkResult refuses the result of the latest apply where the engine would. It reads the answer
// itself, since the client has turned unknown values into null.
func (w *writing) checkResult() error {
	var response pb.ApplyResponse
	if err := proto.Unmarshal(w.calls.lastApply, &response); err != nil {
		return err
	}
	result, err := w.Tree.Schema.Decode(response.GetState())
	if err != nil {
		return client.ErrMisfit
	}
	if result.IsNull() {
		return &EngineError{Summary: inconsistentResult}
	}
	// Not even the legacy type system may leave a value unknown.
	for path, value := range cty.DeepValues(result) {
		if !value.IsKnown() {
			return &EngineError{Summary: invalidResult, Name: w.Tree.NameAt(path)}
		}
	}
	if w.planned.Legacy {
		return nil
	}
	if paths := compare.InconsistentInResult(w.Tree.Schema, w.planned.Planned, result); len(paths) > 0 {
		return &EngineError{Summary: inconsistentResult, Name: w.Tree.NameAt(paths[0])}
	}
	return nil
}

// checkNextPlan returns an error if the engine would stop at the plan that follows a step. The
// step's losses then show as that error, and not as a change.
func (w *writing) checkNextPlan(ctx context.Context) error {
	if w.planned.Legacy {
		return nil
	}
	_, err := w.checkedPlan(ctx, client.Client{Caller: w.calls.provider, Schemas: w.calls.schemas}, w.object)
	return err
}
