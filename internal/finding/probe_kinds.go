package finding

import "encoding/json"

// The kinds of finding that exist only because of the probe command. A value that probe sees being lost is
// reported under the ordinary kinds, such as Dropped.
const (
	KnownFault Kind = "known-fault"
	NeverRead  Kind = "never-read"
)

var probeKinds = []kindWithDescription{
	{KnownFault, "A probe saw this version of the provider lose such a value."},
	{NeverRead, "The provider never reads this argument back, so nothing can confirm it."},
}

// ProbeReproduction says how the probe command brought a fault about, so that somebody else can reproduce it.
type ProbeReproduction struct {
	Triggers []TriggeringEdit `json:"triggers"`
	// Configurations are whole root modules that show the fault when they are applied in order.
	// They are made only for bug reports.
	Configurations []string `json:"configurations,omitempty"`
}

// TriggeringEdit is one edit of a configuration that brings a fault about, such as "remove rule.port in an update".
type TriggeringEdit struct {
	// Argument is the path of the edited argument, without any index or key, as in "rule.port".
	Argument string             `json:"argument"`
	When     WritePhase         `json:"when"`
	Action   ArgumentEditAction `json:"action"`
	// Only holds the value that triggers the fault, if that is the only value known to do so. Otherwise it is nil.
	Only json.RawMessage `json:"only,omitempty"`
}

// WritePhase says whether a fault occurs while an object is created or while it is updated.
type WritePhase string

// The two moments at which a provider writes an argument.
const (
	OnCreate WritePhase = "create"
	OnUpdate WritePhase = "update"
)

// ArgumentEditAction is what a configuration does to an argument.
type ArgumentEditAction string

// The edits that can trigger a fault.
const (
	// Set gives a value to an argument that was unset or empty.
	Set ArgumentEditAction = "set"
	// Change gives an argument a different value than it had.
	Change ArgumentEditAction = "change"
	// Zero gives an argument false, 0, "", an empty collection or an empty block.
	Zero ArgumentEditAction = "zero"
	// Remove leaves an argument out of the configuration.
	Remove ArgumentEditAction = "remove"
)

// DescribeEdit returns the words that follow an argument's name in a sentence about the trigger, such as "is removed by
// an update".
func (t TriggeringEdit) DescribeEdit() string {
	action := map[ArgumentEditAction]string{Set: "is set", Change: "is changed", Zero: "is given its zero value", Remove: "is removed"}[t.Action]
	switch {
	case t.When == OnUpdate:
		return action + " by an update"
	case t.Action == Remove:
		return "is left out at creation"
	default:
		return action + " at creation"
	}
}
