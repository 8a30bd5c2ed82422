package cause

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge/relate"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/why/source"
)

// Stored returns what the state held for the argument before the refresh.
func (argument *Argument) Stored() cty.Value {
	instance := argument.Instance
	return instance.ValueAt(instance.Stored(), instance.Planned(), argument.Path)
}

// wasChangedByRefresh reports whether the refresh found another value for the argument than the state held.
func (argument *Argument) wasChangedByRefresh() bool {
	return argument.Instance.WasChangedByRefresh() && !compare.Alike(argument.Stored(), argument.Have) && !argument.wasCopiedFromMirror()
}

// wasCopiedFromMirror reports whether the refresh only filled the argument with values that the state already held in a
// similarly named attribute. For example, after default_tags is edited, a provider copies the old default tags from
// tags_all to tags.
func (argument *Argument) wasCopiedFromMirror() bool {
	stored := argument.Instance.Stored()
	if len(argument.Path) == 0 || !source.IsKeyed(stored) || !compare.IsEmpty(argument.Stored()) {
		return false
	}
	for name := range stored.Elements() {
		mirror := slices.Concat(cty.GetAttrPath(name.AsString()), argument.Path[1:])
		if isMirrorName(mirror, argument.Path) && source.IsHeldBy(argument.Have, compare.Follow(stored, mirror)) {
			return true
		}
	}
	return false
}

// undoesDrift reports whether the argument was changed outside Terraform since the state was written, and the plan only
// restores the value in the state.
func (argument *Argument) undoesDrift() bool {
	if !argument.wasChangedByRefresh() {
		return false
	}
	if !argument.Want.IsKnown() {
		// A provider may notice during the refresh that its object has expired, and then ask for a new one.
		return argument.Replaces && !argument.isWritten()
	}
	stored := argument.Stored()
	return compare.Alike(argument.Want, stored) || argument.isWritten() && source.IsHeldBy(argument.Place.Written, stored)
}

func (a *analysis) driftLink(argument *Argument, evidence Evidence) []causeLink {
	return a.linkToCauseInOwnBlock(Cause{Kind: finding.CauseDrift, At: argument.Place.At, Evidence: evidence}, argument.Instance)
}

// driftUnderEdit returns a link to a drift cause, if an argument that changes for another reason was also changed
// outside Terraform. Without it, the user would not learn that the plan overwrites a manual change.
func (a *analysis) driftUnderEdit(argument *Argument) []causeLink {
	if !argument.wasChangedByRefresh() || spelling.Same(argument.Stored(), argument.Have) || argument.Stored().IsNull() {
		return nil
	}
	dispute := relate.Dispute{Path: argument.Path, Wanted: argument.Stored(), Found: argument.Have}
	isMirror := !argument.isWritten() && a.relations.HasManagerFor(argument.Instance.Address, argument.Path)
	if isMirror || argument.isComputedAnew() || len(a.relations.WritersOf(argument.Instance.Address, dispute, true)) > 0 {
		return nil
	}
	return a.driftLink(argument, Evidence{})
}

// unplannedDrift returns the arguments of an instance that somebody changed outside Terraform, and that the plan does
// not change back.
func (a *analysis) unplannedDrift(instance *plan.Instance) []*Argument {
	resource := a.resourceOf(instance)
	staysInPlace := instance.Action == plan.NoOp || instance.Action == plan.Update
	if !instance.WasChangedByRefresh() || instance.HasVanished || !staysInPlace || resource == nil {
		return nil
	}
	passedOver := resource.IgnoreChangesPaths()
	for _, planned := range instance.Differences() {
		passedOver = append(passedOver, planned.Path)
	}
	var found []*Argument
	for _, change := range instance.ChangesSinceState() {
		if len(change.Path) == 0 || compare.OverlapsAny(change.Path, passedOver) {
			continue
		}
		argument := a.newArgument(instance, change)
		if a.couldBeSetByPerson(argument) {
			argument.Want, argument.Have = change.Have, change.Want
			found = append(found, argument)
		}
	}
	return found
}

// couldBeSetByPerson reports whether a difference that the refresh found looks like a manual change. It is false if the
// provider only normalized the state, or if another resource set the value. In the change parameter, Want is the value
// that the refresh found, and Have is the value that the state held.
func (a *analysis) couldBeSetByPerson(change *Argument) bool {
	instance := change.Instance
	isTidying := change.Class != compare.Substantial || spelling.Same(change.Want, change.Have)
	// Skip an argument that the configuration sets: the plan would undo a real change to it, so the provider must
	// regard the two values as equal. Also skip a value that has become empty, because the last apply may have
	// destroyed a separate resource that managed it.
	if isTidying || change.isWritten() || compare.IsDeeplyEmpty(change.Want) {
		return false
	}
	if change.Have.IsNull() && len(change.Path) == 1 || a.recentUpgrade(instance) != nil {
		// The value may be new in the state only because the provider is reading this argument for the first time.
		return false
	}
	if instance.Schema != nil {
		fields := instance.Schema.FieldsAlongPath(change.Path)
		isComputedOnly := func(field *protocol.Field) bool { return field.Computed && !field.Optional }
		if slices.ContainsFunc(fields, isComputedOnly) {
			return false
		}
	}
	if added := addedElements(change.Difference); len(added) > 0 {
		return slices.ContainsFunc(added, func(element cty.Value) bool { return a.isAddedByPerson(change, element) })
	}
	// Report a changed string, number or bool only if there is a schema, since nothing else shows that users can set
	// the attribute. Skip it if the state held an empty value, which the provider may simply not have read yet.
	isSingleValue := instance.Schema != nil && change.Want.Type().IsPrimitiveType() && !compare.IsEmpty(change.Have)
	return isSingleValue && !a.relations.HasManagerFor(instance.Address, change.Path) && !a.isWrittenByAnother(change, change.Want)
}

func (a *analysis) isAddedByPerson(change *Argument, element cty.Value) bool {
	instance := change.Instance
	if instance.Schema == nil && !source.IsKeyed(element) {
		// Without a schema, a list of strings or numbers may just as well be a computed attribute that only the API
		// fills in, so do not report it.
		return false
	}
	if a.isWrittenByAnother(change, cty.TupleVal([]cty.Value{element})) {
		return false
	}
	// A separate resource may manage this setting, and write it in a form that does not match the value seen here.
	// Assume that this is the case if such a resource exists and the list has only one element.
	return change.Want.LengthInt() > 1 || !a.relations.HasManagerFor(instance.Address, change.Path)
}

// isWrittenByAnother reports whether a value that the refresh found is explained by a related resource in the
// configuration, which for example sets that value.
func (a *analysis) isWrittenByAnother(change *Argument, found cty.Value) bool {
	return a.relations.IsAccountedFor(change.Instance.Address, found)
}

// addedElements returns the elements of a list or a set that the refresh found, and that the state did not have.
func addedElements(change compare.Difference) []cty.Value {
	if !source.IsSequence(change.Want) {
		return nil
	}
	found := change.Want.AsValueSlice()
	var held []cty.Value
	if source.IsSequence(change.Have) {
		held = change.Have.AsValueSlice()
	}
	had := map[string]bool{}
	for _, element := range held {
		had[compare.ContentKey(element)] = true
	}
	return slices.DeleteFunc(found, func(element cty.Value) bool { return had[compare.ContentKey(element)] })
}
