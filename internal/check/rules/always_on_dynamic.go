package rules

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

var alwaysOnDynamic = Rule{
	Name:  finding.RuleAlwaysOnDynamic,
	Doc:   "A dynamic block has a condition that cannot switch it off, as in `var.on ? [1] : [0]`.",
	check: applyCheckToEachArgumentAndBlock(checkDynamicBlockAlwaysGenerated),
}

func checkDynamicBlockAlwaysGenerated(target RuleTarget, node *eval.ExprOrBlockNode) []issue.Issue {
	if node.Role != eval.DynamicBlock {
		return nil
	}
	if referencesDynamicBlockIterator(node, node.Children) || !isConditionalForEachNeverEmpty(possibleForEachValues(node.Expr, target.Object.Module)) {
		return checkBlockStaysOnWithBlankElement(target, node)
	}
	found := newWarningAtArgumentOrBlock(finding.AlwaysOnDynamic, node, findInputsThatMakeForEachElementFalsy(target, node),
		"No input can switch off the "+node.Path+" block",
		fmt.Sprintf("A dynamic block is repeated once for each element of for_each, whatever the element is. "+
			"This for_each is never empty, so the %s block is always there. Make it [] when the block should be left out.", node.Name))
	found.Severity = finding.Error
	return []issue.Issue{found}
}

// checkBlockStaysOnWithBlankElement finds the same mistake by evaluation, so it does not matter how the list is built. It
// reports a block that some inputs give a single blank element, such as false or null, and that no inputs leave out.
func checkBlockStaysOnWithBlankElement(target RuleTarget, block *eval.ExprOrBlockNode) []issue.Issue {
	seed, reached := target.Coverage.FirstInputsThatReachedArgument(block)
	whenOff, canBeOff := target.Coverage.SmallestInputsThatSetOrUnsetArgument(block, eval.Absent)
	canBeOff = canBeOff && !slices.ContainsFunc(whenOff, (*inputs.InputValueChoice).IsNullThatModuleNeverChecksFor)
	reads := target.Space.DependenciesOfExpression(block).InputsRead()
	if !reached || canBeOff || len(reads) == 0 || slices.ContainsFunc(reads, (*inputs.ModuleInput).TypeContainsDynamicType) {
		return nil
	}
	// Content that reads the element may be meant to be there always, and to work with a blank element too.
	if referencesDynamicBlockIterator(block, block.Children) && !hasEmptyCollectionLiteral(block.Expr) {
		return nil
	}
	failsInside := func(found issue.Issue) bool {
		return found.Node == block || slices.Contains(slices.Collect(block.Descendants), found.Node)
	}
	sets, isExhaustive := target.Space.AllInputCombinationsAffectingArgument(seed, block, nil)
	if !isExhaustive || target.isAlreadyReported(failsInside) {
		return nil
	}
	var withBlankElement []inputs.InputSet
	for _, set := range sets {
		result := target.Prober.Evaluate(set)
		if target.Prober.ReachedAttemptLimit() || failedValidationReadsUnrelatedInput(target, block, result) {
			return nil
		}
		for _, visit := range result.ResultsPerInstanceOf(block) {
			if visit.State == eval.Absent || visit.State == eval.Unknown {
				return nil
			}
			if holdsOnlyOneFalsyElement(visit.Value.Value) {
				withBlankElement = append(withBlankElement, set)
			}
		}
	}
	if len(withBlankElement) == 0 {
		return nil
	}
	return []issue.Issue{newWarningAtArgumentOrBlock(
		finding.AlwaysOnDynamic, block, withBlankElement[0], "No input can switch off the "+block.Path+" block",
		fmt.Sprintf("A dynamic block is repeated once for each element of for_each, even if the element is false, null or empty. "+
			"This for_each has an element under every combination of its inputs, so the %s block is always there. "+
			"Make it [] where the block should be left out.", block.Name),
	)}
}

func hasEmptyCollectionLiteral(expr hclsyntax.Expression) (found bool) {
	_ = hclsyntax.VisitAll(expr, func(part hclsyntax.Node) hcl.Diagnostics {
		if list, isList := part.(*hclsyntax.TupleConsExpr); isList && len(list.Exprs) == 0 {
			found = true
		}
		return nil
	})
	return found
}

// isConditionalForEachNeverEmpty reports whether a dynamic block's conditional for_each looks like a failed attempt to
// make the block optional. It takes the possible results of the conditional, and returns true for these two patterns:
//
//   - All the results are non-empty and have the same length, as in `var.on ? ["a"] : ["b"]`.
//   - All the results are non-empty, and one seems meant to say "off", as [0] does in `var.on ? [1, 2] : [0]`.
func isConditionalForEachNeverEmpty(branches []possibleForEachValue) bool {
	if len(branches) < 2 || slices.ContainsFunc(branches, isEmptyOrOfUnknownLength) {
		return false
	}
	lengthsDiffer := slices.ContainsFunc(branches, func(b possibleForEachValue) bool { return b.length != branches[0].length })
	return !lengthsDiffer || slices.ContainsFunc(branches, forEachValueIsSingleFalsyElement)
}

