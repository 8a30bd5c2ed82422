package finding

import "encoding/json"

// The kinds that come from probing a provider. The faults that probe finds have the value kinds.
const (
	KnownFault Kind = "known-fault"
	NeverRead  Kind = "never-read"
)

var probeKinds = []describedKind{
	{KnownFault, "A probe saw this version of the provider lose such a value."},
	{NeverRead, "The provider never reads this argument back, so nothing can confirm it."},
}

// Probe says how probe brought a fault about.
type Probe struct {
	Triggers []Trigger `json:"triggers"`
	// Configurations are whole root modules that show the fault when they are applied in order.
	// They are made only for bug reports.
	Configurations []string `json:"configurations,omitempty"`
}

// Trigger is one way to meet a fault.
type Trigger struct {
	// Argument has no index or key, as in "rule.port".
	Argument string `json:"argument"`
	When     When   `json:"when"`
	Action   Action `json:"action"`
	// Only is set where no other value than this one is known to meet the fault.
	Only json.RawMessage `json:"only,omitempty"`
}

// When tells a new object from one that exists.
type When string

// The two occasions for a write.
const (
	OnCreate When = "create"
	OnUpdate When = "update"
)

// Action is what a configuration does to an argument.
type Action string

// The actions.
const (
	// Set gives it a value where it had none, or an empty one.
	Set Action = "set"
	// Change gives it another value than it had.
	Change Action = "change"
	// Zero gives it false, 0, "", an empty collection or an empty block.
	Zero Action = "zero"
	// Remove leaves it out.
	Remove Action = "remove"
)

// Clause completes "when ARGUMENT", as in "is removed by an update".
func (t Trigger) Clause() string {
	action := map[Action]string{Set: "is set", Change: "is changed", Zero: "is given its zero value", Remove: "is removed"}[t.Action]
	switch {
	case t.When == OnUpdate:
		return action + " by an update"
	case t.Action == Remove:
		return "is left out at creation"
	default:
		return action + " at creation"
	}
}
