package fault

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/record"
)

// Cause says how a loss came to light, which decides how it is explained.
type Cause int

// The causes. The last three are seen in a plan, the others after reading a resource back.
const (
	// Differs is a value that reads back as another.
	Differs Cause = iota
	// Reordered is a list that reads back in another order.
	Reordered
	// Recomputed is a value that the provider plans as unknown every time.
	Recomputed
	// Vanished is a whole resource that no longer exists.
	Vanished
	// Emptied is an argument written as empty whose old value the provider keeps.
	Emptied
	// Removed is an argument no longer written whose old value the provider keeps.
	Removed
	// Rounded is a number that the provider alters while planning.
	Rounded
)

// Loss is a value that did not take effect. It holds raw values, so it must be redacted before
// anyone sees it.
type Loss struct {
	// Call applied or planned the resource.
	Call *record.Call
	// Reread is the read that confirmed the loss, or nil.
	Reread *record.Call

	Kind  finding.Kind
	Cause Cause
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

// InPlan reports whether the loss was seen in a plan rather than by reading back.
func (l Loss) InPlan() bool { return l.Cause >= Emptied }
