package rules

import (
	"regexp"
	"strings"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

var unusedInput = Rule{
	Name:  finding.RuleUnusedInput,
	Doc:   "Nothing depends on a variable, or on an attribute that its type declares.",
	check: checkUnusedInput,
}

// admitsNoEffect matches a variable description which says that the variable has no direct effect, for example because
// it is deprecated and kept only for compatibility.
var admitsNoEffect = regexp.MustCompile(`(?i)deprecated|obsolete|unused|not used|no longer|no effect|ignored|compatibility|depends?[_ ]on|dependenc`)

// isDocumentedAsDeprecatedOrUnused reports whether a variable is marked as deprecated, or has a description which says
// that the variable has no effect.
func isDocumentedAsDeprecatedOrUnused(variable *config.Variable) bool {
	return variable.Deprecated || admitsNoEffect.MatchString(variable.Description)
}

func checkUnusedInput(target RuleTarget) []issue.Issue {
	variable := target.Space.InputForRootVariable(target.Object)
	if variable == nil || isDocumentedAsDeprecatedOrUnused(target.Object.Variable) {
		return nil
	}
	var issues []issue.Issue
	for _, in := range variable.SelfAndAllNestedInputs() {
		isDeclared := in.Parent == nil || in.Parent.Type.IsObjectType()
		// If a whole variable or object is unused, report only that, and skip the attributes inside it.
		parentIsUnused := in.Parent != nil && target.Usage.IsUnused(in.Parent)
		if !isDeclared || !target.Usage.IsUnused(in) || parentIsUnused {
			continue
		}
		found := newWarningAtSourceRange(
			finding.InputIgnored,
			target.Object,
			attributePathWithinVariable(in),
			target.Object.Range,
			target.addNonEmptyValueForInput(nil, in),
			in.Address()+" is never used",
			"A caller can set it, but no resource, output, provider or condition depends on it. Use it, or remove it.",
		)
		// An unused required attribute gets only the lowest severity, "note". Authors often make an object type match
		// another module's output, unused attributes included, so that a caller can pass that output directly.
		if in.Parent != nil && !in.IsOptionalAttribute() {
			found.DowngradeSeverityToNote(issue.RequiredAttribute)
		}
		issues = append(issues, found)
	}
	return issues
}

// attributePathWithinVariable returns the attributes that lead from a variable to an input, such as "match.port".
func attributePathWithinVariable(in *inputs.ModuleInput) string {
	_, path, _ := strings.Cut(strings.TrimPrefix(addrs.WithoutIndexesAndKeys(in.Address()), "var."), ".")
	return path
}
