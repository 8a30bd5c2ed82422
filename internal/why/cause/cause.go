// Package cause finds the root cause of every change in a plan.
//
// For each changed argument it first asks whether the value follows from another change. If not, it weighs the evidence
// on whether the argument was edited: a revision named with --since or history, then the plan itself, and then Git.
// Nothing here is redacted or put into words. Package why does both.
package cause

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/why/source"
	"github.com/tfwitness/tfwitness/internal/why/trace"
)

// Cause is one root cause, however many instances it reaches.
type Cause struct {
	Kind finding.CauseKind
	// At is the place that the user would edit, or else the resource's block. It is zero if the source has neither.
	At hcl.Range
	// Subject is the address of the block, module call, data source or provider that the cause is about, without keys.
	Subject string
	// Origin is the edited expression, the call of a function such as timestamp, or the place where a value is written.
	// It is nil if the cause is no single expression.
	Origin   *trace.Origin
	Evidence Evidence
	// Variant tells apart the ways in which one kind of cause can come about.
	Variant  Variant
	Spelling spelling.Kind
	// Others holds the addresses of the other resources or data sources that have a part in the cause.
	Others []string
	// WaitsFor holds the addresses of the changing resources that a depends_on makes data sources wait for.
	WaitsFor []string
	// Moves holds the moved blocks that would make a rename harmless.
	Moves []Move
	// OldVersion and NewVersion are those of an upgraded provider or module. Either may be empty.
	OldVersion, NewVersion string

	// Changes holds each instance that changes because of the cause, in the order of the plan.
	Changes []*Change
}

// Variant is one way in which a kind of cause can come about. Most kinds have only the usual one.
type Variant int

// The variants.
const (
	Usual Variant = iota
	// Vanished is drift in which the whole object is gone, or a new object that the API did not keep.
	Vanished
	// Deposed is the removal of an old object that a replacement left behind.
	Deposed
	// OnlySomeInstances is the creation or removal of instances of a block that has others too.
	OnlySomeInstances
	// ModuleVersion is an edit of the source or the version of a module call.
	ModuleVersion
	// InDownloadedModule is an index shift whose count the user cannot edit.
	InDownloadedModule
	// DestroyMode is a destruction that -destroy has asked for.
	DestroyMode
	// NoVisibleDifference is an undecided change in which the plan shows no value that differs.
	NoVisibleDifference
	// SourceDisagrees is an undecided change for which the source in the work tree is not the one that was planned.
	SourceDisagrees
)

// Evidence says how a cause is known.
type Evidence struct {
	Kind EvidenceKind
	// Revision is the name of the Git revision that gave the evidence, if one did.
	Revision string
}

// EvidenceKind is a source of evidence.
type EvidenceKind int

// The sources of evidence.
const (
	// FromPlan means that the plan and today's source were enough, or that there is no evidence.
	FromPlan EvidenceKind = iota
	FromSince
	FromHistory
	// FromFailedApply means that history holds this very change as one that was applied and did not hold.
	FromFailedApply
	// FromUncommittedEdit means that the work tree differs from HEAD there.
	FromUncommittedEdit
	// FromEarlierCommit and FromOtherBranch mean that a revision wrote the stored value, or lacked the argument.
	FromEarlierCommit
	FromOtherBranch
	// FromAllCommits means that no revision that was looked at wrote the stored value.
	FromAllCommits
	// FromLackOfAPI means that the resource has no API which could have changed the value.
	FromLackOfAPI
)

// Change is what one cause does to one instance.
type Change struct {
	Instance *plan.Instance
	// Parent is the instance whose change this one follows from. It is nil if the cause changes the instance directly.
	Parent *plan.Instance
	// Arguments holds the arguments that change because of the cause. It is empty if the cause is about the whole resource.
	Arguments []*Argument
	// IsTriggered is set if the instance is replaced because of its replace_triggered_by.
	IsTriggered bool
}

// Argument is one place where a plan changes an existing object. Want is the planned value, and Have the refreshed one.
type Argument struct {
	compare.Difference
	Instance *plan.Instance
	// Place is where the source writes the argument. It has no block if the source lacks the instance.
	Place source.Place
	// Sources holds all that the written value is made from.
	Sources []*trace.Origin
	// Replaces is set if the argument forces the instance to be replaced.
	Replaces bool
	// StandsForSeveral is set if several values become unknown, and the plan does not say which makes the others so.
	StandsForSeveral bool
	// Follows holds the instances whose changes this argument follows from directly.
	Follows []*plan.Instance

	links []causeLink
}

// causeLink ties something that changes to a cause, directly or through the change of the instance parent.
type causeLink struct {
	cause  *Cause
	parent *plan.Instance
}
