package describe

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/edit"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
)

// addNextStepAndFix sets the advice on what the user should do about a finding. If the API stores the configured value
// in another notation, such as "TCP" for "tcp", it also suggests the fix of writing the API's notation.
// valueSourceRange is where the value is written, such as a variable's default. It is the zero range if the value is
// written in the resource's argument itself.
func (d *FindingBuilder) addNextStepAndFix(f *finding.Finding, v lostValueFormatter, valueSourceRange hcl.Range) {
	isSecret := v.exposure == redact.Sensitive || v.exposure == redact.Credential
	switch {
	case v.NextStep != "":
		f.NextStep = v.NextStep
	case len(v.Rivals) > 0:
		f.NextStep = "Let only one of the resources manage it, or have the other ignore it with ignore_changes."
	case v.Spelling != "" && isSecret:
		f.NextStep = "Write the value as it is stored, in the place that it comes from. `tfwitness fix` does not edit a value that may be a secret."
	case v.Spelling != "":
		f.NextStep = "Run `tfwitness fix` to write the value as it is stored."
		if v.Spelling == spelling.Order {
			f.NextStep = "If the order does not matter, run `tfwitness fix`. If it does, as for rules that apply in turn, yours is not the one in force."
		}
		fix := finding.SuggestedFix{Summary: "Write the value as it is stored", Safety: finding.SafeFix}
		if v.formatValueStoredInsteadOfConfigured(v.Stored).JSON != nil {
			fix.Edits = d.editsReplacingLiteral(cmp.Or(valueSourceRange, v.location.Range), v.Written, v.Stored)
		}
		f.Fixes = []finding.SuggestedFix{fix}
	}
}

// editsReplacingLiteral returns the text edits that replace the literal value written with the value stored. at is the
// source range of the literal, or of the argument that the literal is assigned to. It returns nil if no such literal is
// there, or if the file is generated or belongs to a downloaded module.
func (d *FindingBuilder) editsReplacingLiteral(at hcl.Range, written, stored cty.Value) []finding.TextEdit {
	source := d.Tree.Files[at.Filename]
	if source == nil || d.callOfDownloadedModuleContaining(at) != nil {
		return nil
	}
	if d.parsedFiles == nil {
		d.parsedFiles = map[string]*edit.File{}
	}
	if d.parsedFiles[at.Filename] == nil {
		d.parsedFiles[at.Filename], _ = edit.Parse(at.Filename, source.Bytes)
	}
	file := d.parsedFiles[at.Filename]
	if file == nil || file.HasGeneratedCodeNotice() {
		return nil
	}
	for _, node := range slices.Backward(file.SyntaxNodesContainingOffset(at.Start.Byte)) {
		if attribute, isAttribute := node.(*hclsyntax.Attribute); isAttribute {
			node = attribute.Expr
		}
		expr, isExpression := node.(hclsyntax.Expression)
		if !isExpression {
			continue
		}
		if value, isConstant := config.ConstantValue(expr); isConstant && compare.Equal(value, written) {
			if replacement, err := file.ReplaceValue(expr.Range(), stored); err == nil {
				return finding.ConvertToLineAndColumnEdits(file, []edit.Edit{replacement})
			}
		}
	}
	return nil
}
