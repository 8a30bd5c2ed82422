package describe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/traffic/wire"
	"github.com/tfwitness/tfwitness/internal/watch/fault"
	"github.com/tfwitness/tfwitness/internal/watch/origin"
)

// lossView is a loss with all that is known about it.
type lossView struct {
	fault.Loss
	policy   redact.Policy
	values   record.Values
	fields   []*protocol.Field
	location location
	exposure redact.Exposure
	trail    wire.Trail
	// applied is false in a plan, where the loss is yet to happen.
	applied bool
}

// Loss describes a value that did not take effect. applied says that the run was an apply.
func (d *Describer) Loss(loss fault.Loss, applied bool) (finding.Finding, error) {
	values, err := loss.Call.Values()
	if err != nil {
		return finding.Finding{}, err
	}
	from := d.Origins.Of(loss.Call)
	v := lossView{Loss: loss, policy: d.Policy, values: values, fields: values.Schema.FieldsAlong(loss.Path), applied: applied}
	v.location = d.locate(from, values, loss.Path)
	v.exposure = v.exposureOf(from)
	if d.Traffic != nil && !loss.InPlan {
		v.trail = d.Traffic.Follow(wire.LostValue{Call: loss.Call, Reread: loss.Reread, Config: values.Config, Path: loss.Path, Written: loss.Written, Stored: loss.Stored}, d.Attributor)
	}

	f := newFinding(loss.Kind, from, loss.Call.Instance.Provider)
	f.Path = v.pathText()
	f.Fingerprint = finding.Fingerprint(loss.Kind, cmp.Or(f.Address, loss.Call.Type), f.Path)
	f.Summary, f.Detail = v.summary(f.Path), v.detail()
	if f.Address == "" {
		f.Detail += fmt.Sprintf(" tfwitness cannot tell which %s this is.", loss.Call.Type)
	}
	f.LostBy, f.Replaces = v.trail.LostBy, loss.Replaces
	f.Severity = cmp.Or(loss.Severity, f.Severity)
	if loss.Replaces {
		f.Severity = finding.Error
	}
	if len(loss.Path) > 0 {
		written, stored := v.show(loss.Written), v.showStored(loss.Stored)
		f.Wrote, f.Got, f.Trail = written.JSON, stored.JSON, v.stages(written, stored)
	}
	if v.location.block != nil {
		at := v.location.Range
		if loss.Missing != nil {
			at = d.locate(from, values, compare.Extend(loss.Path, loss.Missing)).Range
		}
		d.place(&f, *v.location.block, at, !v.mayShareLineWithSecret())
	}
	return f, nil
}

func (v lossView) inSecretField() bool {
	return slices.ContainsFunc(v.fields, (*protocol.Field).Secret)
}

// mayShareLineWithSecret is also true beside a secret in an object, which can be written on one line.
func (v lossView) mayShareLineWithSecret() bool {
	return v.inSecretField() || slices.ContainsFunc(v.fields, func(f *protocol.Field) bool { return !f.IsBlock && f.Nested.HoldsSecret() })
}

// exposureOf returns what is known of where the written value came from.
func (v lossView) exposureOf(from origin.Origin) redact.Exposure {
	marked := compare.OverlapsAny(v.Path, from.Sensitive)
	switch {
	case v.inSecretField() || v.location.tainted || marked:
		return redact.Sensitive
	case v.location.Literal:
		return redact.Literal
	default:
		return redact.Uncertain
	}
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
		case v.inSecretField() || i >= v.location.Steps && !v.policy.Allows(v.exposure) || v.policy.Secrets.HoldsWhole(key.AsString()):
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

// showStored shows what a provider or an API made of the written value. It never prints the value
// from before the run, even under --show-values: that may have been a secret whose mark is gone now.
func (v lossView) showStored(value cty.Value) redact.Shown {
	isOld := !compare.IsEmpty(value) && value.Type() != cty.Bool && v.exposure != redact.Sensitive &&
		(v.KeptOld && compare.Alike(value, v.Stored) || v.Call.RPC == protocol.Apply && v.sharesOldValue(value))
	if isOld {
		return redact.Shown{Text: oldValue}
	}
	if v.exposure == redact.Literal {
		v.exposure = redact.FromLiteral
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
	if v.InPlan && !v.applied {
		return []finding.Stage{{Name: "written", Value: written.Text}, {Name: "planned", Value: stored.Text}}
	}
	stages := []finding.Stage{{Name: "written", Value: written.Text}}
	if v.trail.NoWrite {
		stages = append(stages, finding.Stage{Name: "sent", Value: "(no request)"})
	}
	for i, match := range []wire.FieldMatch{v.trail.Sent, v.trail.Answered} {
		if match.Presence == wire.Unclear {
			continue
		}
		stage := finding.Stage{Name: []string{"sent", "answered"}[i], Value: v.matchText(match, written)}
		if i == 0 || match.Exchange != v.trail.Sent.Exchange {
			stage.Via = v.policy.Secrets.ScrubRequest(match.Exchange.Name())
		}
		stages = append(stages, stage)
	}
	return append(stages, finding.Stage{Name: "stored", Value: stored.Text})
}

func (v lossView) matchText(match wire.FieldMatch, written redact.Shown) string {
	switch {
	case match.Presence == wire.Absent:
		return "(absent)"
	case match.Presence == wire.Same && written.JSON != nil:
		return written.Text
	case match.Presence == wire.Same:
		return "(as written)"
	case match.Value.IsNull():
		return "(another value)"
	}
	if shown := v.showStored(match.Value); shown.JSON != nil || shown.Text == oldValue {
		return shown.Text
	}
	return "(another value)"
}
