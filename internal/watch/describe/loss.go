package describe

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/document"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/traffic/trail"
	"github.com/tfwitness/tfwitness/internal/watch/origin"
)

// lostValueFormatter writes the texts of the finding for one configured value that did not take effect. It holds the
// value, its schema and its source location, and knows whether the value may be shown or must be redacted.
type lostValueFormatter struct {
	judge.LostConfiguredValue
	policy   redact.ValueDisplayPolicy
	values   record.DecodedCallValues
	fields   []*protocol.AttributeOrBlockSchema
	location argumentLocation
	exposure redact.ValueConfidentiality
	trail    trail.ValueTraceThroughHTTP
	// rivals holds the addresses of the other resources that overwrote or removed the configured value. A resource
	// whose address could not be determined is left out.
	rivals []string
	// applied is true if the change has been applied. It is false in a plan, where the value is only predicted not
	// to take effect.
	applied bool
	// oldMarksAreKnown is true if the Terraform state still records which of the resource's previous values were
	// sensitive. That is the case after a plan, but an apply overwrites that information.
	oldMarksAreKnown bool
	// laterWriters holds the addresses of the other resources that wrote to the same remote object later in the run.
	laterWriters []string
	// member is the name of the one member of the argument's document that the finding is about, or "". The fields Written
	// and Stored then hold the values of that member.
	member string
}

// BuildLostValueFindings builds the findings for a configured value that did not take effect, or for a planned change
// that is expected to fail. There is one finding for each lost member if the value is a JSON or YAML document, and
// otherwise a single one.
func (d *FindingBuilder) BuildLostValueFindings(loss judge.LostConfiguredValue) ([]finding.Finding, error) {
	values, err := loss.Call.DecodeValues()
	if err != nil {
		return nil, err
	}
	if len(loss.Members) == 0 {
		return []finding.Finding{d.buildLostValueFinding(loss, values, nil)}, nil
	}
	var findings []finding.Finding
	for _, member := range loss.Members[:min(len(loss.Members), maxMembers)] {
		findings = append(findings, d.buildLostValueFinding(loss, values, &member))
	}
	return findings, nil
}

// buildLostValueFinding builds the finding for one member of the argument's document or, if member is nil, for the
// whole argument.
func (d *FindingBuilder) buildLostValueFinding(loss judge.LostConfiguredValue, values record.DecodedCallValues, member *document.Difference) finding.Finding {
	from := d.Origins.ResourcesOfCall(loss.Call)
	v := lostValueFormatter{
		LostConfiguredValue: loss,
		policy:              d.Policy,
		values:              values,
		fields:              values.Schema.FieldsAlongPath(loss.Path),
		location:            d.locateArgument(from, values, loss.Path),
		applied:             loss.Seen != judge.InPlan || d.Applied,
		oldMarksAreKnown:    d.Secrets.StateIsUnchanged && from.InState,
		rivals:              d.otherResourceAddresses(loss.Rivals, from),
		laterWriters:        d.otherResourceAddresses(loss.LaterWriters, from),
	}
	f := d.newFinding(loss.Kind, from, loss.Call.Instance.Provider)
	identity := []string{cmp.Or(f.Address, loss.Call.Type), v.attributePathForFingerprint(from)}
	f.Fingerprint = finding.Fingerprint(loss.Kind, identity...)
	v.exposure = v.sensitivityOfConfiguredValue(from)
	supply := d.findWhereValueWasWritten(&v, f.Address)
	if loss.Trail != nil {
		v.trail = *loss.Trail
	}
	switch {
	case member != nil:
		supply = cmp.Or(d.narrowFindingToDocumentMember(&v, *member, f.Address), supply)
		f.Kind, f.Member = v.Kind, v.member
		f.Fingerprint, f.FormerFingerprint = finding.Fingerprint(f.Kind, append(identity, f.Member)...), f.Fingerprint
	case len(loss.AddedMembers) > 0:
		f.FormerFingerprint = finding.Fingerprint(finding.Changed, identity...)
	case d.Trails != nil && loss.Trail == nil && v.wasReadBack():
		v.trail = d.Trails.TraceLostValue(loss.ValueToLookForInHTTPTraffic(values.Config))
	}
	if len(loss.Rivals) == 0 {
		f.LostBy = v.trail.LostBy
	}
	f.Related = slices.Concat(v.rivals, v.laterWriters, loss.Related)
	f.Replaces = loss.Replaces
	if loss.Replaces {
		f.Severity = finding.Error
	}
	f.Severity = cmp.Or(loss.Severity, f.Severity)
	d.addNextStepAndFix(&f, v, supply)
	onTerminal := v.fillInFindingText(f, d.Policy.ForTerminalOutput())
	f = v.fillInFindingText(f, d.Policy)
	f.OnTerminal = &onTerminal
	if v.location.block != nil {
		at := v.location.Range
		if loss.Missing != nil {
			at = d.locateArgument(from, values, compare.AppendPathStep(loss.Path, loss.Missing)).Range
		}
		d.setSourceLocation(&f, *v.location.block, at, !v.mayShareLineWithSecret())
		if isOwnLine := supply.Filename == f.File && supply.Start.Line == f.Line; supply.Filename != "" && !isOwnLine {
			f.Input = d.sourceLineOf(supply)
		}
	}
	return f
}

