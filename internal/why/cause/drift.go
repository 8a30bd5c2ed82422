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

// ValueInStateBeforeRefresh returns what the state held for the argument before the refresh.
func (argument *ChangedArgument) ValueInStateBeforeRefresh() cty.Value {
	instance := argument.Instance
	return instance.ValueAtCorrespondingPath(instance.ValueBeforeRefresh(), instance.PlannedValue(), argument.Path)
}

// wasChangedByRefresh reports whether the refresh found another value for the argument than the state held.
func (argument *ChangedArgument) wasChangedByRefresh() bool {
	return argument.Instance.WasChangedByRefresh() && !compare.EqualIgnoringUnknownAndEmpty(argument.ValueInStateBeforeRefresh(), argument.Have) &&
		!argument.wasCopiedFromAttributeLikeTagsAll()
}

// wasCopiedFromAttributeLikeTagsAll reports whether the refresh only filled the argument with values that the state
// already held in a similarly named attribute. For example, after default_tags is edited, a provider copies the old
// default tags from tags_all to tags.
func (argument *ChangedArgument) wasCopiedFromAttributeLikeTagsAll() bool {
	stored := argument.Instance.ValueBeforeRefresh()
	if len(argument.Path) == 0 || !source.IsKnownMapOrObject(stored) || !compare.IsNullOrZeroValue(argument.ValueInStateBeforeRefresh()) {
		return false
	}
	for name := range stored.Elements() {
		mirror := slices.Concat(cty.GetAttrPath(name.AsString()), argument.Path[1:])
		if topLevelNameContainsOtherName(mirror, argument.Path) && source.IsConfiguredValueContainedIn(argument.Have, compare.ValueAtPath(stored, mirror)) {
			return true
		}
	}
	return false
}

// PlanOnlyUndoesDrift reports whether the argument was changed outside Terraform since the state was written, and the
// plan only restores the value in the state.
func (argument *ChangedArgument) PlanOnlyUndoesDrift() bool {
	if !argument.wasChangedByRefresh() {
		return false
	}
	if !argument.Want.IsKnown() {
		// The planned value is unknown. Count that as undoing drift only if the argument is unset and forces a
		// replacement. This happens when a provider notices during the refresh that its object has expired, and plans a
		// new one.
		return argument.Replaces && !argument.isSetInConfig()
	}
	stored := argument.ValueInStateBeforeRefresh()
	return compare.EqualIgnoringUnknownAndEmpty(argument.Want, stored) ||
		argument.isSetInConfig() && source.IsConfiguredValueContainedIn(argument.Place.Written, stored)
}

func (a *rootCauseAnalysis) linkToDriftCause(argument *ChangedArgument, evidence Evidence) []linkToRootCause {
	return a.linkToCauseAtResourceBlock(Cause{Kind: finding.CauseDrift, At: argument.Place.At, Evidence: evidence}, argument.Instance)
}

// linkToDriftOverwrittenByEdit returns a link to a drift cause, if an argument that changes for another reason was also
// changed outside Terraform. Without it, the user would not learn that the plan overwrites a manual change.
func (a *rootCauseAnalysis) linkToDriftOverwrittenByEdit(argument *ChangedArgument) []linkToRootCause {
	if !argument.wasChangedByRefresh() || spelling.EqualIgnoringNotation(argument.ValueInStateBeforeRefresh(), argument.Have) ||
		argument.ValueInStateBeforeRefresh().IsNull() {
		return nil
	}
	dispute := relate.PossiblyOverwrittenArgument{Path: argument.Path, Wanted: argument.ValueInStateBeforeRefresh(), Found: argument.Have}
	isMirror := !argument.isSetInConfig() && a.relations.IsArgumentManagedByOtherResource(argument.Instance.Address, argument.Path)
	if isMirror || argument.isUnsetAndPlannedAsUnknown() || len(a.relations.AddressesOfResourcesOverwritingArgument(argument.Instance.Address, dispute, true)) > 0 {
		return nil
	}
	return a.linkToDriftCause(argument, Evidence{})
}

