package describe

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/document"
	"github.com/tfwitness/tfwitness/internal/traffic/warning"
	"github.com/tfwitness/tfwitness/internal/watch/origin"
)

// apiWarningWithPossibleResources is a warning from an API, with the provider calls and the resources that it may
// be about.
type apiWarningWithPossibleResources struct {
	warning.Warning
	owners []*record.Call
	from   origin.PossibleResourcesOfProviderCall
}

// BuildAPIWarningFindings builds the findings for the warnings that an API sent, and that the provider did not pass on
// to the user. A warning that repeats for one resource is reported once.
func (d *FindingBuilder) BuildAPIWarningFindings(warnings []warning.Warning) []finding.Finding {
	owned := make([]apiWarningWithPossibleResources, len(warnings))
	for i, w := range warnings {
		owned[i].Warning = w
		for _, call := range d.Matcher.CallsThatMayHaveSentRequest(w.Exchange) {
			if call.RPC != protocol.Configure {
				d.Secrets.CollectFromResourceInFinding(call)
				owned[i].owners, owned[i].from = append(owned[i].owners, call), origin.MergePossibleResourcesOfCalls(owned[i].from, d.Origins.ResourcesOfCall(call))
			}
		}
	}
	var findings []finding.Finding
	for _, w := range warning.WithoutDuplicates(owned, apiWarningWithPossibleResources.toWarningOccurrence) {
		provider := w.Exchange.Instance.Provider
		f := warning.FillInAPIWarningFinding(d.newFinding(finding.APIWarning, w.from, provider), warning.APIWarningFindingDetails{
			Text: w.Text, ProviderType: provider.Type(),
			IsValue: func(word string) bool {
				return slices.ContainsFunc(w.owners, func(call *record.Call) bool { return d.Matcher.ResourceOfCallHasStringValue(call, word) })
			},
		}, d.Policy.Secrets)
		if len(w.from.Blocks) == 1 {
			d.setSourceLocation(&f, w.from.Blocks[0], w.from.Blocks[0].DeclRange, true)
		}
		if w.IsOnlyAboutEmptyParameters() && len(w.owners) > 0 && !slices.ContainsFunc(w.owners, mayWriteEmptyValue) {
			f.Severity = finding.Note
			f.NextStep = "The provider sent these parameters by itself, with empty values. Nothing that you wrote was ignored."
		}
		onTerminal := f
		f.OnTerminal = &onTerminal
		f.Detail = d.Policy.MaskConfidentialValues(f.Detail)
		findings = append(findings, f)
	}
	return findings
}

// mayWriteEmptyValue reports whether a resource's configuration has a value such as 0 or false, also inside a document.
func mayWriteEmptyValue(call *record.Call) bool {
	values, err := call.DecodeValues()
	return err != nil || values.Config.IsNull() || holdsEmptyValue(values.Config)
}

func holdsEmptyValue(value cty.Value) bool {
	for _, leaf := range compare.PrimitiveLeaves(value) {
		if parsed, isDocument := document.Parse(leaf); compare.IsNullOrZeroValue(leaf) || isDocument && holdsEmptyValue(parsed.Value) {
			return true
		}
	}
	return false
}

func (w apiWarningWithPossibleResources) toWarningOccurrence() warning.APIWarningOccurrence {
	onlyApplies := !slices.ContainsFunc(w.owners, func(call *record.Call) bool { return call.RPC != protocol.Apply })
	isWriteOrPrinted := w.Exchange.IsWriteRequest() || w.Exchange.Printed
	s := warning.APIWarningOccurrence{Text: w.Text, Addresses: w.from.Addresses, Printed: w.Exchange.Printed, FromApply: onlyApplies && isWriteOrPrinted}
	for _, block := range w.from.Blocks {
		s.Blocks = append(s.Blocks, block.FullAddress())
	}
	return s
}
