// Package cause finds the root cause of every change in a plan.
//
// For each changed argument, it first checks whether the new value comes from another change in the plan. If not, it
// looks for evidence that the user edited the argument. It tries, in this order, the Git revision named with --since,
// the record of earlier applies, the plan itself, and the Git log.
//
// The results hold unredacted values and no text for the user. Package why redacts them and writes the messages.
package cause

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/why/source"
	"github.com/tfwitness/tfwitness/internal/why/trace"
)

// Cause is one root cause of planned changes, such as an edited line or drift. One cause can change
// many resource instances.
type Cause struct {
	Kind finding.PlanChangeCauseKind
	// At is the source range that the user would edit to deal with the cause. If there is no such range, it is the
	// range of the resource's block. If that block does not exist either, it is the zero range.
	At hcl.Range
	// Subject is the address, without instance keys, of the resource, module call, data source or provider that the
	// cause is about.
	Subject string
	// Origin is the expression that is responsible: an edited expression, a call of a function such as timestamp(), or
	// the literal that supplies a value. It is nil if no single expression is responsible.
	Origin   *trace.ValueOrigin
	Evidence Evidence
	// Variant marks a special case of Kind, such as drift in which the whole object is gone.
	Variant  SpecialCaseOfCauseKind
	Spelling spelling.NotationDifference
	// Others holds the addresses of further resources or data sources that are involved, such as a second resource that
	// manages the same setting, or the old address of a renamed resource.
	Others []string
	// WaitsFor is set if a depends_on defers the read of a data source until the apply. It holds the addresses of the
	// changing resources that the read waits for.
	WaitsFor []string
	// PendingDependencies is set if a depends_on defers the read of a data source until the apply. It holds the source
	// ranges of the depends_on entries that refer to something which the plan changes.
	PendingDependencies []hcl.Range
	// ReadsFrom is set if a data source waits for a changing resource through depends_on, and also reads the remote
	// object that this resource manages. It holds the address of that resource.
	ReadsFrom string
	// Count is the source range of a block's count expression, and CountedIn is the module instance that contains the
	// block. They are set only if the cause is that values have shifted between count indexes, as when an element is
	// removed from the middle of a list.
	Count     hcl.Range
	CountedIn addrs.ModuleInstance
	// UnusedVarFile names a .tfvars file that the user may have forgotten to pass: the plan did not use the file, but
	// with it the argument would keep its existing value. It is set only if no definite cause was found for the change.
	UnusedVarFile string
	// Moves holds the moved blocks that the user could add, so that a renamed resource is not destroyed and recreated.
	Moves []SuggestedMovedBlock
	// OldVersion and NewVersion are the versions of a provider or module before and after an upgrade. Either
	// may be empty.
	OldVersion, NewVersion string

	// Changes holds one entry for each resource instance that this root cause changes, in the order of the plan.
	Changes []*InstanceChange
}

// SpecialCaseOfCauseKind marks a special case within one kind of cause, such as drift in which the whole object is
// gone. Most causes are no special case, and have the zero value.
type SpecialCaseOfCauseKind int

// These are the values of Cause.Variant, which marks special cases within a kind of root cause. Usual is the default,
// for a cause that is not a special case.
const (
	Usual SpecialCaseOfCauseKind = iota
	// Vanished means that the whole remote object is gone, either through drift or because the API did not keep it
	// after its creation.
	Vanished
	// Deposed means that the plan destroys a deposed object, which a create_before_destroy replacement left behind.
	Deposed
	// OnlySomeInstances means that a block's count or for_each gains or loses instances, while the block itself is
	// neither new nor removed.
	OnlySomeInstances
	// ModuleVersion means that the user edited the source or version argument of a module block.
	ModuleVersion
	// InDownloadedModule means that values have shifted between the indexes of a count, and that the count is in a
	// downloaded module, which the user cannot edit.
	InDownloadedModule
	// DestroyMode means that the resource is destroyed because the plan was made with -destroy.
	DestroyMode
	// NoVisibleDifference means that the cause is unknown, because the plan changes the resource but shows no
	// value that differs.
	NoVisibleDifference
	// SourceDisagrees means that the cause is unknown, because the configuration in the work tree is not the one that
	// the plan was made from.
	SourceDisagrees
)

