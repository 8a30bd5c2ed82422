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

// These are the summaries of the errors that Terraform reports when a provider's response breaks the rules of the
// plugin protocol.
const (
	invalidPlan        = "Provider produced invalid plan"
	inconsistentResult = "Provider produced inconsistent result after apply"
	invalidResult      = "Provider returned invalid result object after apply"
)

// InvalidProviderResponseError says that Terraform would reject the provider's response, as with "Provider produced
// invalid plan". That is a provider bug, but not a silent one, since the user would see Terraform's error.
type InvalidProviderResponseError struct {
	// Summary is the summary of the error that Terraform would print.
	Summary string
	// Name is the attribute at fault, without indexes or keys, as in "rule.port". It is empty if the whole object
	// is at fault.
	Name string
}

func (e *InvalidProviderResponseError) Error() string {
	if e.Name == "" {
		return fmt.Sprintf("the engine stops with %q", e.Summary)
	}
	return fmt.Sprintf("the engine stops with %q because of %s", e.Summary, e.Name)
}

// planAndCheckValidity asks the provider for a plan. It returns an *InvalidProviderResponseError if Terraform would
// reject that plan as invalid.
func (w *createOrUpdateOperation) planAndCheckValidity(ctx context.Context, provider client.Client, prior client.ResourceState) (client.PlannedChange, error) {
	plan, err := provider.Plan(ctx, prior, w.config, nil)
	if err != nil || plan.Legacy {
		return plan, err
	}
	if paths := compare.InvalidPathsInPlan(w.Tree.Schema, prior.Value, w.config, plan.Planned); len(paths) > 0 {
		return plan, &InvalidProviderResponseError{Summary: invalidPlan, Name: w.Tree.DottedNameAt(paths[0])}
	}
	return plan, nil
}

// checkApplyResult returns an *InvalidProviderResponseError if Terraform would reject the result of the latest apply.
// It decodes the provider's raw response itself, because it must detect unknown values, and the provider client
// replaces those by null.
func (w *createOrUpdateOperation) checkApplyResult() error {
	var response pb.ApplyResponse
	if err := proto.Unmarshal(w.calls.lastApply, &response); err != nil {
		return err
	}
	result, err := w.Tree.Schema.DecodeValue(response.GetState())
	if err != nil {
		return client.ErrMisfit
	}
	if result.IsNull() {
		return &InvalidProviderResponseError{Summary: inconsistentResult}
	}
	// Return an error if any value in the state is still unknown after the apply. Terraform rejects such a state from
	// every provider, including those built on the legacy plugin SDK.
	for path, value := range cty.DeepValues(result) {
		if !value.IsKnown() {
			return &InvalidProviderResponseError{Summary: invalidResult, Name: w.Tree.DottedNameAt(path)}
		}
	}
	if w.planned.Legacy {
		return nil
	}
	if paths := compare.InconsistentPathsAfterApply(w.Tree.Schema, w.planned.Planned, result); len(paths) > 0 {
		return &InvalidProviderResponseError{Summary: inconsistentResult, Name: w.Tree.DottedNameAt(paths[0])}
	}
	return nil
}

// checkPlanAfterApplyIsValid plans the object again after a create or update, and returns an error if Terraform would
// reject that plan with "Provider produced invalid plan". A user would see that error in the next run of Terraform. The
// check therefore keeps the probe command from reporting a visible provider bug as a silent one.
func (w *createOrUpdateOperation) checkPlanAfterApplyIsValid(ctx context.Context) error {
	if w.planned.Legacy {
		return nil
	}
	_, err := w.planAndCheckValidity(ctx, client.Client{Caller: w.calls.provider, Schemas: w.calls.schemas}, w.object)
	return err
}
