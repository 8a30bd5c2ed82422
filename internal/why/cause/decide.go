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
func (a *analysis) whyArgumentChanges(argument *Argument) []causeLink {
	if shift := a.shifts.byInstance[argument.Instance]; shift != nil && argument.Want.IsWhollyKnown() {
		return []causeLink{{cause: shift}}
	}
	if a.sourceDisagrees(argument) {
		return a.linkToCauseInOwnBlock(Cause{Kind: finding.CauseUndecided, Variant: SourceDisagrees}, argument.Instance)
	}
	if links := a.causesFromOtherChanges(argument); len(links) > 0 {
		return slices.Concat(links, withoutEditsAtAlwaysNewCalls(links, a.recentEdits(argument)), a.driftUnderEdit(argument))
	}
	if links := a.editsOfDataSourcesWithUnknownLastResult(argument); len(links) > 0 {
		return links
	}
	if a.failedBefore(argument) {
		return a.whyValueDidNotHold(argument, Evidence{Kind: FromFailedApply})
	}
	recorded := a.evidenceFromSinceOrHistory(argument)
	if len(recorded.edits) > 0 {
		return slices.Concat(recorded.edits, a.driftUnderEdit(argument))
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
		return slices.Concat(past.edits, a.driftUnderEdit(argument))
	case past.upgrade != nil:
		return []causeLink{{cause: past.upgrade}}
	case argument.isComputedAnew():
		return a.whyValueDidNotHold(argument, past.evidence)
	case !a.HasAPI(argument.Instance.Provider):
		return a.editWithoutEarlierSource(argument, Evidence{Kind: FromLackOfAPI})
	case past.isUnchanged:
		return a.whyValueDidNotHold(argument, past.evidence)
	default:
		return slices.Concat(a.linkToUndecidedCause(argument), a.driftUnderEdit(argument))
	}
}

// withoutEditsAtAlwaysNewCalls drops each edit that is on the same line as a cause in otherCauses which is a call of a
// function such as timestamp(). Otherwise, adding such a call would be reported twice: as an edit, and as a call.
func withoutEditsAtAlwaysNewCalls(otherCauses, edits []causeLink) []causeLink {
	return slices.DeleteFunc(edits, func(edit causeLink) bool {
		return slices.ContainsFunc(otherCauses, func(other causeLink) bool {
			isSameLine := other.cause.At.Filename == edit.cause.At.Filename && other.cause.At.Start.Line == edit.cause.At.Start.Line
			return isSameLine && other.cause.Kind == finding.CauseAlwaysNew
		})
	})
}

// obviousCausesOfSideEffect returns the causes of a changed argument that may be only a side effect of the resource's
// update or replacement. It returns none unless there is clear evidence: an upstream change, a recent edit or drift.
func (a *analysis) obviousCausesOfSideEffect(argument *Argument) []causeLink {
	if shift := a.shifts.byInstance[argument.Instance]; shift != nil || a.sourceDisagrees(argument) {
		return nil
	}
	links := slices.Concat(a.causesFromOtherChanges(argument), a.recentEdits(argument))
	if len(links) == 0 && argument.isWritten() && argument.undoesDrift() {
		return a.driftLink(argument, Evidence{})
	}
	return links
}

// sourceDisagrees reports whether the configuration in the work tree cannot be the one that the plan was made from,
// because it lacks the argument's resource instance or gives the argument another value.
func (a *analysis) sourceDisagrees(argument *Argument) bool {
	if !a.SourceMayDiffer {
		return false
	}
	written := argument.Place.Written
	isComparable := compare.IsKnownNonNull(written) && written.Type().IsPrimitiveType() && argument.Want.IsKnown()
	return argument.Place.Block == nil || isComparable && !source.IsHeldBy(written, argument.Want)
}

