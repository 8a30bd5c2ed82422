// Package judge defines the types for the results of checking a Terraform run: configured values that did not take
// effect, and resources that could not be verified. These results may still contain secrets. The subpackages do the
// checking, both for the user's own plans and applies and for the probe command.
package judge

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/document"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/trail"
)

// WhereLostValueWasDetected says which evidence revealed that a configured value did not take effect, such as the next
// plan or the refreshed state.
type WhereLostValueWasDetected int

const (
	// InNextPlan means that the configured value was applied, but that after a refresh the provider plans to write the
	// same value again.
	InNextPlan WhereLostValueWasDetected = iota
	// OnlyInState means that the refreshed state lacks the configured value, but the provider plans no change.
	OnlyInState
	// InPlan means that the provider's plan silently keeps the old value or alters the configured value, so Terraform's
	// plan output does not show the change that the user configured.
	InPlan
	// InChange means that Terraform's plan output does show the change, but the change is expected to fail, for example
	// because it failed in an earlier apply.
	InChange
	// WhileWaiting means that the provider gave up, or was interrupted, while it waited for the API to return the
	// configured value.
	WhileWaiting
)

// LostValueCause holds the message and the severity of the finding for one way in which a configured value can fail to
// take effect. Each value of this type is declared next to the code that detects that kind of failure.
type LostValueCause struct {
	// Summary is the template for the finding's title. It may contain these placeholders:
	//   - {path} becomes the argument's path.
	//   - {effect} becomes "did not take effect" after an apply, and "will not take effect" in a plan.
	//   - {outlook} becomes "never settles" for a known perpetual diff, and otherwise "changes again in the next plan".
	Summary string
	// Detail is the finding's explanation. If it is empty, the explanation is worked out from the
	// provider's HTTP requests. It may contain these placeholders:
	//   - {copy} becomes the computed attribute that shows the fault (see LostConfiguredValue.FoundIn).
	//   - {members} becomes the names of the members that were added to a document.
	Detail string
	// WhyNoPlanShowsIt is a further sentence, which follows the explanation. It has the same placeholders as Detail.
	WhyNoPlanShowsIt string
	// NextStep is the advice for the user. If it is empty, the finding gets the general advice for its kind.
	NextStep string
	Seen     WhereLostValueWasDetected
	// Severity overrides the finding's default severity, which is a warning, or an error if the resource
	// would be replaced.
	Severity finding.Severity
}

// LostConfiguredValue describes a value in the Terraform configuration that did not take effect in the remote object.
type LostConfiguredValue struct {
	// Call is the provider call that applied or planned the resource.
	Call *record.Call
	// Reread is the provider's read call that confirmed that the value did not take effect. It is nil if the resource
	// was not read again.
	Reread *record.Call

	Kind finding.Kind
	LostValueCause
	// Path is the attribute path of the value. A path step that selects an element of a set uses the element itself
	// as its key.
	Path cty.Path
	// Missing is the path step that selects the first configured element that is absent from the remote list or set. It
	// is nil unless the value that did not take effect is a list or set with missing elements.
	Missing cty.PathStep

	Written, Stored cty.Value
	// Members is set if the argument is a JSON or YAML document. It holds the members that did not take effect, each of
	// which gets a finding of its own.
	Members []document.Difference
	// AddedMembers is set if the argument is a JSON or YAML document that has gained members, and has lost none.
	AddedMembers []document.Difference
	// FoundIn is the path of the computed attribute whose value shows the fault. It is nil if the argument itself does.
	FoundIn cty.Path
	// Planned is the value that the provider's plan would give the attribute. It is set only if that value differs from
	// the attribute's value in the state.
	Planned cty.Value
	// Spelling is set if the value in the state and the planned value mean the same but are in different notations,
	// such as "60s" and "1m". It says how the notations differ.
	Spelling spelling.NotationDifference
	// Rivals holds the provider calls of the other resources that overwrite this value. Related holds the addresses of
	// the resources whose changes cause this value to change.
	Rivals  []*record.Call
	Related []string
	// LaterWriters holds the apply calls of other resources that wrote to the same remote object later in the run, if
	// nothing shows that they are to blame.
	LaterWriters []*record.Call
	// Trail shows the value in the provider's HTTP request and in the API's response. It is set only if the HTTP
	// traffic was what revealed that the value did not take effect.
	Trail *trail.ValueTraceThroughHTTP
	// ShownIn is the HTTP exchange whose response lacks or alters the Members, if only that response shows the fault.
	ShownIn *traffic.HTTPExchange
	// KeptOld is set if the resource still has the value that it had before this run, instead of the configured value.
	KeptOld bool
	// Replaces is set when the next plan would replace the resource.
	Replaces bool
	// Recurs is set if the next apply would only repeat the request that has just failed, so that every later plan will
	// show the same change. If it is false, the next apply may still succeed in setting the value.
	Recurs bool
}

// SummaryTemplate returns the template for the finding's title. If the argument is not written any more and its old value
// has stayed, the title says that it is the removal which failed.
func (l LostConfiguredValue) SummaryTemplate() string {
	isRemoved := l.Kind == finding.NotApplied && l.Written != cty.NilVal && l.Written.IsNull()
	if isRemoved && l.Summary == "{path} {effect}" {
		return "Removing " + l.Summary
	}
	return l.Summary
}

// ValueToLookForInHTTPTraffic returns what is needed to look for the value in the HTTP traffic. config is the configuration of its resource.
func (l LostConfiguredValue) ValueToLookForInHTTPTraffic(config cty.Value) trail.ConfiguredValueLostInApply {
	return trail.ConfiguredValueLostInApply{Call: l.Call, Reread: l.Reread, Config: config, Path: l.Path, Written: l.Written, Stored: l.Stored}
}

// UnverifiedResource is a resource that could not be verified, with the reason. Reason may contain a provider's error
// text, and is not yet redacted.
type UnverifiedResource struct {
	Call   *record.Call
	Reason error
}
