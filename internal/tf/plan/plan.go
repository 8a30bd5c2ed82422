// Package plan reads the engine's own plan from the JSON that `show -json` prints.
//
// The JSON holds sensitive values in the clear, so nothing in this package may be printed without redaction.
package plan

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// Plan is a plan that the engine has made.
type Plan struct {
	EngineVersion string
	// Instances holds every managed resource instance and data source that the plan or its state knows.
	Instances []*Instance
	// Variables holds the values of the root module's variables, except for the ephemeral ones.
	Variables map[string]cty.Value
	// ChangedOutputs counts the outputs of the root module whose values change.
	ChangedOutputs int
	// Deferred holds the addresses of the resources that the engine put off until a later plan.
	Deferred []string
}

// Action is what a plan does to one resource instance.
type Action string

// The actions.
const (
	NoOp    Action = "no-op"
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Destroy Action = "destroy"
	// Forget takes an object out of the state and leaves it in existence.
	Forget Action = "forget"
	// Read is the action of a data source that cannot be read until the apply.
	Read Action = "read"
)

// Reason is the engine's own reason for an action. Most actions have none.
type Reason string

// The reasons that decide a cause.
const (
	BecauseTainted   Reason = "replace_because_tainted"
	ByRequest        Reason = "replace_by_request"
	ByTriggers       Reason = "replace_by_triggers"
	ArgumentsUnknown Reason = "read_because_config_unknown"
)

// Instance is one instance of a managed resource or of a data source.
type Instance struct {
	Addr addrs.ResourceInstance
	// Address is Addr as the engine spells it.
	Address string
	// PreviousAddr is the address that the state has for the object. It differs from Addr if the plan moves it.
	PreviousAddr addrs.ResourceInstance
	IsMoved      bool
	IsImported   bool
	// IsDeposed is set for an old object that a create_before_destroy replacement left behind.
	// It shares its address with the current object.
	IsDeposed bool
	// HasVanished is set if the state has the object and the refresh no longer found it.
	HasVanished bool

	// Provider is the provider's full source address.
	Provider string
	// Schema is nil if no provider was at hand. The values then have the types that their JSON implies.
	Schema *protocol.Block

	Action Action
	Reason Reason
	// ReplacePaths lead to the attributes that force a replacement.
	ReplacePaths []cty.Path

	// stored, refreshed and planned are the object before the refresh, after the refresh, and after the apply.
	stored, refreshed, planned *object
}

// IsManaged tells a managed resource from a data source.
func (i *Instance) IsManaged() bool { return i.Addr.Resource.Mode == addrs.Managed }

// Changes reports whether the plan changes, moves, imports or forgets a managed resource instance.
func (i *Instance) Changes() bool {
	return i.IsManaged() && (i.Action != NoOp || i.IsMoved || i.IsImported)
}

// Stored returns the object as the state held it before the refresh. It is null if the state had none.
// For a data source it is unknown, unless the previous state was read with AddPreviousState.
func (i *Instance) Stored() cty.Value { return i.stored.value(i.Schema) }

// Refreshed returns the object as the refresh found it, which is what the plan starts from.
func (i *Instance) Refreshed() cty.Value { return i.refreshed.value(i.Schema) }

// Planned returns the object as it is expected to be after the apply. Parts of it may be unknown.
func (i *Instance) Planned() cty.Value { return i.planned.value(i.Schema) }

// WasChangedByRefresh reports whether the refresh found anything else than the state held.
func (i *Instance) WasChangedByRefresh() bool { return i.IsManaged() && i.stored != i.refreshed }

// Differences lists the innermost places where the planned object differs from the refreshed one.
func (i *Instance) Differences() []compare.Difference { return i.diff(i.Planned(), i.Refreshed()) }

// DifferencesFrom lists where the planned object differs from the refreshed object of another instance of the same type.
func (i *Instance) DifferencesFrom(other *Instance) []compare.Difference {
	return i.diff(i.Planned(), other.Refreshed())
}

// ChangesSinceState lists the places where the state no longer describes the object. For a managed resource,
// Want is what the refresh found. For a data source, Want is what it returns now.
func (i *Instance) ChangesSinceState() []compare.Difference {
	if i.IsManaged() {
		return i.diff(i.Refreshed(), i.Stored())
	}
	return i.diff(i.Planned(), i.Stored())
}

func (i *Instance) diff(want, have cty.Value) []compare.Difference {
	if i.Schema == nil {
		return compare.Diff(want, alignedWith(want, have))
	}
	return compare.Diff(compare.NullBlocksToEmpty(i.Schema, want), compare.NullBlocksToEmpty(i.Schema, have))
}

// ValueAt returns what one of the instance's objects holds at a path that was found in another of them.
func (i *Instance) ValueAt(object, foundIn cty.Value, path cty.Path) cty.Value {
	if i.Schema == nil && len(path) > 0 {
		object = alignedWith(foundIn, object)
	}
	return compare.Follow(object, path)
}