// causesVisibleInPlan returns the causes that can be recognized from the plan alone: the API stores the same value in
// another format, a second resource manages the same setting, or the object has drifted.
func (a *analysis) causesVisibleInPlan(argument *Argument, recorded evidenceOfLastApply) []causeLink {
	if kind := argument.spellingKind(); kind != "" {
		// The values differ only in order or in letter case, which can be significant. If Git shows that the user made
		// exactly that edit, report it as an edit and not as the API's formatting.
		if mayMatter := kind == spelling.Order || kind == spelling.Case; mayMatter && !recorded.isUnchanged {
			if edits := a.editOfExactValue(argument); len(edits) > 0 {
				return edits
			}
		}
		return a.whyValueDidNotHold(argument, Evidence{})
	}
	hasDrifted := argument.undoesDrift()
	// Blame a second resource only if the value has drifted, or if the plan only removes something. A configured value
	// that the state never held is an edit, even if another resource sets the old value.
	if hasDrifted || argument.onlyTakesAway() {
		if writers := a.relations.WritersOf(argument.Instance.Address, argument.asDisputedValue(), true); len(writers) > 0 {
			return a.linkToCauseInOwnBlock(Cause{Kind: finding.CauseManagedTwice, At: argument.Place.At, Others: writers}, argument.Instance)
		}
	}
	// What looks like drift may come from a provider upgrade, because the new version may read an attribute that the
	// old version never stored.
	if hasDrifted && compare.IsEmpty(argument.Stored()) && !argument.isWritten() {
		if upgrade := a.recentUpgrade(argument.Instance); upgrade != nil {
			return []causeLink{{cause: upgrade}}
		}
	}
	if hasDrifted {
		return a.driftLink(argument, recorded.evidence)
	}
	return nil
}

// whyValueDidNotHold returns the cause of a difference in an argument whose configuration has not changed since the
// last apply. For example, the API may have reformatted the value, or dropped it.
func (a *analysis) whyValueDidNotHold(argument *Argument, evidence Evidence) []causeLink {
	like := Cause{Kind: finding.CauseNotKept, At: argument.Place.At, Evidence: evidence, Spelling: argument.spellingKind()}
	members := argument.differingMembers()
	if evidence.Kind == FromFailedApply {
		like.Others = a.relations.WritersOf(argument.Instance.Address, argument.asDisputedValue(), false)
	}
	switch {
	case like.Spelling != "":
		like.Kind = finding.CauseSpelling
	case len(like.Others) > 0:
		like.Kind = finding.CauseManagedTwice
	case argument.isComputedAnew():
		like.Kind = finding.CauseProviderUnknown
	case a.isEmptyAndNotStored(argument, members):
		like.Kind = finding.CauseEmpty
	case !slices.ContainsFunc(members, func(member compare.Difference) bool { return !isOnlyInObject(argument, member) }):
		like.Kind = finding.CauseUnwritten
	}
	if like.Kind == finding.CauseSpelling || like.Kind == finding.CauseNotKept {
		// Put the cause at the line that supplies the value, such as a variable's default, so that all the resources
		// that use this value share one cause.
		if like.Origin = a.likeliestSourceOfNewValue(argument); like.Origin != nil {
			like.At = like.Origin.At
			return []causeLink{{cause: a.findOrAddCause(like)}}
		}
	}
	return a.linkToCauseInOwnBlock(like, argument.Instance)
}

// isEmptyAndNotStored reports whether the only values missing from the remote object are ones that the configuration
// sets to empty, or blocks with enabled = false. APIs often store nothing for those.
func (a *analysis) isEmptyAndNotStored(argument *Argument, differences []compare.Difference) bool {
	if !argument.isWritten() {
		return argument.Class == compare.Cosmetic
	}
	if argument.Missing != nil {
		element := argument.missingElement(a.Today.Block(argument.Instance)).Written
		return compare.IsDeeplyEmpty(element) || source.Same(source.Part(element, cty.StringVal("enabled")), cty.False)
	}
	if compare.IsDeeplyEmpty(argument.Place.Written) {
		return compare.IsDeeplyEmpty(argument.Have)
	}
	return !slices.ContainsFunc(differences, func(member compare.Difference) bool {
		return member.Want.IsNull() || !compare.IsDeeplyEmpty(member.Want) || !compare.IsDeeplyEmpty(member.Have)
	})
}

