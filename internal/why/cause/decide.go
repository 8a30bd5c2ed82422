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

// whyArgumentChanges returns the causes of one difference that makes its instance change. It takes the evidence in
// the order of its strength, and the first that decides has the last word.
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

// withoutEditsAtAlwaysNewCalls drops the edits at the lines of other causes. A line that was given a call of timestamp
// is one cause, not two.
func withoutEditsAtAlwaysNewCalls(others, edits []causeLink) []causeLink {
	return slices.DeleteFunc(edits, func(edit causeLink) bool {
		return slices.ContainsFunc(others, func(other causeLink) bool {
			isSameLine := other.cause.At.Filename == edit.cause.At.Filename && other.cause.At.Start.Line == edit.cause.At.Start.Line
			return isSameLine && other.cause.Kind == finding.CauseAlwaysNew
		})
	})
}

// obviousCausesOfSideEffect returns the causes of a difference that may be only a side effect of the instance's change.
// It claims none unless something has plainly changed.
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

// sourceDisagrees reports whether the source in the work tree cannot be the one that the plan was made from.
func (a *analysis) sourceDisagrees(argument *Argument) bool {
	if !a.SourceMayDiffer {
		return false
	}
	written := argument.Place.Written
	isComparable := compare.IsKnownNonNull(written) && written.Type().IsPrimitiveType() && argument.Want.IsKnown()
	return argument.Place.Block == nil || isComparable && !source.IsHeldBy(written, argument.Want)
}

// causesVisibleInPlan returns the causes that need no evidence of the past: a spelling, a second manager, and drift.
func (a *analysis) causesVisibleInPlan(argument *Argument, recorded evidenceOfLastApply) []causeLink {
	if kind := argument.spellingKind(); kind != "" {
		// Order and case can matter. If Git shows that the user changed just those, they meant it.
		if mayMatter := kind == spelling.Order || kind == spelling.Case; mayMatter && !recorded.isUnchanged {
			if edits := a.editOfExactValue(argument); len(edits) > 0 {
				return edits
			}
		}
		return a.whyValueDidNotHold(argument, Evidence{})
	}
	hasDrifted := argument.undoesDrift()
	// A written value that the state did not hold either is an edit, whoever else has the old one.
	if hasDrifted || argument.onlyTakesAway() {
		if writers := a.relations.WritersOf(argument.Instance.Address, argument.asDisputedValue(), true); len(writers) > 0 {
			return a.linkToCauseInOwnBlock(Cause{Kind: finding.CauseManagedTwice, At: argument.Place.At, Others: writers}, argument.Instance)
		}
	}
	// A provider's new version may read an attribute that the state has never had.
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

// whyValueDidNotHold says why an argument differs although it is written as it was when it was last applied.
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
		// One variable may give the same value to many resources.
		if like.Origin = a.likeliestSourceOfNewValue(argument); like.Origin != nil {
			like.At = like.Origin.At
			return []causeLink{{cause: a.findOrAddCause(like)}}
		}
	}
	return a.linkToCauseInOwnBlock(like, argument.Instance)
}

// isEmptyAndNotStored reports whether all that the object lacks is written as empty or switched off.
func (a *analysis) isEmptyAndNotStored(argument *Argument, members []compare.Difference) bool {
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
	return !slices.ContainsFunc(members, func(member compare.Difference) bool {
		return member.Want.IsNull() || !compare.IsDeeplyEmpty(member.Want) || !compare.IsDeeplyEmpty(member.Have)
	})
}

// isOnlyInObject reports whether a difference consists of something that the object has and the source never wrote.
func isOnlyInObject(argument *Argument, member compare.Difference) bool {
	if argument.isLeftToProvider() {
		return !compare.IsEmpty(member.Have)
	}
	return member.Want.IsNull() || hasFurtherElements(member)
}

// hasFurtherElements reports whether a list or a set holds every planned element, and more.
func hasFurtherElements(d compare.Difference) bool {
	if !source.IsSequence(d.Want) || !source.IsSequence(d.Have) || d.Want.LengthInt() >= d.Have.LengthInt() {
		return false
	}
	return d.Want.LengthInt() > 0 && !slices.Contains(compare.MatchElements(d.Want.AsValueSlice(), d.Have.AsValueSlice()), -1)
}

// differingMembers returns the differences inside a JSON or YAML document, or else the argument's own difference.
func (argument *Argument) differingMembers() []compare.Difference {
	want := spelling.Document(argument.Want)
	have := spelling.Document(argument.Have)
	if members := compare.Diff(want, have); !want.IsNull() && !have.IsNull() && len(members) > 0 {
		return slices.DeleteFunc(members, func(d compare.Difference) bool { return len(members) > 1 && spelling.Same(d.Want, d.Have) })
	}
	return []compare.Difference{argument.Difference}
}

// spellingKind says how the stored value differs from the written one, if it is the same value in another spelling.
func (argument *Argument) spellingKind() spelling.Kind {
	if !argument.isWritten() {
		return ""
	}
	kind, _ := spelling.DifferOnlyInSpelling(argument.Want, argument.Have)
	return kind
}

// isComputedAnew reports whether the provider, and not the source, makes the value unknown.
func (argument *Argument) isComputedAnew() bool {
	return argument.Class == compare.Unknown && !argument.isWritten()
}

// onlyTakesAway reports whether the plan takes something out of the object and puts nothing in its place.
func (argument *Argument) onlyTakesAway() bool {
	dropsElements := argument.Missing == nil && source.IsSequence(argument.Want) && source.IsSequence(argument.Have) &&
		argument.Have.LengthInt() > argument.Want.LengthInt()
	return compare.IsEmpty(argument.Place.Written) || dropsElements
}

func (argument *Argument) asDisputedValue() relate.Dispute {
	return relate.Dispute{Path: argument.Path, Wanted: argument.Want, Found: argument.Have, Unwritten: !argument.isWritten()}
}

// linkToUndecidedCause returns the link for a change that may be an edit, and may be a value that did not hold.
func (a *analysis) linkToUndecidedCause(argument *Argument) []causeLink {
	like := Cause{Kind: finding.CauseUndecided, At: argument.Place.At, Others: a.dataSourcesWithUnknownLastResult(argument)}
	if like.Origin = a.likeliestSourceOfNewValue(argument); like.Origin != nil {
		like.At = like.Origin.At
		return []causeLink{{cause: a.findOrAddCause(like)}}
	}
	return a.linkToCauseInOwnBlock(like, argument.Instance)
}

// failedBefore reports whether history holds this very change as one that was applied and did not hold.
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
	// If other resources may have undone the value, the failure counts only while one of them still writes it.
	return failed && (len(circumstances.Others) == 0 || len(a.relations.WritersOf(instance.Address, argument.asDisputedValue(), false)) > 0)
}