func (v lostValueFormatter) wasReadBack() bool {
	return v.Seen == judge.InNextPlan || v.Seen == judge.OnlyInState
}

// fillInFindingText returns the finding with its attribute path, values, summary and detail filled in, showing only
// what the redaction policy allows.
func (v lostValueFormatter) fillInFindingText(f finding.Finding, policy redact.ValueDisplayPolicy) finding.Finding {
	v.policy = policy
	f.Path = v.attributePathText()
	var stored redact.PrintableValue
	if len(v.Path) > 0 {
		written := v.formatRedacted(v.Written)
		stored = v.formatValueStoredInsteadOfConfigured(v.Stored)
		f.Wrote = written.JSON
		f.Got = stored.JSON
		// Two documents that differ only in added members look alike in a table, so the detail names those members.
		if len(v.AddedMembers) == 0 || v.member != "" {
			f.Trail = v.valueAtEachStageOfApply(written, stored)
		} else {
			f.Wrote, f.Got = nil, nil
		}
	}
	f.Summary = v.findingSummary(f.Subject())
	f.Detail = v.findingDetail()
	if v.pathEndsInRedactedMapKey() {
		f.Detail += " The values above are those of one key of this map, whose name is not shown."
	}
	if f.Address == "" {
		f.Detail += fmt.Sprintf(" tfwitness cannot tell which %s this is.", v.Call.Type)
	}
	if advice := v.adviceSentence(stored); advice != "" {
		f.Detail += "\n\n" + advice
	}
	return f
}

// findWhereValueWasWritten returns the source range where the configured value was originally written, such as a
// variable's default. If the value is a literal there and is not a secret, it also records in v that the value is
// safe to show.
func (d *FindingBuilder) findWhereValueWasWritten(v *lostValueFormatter, address string) hcl.Range {
	block, at := v.location.block, v.location.ArgumentLocation
	if block == nil || at.Literal || len(v.Path) == 0 || v.Written.IsNull() || !v.Written.IsWhollyKnown() {
		return hcl.Range{}
	}
	supply, _ := d.Tracer.FindSourceOfArgumentValue(block.Module, block.Resource, address, at, v.Path[min(at.Steps, len(v.Path)):], v.Written)
	isNotSecret := v.exposure == redact.Uncertain || v.exposure == redact.Outside
	if supply.Literal && isNotSecret {
		v.exposure = redact.Literal
	}
	return supply.At
}

// otherResourceAddresses returns the sorted addresses of the resources that the calls were about. It leaves out the
// resource given as excluded, destroyed resources, and any resource whose address is not known.
func (d *FindingBuilder) otherResourceAddresses(calls []*record.Call, excluded origin.PossibleResourcesOfProviderCall) []string {
	var addresses []string
	for _, call := range calls {
		if address := d.Origins.ResourcesOfCall(call).Address(); address != "" && address != excluded.Address() && !call.DestroysObject() {
			addresses = append(addresses, address)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(addresses)))
}

func (v lostValueFormatter) isInSecretField() bool {
	return slices.ContainsFunc(v.fields, (*protocol.AttributeOrBlockSchema).IsSecret)
}

// mayShareLineWithSecret reports whether quoting the argument's source line could reveal a secret. That is so if the
// argument's own value is secret. It is also so if the argument is part of an object that has a sensitive attribute,
// because the whole object may be written on one line.
func (v lostValueFormatter) mayShareLineWithSecret() bool {
	spellsOutCredential := v.exposure == redact.Credential && v.location.Literal && v.Written.Type() != cty.Bool
	return v.isInSecretField() || spellsOutCredential ||
		slices.ContainsFunc(v.fields, func(f *protocol.AttributeOrBlockSchema) bool { return !f.IsBlock && f.Nested.HasSecretField() })
}

