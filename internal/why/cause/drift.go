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

// wasCopiedFromMirror reports whether the refresh has only added what the state already held in a mirror of the argument.
// After default tags are edited, a provider copies the old ones from tags_all to tags in this way.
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

// undoesDrift reports whether the object has changed since the state was written, and the plan only puts it back.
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

// driftUnderEdit returns the link for an argument that somebody has also changed by hand, which the edit would hide.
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

// unplannedDrift returns what somebody has changed in an object, and the plan leaves as it is.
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

// couldBeSetByPerson tells a change that somebody has made from a refresh that only tidies the state, or mirrors
// another resource. In this argument, Want is what the refresh found and Have what the state held.
func (a *analysis) couldBeSetByPerson(change *Argument) bool {
	instance := change.Instance
	isTidying := change.Class != compare.Substantial || spelling.Same(change.Want, change.Have)
	// The plan would undo a change of a written value, unless the provider knows the two to be the same.
	// What has gone may have been destroyed by a resource of its own in the last apply.
	if isTidying || change.isWritten() || compare.IsDeeplyEmpty(change.Want) {
		return false
	}
	if change.Have.IsNull() && len(change.Path) == 1 || a.recentUpgrade(instance) != nil {
		// The provider may read this argument for the first time.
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
	// Only a schema says that a single value can be set at all, and an empty one in the state had not been read yet.
	isSingleValue := instance.Schema != nil && change.Want.Type().IsPrimitiveType() && !compare.IsEmpty(change.Have)
	return isSingleValue && !a.relations.HasManagerFor(instance.Address, change.Path) && !a.isWrittenByAnother(change, change.Want)
}

func (a *analysis) isAddedByPerson(change *Argument, element cty.Value) bool {
	instance := change.Instance
	if instance.Schema == nil && !source.IsKeyed(element) {
		// Without a schema, a list of plain values is as likely to be one that only the API fills.
		return false
	}
	if a.isWrittenByAnother(change, cty.TupleVal([]cty.Value{element})) {
		return false
	}
	// A mirror may hold a setting in another form than its own resource writes. It then has just one element.
	return change.Want.LengthInt() > 1 || !a.relations.HasManagerFor(instance.Address, change.Path)
}

// isWrittenByAnother reports whether a related resource of the configuration writes a value that the refresh found.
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
