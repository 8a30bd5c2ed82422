// Package judge holds what the judges of a run find: values that did not take effect, and resources
// that could not be verified. Nothing here is redacted yet. The judges themselves are the packages
// below it, and both a watched run and probe use them.
package judge

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/traffic/trail"
)

// Seen says where a loss shows.
type Seen int

const (
	// InNextPlan is a loss that the provider would plan to mend, once the resource is read back.
	InNextPlan Seen = iota
	// OnlyInState shows in what is read back, although the provider plans nothing.
	OnlyInState
	// InPlan shows in what the provider plans to keep or to alter, although that is no change.
	InPlan
	// InChange is a change in the engine's own plan, with a verdict on it.
	InChange
)

// Cause is how a loss is put into words. Each is declared beside the code that finds it.
type Cause struct {
	// Summary may hold {path}. {effect} stands for "did not take effect" or, in a plan, "will not take
	// effect". {outlook} stands for "never settles" where that is known, and else for "changes again".
	Summary string
	// Detail is empty where the exchanges with the API are to say who lost the value.
	Detail string
	Seen   Seen
	// Severity, unless set, is that of a warning, or of an error if the resource would be replaced.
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
	// Planned is what the provider would put in the place of Stored. It is set where a plan shows the loss.
	Planned cty.Value
	// Spelling is set when Stored is Planned in another spelling.
	Spelling spelling.Kind
	// Rivals are the calls of the resources that undo this one, and Related the addresses of those whose change it follows.
	Rivals  []*record.Call
	Related []string
	// Trail is set for a loss that was found in the exchanges.
	Trail *trail.Trail
	// KeptOld is set when Stored is what the resource held before this run.
	KeptOld bool
	// Replaces is set when the next plan would replace the resource.
	Replaces bool
	// Recurs is set when the next apply would only do again what has just failed, so that every later
	// plan will show the change. Otherwise that apply may well settle it.
	Recurs bool
}

// Gap is a resource that was not verified. Reason may quote a provider.
type Gap struct {
	Call   *record.Call
	Reason error
}