// findDriftNotUndoneByPlan returns the arguments of an instance that somebody changed outside Terraform, and that the
// plan does not change back.
func (a *rootCauseAnalysis) findDriftNotUndoneByPlan(instance *plan.ResourceInstance) []*ChangedArgument {
	resource := a.resourceBlockOfInstance(instance)
	staysInPlace := instance.Action == plan.NoOp || instance.Action == plan.Update
	if !instance.WasChangedByRefresh() || instance.HasVanished || !staysInPlace || resource == nil {
		return nil
	}
	passedOver := resource.IgnoreChangesPaths()
	for _, planned := range instance.PlannedAttributeChanges() {
		passedOver = append(passedOver, planned.Path)
	}
	var found []*ChangedArgument
	for _, change := range instance.DriftFromStoredState() {
		if len(change.Path) == 0 || compare.PathOverlapsAny(change.Path, passedOver) {
			continue
		}
		argument := a.newArgument(instance, change)
		if a.couldBeManualChange(argument) {
			argument.Want, argument.Have = change.Have, change.Want
			found = append(found, argument)
		}
	}
	return found
}

// couldBeManualChange reports whether a difference that the refresh found looks like a manual change. It is false if
// the provider only normalized the state, or if another resource set the value. The field change.Want is the value that
// the refresh found, and change.Have is the value that the state held.
func (a *rootCauseAnalysis) couldBeManualChange(change *ChangedArgument) bool {
	instance := change.Instance
	isTidying := change.Class != compare.Substantial || spelling.EqualIgnoringNotation(change.Want, change.Have)
	// Do not report a manual change in three cases. First, the provider only reformatted the value. Second, the
	// configuration sets the argument, so the plan would have undone any real change. Third, the value has become
	// empty, which also happens when the last apply destroyed a separate resource that managed it.
	if isTidying || change.isSetInConfig() || compare.HasOnlyNullOrZeroValues(change.Want) {
		return false
	}
	if change.Have.IsNull() && len(change.Path) == 1 || a.findRecentProviderUpgrade(instance) != nil {
		// Do not report a manual change if the argument was null in the state, or if the provider was recently
		// upgraded. The provider may simply be reading this argument from the API for the first time.
		return false
	}
	if instance.Schema != nil {
		fields := instance.Schema.FieldsAlongPath(change.Path)
		isComputedOnly := func(field *protocol.AttributeOrBlockSchema) bool { return field.Computed && !field.Optional }
		if slices.ContainsFunc(fields, isComputedOnly) {
			return false
		}
	}
	if added := elementsAddedByRefresh(change.Difference); len(added) > 0 {
		return slices.ContainsFunc(added, func(element cty.Value) bool { return a.couldBeManuallyAddedElement(change, element) })
	}
	// A changed string, number or bool counts as a manual change only under two conditions. The provider's schema must
	// be available, because only the schema shows that users can set the attribute. And the old value must not be
	// empty, because an empty value may mean that the provider had not read the attribute yet.
	isSingleValue := instance.Schema != nil && change.Want.Type().IsPrimitiveType() && !compare.IsNullOrZeroValue(change.Have)
	return isSingleValue && !a.relations.IsArgumentManagedByOtherResource(instance.Address, change.Path) && !a.isValueSetByOtherResource(change, change.Want)
}

func (a *rootCauseAnalysis) couldBeManuallyAddedElement(change *ChangedArgument, element cty.Value) bool {
	instance := change.Instance
	if instance.Schema == nil && !source.IsKnownMapOrObject(element) {
		// Do not treat a string or number that was added to a list as a manual change if the provider's schema is not
		// available. The list could be a computed attribute that only the API fills in.
		return false
	}
	if a.isValueSetByOtherResource(change, cty.TupleVal([]cty.Value{element})) {
		return false
	}
	// Treat the added list element as a manual change, unless it is the list's only element and a separate resource
	// manages the same setting. That resource probably added the element, even though its own arguments spell the
	// value differently.
	return change.Want.LengthInt() > 1 || !a.relations.IsArgumentManagedByOtherResource(instance.Address, change.Path)
}

// isValueSetByOtherResource reports whether another resource in the configuration accounts for a new value that the
// refresh found in this resource, for example because the other resource sets that value.
func (a *rootCauseAnalysis) isValueSetByOtherResource(change *ChangedArgument, found cty.Value) bool {
	return a.relations.RefreshedValueComesFromOtherResource(change.Instance.Address, found)
}

// elementsAddedByRefresh returns the elements of a list or a set that the refresh found, and that the state did not have.
func elementsAddedByRefresh(change compare.Difference) []cty.Value {
	if !source.IsKnownListTupleOrSet(change.Want) {
		return nil
	}
	found := change.Want.AsValueSlice()
	var held []cty.Value
	if source.IsKnownListTupleOrSet(change.Have) {
		held = change.Have.AsValueSlice()
	}
	had := map[string]bool{}
	for _, element := range held {
		had[compare.FingerprintOfValue(element)] = true
	}
	return slices.DeleteFunc(found, func(element cty.Value) bool { return had[compare.FingerprintOfValue(element)] })
}