// findInputsThatMakeForEachElementFalsy returns variable values under which a dynamic block's for_each is a value such
// as [0] or [false], which the author probably expected to turn the block off. If there are no such values, it returns
// any variable values under which the for_each is evaluated.
func findInputsThatMakeForEachElementFalsy(target RuleTarget, block *eval.ExprOrBlockNode) inputs.InputSet {
	isOff := func(set inputs.InputSet) bool {
		return slices.ContainsFunc(target.Prober.Evaluate(set).Visits, func(visit eval.ExprOrBlockResult) bool {
			return visit.Node == block && holdsOnlyOneFalsyElement(visit.Value.Value)
		})
	}
	seed, _ := target.Coverage.FirstInputsThatReachedArgument(block)
	for set := range seed.CopiesWithUpToTwoChoicesAdded(target.Space.InputValuesToTryForArgument(block)) {
		if target.Prober.ReachedAttemptLimit() {
			break
		}
		if isOff(set) {
			return target.Prober.MinimiseInputSet(set, isOff)
		}
	}
	return seed
}

// referencesDynamicBlockIterator reports whether any of the arguments and blocks, at any depth, refers to the iterator
// of the given dynamic block.
func referencesDynamicBlockIterator(block *eval.ExprOrBlockNode, nodes []*eval.ExprOrBlockNode) bool {
	return slices.ContainsFunc(nodes, func(node *eval.ExprOrBlockNode) bool {
		isIterator := func(reference hcl.Traversal) bool { return node.NodeDefiningIterator(reference.RootName()) == block }
		return slices.ContainsFunc(node.References(), isIterator) || referencesDynamicBlockIterator(block, node.Children)
	})
}

// possibleForEachValue is one collection that a for_each expression can evaluate to, such as one side of a conditional.
// The field length holds the number of elements, or 0 if that number cannot be told from the source.
type possibleForEachValue struct {
	length int
	value  cty.Value
}

func isEmptyOrOfUnknownLength(forEachValue possibleForEachValue) bool {
	return forEachValue.length == 0
}
func forEachValueIsSingleFalsyElement(forEachValue possibleForEachValue) bool {
	return holdsOnlyOneFalsyElement(forEachValue.value)
}

// maxBranches limits how many possible values are collected for one for_each expression. There can be very many when
// conditionals refer to local values that hold further conditionals.
const maxBranches = 64

func possibleForEachValues(expr hclsyntax.Expression, module *eval.Module) []possibleForEachValue {
	switch expr := expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		return possibleForEachValues(expr.Expression, module)
	case *hclsyntax.TemplateWrapExpr:
		return possibleForEachValues(expr.Wrapped, module)
	case *hclsyntax.ConditionalExpr:
		if branches := possibleForEachValues(expr.TrueResult, module); len(branches) < maxBranches && !slices.ContainsFunc(branches, isEmptyOrOfUnknownLength) {
			return append(branches, possibleForEachValues(expr.FalseResult, module)...)
		}
	case *hclsyntax.FunctionCallExpr:
		if slices.Contains([]string{"toset", "tolist", "tomap", "distinct", "sort", "reverse", "concat"}, expr.Name) && len(expr.Args) == 1 {
			return possibleForEachValues(expr.Args[0], module)
		}
	case *hclsyntax.ForExpr:
		if expr.CondExpr == nil {
			return possibleForEachValues(expr.CollExpr, module)
		}
	case *hclsyntax.ScopeTraversalExpr:
		if local, ref := module.ResolveReference(expr.Traversal); local != nil && local.Kind == eval.Local && len(ref.Rest) == 0 {
			return possibleForEachValues(local.Nodes[0].Expr, module)
		}
	case *hclsyntax.ObjectConsExpr:
		return []possibleForEachValue{{length: len(expr.Items), value: cty.DynamicVal}}
	case *hclsyntax.TupleConsExpr:
		value, _ := expr.Value(nil)
		if len(expr.Exprs) == 1 && isConditionalOrBoolVariable(expr.Exprs[0], module) {
			// A list such as [var.on ? 1 : 0] or [var.on] has one element whether var.on is true or false. It is
			// therefore treated like a conditional with two results, each of length 1.
			return []possibleForEachValue{{1, value}, {1, value}}
		}
		return []possibleForEachValue{{len(expr.Exprs), value}}
	}
	return []possibleForEachValue{{}}
}

func isConditionalOrBoolVariable(expr hclsyntax.Expression, module *eval.Module) bool {
	switch expr := expr.(type) {
	case *hclsyntax.ConditionalExpr:
		return true
	case *hclsyntax.ScopeTraversalExpr:
		object, _ := module.ResolveReference(expr.Traversal)
		return object != nil && object.Kind == eval.Variable && object.Variable.Type == cty.Bool
	}
	return false
}

// holdsOnlyOneFalsyElement reports whether a collection's only element is 0, false, null or empty, which suggests that
// its author meant it to switch a block off.
func holdsOnlyOneFalsyElement(collection cty.Value) bool {
	if !collection.IsWhollyKnown() || collection.IsNull() || !collection.CanIterateElements() || collection.LengthInt() != 1 {
		return false
	}
	element := collection.AsValueSlice()[0]
	isOffAsText := element.RawEquals(cty.StringVal("0")) || element.RawEquals(cty.StringVal("false"))
	return compare.IsNullOrZeroValue(element) || isOffAsText
}
