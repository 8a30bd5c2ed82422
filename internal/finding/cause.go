package finding

// PlanChangeCauseKind classifies the root cause of a change in a Terraform plan, such as an edit, a rename or drift.
type PlanChangeCauseKind string

// These are the kinds of root cause that a planned change can have. docs/why.md explains each of them.
const (
	CauseEdit            PlanChangeCauseKind = "edit"
	CauseLookupChanged   PlanChangeCauseKind = "lookup-changed"
	CauseNew             PlanChangeCauseKind = "new"
	CauseRemoved         PlanChangeCauseKind = "removed"
	CauseForgotten       PlanChangeCauseKind = "forgotten"
	CauseImported        PlanChangeCauseKind = "imported"
	CauseMoved           PlanChangeCauseKind = "moved"
	CauseTainted         PlanChangeCauseKind = "tainted"
	CauseRequested       PlanChangeCauseKind = "requested"
	CauseProviderUpgrade PlanChangeCauseKind = "provider-upgrade"
	CauseSensitivity     PlanChangeCauseKind = "sensitivity"
	CauseRenamed         PlanChangeCauseKind = "renamed"
	CauseIndexShift      PlanChangeCauseKind = "index-shift"
	CauseDeferredRead    PlanChangeCauseKind = "deferred-read"
	CauseDrift           PlanChangeCauseKind = "drift"
	CauseAlwaysNew       PlanChangeCauseKind = "always-new"
	CauseSpelling        PlanChangeCauseKind = "spelling"
	CauseUnwritten       PlanChangeCauseKind = "unwritten"
	CauseEmpty           PlanChangeCauseKind = "empty"
	CauseNotKept         PlanChangeCauseKind = "not-kept"
	CauseManagedTwice    PlanChangeCauseKind = "managed-twice"
	CauseProviderUnknown PlanChangeCauseKind = "provider-unknown"
	CauseUndecided       PlanChangeCauseKind = "undecided"
)

// FindingKind returns the kind of finding to report for a resource that changes directly because of this kind of cause.
// For example, a rename gives a finding of the kind "avoidable".
func (k PlanChangeCauseKind) FindingKind() Kind {
	switch k {
	case CauseRenamed, CauseIndexShift, CauseDeferredRead:
		return Avoidable
	case CauseDrift:
		return Drift
	case CauseAlwaysNew, CauseSpelling, CauseUnwritten, CauseEmpty, CauseNotKept, CauseManagedTwice, CauseProviderUnknown:
		return PerpetualDiff
	default:
		return Pending
	}
}

// Cause is one root cause of changes in a Terraform plan, such as an edited variable, together with all the resource
// changes that it leads to. Its text contains no secrets, but is not escaped, so each report format has to escape it.
type Cause struct {
	Kind    PlanChangeCauseKind `json:"kind"`
	Summary string              `json:"summary"`
	// Detail gives the evidence for the cause, and advice on what to do. Indented lines in it are printed as code.
	Detail string `json:"detail,omitempty"`
	// NextStep is one sentence on what to do. It is empty for a change that is plainly intended.
	NextStep string `json:"next_step,omitempty"`
	// File and Line point to the source line that the user would edit to remove the cause or, if there is no such line,
	// to the resource's block. File is relative to the root module. Both are empty if the block has been deleted
	// from the source.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Edit holds the old and new values, if the cause is an edit of the configuration and the values are not secret.
	Edit []ValueChange `json:"edit,omitempty"`
	// Changes holds the address of every managed instance that changes because of the cause, directly
	// or through others.
	Changes []string `json:"changes"`
	// Effects lists the resource instances that change because of the cause, as a tree in depth-first order. Each group
	// of changes is followed by the groups that it leads to.
	Effects []ResourceChangeGroup `json:"effects,omitempty"`

	// OnTerminal is a fuller copy of this cause, with values that may be shown on the user's terminal but must not be
	// written to a report file. It may be nil.
	OnTerminal *Cause `json:"-"`
}

// ResourceChangeGroup is a group of resource instances for which a plan has the same action, for the same reason.
type ResourceChangeGroup struct {
	// Depth is 0 for instances that the root cause changes directly, 1 for instances that change because those do,
	// and so on.
	Depth     int                   `json:"depth"`
	Action    PlannedResourceAction `json:"action"`
	Addresses []string              `json:"addresses"`
	// Through names the arguments of these resource instances that are affected by the root cause, such as vpc_id.
	Through []string `json:"through,omitempty"`
	// Values holds the old and new values of one instance in the group, the first, as an example for all of them.
	Values []ValueChange `json:"values,omitempty"`
}

// PlannedResourceAction is what a plan does to a resource instance.
type PlannedResourceAction string

// These are the actions that a plan can take on a resource instance. If an instance is moved or imported and also
// changed, its action is the change, such as an update.
const (
	Destroys PlannedResourceAction = "destroy"
	Replaces PlannedResourceAction = "replace"
	Forgets  PlannedResourceAction = "forget"
	Updates  PlannedResourceAction = "update"
	Creates  PlannedResourceAction = "create"
	Imports  PlannedResourceAction = "import"
	Moves    PlannedResourceAction = "move"
)

// PlannedActionsBySeverity lists every action that a plan can take on a resource instance, the most destructive first.
func PlannedActionsBySeverity() []PlannedResourceAction {
	return []PlannedResourceAction{Destroys, Replaces, Forgets, Updates, Creates, Imports, Moves}
}

// ValueChange is one difference between two values, ready to print.
type ValueChange struct {
	// Path is the attribute path of the part that differs. It can continue into a string that holds a JSON or YAML
	// document, and it may be empty.
	Path string `json:"path,omitempty"`
	// From and To are the old and the new value. From is empty for an added element, and To is empty for
	// a removed element.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// IsDrift is set if the change has already happened to the real object, outside Terraform. Otherwise the change is
	// one that the plan will make.
	IsDrift bool `json:"drift,omitempty"`
}
