package cause

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/judge/relate"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/why/source"
)

// whyArgumentChanges returns the root causes of a changed argument that is the reason for its resource's update or
// replacement. It tries the strongest evidence first, and stops at the first evidence that gives an answer.
func (a *rootCauseAnalysis) whyArgumentChanges(argument *ChangedArgument) []linkToRootCause {
	if shift := a.shifts.byInstance[argument.Instance]; shift != nil && argument.Want.IsWhollyKnown() {
		return []linkToRootCause{{cause: shift}}
	}
	if a.workTreeContradictsPlan(argument) {
		return a.linkToCauseAtResourceBlock(Cause{Kind: finding.CauseUndecided, Variant: SourceDisagrees}, argument.Instance)
	}
	if links := a.causesFromUpstreamChanges(argument); len(links) > 0 {
		return slices.Concat(links, dropEditsOnLinesOfImpureCalls(links, a.recentUnappliedEdits(argument)), a.linkToDriftOverwrittenByEdit(argument))
	}
	if links := a.editsOfDataSourcesWithUnknownLastResult(argument); len(links) > 0 {
		return links
	}
	if a.sameChangeFailedInEarlierApply(argument) {
		return a.whyUneditedArgumentDiffers(argument, Evidence{Kind: FromFailedApply})
	}
	recorded := a.evidenceFromSinceFlagOrApplyHistory(argument)
	if len(recorded.edits) > 0 {
		return slices.Concat(recorded.edits, a.linkToDriftOverwrittenByEdit(argument))
	}
	if links := a.causesVisibleInPlan(argument, recorded); len(links) > 0 {
		return links
	}
	past := recorded
	if !recorded.isUnchanged {
		past = a.evidenceFromGit(argument)
	}
	switch {
	case len(past.edits) > 0:
		return slices.Concat(past.edits, a.linkToDriftOverwrittenByEdit(argument))
	case past.upgrade != nil:
		return []linkToRootCause{{cause: past.upgrade}}
	case argument.isUnsetAndPlannedAsUnknown():
		return a.whyUneditedArgumentDiffers(argument, past.evidence)
	case past.evidence.Kind != FromHistory && a.findUnusedVarFileMatchingRemoteValue(argument) != "":
		return a.linkToUndecidedCause(argument)
	case !a.HasAPI(argument.Instance.Provider):
		return a.guessEditLocationWithoutGit(argument, Evidence{Kind: FromLackOfAPI})
	case past.isUnchanged:
		return a.whyUneditedArgumentDiffers(argument, past.evidence)
	default:
		return slices.Concat(a.linkToUndecidedCause(argument), a.linkToDriftOverwrittenByEdit(argument))
	}
}

// dropEditsOnLinesOfImpureCalls returns the edits, without those on a source line that otherCauses already reports for
// calling a function such as timestamp(). This keeps a newly added call of such a function from being reported twice:
// once as an edit, and once as a value that changes on every run.
func dropEditsOnLinesOfImpureCalls(otherCauses, edits []linkToRootCause) []linkToRootCause {
	return slices.DeleteFunc(edits, func(edit linkToRootCause) bool {
		return slices.ContainsFunc(otherCauses, func(other linkToRootCause) bool {
			isSameLine := other.cause.At.Filename == edit.cause.At.Filename && other.cause.At.Start.Line == edit.cause.At.Start.Line
			return isSameLine && other.cause.Kind == finding.CauseAlwaysNew
		})
	})
}

// causesOfIncidentalArgumentChange returns the causes of a changed argument that may be only a side effect of the
// resource's update or replacement. It returns none unless there is clear evidence: an upstream change, a recent edit
// or drift.
func (a *rootCauseAnalysis) causesOfIncidentalArgumentChange(argument *ChangedArgument) []linkToRootCause {
	if shift := a.shifts.byInstance[argument.Instance]; shift != nil || a.workTreeContradictsPlan(argument) {
		return nil
	}
	links := slices.Concat(a.causesFromUpstreamChanges(argument), a.recentUnappliedEdits(argument))
	if len(links) == 0 && argument.isSetInConfig() && argument.PlanOnlyUndoesDrift() {
		return a.linkToDriftCause(argument, Evidence{})
	}
	return links
}

