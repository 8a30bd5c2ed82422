package verify

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/docrule"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/document"
)

// These are the messages for members of a JSON or YAML document that did not take effect.
var (
	documentsCountAsEqual = judge.LostValueCause{
		Seen: judge.OnlyInState, Summary: "{path} {effect}",
		WhyNoPlanShowsIt: "The provider ignores this difference when it compares the two documents, so no plan will show this.",
	}
	differsInComputedCopy = judge.LostValueCause{
		Seen: judge.OnlyInState, Summary: "{path} {effect}",
		WhyNoPlanShowsIt: "The provider does not compare your document with the one in {copy}, so no plan will show this.",
	}
	documentSkipped = judge.LostValueCause{
		Seen: judge.OnlyInState, Summary: "{path} {effect}",
		Detail:   "The argument holds several YAML documents, but {copy} shows that the provider used only one of them. No plan will show this.",
		NextStep: "Give each YAML document a resource of its own.",
	}
	// MemberMayBeDefault is the message for a member that was taken out of a document and still comes back, when nothing
	// shows whether the API has kept the old value or filled in its default.
	MemberMayBeDefault = judge.LostValueCause{
		Seen: judge.OnlyInState, Severity: finding.Note, Summary: "{path} was taken out, and still has its old value",
		Detail:   "If that value is the API's default, nothing is wrong. Otherwise the old value stays in force, and no plan will show this.",
		NextStep: removedMemberNextStep,
	}
	// MemberKeptByMerge is the message for a member that was taken out of a document, when the update only merged the new
	// document into the old one.
	MemberKeptByMerge = judge.LostValueCause{
		Seen: judge.OnlyInState, Summary: "Taking out {path} {effect}",
		Detail: "The provider sent a PATCH request, which leaves alone every member that it does not mention. So the old value stays in force." +
			" No plan will show this.",
		NextStep: removedMemberNextStep,
	}
	onlyAdded = judge.LostValueCause{
		Summary:  "{path} reads back with more than you wrote",
		Detail:   "Every member that you wrote is in force. But the document that is read back also has these members: {members}.",
		NextStep: "Write the added members in your document if their values are fixed, or tell the provider to ignore them if it has an argument for that.",
	}
	addedOrNotRemoved = judge.LostValueCause{
		Summary: onlyAdded.Summary,
		Detail:  onlyAdded.Detail + " The object had some of them before this update. If you have just taken those out, the API has kept them.",
		NextStep: "If you took a member out, write it with the value that you want, or with null if the API takes that to mean no value." +
			" Otherwise write the added members in your document, or tell the provider to ignore them.",
	}
	respelledAndAdded = judge.LostValueCause{
		Summary: respelled.Summary,
		Detail:  "The value is in force. The document that is read back also has members that you did not write: {members}.",
	}
)

const removedMemberNextStep = "Write the member with the value that you want, or with null if the API takes that to mean no value."

// findLostDocumentMembersThatNoPlanShows finds the members of the resource's JSON and YAML documents that did not take effect. It
// compares each document with the same argument in the refreshed state, and with its copies in computed attributes.
func findLostDocumentMembersThatNoPlanShows(call *record.Call, values record.DecodedCallValues, refreshed cty.Value) (losses []judge.LostConfiguredValue) {
	documents := docrule.JSONAndYAMLDocumentsInConfig(values)
	if len(documents) == 0 {
		return nil
	}
	computed := docrule.ComputedDocumentsAfterApply(call, values, refreshed)
	planned, _ := values.Schema.DecodeValue(call.Planned)
	for _, written := range documents {
		like := judge.LostConfiguredValue{Call: call, Stored: compare.ValueAtPath(refreshed, written.Path)}
		add := func(members []document.Difference, cause judge.LostValueCause, foundIn cty.Path) {
			members = withoutNumbersRoundedInPlan(members, compare.ValueAtPath(planned, written.Path))
			like.LostValueCause, like.FoundIn = cause, foundIn
			losses = append(losses, written.DescribeLostMembersForFindings(members, like)...)
		}
		if stored, isDocument := document.Parse(like.Stored); isDocument && stored.IsStream == written.IsStream {
			if lost := written.MembersLostIn(stored.Value); len(lost) > 0 {
				add(lost, documentsCountAsEqual, nil)
				continue
			}
		}
		skipped, evidence := written.SkippedDocumentsOfYAMLStream(computed)
		add(skipped, documentSkipped, evidence.Path)
		if copies := written.FindCopiesInComputedAttributes(computed); len(copies) > 0 {
			add(written.MembersLostInEveryComputedCopy(copies), differsInComputedCopy, copies[0].Path)
			if isOnlyArgumentThatChanged(written.Path, values) {
				add(written.RemovedMembersStillInComputedCopy(copies[0].Value, values.Prior), MemberMayBeDefault, copies[0].Path)
			}
		}
	}
	return losses
}

