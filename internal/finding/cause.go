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

// FindingKind returns the kind of finding to report for a planned change that has this kind of root cause. For example,
// a change caused by renaming a resource block is reported as a finding of the kind "avoidable".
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
	// Detail is the text that explains this cause of a plan's changes to the user, with evidence and advice. Indented
	// lines in the text are printed as code.
	Detail string `json:"detail,omitempty"`
	// NextStep is one sentence that advises the user what to do about this cause of a plan's changes. It is empty if
	// the user clearly intended the changes.
	NextStep string `json:"next_step,omitempty"`
	// File and Line point to the source line that causes the planned changes. If no single line does, they point to the
	// block of the changed resource. File is relative to the root module. Both fields are empty if the resource block
	// has been deleted from the source.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Edit holds the old and new values, if the cause is an edit of the configuration and the values are not secret.
	Edit []ValueChange `json:"edit,omitempty"`
	// Changes holds the address of every managed resource instance that the plan changes because of this cause. That
	// includes instances that change only because they depend on another changed instance.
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
	// Depth is the number of dependency steps between the root cause, such as an edited variable, and these
	// resource instances. It is 0 if the cause changes them directly, 1 if they depend on a directly changed
	// instance, and so on.
	Depth     int                   `json:"depth"`
	Action    PlannedResourceAction `json:"action"`
	Addresses []string              `json:"addresses"`
	// Through names the arguments of these resource instances that are affected by the root cause, such as vpc_id.
	Through []string `json:"through,omitempty"`
	// Values holds the old and new attribute values of the first resource instance in the group. Reports print them as
	// an example for the whole group.
	Values []ValueChange `json:"values,omitempty"`
}

// PlannedResourceAction is what a plan does to a resource instance.
type PlannedResourceAction string

// These are the actions that a plan can take on a resource instance. An instance that is moved or imported, and also
// updated or replaced, counts as updated or replaced.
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

// ValueChange describes how one attribute or collection element changes, with the old and new values formatted
// for printing.
type ValueChange struct {
	// Path is the attribute path of the changed value, and may be empty. If the attribute is a string that holds JSON
	// or YAML, the path can go on to name a field inside that document.
	Path string `json:"path,omitempty"`
	// From and To are the old and the new value. From is empty for an added element, and To is empty for
	// a removed element.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// IsDrift is set if the change has already happened to the real object, outside Terraform. Otherwise the change is
	// one that the plan will make.
	IsDrift bool `json:"drift,omitempty"`
}
