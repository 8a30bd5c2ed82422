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

// proposeIgnoringUnknownValues lists in ignore_changes the attributes that a provider plans as unknown in every plan.
func (p *fixProposer) proposeIgnoringUnknownValues(c *cause.Cause) []*Fix {
	var fixes []*Fix
	for _, argument := range directlyChangedArguments(c) {
		if !argument.StandsForSeveral {
			fixes = append(fixes, p.newFixIgnoringChanges(c, argument))
		}
	}
	return fixes
}

// orIgnoreChanges returns a fix that writes a stored value. If no edit could ever write that value, it returns a fix that
// ignores the argument instead. A value in a file that tfwitness may not edit, or in an option, is left to the user.
func (p *fixProposer) orIgnoreChanges(fix *Fix) *Fix {
	cannotBeWritten := errors.Is(fix.Obstacle, errCannotBeSet) || errors.Is(fix.Obstacle, edit.ErrCannotBeQuoted) || errors.Is(fix.Obstacle, errBlocksAreDynamic)
	// An argument that the user computes would stop following its inputs, so only one that the user does not write is
	// ignored.
	cannotBeWritten = cannotBeWritten || errors.Is(fix.Obstacle, errValueIsComputed) && fix.Resolves[0].Place.Written.IsNull()
	if !cannotBeWritten {
		return fix
	}
	if ignoring := p.newFixIgnoringChanges(fix.Cause, fix.Resolves[0]); ignoring.Obstacle == nil {
		return ignoring
	}
	return fix
}

func (p *fixProposer) newFixIgnoringChanges(c *cause.Cause, argument *cause.ChangedArgument) *Fix {
	fix := &Fix{Cause: c, Action: "add the argument to ignore_changes", Safety: finding.UnsafeFix, Resolves: []*cause.ChangedArgument{argument}}
	file, resource, err := p.editableBlock(p.Current.BlockOfInstance(argument.Instance).Header)
	if err != nil {
		fix.Obstacle = err
		return fix
	}
	path := ignorablePath(argument)
	isInsideCollection := len(path) < len(argument.Path) || source.IsKnownListTupleOrSet(argument.Have)
	switch {
	case isInsideCollection && !compare.IsNullOrZeroValue(argument.Place.Block.ValueOfArgumentOrBlockType(argument.Place.Name)):
		fix.Obstacle = errors.New("ignore_changes cannot name one element of a list or a set, and would also hide the elements that you wrote")
	case p.IsSecret(argument) && len(path) > 1:
		fix.Obstacle = errValueIsSecret
	default:
		// The path may hold a map key that the API chose.
		fix.WritesValueFromAPI = len(path) > argument.Place.SpelledSteps+1 || len(argument.Place.Keys) > 0
		fix.ExclusiveKey = "ignore_changes of " + argument.Instance.Addr.ResourceBlockAddress()
		fix.Edits, fix.Obstacle = editsAddingToIgnoreChanges(file, resource, traversalText(path))
	}
	return fix
}

// ignorablePath returns as much of an argument's path as ignore_changes can name. It cannot name an element of a set.
func ignorablePath(argument *cause.ChangedArgument) cty.Path {
	for length := range argument.Path {
		if compare.ValueAtPath(argument.Instance.PlannedValue(), argument.Path[:length]).Type().IsSetType() {
			return argument.Path[:length]
		}
	}
	return argument.Path
}

func traversalText(path cty.Path) string {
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

// editsAddingToIgnoreChanges extends the ignore_changes of a resource, and adds what is missing of its lifecycle block.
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
