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
)

// addNextStepAndFix gives a finding the advice that is particular to it. A value that is only spelled differently also gets
// its fix. supply is where the value is written, and is the zero range if that is the argument itself.
func (d *FindingBuilder) addNextStepAndFix(f *finding.Finding, v lostValueFormatter, supply hcl.Range) {
	isSecret := v.exposure == redact.Sensitive || v.exposure == redact.Credential
	switch {
	case len(v.Rivals) > 0:
		f.NextStep = "Let only one of the resources manage it, or have the other ignore it with ignore_changes."
	case v.Spelling != "" && isSecret:
		f.NextStep = "Change the spelling where you keep the secret."
	case v.Spelling != "":
		f.NextStep = "Run `tfwitness fix` to write the value as it is stored."
		fix := finding.SuggestedFix{Summary: "Write the value as it is stored", Safety: finding.SafeFix}
		if v.formatValueStoredInsteadOfConfigured(v.Stored).JSON != nil {
			fix.Edits = d.editsReplacingLiteral(cmp.Or(supply, v.location.Range), v.Written, v.Stored)
		}
		f.Fixes = []finding.SuggestedFix{fix}
	}
}

// editsReplacingLiteral returns the edits that change a literal in one of the user's own configuration files. at is the
// range of the literal, or of the argument that has it as its value. It returns none if there is no such literal.
func (d *FindingBuilder) editsReplacingLiteral(at hcl.Range, written, stored cty.Value) []finding.TextEdit {
	source := d.Tree.Files[at.Filename]
	if source == nil || d.moduleCallThatDownloadedFile(at) != nil {
		return nil
	}
	if d.parsedFiles == nil {
		d.parsedFiles = map[string]*edit.File{}
	}
	if d.parsedFiles[at.Filename] == nil {
		d.parsedFiles[at.Filename], _ = edit.Parse(at.Filename, source.Bytes)
	}
	file := d.parsedFiles[at.Filename]
	if file == nil || file.IsGenerated() {
		return nil
	}
	for _, node := range slices.Backward(file.NodesAround(at.Start.Byte)) {
		if attribute, isAttribute := node.(*hclsyntax.Attribute); isAttribute {
			node = attribute.Expr
		}
		expr, isExpression := node.(hclsyntax.Expression)
		if !isExpression {
			continue
		}
		if value, isConstant := config.ConstantValue(expr); isConstant && compare.Equal(value, written) {
			if replacement, err := file.ReplaceValue(expr.Range(), stored); err == nil {
				return finding.TextEditsIn(file, []edit.Edit{replacement})
			}
		}
	}
	return nil
}
