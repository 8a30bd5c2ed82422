package finding

import "encoding/json"

// These kinds of finding are based on results of the probe command, which tries a provider's arguments on throw-away
// resources. When that command sees a value not being stored, it uses the same kinds as an apply does,
// such as "dropped".
const (
	KnownFault Kind = "known-fault"
	NeverRead  Kind = "never-read"
)

var probeKinds = []kindWithDescription{
	{KnownFault, "A probe saw this version of the provider lose such a value."},
	{NeverRead, "The provider never reads this argument back, so nothing can confirm it."},
}

// FaultReproductionSteps says how the probe command brought a fault about, so that somebody else can reproduce it.
type FaultReproductionSteps struct {
	Triggers []ConfigEditTriggeringFault `json:"triggers"`
	// Configurations are whole root modules that show the fault when they are applied in order.
	// They are made only for bug reports.
	Configurations []string `json:"configurations,omitempty"`
}

// ConfigEditTriggeringFault is one edit of a configuration that brings a fault about, such as "remove rule.port in an
// update".
type ConfigEditTriggeringFault struct {
	// Argument is the path of the edited argument, without any index or key, as in "rule.port".
	Argument string              `json:"argument"`
	When     CreateOrUpdatePhase `json:"when"`
	Action   ArgumentEditAction  `json:"action"`
	// Only is set if just one value of the argument is known to trigger the fault, and holds that value. Otherwise
	// it is nil.
	Only json.RawMessage `json:"only,omitempty"`
}

// CreateOrUpdatePhase says whether a fault occurs while an object is created or while it is updated.
type CreateOrUpdatePhase string

// These are the two operations in which a provider writes an argument to its API: create and update.
const (
	OnCreate CreateOrUpdatePhase = "create"
	OnUpdate CreateOrUpdatePhase = "update"
)

// ArgumentEditAction is a way of editing a resource's argument: setting, changing, emptying or removing it.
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

// DescribeEdit describes the edit in words that can follow the argument's name, such as "is removed by an update".
func (t ConfigEditTriggeringFault) DescribeEdit() string {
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
