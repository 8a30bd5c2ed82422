package describe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/traffic/trail"
	"github.com/tfwitness/tfwitness/internal/watch/origin"
)

// lossView is a loss with all that is known about it.
type lossView struct {
	judge.Loss
	policy   redact.Policy
	values   record.Values
	fields   []*protocol.Field
	location location
	exposure redact.Exposure
	trail    trail.Trail
	// rivals holds the addresses of those of Rivals that have one.
	rivals []string
	// applied is false in a plan, where the loss is yet to happen.
	applied bool
	// oldIsVouched is set when the state says which of the values from before the run are sensitive.
	oldIsVouched bool
}

// Loss describes a value that did not take effect, or a change in a plan.
func (d *Describer) Loss(loss judge.Loss) (finding.Finding, error) {
	values, err := loss.Call.Values()
	if err != nil {
		return finding.Finding{}, err
	}
	from := d.Origins.Of(loss.Call)
	v := lossView{
		Loss: loss, policy: d.Policy, values: values, fields: values.Schema.FieldsAlong(loss.Path), location: d.locate(from, values, loss.Path),
		applied: loss.Seen != judge.InPlan || d.Applied, oldIsVouched: d.Secrets.StateIsUnchanged && from.InState, rivals: d.addressesOf(loss.Rivals, from),
	}
	f := d.newFinding(loss.Kind, from, loss.Call.Instance.Provider)
	f.Fingerprint = finding.Fingerprint(loss.Kind, cmp.Or(f.Address, loss.Call.Type), v.pathInFingerprint(from))
	v.exposure = v.exposureOf(from)
	supply := d.trace(&v, f.Address)
	if wasReadBack := loss.Seen == judge.InNextPlan || loss.Seen == judge.OnlyInState; loss.Trail != nil {
		v.trail = *loss.Trail
	} else if d.Trails != nil && wasReadBack {
		v.trail = d.Trails.Follow(trail.LostValue{Call: loss.Call, Reread: loss.Reread, Config: values.Config, Path: loss.Path, Written: loss.Written, Stored: loss.Stored})
	}
	if len(loss.Rivals) == 0 {
		f.LostBy = v.trail.LostBy
	}
	f.Related = slices.Concat(v.rivals, loss.Related)
	f.Replaces = loss.Replaces
	if loss.Replaces {
		f.Severity = finding.Error
	}
	f.Severity = cmp.Or(loss.Severity, f.Severity)
	onTerminal := v.worded(f, d.Policy.OnTerminal())
	f = v.worded(f, d.Policy)
	f.OnTerminal = &onTerminal
	if v.location.block != nil {
		at := v.location.Range
		if loss.Missing != nil {
			at = d.locate(from, values, compare.Extend(loss.Path, loss.Missing)).Range
		}
		d.place(&f, *v.location.block, at, !v.mayShareLineWithSecret())
		if isOwnLine := supply.Filename == f.File && supply.Start.Line == f.Line; supply.Filename != "" && !isOwnLine {
			f.Input = d.placeOf(supply)
		}
	}
	return f, nil
}

// worded returns the finding with its path, its values and its sentences, as far as a policy allows them.
func (v lossView) worded(f finding.Finding, policy redact.Policy) finding.Finding {
	v.policy = policy
	f.Path = v.pathText()
	var stored redact.Shown
	if len(v.Path) > 0 {
		written := v.show(v.Written)
		stored = v.showStored(v.Stored)
		f.Wrote = written.JSON
		f.Got = stored.JSON
		f.Trail = v.stages(written, stored)
	}
	f.Summary = v.summary(f.Path)
	f.Detail = v.detail()
	if v.hidesKey() {
		f.Detail += " The values above are those of one key of this map, whose name is not shown."
	}
	if f.Address == "" {
		f.Detail += fmt.Sprintf(" tfwitness cannot tell which %s this is.", v.Call.Type)
	}
	if advice := v.advice(stored); advice != "" {
		f.Detail += "\n\n" + advice
	}
	return f
}

// trace returns where the written value was supplied. If that is a literal, the view may show it.
func (d *Describer) trace(v *lossView, address string) hcl.Range {
	block, at := v.location.block, v.location.Location
	if block == nil || at.Literal || len(v.Path) == 0 || v.Written.IsNull() || !v.Written.IsWhollyKnown() {
		return hcl.Range{}
	}
	supply, _ := d.Tracer.Trace(block.Module, block.Resource, address, at, v.Path[min(at.Steps, len(v.Path)):], v.Written)
	if supply.Literal && (v.exposure == redact.Uncertain || v.exposure == redact.Outside) {
		v.exposure = redact.Literal
	}
	return supply.At
}

