package check

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// describer words issues as findings. It is the only way for text or a value to enter one.
type describer struct {
	tree    *config.Tree
	space   *inputs.Space
	secrets *redact.Secrets
	// software returns the name and version of the provider with a source address.
	software func(source string) *finding.Software
}

func (d describer) describe(found issue.Issue) finding.Finding {
	described := finding.Finding{
		Kind: found.FindingKind(), Severity: found.Severity, Fingerprint: found.Fingerprint(),
		Address: found.Object.Address, Path: found.Path,
		File: found.Range.Filename, Line: found.Range.Start.Line,
		Snippet: &finding.Snippet{Context: found.Object.Header(), Code: d.sourceLine(found)},
		Summary: d.secrets.Scrub(found.Headline()), Detail: d.secrets.Scrub(d.detail(found)),
		Inputs: d.inputs(found.Inputs),
	}
	if found.Reporter == issue.ByProvider {
		described.Provider = d.software(found.Object.Resource.Provider)
	}
	return described
}

func (d describer) inputs(set inputs.Set) map[string]json.RawMessage {
	shown, hidden := d.space.Shown(set, d.secrets)
	for _, name := range hidden {
		shown[name] = cty.StringVal(redact.Mask)
	}
	encoded := map[string]json.RawMessage{}
	for name, value := range shown {
		// Only an unknown or an infinite value cannot be encoded, and no choice is either.
		encoded[name], _ = ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
	}
	return encoded
}

func (d describer) detail(found issue.Issue) string {
	text := d.message(found)
	if found.ShowsOnlyInApply() {
		text += "\n\nThe engine reports this only when it reads the data source, which may be in the middle of an apply."
	}
	if found.NoteReason != "" {
		text += "\n\nThis is a note because " + string(found.NoteReason) + "."
	}
	return text
}

var quotation = regexp.MustCompile(`"[^"]*"|'[^']*'`)

// message returns the engine's or the provider's text, without whatever may quote a secret.
func (d describer) message(found issue.Issue) string {
	if found.Inputs.HoldsSecret() {
		return "The message is not shown, because it may quote a sensitive value that you gave."
	}
	text := strings.Join(found.Messages, "\n")
	if node := found.Node; node == nil || !node.IsSecret() && !d.space.ReadsFile(node) {
		return text
	}
	if found.Value != cty.NilVal {
		// This value is secret only here: elsewhere the same text may be an ordinary word.
		var value redact.Secrets
		value.AddValue(found.Value)
		text = value.Scrub(text)
	}
	if found.Kind == finding.EvalError || found.Kind == finding.InvalidValue {
		text = quotation.ReplaceAllString(text, redact.Hidden)
	}
	return text
}

// sourceLine returns the line of an issue, or "" if it has a sensitive argument or a secret on it.
func (d describer) sourceLine(found issue.Issue) string {
	for node := range found.Object.AllNodes() {
		if node.IsSecret() && (node == found.Node || node.Range.Start.Line == found.Range.Start.Line) {
			return ""
		}
	}
	if line := d.tree.Line(found.Range); !d.secrets.HoldsWhole(line) {
		return line
	}
	return ""
}