// withoutNumbersRoundedInPlan leaves out the large numbers that the provider had already rounded in its plan, because
// the package planrule reports those.
func withoutNumbersRoundedInPlan(members []document.Difference, plannedArgument cty.Value) []document.Difference {
	if parsed, isDocument := document.Parse(plannedArgument); isDocument {
		plannedArgument = parsed.Value
	}
	return slices.DeleteFunc(members, func(d document.Difference) bool {
		return compare.IsLargeIntegerRounded(d.Written, compare.ValueAtPath(plannedArgument, d.Member))
	})
}

// isOnlyArgumentThatChanged reports whether an update changed no top-level argument but the one at a path. Another argument
// may decide whether the state holds the document as it was written, or as the API returned it. If such an argument
// has changed, a member of the old document may be one that the user never wrote.
func isOnlyArgumentThatChanged(path cty.Path, values record.DecodedCallValues) bool {
	for name, written := range values.Config.Elements() {
		argument := cty.GetAttrPath(name.AsString())
		isChanged := !written.IsNull() && !compare.EqualIgnoringUnknownAndEmpty(written, compare.ValueAtPath(values.Prior, argument))
		if isChanged && !path.HasPrefix(argument) {
			return false
		}
	}
	return true
}

// withDocumentMembersThatCauseDiff adds to a difference in the next plan the members that cause it, if the argument is a JSON or YAML
// document. If no member was lost, the message says that the API has respelled or added members.
func withDocumentMembersThatCauseDiff(loss judge.LostConfiguredValue) judge.LostConfiguredValue {
	written, isDocument := document.Parse(loss.Written)
	stored, isStoredAsDocument := document.Parse(loss.Stored)
	if !isDocument || !isStoredAsDocument || written.IsStream != stored.IsStream || loss.Spelling != "" {
		return loss
	}
	differences := document.Compare(written.Value, stored.Value)
	loss.Members = slices.DeleteFunc(slices.Clone(differences), func(d document.Difference) bool {
		isEmptyAndLeftOut := d.Kind == document.Missing && compare.HasOnlyNullOrZeroValues(d.Written)
		return d.Kind == document.Added || isEmptyAndLeftOut
	})
	added := slices.DeleteFunc(differences, func(d document.Difference) bool { return d.Kind != document.Added })
	if len(loss.Members) > 0 || len(added) == 0 {
		return loss
	}
	loss.AddedMembers = added
	loss.Members = document.MembersThatDifferOnlyInNotation(written.Value, stored.Value)
	if len(loss.Members) > 0 {
		loss.LostValueCause = respelledAndAdded
	} else {
		loss.Kind, loss.LostValueCause = finding.PerpetualDiff, onlyAdded
		if priorStateHadAnyMemberAddedByAPI(loss, stored.Value) {
			loss.LostValueCause = addedOrNotRemoved
		}
	}
	return loss
}

// priorStateHadAnyMemberAddedByAPI reports whether an update took a member out of the document, which is still read back. The user
// may have written that member earlier, or the API may have added it earlier too.
func priorStateHadAnyMemberAddedByAPI(loss judge.LostConfiguredValue, stored cty.Value) bool {
	values, err := loss.Call.DecodeValues()
	if err != nil || loss.Call.RPC != protocol.Apply {
		return false
	}
	written, isDocument := docrule.DocumentAt(values.Config, loss.Path)
	return isDocument && len(written.RemovedMembersStillInComputedCopy(stored, values.Prior)) > 0
}