// addressesOf returns the addresses of other resources than own. A destroyed one has none.
func (d *Describer) addressesOf(calls []*record.Call, own origin.Origin) []string {
	var addresses []string
	for _, call := range calls {
		if address := d.Origins.Of(call).Address(); address != "" && address != own.Address() && !call.Destroys() {
			addresses = append(addresses, address)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(addresses)))
}

func (v lossView) inSecretField() bool {
	return slices.ContainsFunc(v.fields, (*protocol.Field).Secret)
}

// mayShareLineWithSecret is also true beside a secret in an object, which can be written on one line.
func (v lossView) mayShareLineWithSecret() bool {
	spellsOutCredential := v.exposure == redact.Credential && v.location.Literal && v.Written.Type() != cty.Bool
	return v.inSecretField() || spellsOutCredential || slices.ContainsFunc(v.fields, func(f *protocol.Field) bool { return !f.IsBlock && f.Nested.HoldsSecret() })
}

// exposureOf returns what is known of where the written value came from.
func (v lossView) exposureOf(from origin.Origin) redact.Exposure {
	switch {
	case v.isSensitive(from):
		return redact.Sensitive
	case redact.IsCredentialAt(v.values.Config, v.Path):
		return redact.Credential
	case v.location.Literal:
		return redact.Literal
	case len(from.Blocks) == 0 || v.location.doubtful:
		return redact.Uncertain
	default:
		return redact.Outside
	}
}

func (v lossView) isSensitive(from origin.Origin) bool {
	return v.inSecretField() || v.location.tainted || compare.OverlapsAny(v.Path, from.Sensitive)
}

// pathInFingerprint is the path with only the keys that the resource's own block spells out, or that
// --show-values allows. Baselines hold it, so it must not change with what else is known of the value.
func (v lossView) pathInFingerprint(from origin.Origin) string {
	switch {
	case v.isSensitive(from):
		v.exposure = redact.Sensitive
	case v.location.Literal:
		v.exposure = redact.Literal
	default:
		v.exposure = redact.Uncertain
	}
	return v.pathText()
}

