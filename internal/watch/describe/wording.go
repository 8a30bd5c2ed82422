package describe

import (
	"cmp"
	"strings"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/traffic/trail"
)

func (v lostValueFormatter) findingSummary(path string) string {
	effect := "did not take effect"
	if !v.applied {
		effect = "will not take effect"
	}
	outlook := "changes again in the next plan"
	if v.Recurs {
		outlook = "never settles"
	}
	return strings.NewReplacer("{path}", cmp.Or(path, "The resource"), "{effect}", effect, "{outlook}", outlook).Replace(v.SummaryTemplate())
}

func (v lostValueFormatter) findingDetail() string {
	detail := v.Detail
	if detail == "" {
		detail = v.sentenceOnWhyValueWasLost()
	}
	detail = strings.TrimSpace(detail + " " + v.WhyNoPlanShowsIt)
	detail = strings.NewReplacer("{copy}", v.nameOfComputedAttributeShowingFault(), "{members}", v.namesOfAddedMembers()).Replace(detail)
	// Append a sentence on what the next plan will show. Skip it if the whole remote object has disappeared, because
	// the finding's text for that case already says so.
	if isGone := v.Kind == finding.Dropped && len(v.Path) == 0; v.Seen == judge.InNextPlan && !isGone {
		detail += " " + v.sentenceOnWhetherDiffWillRecur()
	}
	if v.Spelling != "" && v.Spelling != spelling.Order {
		detail = "The written value and the stored one differ only in " + string(v.Spelling) + ". " + detail
	}
	return detail
}

// sentenceOnWhetherDiffWillRecur returns the sentence that tells the user whether this difference will appear in the
// next plan only, or in every plan.
func (v lostValueFormatter) sentenceOnWhetherDiffWillRecur() string {
	switch {
	case v.Recurs:
		return "Every later plan will show this change again."
	case v.Call.RPC == protocol.Apply && len(v.Rivals) == 0 && len(v.AddedMembers) == 0:
		return "The next plan will show this as a change. Some APIs accept a value only in an update, so another apply may set it."
	default:
		return "The next plan will show this as a change."
	}
}

// adviceSentence returns a sentence on how to fix this particular finding, or "" if there is nothing to add to the
// general help for its kind.
func (v lostValueFormatter) adviceSentence(stored redact.PrintableValue) string {
	switch {
	case len(v.rivals) > 0:
		return "It is undone by " + strings.Join(v.rivals, ", ") + "."
	case len(v.Rivals) > 0:
		return "It was undone by another resource in this run."
	case len(v.laterWriters) > 0:
		return "The same object was written later in this run by " + strings.Join(v.laterWriters, ", ") + "."
	case v.Spelling == "", v.Spelling == spelling.Order:
		return ""
	case stored.JSON != nil && stored.Text == string(stored.JSON):
		return "Write it as " + stored.Text + "."
	case stored.Text == redact.Hidden && !v.policy.ShowValues:
		return "Write it as it is stored, which --show-values prints."
	default:
		return "Write it as it is stored."
	}
}

func (v lostValueFormatter) sentenceOnWhyValueWasLost() string {
	t := v.trail
	switch {
	case v.Call.RPC == protocol.Plan && len(v.Rivals) > 0:
		return "This run planned no change to this resource, but it no longer reads back as written."
	case v.Call.RPC == protocol.Plan:
		return "This run planned no change to this resource, but it no longer reads back as written. Another resource may have changed it."
	case len(v.Rivals) > 0:
		return "The apply succeeded, but another resource manages this too."
	case t.Overwritten:
		return "The API held this value at first. Something changed it afterwards, perhaps another resource."
	case t.LostBy == finding.ByAPI && t.Answered.Presence == trail.Absent:
		return "The provider sent this value, and the API did not keep it."
	case t.LostBy == finding.ByAPI:
		return "The provider sent this value, but the API returns a different one."
	case v.ShownIn != nil && t.LostBy == "":
		return "The API's response does not have this as you wrote it."
	case t.LostBy == finding.ByProvider && t.Answered.Presence == trail.Same:
		return "The API holds this value, but the provider does not read it back as written."
	case t.NoWrite:
		return "The provider sent no change to the API."
	case t.LostBy == finding.ByProvider && t.Sent.Presence == trail.Other:
		return "The provider sent a different value from the one in the configuration."
	case t.LostBy == finding.ByProvider:
		return "The provider left this value out of its request."
	case v.Kind == finding.NotApplied:
		return "The update succeeded, but the old value is still in force."
	case v.Kind == finding.Dropped:
		return "The apply succeeded, but this is missing when the resource is read back."
	case v.Kind == finding.Changed:
		return "The apply succeeded, but the resource reads back with another value."
	default:
		return "The resource reads back with something that the configuration does not have."
	}
}
