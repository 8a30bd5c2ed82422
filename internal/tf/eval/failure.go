package eval

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
)

// maxErrorsPerExpression limits how many different errors are kept for one expression.
const maxErrorsPerExpression = 8

// resultOfFailedExpression returns the result for an expression whose diagnostics include an error. Errors that have the
// same summary and are about the same references count as one.
func resultOfFailedExpression(node *ExprOrBlockNode, diags hcl.Diagnostics) *expressionResult {
	var failures []*expressionResult
	var seen []string
	for _, diag := range diags {
		if diag.Severity != hcl.DiagError || len(failures) == maxErrorsPerExpression {
			continue
		}
		if strings.Contains(diag.Detail, "panic in function implementation") {
			return unknownResultWithReason(node, "a function call could not be evaluated")
		}
		identity := diag.Summary + referencesOfFailedExpression(diag)
		culprit := rangeOfFailedSubexpression(diag)
		followsFromEarlier := slices.ContainsFunc(failures, func(earlier *expressionResult) bool { return earlier.culprit.Overlaps(culprit) })
		if slices.Contains(seen, identity) || followsFromEarlier {
			continue
		}
		seen = append(seen, identity)
		// Copy the diagnostic, leaving out its EvalContext field. This result is cached, and the EvalContext would keep
		// all the variables of the expression in memory for as long as the cache entry exists.
		problem := &hcl.Diagnostic{Severity: diag.Severity, Summary: diag.Summary, Detail: diag.Detail, Subject: diag.Subject}
		failures = append(failures, &expressionResult{value: unknown, state: Failed, culprit: culprit, problem: problem})
	}
	failures[0].further = failures[1:]
	return failures[0]
}

func referencesOfFailedExpression(diag *hcl.Diagnostic) string {
	if diag.Expression == nil {
		return ""
	}
	var names []string
	for _, reference := range diag.Expression.Variables() {
		names = append(names, reference.RootName())
		names = append(names, addrs.NamesBeforeFirstIndex(reference[1:])...)
	}
	return strings.Join(names, ".")
}

// InconsistentConditional is the summary of HCL's error for a conditional whose two results have no common type.
const InconsistentConditional = "Inconsistent conditional result types"

// rangeOfFailedSubexpression returns the source range of the subexpression that caused an error, such as one function
// call. If all the arguments of a try() call failed, it returns the range of the failure in the last argument.
func rangeOfFailedSubexpression(diag *hcl.Diagnostic) hcl.Range {
	call, isCall := hcl.DiagnosticExtra[hclsyntax.FunctionCallDiagExtra](diag)
	var try *funcs.TryFunctionError
	switch {
	case isCall && errors.As(call.FunctionCallError(), &try):
		return rangeOfFailedSubexpression(try.Last)
	case diag.Context != nil && isCall, diag.Context != nil && diag.Summary == InconsistentConditional:
		return *diag.Context
	case diag.Subject != nil:
		return *diag.Subject
	}
	return hcl.Range{}
}

func failedResult(node *ExprOrBlockNode, summary, format string, args ...any) *expressionResult {
	return &expressionResult{value: unknown, state: Failed, problem: &hcl.Diagnostic{
		Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(format, args...), Subject: node.Expr.Range().Ptr(),
	}}
}
