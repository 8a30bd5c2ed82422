package check

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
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
	tree       *config.ModuleTree
	space      *inputs.SearchSpace
	policy     redact.ValueDisplayPolicy
	given      userSuppliedLiteralsToRedact
	isInSource func(text string) bool
	// software returns the name and version of a provider, given its source address.
	software func(source string) *finding.ProgramNameAndVersion
}

func newFindingBuilder(source *loadedModule, space *inputs.SearchSpace, providers *moduleProviders) findingBuilder {
	isInSource := source.tree.NewSourceTextSearchFunc()
	return findingBuilder{
		tree:       source.tree,
		space:      space,
		policy:     redact.ValueDisplayPolicy{Secrets: source.options.Secrets, ShowValues: source.options.ShowValues},
		given:      source.collectUserSuppliedValuesToRedact(isInSource),
		isInSource: isInSource,
		software:   providers.providerNameAndVersion,
	}
}

// findingsForBreakingChanges builds the findings whose variable values belong to the earlier revision. The values in that
// revision's variable files are hidden just like the current ones.
func (d findingBuilder) findingsForBreakingChanges(since changesSinceRevision) (findings []finding.Finding) {
	if len(since.breaking) == 0 {
		return nil
	}
	d.space = since.earlier.checked.module.Space
	given := since.earlier.source.collectUserSuppliedValuesToRedact(d.isInSource)
	maps.Copy(given, d.given)
	d.given = given
	for i, change := range since.breaking {
		described := d.redactedFindingFor(change)
		described.FoldKey = fmt.Sprint(change.Kind, change.Severity, cmp.Or(change.Cause, strconv.Itoa(i)))
		findings = append(findings, described)
	}
	return findings
}

func (d findingBuilder) redactedFindingFor(found issue.Issue) finding.Finding {
	described := d.buildFinding(found)
	d.policy = d.policy.ForTerminalOutput()
	described.OnTerminal = new(d.buildFinding(found))
	return described
}

// mustHideUserSuppliedValue reports whether a variable's value must be left out of reports, because it holds something
// that the user gave in a variable file, an option or the environment.
func (d findingBuilder) mustHideUserSuppliedValue(variable string, value cty.Value) bool {
	return !d.policy.AllowsShowing(redact.Outside) && d.given.anyOccursInValue(variable, value)
}

// buildFinding converts an issue into the finding that the user sees, and hides any secrets in it. It also hides the
// variable values that the user gave, unless the user has asked for those values to be shown.
func (d findingBuilder) buildFinding(found issue.Issue) finding.Finding {
	described := finding.Finding{
		Kind: found.FindingKind(), Rule: found.Rule, Severity: found.Severity, Fingerprint: found.Fingerprint(),
		Address: found.Object.Address, Path: found.Path,
		File: found.Range.Filename, Line: found.Range.Start.Line,
		Snippet: &finding.Snippet{Context: cmp.Or(found.ShownIn, found.Object).BlockHeaderText(), Code: d.sourceLineUnlessSecret(found)},
		Summary: d.policy.Secrets.MaskSecretsInText(found.Headline()), Detail: d.policy.Secrets.MaskSecretsInText(d.findingDetailText(found)),
		Inputs: d.variableValuesAsJSON(found.Inputs),
	}
	if described.Line == 0 {
		// The finding is about something that was removed, so there is no line to show.
		described.Snippet = nil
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
		variable := d.tree.Root.Variables[name]
		if variable != nil && variable.IsSensitiveOrEphemeral() && d.given.anyOccursInValue(name, value) {
			value = cty.StringVal(redact.Mask)
		} else if !slices.Contains(hidden, name) && d.mustHideUserSuppliedValue(name, value) {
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
	if found.MayFailOnlyDuringApply() {
		text += "\n\nThe engine reports this only when it reads the data source, which may be in the middle of an apply."
	}
	if found.BehindOwnError {
		text += "\n\nThe engine reports this only after the expression that fails in this resource has been fixed."
	}
	if found.NoteReason != "" {
		text += "\n\nThis is a note because " + found.SeverityDowngradeReasonText() + "."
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
	if d.mustHideAnyUserSuppliedValue(found.Inputs) {
		// The error message may quote a variable value that the user gave, or anything that the module computed from
		// such a value.
		text = d.policy.MaskConfidentialValues(d.redactQuotedStringsNotInSource(text))
	}
	if found.Node == nil {
		return text
	}
	if mayHoldSecret := found.Node.HasSensitiveOrEphemeralValue() || d.space.ArgumentMayIncludeFileContent(found.Node); !mayHoldSecret {
		return text
	}
	if found.Value != cty.NilVal {
		// Hide the sensitive argument's value in this one error message only. The value is not added to the list of
		// secrets that are hidden throughout the report, because elsewhere the same text may be an ordinary word.
		var value redact.Secrets
		value.AddAllValuesAndMapKeysAsSecrets(found.Value)
		text = value.MaskSecretsInText(text)
	}
	if found.Kind == finding.EvalError || found.Kind == finding.InvalidValue {
		text = quotation.ReplaceAllString(text, redact.Hidden)
	}
	return text
}

func (d findingBuilder) mustHideAnyUserSuppliedValue(set inputs.InputSet) bool {
	for name, value := range d.space.VariableValuesPassedByModuleCaller(set) {
		if d.mustHideUserSuppliedValue(name, value) {
			return true
		}
	}
	return false
}

// redactQuotedStringsNotInSource hides each quoted string in a message, unless that string also appears in the module's
// source, as an argument's name does.
func (d findingBuilder) redactQuotedStringsNotInSource(text string) string {
	return quotation.ReplaceAllStringFunc(text, func(quoted string) string {
		if d.isInSource(quoted[1 : len(quoted)-1]) {
			return quoted
		}
		return redact.Hidden
	})
}

// sourceLineUnlessSecret returns the line of source code to show with an issue. It returns "" if that line holds a
// sensitive argument or a secret.
func (d findingBuilder) sourceLineUnlessSecret(found issue.Issue) string {
	for node := range cmp.Or(found.ShownIn, found.Object).AllArgumentsAndNestedBlocks() {
		if isOnLine := node == found.Node || node.Range.Start.Line == found.Range.Start.Line; isOnLine && node.HasSensitiveOrEphemeralValue() {
			return ""
		}
	}
	if line := d.tree.SourceLineIfSafeToQuote(found.Range); d.policy.MayShowSourceLine(line) {
		return line
	}
	return ""
}