// Evidence records the source of information from which tfwitness deduced a root cause, such as the plan itself or a
// Git commit.
type Evidence struct {
	Kind EvidenceKind
	// Revision is the name of the Git revision from which the root cause was deduced. It is empty if the evidence did
	// not come from Git.
	Revision string
}

// EvidenceKind says where the evidence for a cause came from, such as the plan, Git or the record of earlier applies.
type EvidenceKind int

// These are the places that the evidence for a cause can come from.
const (
	// FromPlan means that the cause was concluded from the plan and the current configuration alone. It is also used
	// when there is no evidence.
	FromPlan EvidenceKind = iota
	FromSince
	FromHistory
	// FromFailedApply means that an earlier apply is on record as having made the same change, without effect.
	FromFailedApply
	// FromUncommittedEdit means that the evidence is a difference between the work tree and Git's HEAD.
	FromUncommittedEdit
	// FromEarlierCommit means that Git shows an edit: an earlier commit configured the value that is now in the state,
	// or did not set the argument at all. FromOtherBranch means that an unmerged Git branch configures the value that
	// is now in the state.
	FromEarlierCommit
	FromOtherBranch
	// FromAllCommits means that none of the examined Git commits configured the value that is now in the state, so the
	// difference does not come from an edit.
	FromAllCommits
	// FromLackOfAPI means that the difference must come from an edit, because the resource has no remote API that could
	// have changed the value.
	FromLackOfAPI
)

// InstanceChange describes how one root cause changes one resource instance in the plan.
type InstanceChange struct {
	Instance *plan.ResourceInstance
	// Parent is the upstream resource instance whose change makes this instance change. It is nil if the root cause
	// changes this instance directly.
	Parent *plan.ResourceInstance
	// Arguments holds the arguments that change because of the cause. It is empty if the cause is about
	// the whole resource.
	Arguments []*ChangedArgument
	// IsTriggered is true if the resource instance is replaced because of its replace_triggered_by argument.
	IsTriggered bool
}

// ChangedArgument is one attribute that a plan changes in an existing object. In the embedded Difference, Want is the
// planned value and Have is the value that the refresh found.
type ChangedArgument struct {
	compare.Difference
	Instance *plan.ResourceInstance
	// Place is where the configuration sets the argument. Place.Block is nil if the configuration does not contain
	// the resource instance.
	Place source.AttributeLocationInConfig
	// Sources lists everything that the configured value is built from, such as literals, files and attributes
	// of other resources.
	Sources []*trace.ValueOrigin
	// Replaces is set if the argument forces the instance to be replaced.
	Replaces bool
	// StandsForSeveral is true if this entry represents several attributes at once. That happens when a resource's only
	// planned changes are several attributes becoming unknown, because the plan does not say which of them causes
	// the update.
	StandsForSeveral bool
	// WasNeverConfigured is true if the remote object has a value for this argument that the configuration does not
	// set, and Git shows that no earlier commit set that value either.
	WasNeverConfigured bool
	// MayBeUnappliedEdit is set when the configured and the remote value differ only in formatting, such as letter
	// case. It is true if the user may have just changed the formatting on purpose, and has not applied that edit yet.
	MayBeUnappliedEdit bool
	// MayBeSetByHand is set when the remote object has a value that the configuration never set. It is true if somebody
	// may have set that value manually outside Terraform, so that it may not be a default of the API.
	MayBeSetByHand bool
	// Follows holds the upstream resource instances whose changes directly give this argument its new value.
	Follows []*plan.ResourceInstance

	links []linkToRootCause
}

// linkToRootCause points from a changing resource or argument to its root cause. parent is the upstream resource instance
// that passes the change on, or nil if the cause acts directly.
type linkToRootCause struct {
	cause  *Cause
	parent *plan.ResourceInstance
}
