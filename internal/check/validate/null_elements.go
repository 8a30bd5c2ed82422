package validate

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// findNullElements returns a fault for each argument whose list or set holds a null. A provider that is built on
// terraform-plugin-sdk may let such a value pass its validation, and then refuses it while it plans. Arguments that are
// among the known faults are skipped.
func findNullElements(body eval.ResourceInstanceBody, known []issue.Fault) (faults []issue.Fault) {
	for _, visit := range body.Visits {
		node := visit.Node
		if node.Role != eval.Argument || visit.State != eval.Present || !holdsNullElement(visit.Value.Value) {
			continue
		}
		if slices.ContainsFunc(known, func(fault issue.Fault) bool { return fault.Node == node && fault.MakesTerraformFail() }) {
			continue
		}
		faults = append(faults, issue.Fault{
			FaultKey: issue.FaultKey{Kind: finding.InvalidValue, Range: node.Range, Label: node.Path + " (null element)"},
			Reporter: issue.ByProvider, Node: node, Path: node.Path, Value: visit.Value.Value, IsNullElement: true,
			Messages: []string{
				`The provider refuses a list or a set that holds a null, so the plan fails with an error such as "Null value found in list value". ` +
					"Leave the element out when it is null, for example with compact().",
			},
		})
	}
	return faults
}

func holdsNullElement(value cty.Value) bool {
	isSequence := value.Type().IsListType() || value.Type().IsSetType()
	return isSequence && slices.ContainsFunc(value.AsValueSlice(), cty.Value.IsNull)
}