// workTreeContradictsPlan reports whether the configuration in the work tree cannot be the one that the plan was made from,
// because it lacks the argument's resource instance or gives the argument another value.
func (a *rootCauseAnalysis) workTreeContradictsPlan(argument *ChangedArgument) bool {
	if !a.SourceMayDiffer {
		return false
	}
	written := argument.Place.Written
	isComparable := compare.IsKnownNonNull(written) && written.Type().IsPrimitiveType() && argument.Want.IsKnown()
	return argument.Place.Block == nil || isComparable && !source.IsConfiguredValueContainedIn(written, argument.Want)
}

// causesVisibleInPlan returns the causes that can be recognized from the plan alone: the API stores the same value in
// another format, a second resource manages the same setting, or the object has drifted.
func (a *rootCauseAnalysis) causesVisibleInPlan(argument *ChangedArgument, recorded evidenceOfEditsSinceLastApply) []linkToRootCause {
	if argument.kindOfFormattingOnlyDifference() != "" && a.HasAPI(argument.Instance.Provider) {
		// The configured and the remote value differ only in formatting. If Git shows that the user recently changed
		// the formatting, report that edit as the cause. Otherwise the API is assumed to have reformatted the value.
		if edits := a.editsSinceCommitMatchingState(argument); len(edits) > 0 && !recorded.isUnchanged {
			return edits
		}
		argument.MayBeUnappliedEdit = !recorded.isUnchanged && !argument.PlanOnlyUndoesDrift() && !a.isArgumentFullyCommittedToGit(argument)
		return a.whyUneditedArgumentDiffers(argument, Evidence{})
	}
	hasDrifted := argument.PlanOnlyUndoesDrift()
	// Look for another resource that manages the same setting, but only if the value has drifted or the plan only
	// removes values. If the plan sets a value that the state never held, the user must have edited the argument,
	// whatever other resources do.
	if hasDrifted || argument.planOnlyRemovesValues() {
		if writers := a.relations.AddressesOfResourcesOverwritingArgument(argument.Instance.Address, argument.asPossiblyOverwrittenArgument(), true); len(writers) > 0 {
			return a.linkToCauseAtResourceBlock(Cause{Kind: finding.CauseManagedTwice, At: argument.Place.At, Others: writers}, argument.Instance)
		}
	}
	// What looks like drift may come from a provider upgrade, because the new version may read an attribute that the
	// old version never stored.
	if hasDrifted && compare.IsNullOrZeroValue(argument.ValueInStateBeforeRefresh()) && !argument.isSetInConfig() {
		if upgrade := a.findRecentProviderUpgrade(argument.Instance); upgrade != nil {
			return []linkToRootCause{{cause: upgrade}}
		}
	}
	if hasDrifted {
		return a.linkToDriftCause(argument, recorded.evidence)
	}
	return nil
}

// whyUneditedArgumentDiffers returns the cause of a difference in an argument whose configuration has not changed since the
// last apply. For example, the API may have reformatted the value, or dropped it.
func (a *rootCauseAnalysis) whyUneditedArgumentDiffers(argument *ChangedArgument, evidence Evidence) []linkToRootCause {
	like := Cause{Kind: finding.CauseNotKept, At: argument.Place.At, Evidence: evidence, Spelling: argument.kindOfFormattingOnlyDifference()}
	members := argument.differencesInsideJSONOrYAML()
	if evidence.Kind == FromFailedApply {
		like.Others = a.relations.AddressesOfResourcesOverwritingArgument(argument.Instance.Address, argument.asPossiblyOverwrittenArgument(), false)
	}
	switch {
	case like.Spelling != "":
		like.Kind = finding.CauseSpelling
	case len(like.Others) > 0:
		like.Kind = finding.CauseManagedTwice
	case argument.isUnsetAndPlannedAsUnknown():
		like.Kind = finding.CauseProviderUnknown
	case a.apiOmitsOnlyEmptyConfiguredValues(argument, members):
		like.Kind = finding.CauseEmpty
	case !slices.ContainsFunc(members, func(member compare.Difference) bool { return !isInRemoteObjectButNotInConfig(argument, member) }):
		// The remote object has a value that the configuration does not set. Report it as a value that the API added,
		// but only if no earlier Git commit configured it. If one did, the user has since removed the value, and the
		// API did not carry out the removal.
		if wasConfigured, isCertain := a.didAnyCommitConfigureRemoteValue(argument); !wasConfigured {
			like.Kind = finding.CauseUnwritten
			argument.WasNeverConfigured = isCertain
			argument.MayBeSetByHand = evidence.Kind != FromFailedApply && a.remoteValueLooksManuallySet(argument)
		}
	}
	if like.Kind == finding.CauseSpelling || like.Kind == finding.CauseNotKept {
		// Use the source line that supplies the value, such as a variable's default, as the location of the cause. All
		// the resources that use this value are then grouped under one cause.
		if like.Origin = a.likeliestSourceOfNewValue(argument); like.Origin != nil {
			like.At = like.Origin.At
			return []linkToRootCause{{cause: a.findOrAddCause(like)}}
		}
	}
	return a.linkToCauseAtResourceBlock(like, argument.Instance)
}

