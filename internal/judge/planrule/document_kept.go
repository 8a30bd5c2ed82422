package planrule

import (
	"context"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/change"
	"github.com/tfwitness/tfwitness/internal/judge/docrule"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/document"
)

// editedDocumentKeepsValueRule finds a member of a JSON or YAML document that differs from the stored one, while the
// provider plans to keep the stored document.
type editedDocumentKeepsValueRule struct{}

var (
	editIgnoredCause = judge.LostValueCause{
		Seen: judge.InPlan, Summary: "Changing {path} {effect}",
		Detail: "The provider plans to keep the stored document although yours differs from it, so the old value stays in force." +
			" No plan will show this.",
		NextStep: "Check whether an argument of the resource tells the provider to ignore changes, or have the resource replaced with -replace.",
	}
	differenceIgnoredCause = judge.LostValueCause{
		Seen: judge.InPlan, Severity: finding.Note, Summary: "{path} differs from the stored value, and no change is planned",
		Detail: "The provider plans to keep the stored document although yours differs from it. If you have edited this member, your edit has" +
			" no effect. If the API changed it and you told the provider to ignore that, nothing is wrong. tfwitness has no record that shows which.",
		NextStep: editIgnoredCause.NextStep,
	}
)

func (editedDocumentKeepsValueRule) Check(_ context.Context, plan *ResourcePlan, argument change.Argument) []judge.LostConfiguredValue {
	if argument.Written.Type() != cty.String || !compare.IsKnownNonNull(argument.Written) || compare.Equal(argument.Written, compare.ValueAtPath(plan.Prior, argument.Path)) {
		return nil
	}
	cause := differenceIgnoredCause
	kept := plan.DetectProviderKeepingOldValue(argument, cause)
	if kept == nil {
		return nil
	}
	written, isDocument := docrule.DocumentAt(plan.Config, argument.Path)
	stored, isStoredAsDocument := document.Parse(kept[0].Stored)
	if !isDocument || !isStoredAsDocument || written.IsStream != stored.IsStream {
		return nil
	}
	name := argument.Path[:1]
	comparison := plan.history.CompareArgumentWithLastApply(
		plan.Key, compare.StepKey(name[0]).AsString(), compare.ValueAtPath(plan.Config, name), compare.ValueAtPath(plan.Prior, name),
	)
	switch {
	case comparison == history.Unchanged:
		// The document has not been edited since the last apply, which has already reported whatever it lost.
		return nil
	case comparison == history.Changed, plan.InHistory && plan.hasStateOfLastApply() && !argument.Field.IsSecret():
		cause = editIgnoredCause
	}
	kept[0].LostValueCause = cause
	kept[0].Members = written.MembersLostIn(stored.Value)
	if len(kept[0].Members) == 0 {
		return nil
	}
	return kept
}

// hasStateOfLastApply reports whether the resource's refreshed state is still the one that the history recorded at the last
// apply. Nobody has then changed the object since.
func (p *ResourcePlan) hasStateOfLastApply() bool {
	return p.history.MatchesRecordedStateHash(p.Key, p.history.HashResourceState(p.Schema, p.Prior))
}