// isOnlyInObject reports whether a difference consists only of values that the remote object has and that the
// configuration does not set.
func isOnlyInObject(argument *Argument, difference compare.Difference) bool {
	if argument.isLeftToProvider() {
		return !compare.IsEmpty(difference.Have)
	}
	return difference.Want.IsNull() || hasFurtherElements(difference)
}

// hasFurtherElements reports whether the actual list or set (d.Have) holds every planned element (d.Want), and at
// least one more.
func hasFurtherElements(d compare.Difference) bool {
	if !source.IsSequence(d.Want) || !source.IsSequence(d.Have) || d.Want.LengthInt() >= d.Have.LengthInt() {
		return false
	}
	return d.Want.LengthInt() > 0 && !slices.Contains(compare.MatchElements(d.Want.AsValueSlice(), d.Have.AsValueSlice()), -1)
}

// differingMembers returns the differences between the individual fields, if the argument's old and new values are JSON
// or YAML documents. Otherwise it returns the argument's difference as a whole.
func (argument *Argument) differingMembers() []compare.Difference {
	want := spelling.Document(argument.Want)
	have := spelling.Document(argument.Have)
	if members := compare.Diff(want, have); !want.IsNull() && !have.IsNull() && len(members) > 0 {
		return slices.DeleteFunc(members, func(d compare.Difference) bool { return len(members) > 1 && spelling.Same(d.Want, d.Have) })
	}
	return []compare.Difference{argument.Difference}
}

// spellingKind says how the remote value differs from the configured one, if the two differ only in formatting, such as
// letter case or order. Otherwise it returns "".
func (argument *Argument) spellingKind() spelling.Kind {
	if !argument.isWritten() {
		return ""
	}
	kind, _ := spelling.DifferOnlyInSpelling(argument.Want, argument.Have)
	return kind
}

// isComputedAnew reports whether the argument is planned as unknown although the configuration does not set it, which
// means that the provider will compute it again.
func (argument *Argument) isComputedAnew() bool {
	return argument.Class == compare.Unknown && !argument.isWritten()
}

// onlyTakesAway reports whether the plan only clears the argument or removes elements from it, and adds no new value.
func (argument *Argument) onlyTakesAway() bool {
	dropsElements := argument.Missing == nil && source.IsSequence(argument.Want) && source.IsSequence(argument.Have) &&
		argument.Have.LengthInt() > argument.Want.LengthInt()
	return compare.IsEmpty(argument.Place.Written) || dropsElements
}

func (argument *Argument) asDisputedValue() relate.Dispute {
	return relate.Dispute{Path: argument.Path, Wanted: argument.Want, Found: argument.Have, Unwritten: !argument.isWritten()}
}

// linkToUndecidedCause returns a link to a cause of the kind "undecided". It is used when the evidence cannot tell
// whether the user edited the argument, or the API did not keep the configured value.
func (a *analysis) linkToUndecidedCause(argument *Argument) []causeLink {
	like := Cause{Kind: finding.CauseUndecided, At: argument.Place.At, Others: a.dataSourcesWithUnknownLastResult(argument)}
	if like.Origin = a.likeliestSourceOfNewValue(argument); like.Origin != nil {
		like.At = like.Origin.At
		return []causeLink{{cause: a.findOrAddCause(like)}}
	}
	return a.linkToCauseInOwnBlock(like, argument.Instance)
}

// failedBefore reports whether an earlier apply is on record as having made the same change to the
// argument, without effect.
func (a *analysis) failedBefore(argument *Argument) bool {
	instance := argument.Instance
	if a.FailedBefore != nil {
		return a.FailedBefore(instance, argument)
	}
	if a.compareWithHistory(argument) != history.Unchanged {
		return false
	}
	change := history.Change{ProviderVersion: a.Today.ProviderVersions[instance.Provider], Path: argument.Path, Written: argument.Place.Written, Stored: argument.Have}
	circumstances, failed := a.History.Failed(historyKey(instance), change)
	// If other resources may have overwritten the value back then, expect the failure again only if some other resource
	// still sets the conflicting value.
	return failed && (len(circumstances.Others) == 0 || len(a.relations.WritersOf(instance.Address, argument.asDisputedValue(), false)) > 0)
}