// remoteValueLooksManuallySet takes an argument that has a value in the remote object but not in the configuration. It
// reports whether that value looks like a manual change rather than a default of the API. That is so if the value is a
// bool, if the provider plans a different default, or if tfwitness checked the object after the last apply and so would
// have seen a default then.
func (a *rootCauseAnalysis) remoteValueLooksManuallySet(argument *ChangedArgument) bool {
	hasProviderDefault := !argument.isSetInConfig() && !compare.IsNullOrZeroLength(argument.Want)
	wasCheckedAfterApply := a.History.ProviderVersionAtLastApply(objectKeyInApplyHistory(argument.Instance)) != ""
	return argument.Have.Type() == cty.Bool || hasProviderDefault || wasCheckedAfterApply
}

// apiOmitsOnlyEmptyConfiguredValues reports whether the only values missing from the remote object are ones that the
// configuration sets to empty, or blocks with enabled = false. APIs often store nothing for those.
func (a *rootCauseAnalysis) apiOmitsOnlyEmptyConfiguredValues(argument *ChangedArgument, differences []compare.Difference) bool {
	if !argument.isSetInConfig() {
		return argument.Class == compare.Cosmetic
	}
	if argument.Missing != nil {
		element := argument.locateElementThatRemoteObjectLacks(a.Today.BlockOfInstance(argument.Instance)).Written
		return compare.HasOnlyNullOrZeroValues(element) ||
			source.AreEqualAfterTypeConversion(source.ElementOrAttributeAtKey(element, cty.StringVal("enabled")), cty.False)
	}
	if compare.HasOnlyNullOrZeroValues(argument.Place.Written) {
		return compare.HasOnlyNullOrZeroValues(argument.Have)
	}
	return !slices.ContainsFunc(differences, func(member compare.Difference) bool {
		return member.Want.IsNull() || !compare.HasOnlyNullOrZeroValues(member.Want) || !compare.HasOnlyNullOrZeroValues(member.Have)
	})
}

// isInRemoteObjectButNotInConfig reports whether a difference consists only of values that the remote object has and
// that the configuration does not set.
func isInRemoteObjectButNotInConfig(argument *ChangedArgument, difference compare.Difference) bool {
	if argument.isUnsetOrEmptyMapInConfig() {
		return !compare.IsNullOrZeroValue(difference.Have)
	}
	return difference.Want.IsNull() || actualHasAllWantedElementsAndMore(difference)
}

// actualHasAllWantedElementsAndMore reports whether the actual list or set (d.Have) holds every planned element
// (d.Want), and at least one more.
func actualHasAllWantedElementsAndMore(d compare.Difference) bool {
	if !source.IsKnownListTupleOrSet(d.Want) || !source.IsKnownListTupleOrSet(d.Have) || d.Want.LengthInt() >= d.Have.LengthInt() {
		return false
	}
	return d.Want.LengthInt() > 0 && !slices.Contains(compare.MatchingElementIndexes(d.Want.AsValueSlice(), d.Have.AsValueSlice()), -1)
}

// differencesInsideJSONOrYAML returns the differences between the individual fields, if the argument's old and new
// values are JSON or YAML documents. Otherwise it returns the argument's difference as a whole.
func (argument *ChangedArgument) differencesInsideJSONOrYAML() []compare.Difference {
	want := spelling.ParseJSONOrYAMLString(argument.Want)
	have := spelling.ParseJSONOrYAMLString(argument.Have)
	if members := compare.Diff(want, have); !want.IsNull() && !have.IsNull() && len(members) > 0 {
		return slices.DeleteFunc(members, func(d compare.Difference) bool {
			return len(members) > 1 && spelling.EqualIgnoringNotation(d.Want, d.Have)
		})
	}
	return []compare.Difference{argument.Difference}
}