// pathText leaves out the elements of sets, and stops before a key that is not plain in the source.
func (v lossView) pathText() string {
	var text strings.Builder
	t := v.values.Schema.Type
	for i, step := range v.Path {
		key := compare.StepKey(step)
		switch {
		case t.IsSetType() || !key.Type().IsPrimitiveType():
		case key.Type() == cty.Number:
			fmt.Fprintf(&text, "[%s]", compare.Text(key))
		case t.IsObjectType() && t.HasAttribute(key.AsString()):
			text.WriteString("." + key.AsString())
			t = t.AttributeType(key.AsString())
			continue
		case !v.mayShowKey(i, key.AsString()):
			return strings.TrimPrefix(text.String(), ".")
		case !t.IsMapType() && hclsyntax.ValidIdentifier(key.AsString()):
			text.WriteString("." + key.AsString())
		default:
			fmt.Fprintf(&text, "[%q]", key.AsString())
		}
		if t.IsCollectionType() {
			t = t.ElementType()
		} else {
			t = cty.DynamicPseudoType
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// hidesKey reports whether pathText stops at a map, although the values are those of one of its keys.
func (v lossView) hidesKey() bool {
	if len(v.fields) == 0 || !v.fields[len(v.fields)-1].Type.IsMapType() {
		return false
	}
	last, isIndex := v.Path[len(v.Path)-1].(cty.IndexStep)
	return isIndex && last.Key.Type() == cty.String && !v.mayShowKey(len(v.Path)-1, last.Key.AsString())
}

// mayShowKey judges the key of a map, which is the step with that index in the path.
func (v lossView) mayShowKey(step int, key string) bool {
	exposure := v.exposure
	if exposure == redact.Credential {
		exposure = redact.Outside // The key is the credential's name.
	}
	isInBlock := step < v.location.Steps || v.location.Literal && exposure != redact.Sensitive
	return !v.inSecretField() && !v.policy.Secrets.HoldsWhole(key) && (isInBlock || v.policy.Allows(exposure))
}

func (v lossView) show(value cty.Value) redact.Shown {
	if len(v.fields) == 0 || value.Type().IsPrimitiveType() || value.IsNull() {
		return v.policy.Show(value, v.exposure, "element")
	}
	switch last := v.fields[len(v.fields)-1]; {
	case v.location.IsBlock || last.IsBlock:
		return redact.Count(value, "block")
	case last.Nested.HoldsSecret():
		return redact.Count(value, "element")
	default:
		return v.policy.Show(value, v.exposure, "element")
	}
}

// showStored shows what a provider or an API has in the place of the written value. The value from
// before the run may have been a secret whose mark has gone, so it is shown only while the state
// still has its marks.
func (v lossView) showStored(value cty.Value) redact.Shown {
	isKept := v.KeptOld && compare.Alike(value, v.Stored)
	isUnchanged := v.Call.RPC == protocol.Apply && v.sharesOldValue(value)
	isToBeChanged := v.Seen == judge.InChange && v.Kind != finding.Drift
	wasThere := isKept || isUnchanged || isToBeChanged
	mayHoldText := !compare.IsEmpty(value) && value.Type() != cty.Bool
	isSecret := v.exposure == redact.Sensitive || v.exposure == redact.Credential
	if wasThere && mayHoldText && !isSecret && v.Spelling == "" {
		v.exposure = redact.Outside
		if shown := v.show(value); shown.JSON != nil && v.oldIsVouched {
			return shown
		}
		return redact.Shown{Text: oldValue}
	}
	return v.showDerived(value)
}

// showDerived shows a value that stands where a written one should. Only the answer to our own write
// is made from that one. Anything else may have been put there by somebody else.
func (v lossView) showDerived(value cty.Value) redact.Shown {
	if v.exposure == redact.Literal {
		v.exposure = redact.Outside
		isOwnAnswer := v.Seen == judge.InPlan || v.Call.RPC == protocol.Apply && len(v.Rivals) == 0 && !v.trail.Overwritten
		if spelling.Same(value, v.Written) || isOwnAnswer && redact.IsPlainlyMadeFrom(value, v.Written) {
			v.exposure = redact.FromLiteral
		}
	}
	return v.show(value)
}

const oldValue = "the old value"

// sharesOldValue reports whether a value is the one from before the run, and is not what is written now.
func (v lossView) sharesOldValue(value cty.Value) bool {
	old := compare.Follow(v.values.Prior, v.Path)
	return compare.Equal(value, old) && !compare.Equal(value, v.Written)
}

func (v lossView) stages(written, stored redact.Shown) []finding.Stage {
	stages := []finding.Stage{{Name: "written", Value: written.Text}}
	if v.Seen == judge.InChange && v.Written.IsNull() && !v.Planned.IsNull() {
		stages[0] = finding.Stage{Name: "planned", Value: v.show(v.Planned).Text}
	}
	switch {
	case v.Kind == finding.Drift:
		return append(stages, finding.Stage{Name: "found", Value: stored.Text})
	case !v.applied:
		return append(stages, finding.Stage{Name: "planned", Value: stored.Text})
	}
	if v.trail.NoWrite {
		stages = append(stages, finding.Stage{Name: "sent", Value: "(no request)"})
	}
	for i, match := range []trail.FieldMatch{v.trail.Sent, v.trail.Answered} {
		if match.Presence == trail.Unclear {
			continue
		}
		stage := finding.Stage{Name: []string{"sent", "answered"}[i], Value: v.matchText(match, written)}
		if i == 0 || match.Exchange != v.trail.Sent.Exchange {
			stage.Via = v.policy.ScrubRequest(match.Exchange.Name())
		}
		stages = append(stages, stage)
	}
	return append(stages, finding.Stage{Name: "stored", Value: stored.Text})
}

func (v lossView) matchText(match trail.FieldMatch, written redact.Shown) string {
	switch {
	case match.Presence == trail.Absent:
		return "(absent)"
	case match.Respelled:
		if shown := v.showDerived(match.Value); shown.JSON != nil && !match.Value.IsNull() {
			return shown.Text
		}
		return "(another spelling)"
	case match.Presence == trail.Same && written.JSON != nil:
		return written.Text
	case match.Presence == trail.Same:
		return "(as written)"
	case match.Value.IsNull():
		return "(another value)"
	}
	if shown := v.showStored(match.Value); shown.JSON != nil || shown.Text == oldValue {
		return shown.Text
	}
	return "(another value)"
}
