package finding

import "encoding/json"

// These kinds of finding come from `tfwitness probe`, which tests a provider by creating temporary resources with
// different argument values. That command can also report the kinds that `tfwitness apply` uses for a value that was
// not stored, such as "dropped".
const (
	KnownFault Kind = "known-fault"
	NeverRead  Kind = "never-read"
)

var probeKinds = []kindWithDescription{
	{KnownFault, "A probe saw this version of the provider lose such a value."},
	{NeverRead, "The provider never reads this argument back, so nothing can confirm it."},
}

// FaultReproductionSteps holds the steps with which `tfwitness probe` triggered a bug in a provider, so that somebody
// else can reproduce the bug.
type FaultReproductionSteps struct {
	Triggers []ConfigEditTriggeringFault `json:"triggers"`
	// Configurations holds the source code of one or more complete root modules. Applying them in order reproduces the
	// provider's bug. The field is filled in only when a bug report is to be written.
	Configurations []string `json:"configurations,omitempty"`
	// AcceptanceTest is the Go source of a test for terraform-plugin-testing, which applies those configurations. It is
	// filled in together with them.
	AcceptanceTest string `json:"acceptance_test,omitempty"`
}

// ConfigEditTriggeringFault is one edit of a resource's configuration that triggers a bug in the provider, such as
// removing the argument rule.port from an existing resource.
type ConfigEditTriggeringFault struct {
	// Argument is the path of the edited argument, without any index or key, as in "rule.port".
	Argument string              `json:"argument"`
	When     CreateOrUpdatePhase `json:"when"`
	Action   ArgumentEditAction  `json:"action"`
	// Only holds the argument value that triggers the provider's bug, if just one such value is known. Otherwise the
	// field is nil.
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

// These are the ways of editing a resource's argument that can trigger a bug in a provider.
const (
	// Set gives a value to an argument that was unset or empty.
	Set ArgumentEditAction = "set"
	// Change gives an argument a different value than it had.
	Change ArgumentEditAction = "change"
	// Zero gives an argument false, 0, "", an empty collection or an empty block.
	Zero ArgumentEditAction = "zero"
	// Remove leaves an argument out of the configuration.
	Remove ArgumentEditAction = "remove"
	// Repeat writes a nested block more than once.
	Repeat ArgumentEditAction = "repeat"
)

// DescribeEdit describes the edit in words that can follow the argument's name, such as "is removed by an update".
func (t ConfigEditTriggeringFault) DescribeEdit() string {
	action := map[ArgumentEditAction]string{
		Set: "is set", Change: "is changed", Zero: "is given its zero value", Remove: "is removed", Repeat: "is given a second block",
	}[t.Action]
	switch {
	case t.When == OnUpdate:
		return action + " by an update"
	case t.Action == Remove:
		return "is left out at creation"
	default:
		return action + " at creation"
	}
}