// kindOfFormattingOnlyDifference says how the remote value differs from the configured one, if the two differ only in
// formatting, such as letter case or order. Otherwise it returns "".
func (argument *ChangedArgument) kindOfFormattingOnlyDifference() spelling.NotationDifference {
	if !argument.isSetInConfig() {
		return ""
	}
	kind, _ := spelling.DifferOnlyInNotation(argument.Want, argument.Have)
	return kind
}

// isUnsetAndPlannedAsUnknown reports whether the argument is planned as unknown although the configuration does not set
// it, which means that the provider will compute it again.
func (argument *ChangedArgument) isUnsetAndPlannedAsUnknown() bool {
	return argument.Class == compare.Unknown && !argument.isSetInConfig()
}

// planOnlyRemovesValues reports whether the plan only clears the argument or removes elements from it, and adds no new
// value.
func (argument *ChangedArgument) planOnlyRemovesValues() bool {
	dropsElements := argument.Missing == nil && source.IsKnownListTupleOrSet(argument.Want) && source.IsKnownListTupleOrSet(argument.Have) &&
		argument.Have.LengthInt() > argument.Want.LengthInt()
	return compare.IsNullOrZeroValue(argument.Place.Written) || dropsElements
}

func (argument *ChangedArgument) asPossiblyOverwrittenArgument() relate.PossiblyOverwrittenArgument {
	return relate.PossiblyOverwrittenArgument{Path: argument.Path, Wanted: argument.Want, Found: argument.Have, Unwritten: !argument.isSetInConfig()}
}

// linkToUndecidedCause returns a link to a cause of the kind "undecided". It is used when the evidence cannot tell
// whether the user edited the argument, or the API did not keep the configured value.
func (a *rootCauseAnalysis) linkToUndecidedCause(argument *ChangedArgument) []linkToRootCause {
	like := Cause{Kind: finding.CauseUndecided, At: argument.Place.At, Others: a.dataSourcesWithUnknownLastResult(argument)}
	like.UnusedVarFile = a.findUnusedVarFileMatchingRemoteValue(argument)
	if like.Origin = a.likeliestSourceOfNewValue(argument); like.Origin != nil {
		like.At = like.Origin.At
		return []linkToRootCause{{cause: a.findOrAddCause(like)}}
	}
	return a.linkToCauseAtResourceBlock(like, argument.Instance)
}

// findUnusedVarFileMatchingRemoteValue looks for a .tfvars file that the user may have forgotten to pass with -var-file. It
// returns the name of a file that this plan did not use, and that would give the argument exactly the value that the
// remote object has. It returns "" if there is none.
func (a *rootCauseAnalysis) findUnusedVarFileMatchingRemoteValue(argument *ChangedArgument) string {
	if argument.Have.Type() == cty.Bool || !argument.isSetInConfig() {
		// Do not suggest a forgotten .tfvars file for an argument that is unset or is a bool. A bool has only two
		// possible values, so some file would match the remote value by chance.
		return ""
	}
	for _, version := range a.withUnusedVarFiles() {
		if compared, _ := a.compareArgumentWithEarlierConfig(version, argument); compared.wroteExactly && !compared.isSame {
			return version.Name
		}
	}
	return ""
}

// sameChangeFailedInEarlierApply reports whether an earlier apply is on record as having made the same change to the
// argument, without effect.
func (a *rootCauseAnalysis) sameChangeFailedInEarlierApply(argument *ChangedArgument) bool {
	instance := argument.Instance
	if a.FailedBefore != nil {
		return a.FailedBefore(instance, argument)
	}
	if a.compareArgumentWithLastApply(argument) != history.Unchanged {
		return false
	}
	change := history.AttemptedAttributeChange{
		ProviderVersion: a.Today.ProviderVersions[instance.Provider],
		Path:            argument.Path,
		Written:         argument.Place.Written,
		Stored:          argument.Have,
	}
	circumstances, failed := a.History.FindEarlierFailureOfChange(objectKeyInApplyHistory(instance), change)
	// Report that the change failed before. If that failure may have been caused by other resources overwriting the
	// value, report it only if some other resource still sets a conflicting value.
	return failed &&
		(len(circumstances.Others) == 0 || len(a.relations.AddressesOfResourcesOverwritingArgument(instance.Address, argument.asPossiblyOverwrittenArgument(), false)) > 0)
}
