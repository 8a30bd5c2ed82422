package check

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// findingBuilder turns the check command's internal issues into the findings that the user sees. Every text and value
// in such a finding passes through findingBuilder, so this is where secrets are removed.
type findingBuilder struct {
	tree       *config.Tree
	space      *inputs.SearchSpace
	policy     redact.Policy
	given      userGivenTexts
	isInSource func(text string) bool
	// software returns the name and version of a provider, given its source address.
	software func(source string) *finding.Software
}

func (d findingBuilder) redactedFindingFor(found issue.Issue) finding.Finding {
	described := d.buildFinding(found)
	d.policy = d.policy.OnTerminal()
	described.OnTerminal = new(d.buildFinding(found))
	return described
}

// hidesUserValue reports whether a variable's value must be left out of reports, because it holds something that
// the user gave in a variable file, an option or the environment.
func (d findingBuilder) hidesUserValue(variable string, value cty.Value) bool {
	return !d.policy.Allows(redact.Outside) && d.given.anyOccursInValue(variable, value)
}

// buildFinding returns the finding for an issue, without the values that the redaction policy forbids.
func (d findingBuilder) buildFinding(found issue.Issue) finding.Finding {
	described := finding.Finding{
		Kind: found.FindingKind(), Rule: found.Rule, Severity: found.Severity, Fingerprint: found.Fingerprint(),
		Address: found.Object.Address, Path: found.Path,
		File: found.Range.Filename, Line: found.Range.Start.Line,
		Snippet: &finding.Snippet{Context: found.Object.BlockHeaderText(), Code: d.sourceLine(found)},
		Summary: d.policy.Secrets.Scrub(found.Headline()), Detail: d.policy.Secrets.Scrub(d.findingDetailText(found)),
		Inputs: d.variableValuesAsJSON(found.Inputs),
	}
	if found.Reporter == issue.ByProvider {
		described.Provider = d.software(found.Object.Resource.Provider)
	}
	return described
}

func (d findingBuilder) variableValuesAsJSON(set inputs.InputSet) map[string]json.RawMessage {
	shown, hidden := d.space.VariableValuesWithoutSecrets(set, d.policy.Secrets)
	for _, name := range hidden {
		shown[name] = cty.StringVal(redact.Mask)
	}
	encoded := map[string]json.RawMessage{}
	for name, value := range shown {
		if !slices.Contains(hidden, name) && d.hidesUserValue(name, value) {
			value = cty.StringVal(redact.Hidden)
		}
		// The error can be ignored: only unknown and infinite values cannot be encoded, and neither is ever tried as
		// the value of a variable.
		encoded[name], _ = ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
	}
	return encoded
}

func (d findingBuilder) findingDetailText(found issue.Issue) string {
	text := d.redactedErrorText(found)
	if found.ShowsOnlyInApply() {
		text += "\n\nThe engine reports this only when it reads the data source, which may be in the middle of an apply."
	}
	if found.NoteReason != "" {
		text += "\n\nThis is a note because " + found.DemotionReasonText() + "."
	}
	return text
}

var quotation = regexp.MustCompile(`"[^"]*"|'[^']*'`)

// redactedErrorText returns the error text from the evaluator or the provider, without the parts that may quote a
// secret.
func (d findingBuilder) redactedErrorText(found issue.Issue) string {
	if found.Inputs.HoldsSecret() {
		return "The message is not shown, because it may quote a sensitive value that you gave."
	}
	text := strings.Join(found.Messages, "\n")
	if d.hidesAnyUserValue(found.Inputs) {
		// The error message may quote a variable value that the user gave, or anything that the module computed from
		// such a value.
		text = d.policy.Scrub(d.hideQuotationsNotInSource(text))
	}
	if found.Node == nil {
		return text
	}
	if mayHoldSecret := found.Node.IsSecret() || d.space.ReadsFile(found.Node); !mayHoldSecret {
		return text
	}
	if found.Value != cty.NilVal {
		// The argument's value is hidden in this error message only. In other findings the same text may be an ordinary
		// word, so the value is not added to the secrets that are removed from every finding.
		var value redact.Secrets
		value.AddValue(found.Value)
		text = value.Scrub(text)
	}
	if found.Kind == finding.EvalError || found.Kind == finding.InvalidValue {
		text = quotation.ReplaceAllString(text, redact.Hidden)
	}
	return text
}

func (d findingBuilder) hidesAnyUserValue(set inputs.InputSet) bool {
	for name, value := range d.space.ValuesCallerWouldWrite(set) {
		if d.hidesUserValue(name, value) {
			return true
		}
	}
	return false
}

// hideQuotationsNotInSource hides each quoted string in a message, unless that string also appears in the module's
// source, as an argument's name does.
func (d findingBuilder) hideQuotationsNotInSource(text string) string {
	return quotation.ReplaceAllStringFunc(text, func(quoted string) string {
		if d.isInSource(quoted[1 : len(quoted)-1]) {
			return quoted
		}
		return redact.Hidden
	})
}

// sourceLine returns the line of source code to show with an issue. It returns "" if that line holds a sensitive
// argument or a secret.
func (d findingBuilder) sourceLine(found issue.Issue) string {
	for node := range found.Object.AllNodes() {
		if isOnLine := node == found.Node || node.Range.Start.Line == found.Range.Start.Line; isOnLine && node.IsSecret() {
			return ""
		}
	}
	if line := d.tree.SourceLineIfSafeToQuote(found.Range); d.policy.MayQuoteSource(line) {
		return line
	}
	return ""
}