// sensitivityOfConfiguredValue classifies the configured value, to decide whether a report may show it. The value is
// either marked sensitive, or looks like a credential, or is a literal in the configuration files, or comes from
// somewhere else, such as a -var option.
func (v lostValueFormatter) sensitivityOfConfiguredValue(possibleResources origin.PossibleResourcesOfProviderCall) redact.ValueConfidentiality {
	switch {
	case v.isSensitive(possibleResources):
		return redact.Sensitive
	case redact.PathNamesSuggestCredential(v.values.Config, v.Path):
		return redact.Credential
	case v.location.Literal:
		return redact.Literal
	case len(possibleResources.Blocks) == 0 || v.location.doubtful:
		return redact.Uncertain
	default:
		return redact.Outside
	}
}

func (v lostValueFormatter) isSensitive(possibleResources origin.PossibleResourcesOfProviderCall) bool {
	return v.isInSecretField() || v.location.tainted || compare.PathOverlapsAny(v.Path, possibleResources.Sensitive)
}

// attributePathForFingerprint returns the attribute path to use in the finding's fingerprint, which is the hash that
// identifies the finding across runs. The path includes a map key only if the key is written in the resource's own
// block, or if --show-values allows it. The path must be the same in every run, because baseline files identify the
// findings that the user has accepted by their fingerprints.
func (v lostValueFormatter) attributePathForFingerprint(possibleResources origin.PossibleResourcesOfProviderCall) string {
	switch {
	case v.isSensitive(possibleResources):
		v.exposure = redact.Sensitive
	case v.location.Literal:
		v.exposure = redact.Literal
	default:
		v.exposure = redact.Uncertain
	}
	return v.attributePathText()
}

// attributePathText formats the attribute path for a report, such as rule[0].port. It omits steps into sets, and ends
// before a map key that may not be shown.
func (v lostValueFormatter) attributePathText() string {
	return redact.FormatAttributePath(v.values.Schema.Type, v.Path, v.mayShowMapKey)
}

// pathEndsInRedactedMapKey reports whether the attribute path ends in a map key that must be hidden from the report. In
// that case the finding gives the path of the whole map, but shows the values of only that one map entry.
func (v lostValueFormatter) pathEndsInRedactedMapKey() bool {
	if len(v.fields) == 0 || !v.fields[len(v.fields)-1].Type.IsMapType() {
		return false
	}
	last, isIndex := v.Path[len(v.Path)-1].(cty.IndexStep)
	return isIndex && last.Key.Type() == cty.String && !v.mayShowMapKey(len(v.Path)-1, last.Key.AsString())
}

// mayShowMapKey reports whether a map key may appear in the report. pathStepIndex is the key's position in
// the attribute path.
func (v lostValueFormatter) mayShowMapKey(pathStepIndex int, key string) bool {
	exposure := v.exposure
	if exposure == redact.Credential {
		// When the value is a credential, its map key, such as "db_password", is only a name and is not secret. So give
		// the key the milder redaction class redact.Outside, which is for non-secret values that do not appear in the
		// configuration files.
		exposure = redact.Outside
	}
	isInPlainLiteral := v.location.Literal && exposure != redact.Sensitive
	isAllowed := pathStepIndex < v.location.Steps || isInPlainLiteral || v.policy.AllowsShowing(exposure)
	return isAllowed && !v.isInSecretField() && !v.policy.Secrets.AnyWholeSecretAppearsIn(key)
}

func (v lostValueFormatter) formatRedacted(value cty.Value) redact.PrintableValue {
	if len(v.fields) > 0 && v.member == "" && !value.Type().IsPrimitiveType() && !value.IsNull() {
		switch last := v.fields[len(v.fields)-1]; {
		case v.location.IsBlock || last.IsBlock:
			return redact.DescribeBySizeOnly(value, "block")
		case last.Nested.HasSecretField():
			return redact.DescribeBySizeOnly(value, "element")
		}
	}
	return v.policy.FormatValueForDisplay(value, v.exposure, "element")
}

// formatValueStoredInsteadOfConfigured formats the value that the provider or the API has instead of the configured
// one. A value from before the run may be a secret that is no longer marked as sensitive. Such a value is shown only if
// the state still records which old values were sensitive. Otherwise the text "the old value" is used.
func (v lostValueFormatter) formatValueStoredInsteadOfConfigured(value cty.Value) redact.PrintableValue {
	isKept := v.KeptOld && compare.EqualIgnoringUnknownAndEmpty(value, v.Stored)
	isUnchanged := v.Call.RPC == protocol.Apply && v.equalsPriorButNotConfiguredValue(value)
	isToBeChanged := v.Seen == judge.InChange && v.Kind != finding.Drift
	wasThere := isKept || isUnchanged || isToBeChanged
	mayHoldText := !compare.IsNullOrZeroValue(value) && value.Type() != cty.Bool
	isSecret := v.exposure == redact.Sensitive || v.exposure == redact.Credential
	if wasThere && mayHoldText && !isSecret && v.Spelling == "" {
		v.exposure = redact.Outside
		if shown := v.formatRedacted(value); shown.JSON != nil && v.oldMarksAreKnown {
			return shown
		}
		return redact.PrintableValue{Text: oldValue}
	}
	return v.formatValueReturnedByProviderOrAPI(value)
}

