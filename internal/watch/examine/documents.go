package examine

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/docrule"
	"github.com/tfwitness/tfwitness/internal/judge/verify"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/document"
	"github.com/tfwitness/tfwitness/internal/traffic/trail"
)

var differsInResponse = judge.LostValueCause{
	Seen: judge.OnlyInState, Summary: "{path} {effect}",
	WhyNoPlanShowsIt: "The provider stores the document as you wrote it, so no plan will show this.",
}

// findMembersLostInResponses compares each JSON or YAML document that an apply wrote with the version in the API's response.
func findMembersLostInResponses(tracer *trail.HTTPValueTracer, call, read *record.Call, values record.DecodedCallValues) (losses []judge.LostConfiguredValue) {
	for _, written := range docrule.JSONAndYAMLDocumentsInConfig(values) {
		stored := compare.ValueAtPath(values.Result, written.Path)
		if written.IsStream || stored.Type() != cty.String {
			continue
		}
		held, response := tracer.FindDocumentInResponse(call, read, written.Value, values.Result)
		if response == nil {
			continue
		}
		like := judge.LostConfiguredValue{Call: call, Reread: read, LostValueCause: differsInResponse, Stored: stored, ShownIn: response}
		losses = append(losses, written.DescribeLostMembersForFindings(written.MembersLostIn(held), like)...)
	}
	return losses
}

// withRemovedMembersThatAPIKept handles a note which says that the user deleted keys from a JSON or YAML argument, and that the
// API still returns them. The note becomes a warning if the HTTP traffic shows that the provider never asked the API to delete
// those keys. Any other finding is returned unchanged.
func withRemovedMembersThatAPIKept(tracer *trail.HTTPValueTracer, loss judge.LostConfiguredValue) judge.LostConfiguredValue {
	if loss.LostValueCause != verify.MemberMayBeDefault || len(loss.Members) == 0 {
		return loss
	}
	var names []string
	for _, member := range loss.Members {
		keys := document.KeysOnPathToMember(member.Member)
		names = append(names, keys[max(0, len(keys)-1):]...)
	}
	if tracer.APIMergedUpdateIntoOldDocument(loss.Call, names) {
		loss.LostValueCause = verify.MemberKeptByMerge
	}
	return loss
}
