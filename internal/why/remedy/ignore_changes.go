package remedy

import (
	"errors"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/edit"
	"github.com/tfwitness/tfwitness/internal/why/cause"
	"github.com/tfwitness/tfwitness/internal/why/source"
)

// proposeIgnoreChangesForUnknownValues proposes adding an attribute to ignore_changes if the provider marks it as
// "known after apply" in every plan.
func (p *fixProposer) proposeIgnoreChangesForUnknownValues(c *cause.Cause) []*Fix {
	var fixes []*Fix
	for _, argument := range directlyChangedArguments(c) {
		if !argument.StandsForSeveral {
			fixes = append(fixes, p.newFixAddingToIgnoreChanges(c, argument))
		}
	}
	return fixes
}

// fallBackToIgnoreChangesIfUnfixable takes a fix that writes a remote object's value into the configuration, and
// normally returns it unchanged. If the configuration cannot express that value at all, it instead returns a fix that
// adds the argument to ignore_changes. It does not fall back to ignore_changes when the user could make the change by
// hand, as in a read-only file or a -var option.
func (p *fixProposer) fallBackToIgnoreChangesIfUnfixable(fix *Fix) *Fix {
	cannotBeWritten := errors.Is(fix.Obstacle, errCannotBeSet) || errors.Is(fix.Obstacle, edit.ErrCannotBeQuoted) || errors.Is(fix.Obstacle, errBlocksAreDynamic)
	// If no literal can be edited because the value is computed, fall back to ignore_changes only when the
	// configuration does not set the value. Ignoring a value that the user computes with an expression would hide later
	// changes of that expression's inputs.
	cannotBeWritten = cannotBeWritten || errors.Is(fix.Obstacle, errValueIsComputed) && fix.Resolves[0].Place.Written.IsNull()
	if !cannotBeWritten {
		return fix
	}
	if ignoring := p.newFixAddingToIgnoreChanges(fix.Cause, fix.Resolves[0]); ignoring.Obstacle == nil {
		return ignoring
	}
	return fix
}

func (p *fixProposer) newFixAddingToIgnoreChanges(c *cause.Cause, argument *cause.ChangedArgument) *Fix {
	fix := &Fix{Cause: c, Action: "add the argument to ignore_changes", Safety: finding.UnsafeFix, Resolves: []*cause.ChangedArgument{argument}}
	file, resource, err := p.findBlockInEditableFile(p.Current.BlockOfInstance(argument.Instance).Header)
	if err != nil {
		fix.Obstacle = err
		return fix
	}
	path := pathPrefixAllowedInIgnoreChanges(argument)
	isInsideCollection := len(path) < len(argument.Path) || source.IsKnownListTupleOrSet(argument.Have)
	switch {
	case isInsideCollection && !compare.IsNullOrZeroValue(argument.Place.Block.ValueOfArgumentOrBlockType(argument.Place.Name)):
		fix.Obstacle = errors.New("ignore_changes cannot name one element of a list or a set, and would also hide the elements that you wrote")
	case p.IsSecret(argument) && len(path) > 1:
		fix.Obstacle = errValueIsSecret
	default:
		// The attribute path that is added to ignore_changes may contain a map key that came from the API, and not from
		// the configuration. Mark the fix in that case, so that reports can redact its text.
		fix.WritesValueFromAPI = len(path) > argument.Place.SpelledSteps+1 || len(argument.Place.Keys) > 0
		fix.ExclusiveKey = "ignore_changes of " + argument.Instance.Addr.ResourceBlockAddress()
		fix.Edits, fix.Obstacle = editsAddingToIgnoreChanges(file, resource, formatPathAsHCLTraversal(path))
	}
	return fix
}

// pathPrefixAllowedInIgnoreChanges returns the longest prefix of an argument's attribute path that can be listed in
// ignore_changes. The prefix ends at the first set, because ignore_changes cannot refer to an element of a set.
func pathPrefixAllowedInIgnoreChanges(argument *cause.ChangedArgument) cty.Path {
	for length := range argument.Path {
		if compare.ValueAtPath(argument.Instance.PlannedValue(), argument.Path[:length]).Type().IsSetType() {
			return argument.Path[:length]
		}
	}
	return argument.Path
}

func formatPathAsHCLTraversal(path cty.Path) string {
	traversal := hcl.Traversal{hcl.TraverseRoot{Name: compare.StepKey(path[0]).AsString()}}
	for _, step := range path[1:] {
		if attribute, isAttribute := step.(cty.GetAttrStep); isAttribute && hclsyntax.ValidIdentifier(attribute.Name) {
			traversal = append(traversal, hcl.TraverseAttr{Name: attribute.Name})
		} else {
			traversal = append(traversal, hcl.TraverseIndex{Key: compare.StepKey(step)})
		}
	}
	return strings.TrimSpace(string(hclwrite.TokensForTraversal(traversal).Bytes()))
}

// editsAddingToIgnoreChanges returns the edits that add an attribute path to a resource's ignore_changes list. The
// edits also create the ignore_changes argument and the lifecycle block if the resource lacks them.
func editsAddingToIgnoreChanges(file *edit.File, resource *hclsyntax.Block, path string) ([]edit.Edit, error) {
	for _, block := range resource.Body.Blocks {
		if block.Type != "lifecycle" {
			continue
		}
		existing := block.Body.Attributes["ignore_changes"]
		if existing == nil {
			return file.AddArgument(block, "ignore_changes", "["+path+"]"), nil
		}
		if list, isList := existing.Expr.(*hclsyntax.TupleConsExpr); isList {
			return file.AddElements(list, path), nil
		}
		return nil, errors.New("the resource already ignores all changes")
	}
	return file.AddNestedBlock(resource, "lifecycle {\n  ignore_changes = ["+path+"]\n}"), nil
}
