// Package plan reads a Terraform or OpenTofu plan from the JSON that `terraform show -json` prints.
//
// The JSON holds sensitive values in plain text, so no value from this package may be printed without redaction.
package plan

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// Plan is a parsed Terraform or OpenTofu plan.
type Plan struct {
	EngineVersion string
	// Instances holds every instance of a managed resource or data source that appears in the plan or in its
	// prior state.
	Instances []*ResourceInstance
	// Variables holds the values of the root module's variables, except for the ephemeral ones.
	Variables map[string]cty.Value
	// ChangedOutputs holds the planned value of each output of the root module that changes.
	ChangedOutputs map[string]cty.Value
	// Deferred holds the addresses of the resources that Terraform or OpenTofu put off until a later plan.
	Deferred []string
}

// Action is what a plan does to one resource instance.
type Action string

// The actions that a plan can take on a resource instance.
const (
	NoOp    Action = "no-op"
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Destroy Action = "destroy"
	// Forget removes an object from the state without destroying it.
	Forget Action = "forget"
	// Read is the action of a data source that cannot be read until the apply.
	Read Action = "read"
)

// ActionReason is the action_reason that the plan's JSON gives for an action, such as "replace_because_tainted". Most
// actions have none.
type ActionReason string

// The values of action_reason that tfwitness uses to explain why a resource is replaced or a data source is read late.
const (
	BecauseTainted   ActionReason = "replace_because_tainted"
	ByRequest        ActionReason = "replace_by_request"
	ByTriggers       ActionReason = "replace_by_triggers"
	ArgumentsUnknown ActionReason = "read_because_config_unknown"
)

// ResourceInstance is one instance of a managed resource or of a data source.
type ResourceInstance struct {
	Addr addrs.ResourceInstance
	// Address is the instance's address as text, exactly as the plan's JSON writes it.
	Address string
	// PreviousAddr is the instance's address in the prior state. It differs from Addr if the plan moves the instance,
	// as with a moved block.
	PreviousAddr addrs.ResourceInstance
	IsMoved      bool
	IsImported   bool
	// IsDeposed is set for an old object that a create_before_destroy replacement left behind.
	// It shares its address with the current object.
	IsDeposed bool
	// HasVanished is set if the object is in the state but the refresh found that it no longer exists.
	HasVanished bool

	// Provider is the provider's full source address.
	Provider string
	// Schema is the provider's schema for the resource type, or nil if it was not available. Without a schema, the
	// types of the instance's values are inferred from the JSON.
	Schema *protocol.BlockSchema

	Action Action
	Reason ActionReason
	// ReplacePaths holds the paths of the attributes whose change forces a replacement.
	ReplacePaths []cty.Path

	// stored, refreshed and planned hold the instance's attributes before the refresh, after the refresh, and as they
	// are expected to be after the apply.
	stored, refreshed, planned *resourceObjectJSON
}

// IsManaged reports whether the instance is a managed resource and not a data source.
func (i *ResourceInstance) IsManaged() bool { return i.Addr.Resource.Mode == addrs.Managed }

// HasPlannedChange reports whether the plan changes, moves, imports or forgets a managed resource instance.
func (i *ResourceInstance) HasPlannedChange() bool {
	return i.IsManaged() && (i.Action != NoOp || i.IsMoved || i.IsImported)
}

// ValueBeforeRefresh returns the instance's attributes as the state held them before the refresh, or null if the
// instance was not in the state. For a data source the result is unknown, unless AddDataSourceResultsFromState has
// been called.
func (i *ResourceInstance) ValueBeforeRefresh() cty.Value { return i.stored.toCtyValue(i.Schema) }

// ValueAfterRefresh returns the object as the refresh found it, which is what the plan starts from.
func (i *ResourceInstance) ValueAfterRefresh() cty.Value { return i.refreshed.toCtyValue(i.Schema) }

// PlannedValue returns the object as it is expected to be after the apply. Parts of it may be unknown.
func (i *ResourceInstance) PlannedValue() cty.Value { return i.planned.toCtyValue(i.Schema) }

// WasChangedByRefresh reports whether the refresh found that a managed resource has drifted from its stored state.
func (i *ResourceInstance) WasChangedByRefresh() bool {
	return i.IsManaged() && i.stored != i.refreshed
}

// PlannedAttributeChanges lists the attributes that the plan changes, by comparing the planned object with the
// refreshed one. Each difference is reported at the deepest possible attribute path.
func (i *ResourceInstance) PlannedAttributeChanges() []compare.Difference {
	return i.diff(i.PlannedValue(), i.ValueAfterRefresh())
}

// DiffPlannedAgainstOtherInstance lists the attributes in which this instance's planned value differs from the
// refreshed value of another instance. Both must have the same resource type.
func (i *ResourceInstance) DiffPlannedAgainstOtherInstance(other *ResourceInstance) []compare.Difference {
	return i.diff(i.PlannedValue(), other.ValueAfterRefresh())
}

// DriftFromStoredState lists the attributes whose real value no longer matches the Terraform state. In each
// compare.Difference, the field Have is the value in the state. The field Want is the value that the refresh found for
// a managed resource, or the new result of a data source.
func (i *ResourceInstance) DriftFromStoredState() []compare.Difference {
	if i.IsManaged() {
		return i.diff(i.ValueAfterRefresh(), i.ValueBeforeRefresh())
	}
	return i.diff(i.PlannedValue(), i.ValueBeforeRefresh())
}

func (i *ResourceInstance) diff(want, have cty.Value) []compare.Difference {
	if i.Schema == nil {
		return compare.Diff(want, reorderNestedArraysToMatch(want, have))
	}
	return compare.Diff(compare.NullBlocksToEmpty(i.Schema, want), compare.NullBlocksToEmpty(i.Schema, have))
}

// ValueAtCorrespondingPath returns the part of value at an attribute path, where the path was found in another version
// of the same instance's attributes. For example, it can look up a path from the planned attributes in the refreshed
// attributes. Without a schema, sets look like lists whose order may differ between the two versions. So the arrays in
// value are then first reordered to match those in valueThatPathCameFrom.
func (i *ResourceInstance) ValueAtCorrespondingPath(value, valueThatPathCameFrom cty.Value, path cty.Path) cty.Value {
	if i.Schema == nil && len(path) > 0 {
		value = reorderNestedArraysToMatch(valueThatPathCameFrom, value)
	}
	return compare.ValueAtPath(value, path)
}
