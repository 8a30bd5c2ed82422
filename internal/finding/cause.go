package finding

// CauseKind is the sort of root cause that a change in a plan has.
type CauseKind string

// The kinds of cause. docs/why.md says what each means.
const (
	CauseEdit            CauseKind = "edit"
	CauseLookupChanged   CauseKind = "lookup-changed"
	CauseNew             CauseKind = "new"
	CauseRemoved         CauseKind = "removed"
	CauseForgotten       CauseKind = "forgotten"
	CauseImported        CauseKind = "imported"
	CauseMoved           CauseKind = "moved"
	CauseTainted         CauseKind = "tainted"
	CauseRequested       CauseKind = "requested"
	CauseProviderUpgrade CauseKind = "provider-upgrade"
	CauseSensitivity     CauseKind = "sensitivity"
	CauseRenamed         CauseKind = "renamed"
	CauseIndexShift      CauseKind = "index-shift"
	CauseDeferredRead    CauseKind = "deferred-read"
	CauseDrift           CauseKind = "drift"
	CauseAlwaysNew       CauseKind = "always-new"
	CauseSpelling        CauseKind = "spelling"
	CauseUnwritten       CauseKind = "unwritten"
	CauseEmpty           CauseKind = "empty"
	CauseNotKept         CauseKind = "not-kept"
	CauseManagedTwice    CauseKind = "managed-twice"
	CauseProviderUnknown CauseKind = "provider-unknown"
	CauseUndecided       CauseKind = "undecided"
)

// FindingKind returns the kind of the findings on the resources that a cause changes directly.
func (k CauseKind) FindingKind() Kind {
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

// Cause is one root cause of a plan's changes, with all that follows from it. Like a finding it is free of
// secrets, and each report format has to escape its text.
type Cause struct {
	Kind    CauseKind `json:"kind"`
	Summary string    `json:"summary"`
	// Detail says how the cause is known, and what to do about it. An indented line in it is code.
	Detail string `json:"detail,omitempty"`
	// File and Line are the place that the user would edit, or else the resource's block. File is relative to the
	// root module. Both are empty for a block that the source no longer has.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Edit shows the old and the new value at that place, if the cause is an edit and they may be shown.
	Edit []ValueChange `json:"edit,omitempty"`
	// Changes holds the address of every managed instance that changes because of the cause, directly or through others.
	Changes []string `json:"changes"`
	// Effects holds the same instances as a tree. Each effect is followed by those that come from it.
	Effects []Effect `json:"effects,omitempty"`

	// OnTerminal is the cause with the further values that the terminal may show and a report may not. It may be nil.
	OnTerminal *Cause `json:"-"`
}

// Effect is a group of instances that change alike, for the same reason.
type Effect struct {
	// Depth is 0 for what the cause changes directly, 1 for what follows from that, and so on.
	Depth     int          `json:"depth"`
	Action    EffectAction `json:"action"`
	Addresses []string     `json:"addresses"`
	// Through names the arguments by which the change reaches them.
	Through []string `json:"through,omitempty"`
	// Values shows what changes in the first of them.
	Values []ValueChange `json:"values,omitempty"`
}

// EffectAction is what a plan does to a resource instance.
type EffectAction string

// The actions. An instance that is moved or imported, and also changed, has the action of that change.
const (
	Destroys EffectAction = "destroy"
	Replaces EffectAction = "replace"
	Forgets  EffectAction = "forget"
	Updates  EffectAction = "update"
	Creates  EffectAction = "create"
	Imports  EffectAction = "import"
	Moves    EffectAction = "move"
)

// EffectActions lists the actions, the gravest first.
func EffectActions() []EffectAction {
	return []EffectAction{Destroys, Replaces, Forgets, Updates, Creates, Imports, Moves}
}

// ValueChange is one difference between two values, ready to print.
type ValueChange struct {
	// Path leads to the part that differs, also inside a JSON or YAML document. It may be empty.
	Path string `json:"path,omitempty"`
	// From is empty for an element that is added, and To for one that is taken away.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// IsDrift is set if this is what has happened to the object, and not what the plan does to it.
	IsDrift bool `json:"drift,omitempty"`
}
