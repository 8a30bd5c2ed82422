// Package fault holds what the judges of a run hand to package describe: values that did not take
// effect, and resources that could not be verified. Nothing here is redacted yet.
//
// It may import provider/record and finding.
package fault

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/record"
)

// Cause is how a loss is put into words. Each is declared beside the code that finds it.
type Cause struct {
	// Summary may hold {path}, and {effect} for "did not take effect" or, in a plan, "will not".
	Summary string
	// Detail is empty where the exchanges with the API are to say who lost the value.
	Detail string
	// InPlan is set for a loss that shows in a plan, and not by reading the resource back.
	InPlan bool
	// Severity is a warning unless set.
	Severity finding.Severity
}

// Loss is a value that did not take effect.
type Loss struct {
	// Call applied or planned the resource.
	Call *record.Call
	// Reread is the read that confirmed the loss, or nil.
	Reread *record.Call

	Kind finding.Kind
	Cause
	// Path leads to the value. A step into a set has the element as its key.
	Path cty.Path
	// Missing leads on from Path to the first element of a collection that was lost, or is nil.
	Missing cty.PathStep

	Written, Stored cty.Value
	// KeptOld is set when Stored is what the resource held before this run.
	KeptOld bool
	// Replaces is set when the next plan would replace the resource.
	Replaces bool
}

// Gap is a resource that was not verified. Reason may quote a provider.
type Gap struct {
	Call   *record.Call
	Reason error
}