// formatValueReturnedByProviderOrAPI formats a value that the provider or the API returned in place of the configured
// one. If the configured value is a literal in the source, a returned value that is clearly derived from it, such as
// "60s" for "1m", is safe to show too. Any other returned value could be somebody else's secret, so it is redacted like
// a value that is not in the source.
func (v lostValueFormatter) formatValueReturnedByProviderOrAPI(value cty.Value) redact.PrintableValue {
	if v.exposure == redact.Literal {
		v.exposure = redact.Outside
		isUndisturbedApply := v.Call.RPC == protocol.Apply && len(v.Rivals) == 0 && !v.trail.Overwritten
		isOwnAnswer := v.Seen == judge.InPlan || isUndisturbedApply
		isMadeFromWritten := isOwnAnswer && redact.APIValueRevealsNothingBeyondConfig(value, v.Written)
		if isMadeFromWritten || spelling.EqualIgnoringNotation(value, v.Written) {
			v.exposure = redact.FromLiteral
		}
	}
	return v.formatRedacted(value)
}

const oldValue = "the old value"

// equalsPriorButNotConfiguredValue reports whether a value equals the argument's value from before the run, and differs
// from what is configured now.
func (v lostValueFormatter) equalsPriorButNotConfiguredValue(value cty.Value) bool {
	old := compare.ValueAtPath(v.values.Prior, v.Path)
	return compare.Equal(value, old) && !compare.Equal(value, v.Written)
}

func (v lostValueFormatter) valueAtEachStageOfApply(written, stored redact.PrintableValue) []finding.AttributeValueAtApplyStage {
	stages := []finding.AttributeValueAtApplyStage{{Name: "written", Value: written.Text}}
	if v.Seen == judge.InChange && v.Written.IsNull() && !v.Planned.IsNull() {
		stages[0] = finding.AttributeValueAtApplyStage{Name: "planned", Value: v.formatRedacted(v.Planned).Text}
	}
	switch {
	case v.Kind == finding.Drift:
		return append(stages, finding.AttributeValueAtApplyStage{Name: "found", Value: stored.Text})
	case !v.applied:
		return append(stages, finding.AttributeValueAtApplyStage{Name: "planned", Value: stored.Text})
	}
	if v.trail.NoWrite {
		stages = append(stages, finding.AttributeValueAtApplyStage{Name: "sent", Value: "(no request)"})
	}
	for i, match := range []trail.ValueInHTTPMessage{v.trail.Sent, v.trail.Answered} {
		if match.Presence == trail.Unclear {
			continue
		}
		stage := finding.AttributeValueAtApplyStage{Name: []string{"sent", "answered"}[i], Value: v.formatValueFoundInHTTPMessage(match, written)}
		if i == 0 || match.Exchange != v.trail.Sent.Exchange {
			stage.Via = v.policy.MaskHTTPRequestLine(match.Exchange.MethodWithPathOrOperation())
		}
		stages = append(stages, stage)
	}
	if v.Seen == judge.WhileWaiting {
		return stages
	}
	last := finding.AttributeValueAtApplyStage{Name: "stored", Value: stored.Text}
	if v.FoundIn != nil {
		last.Via = "in " + v.nameOfComputedAttributeShowingFault()
	}
	return append(stages, last)
}

func (v lostValueFormatter) formatValueFoundInHTTPMessage(match trail.ValueInHTTPMessage, written redact.PrintableValue) string {
	switch {
	case match.Presence == trail.Absent:
		return "(absent)"
	case match.Respelled:
		if shown := v.formatValueReturnedByProviderOrAPI(match.Value); shown.JSON != nil && !match.Value.IsNull() {
			return shown.Text
		}
		return "(another spelling)"
	case match.Presence == trail.Same && written.JSON != nil:
		return written.Text
	case match.Presence == trail.Same:
		return "(as written)"
	case !match.Value.IsNull():
		if shown := v.formatValueStoredInsteadOfConfigured(match.Value); shown.JSON != nil || shown.Text == oldValue {
			return shown.Text
		}
	}
	return "(another value)"
}
