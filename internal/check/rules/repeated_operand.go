package rules

import (
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// repeatedOperand finds an operand that was copied and not adapted, so that another input is never looked at.
var repeatedOperand = Rule{
	Name:     finding.RuleRepeatedOperand,
	Doc:      "An expression has the same operand twice, as in `a && a`, where the second was probably meant to be another.",
	rootOnly: true,
	check:    checkRepeatedOperands,
}

// functionsThatGainNothingFromRepeats lists the functions for which a second, equal argument can make no difference.
var functionsThatGainNothingFromRepeats = []string{"coalesce", "coalescelist", "try", "min", "max", "setunion", "setintersection"}

func checkRepeatedOperands(target RuleTarget) (issues []issue.Issue) {
	nodes := slices.Concat(slices.Collect(target.Object.AllArgumentsAndNestedBlocks()), target.Object.Conditions)
	for i, node := range nodes {
		repeated := findRepeatedOperand(target, node)
		if repeated == nil {
			continue
		}
		set, _ := target.Coverage.FirstInputsThatReachedArgument(node)
		found := newWarningAtArgumentOrBlock(
			finding.InputIgnored, node, set, "An expression has the same operand twice",
			"The second one cannot change the result. Most likely it was copied from the first, and was meant to read something else.",
		)
		found.Range = repeated.Range()
		found.Label = "repeated operand"
		if node.Role == eval.Condition {
			// A condition has no path, so its position tells it from the declaration's other conditions.
			found.Label += " in condition " + strconv.Itoa(len(target.Object.Conditions)-len(nodes)+i)
		}
		issues = append(issues, found)
	}
	return issues
}

// findRepeatedOperand returns the first operand in a node's expression that repeats an earlier operand of the same
// operation, or nil. An operand without a reference does not count, because it may be a call such as uuid().
func findRepeatedOperand(target RuleTarget, node *eval.ExprOrBlockNode) (repeated hclsyntax.Expression) {
	if node.Expr == nil {
		return nil
	}
	_ = hclsyntax.VisitAll(node.Expr, func(part hclsyntax.Node) hcl.Diagnostics {
		var seen []string
		for _, operand := range operandsThatShouldDiffer(part) {
			text := target.Tree.SourceWithoutFormatting(config.WithoutParentheses(operand).Range())
			if repeated == nil && slices.Contains(seen, text) && len(operand.Variables()) > 0 {
				repeated = operand
			}
			seen = append(seen, text)
		}
		return nil
	})
	return repeated
}

func operandsThatShouldDiffer(part hclsyntax.Node) []hclsyntax.Expression {
	switch part := part.(type) {
	case *hclsyntax.BinaryOpExpr:
		if part.Op == hclsyntax.OpLogicalAnd || part.Op == hclsyntax.OpLogicalOr {
			return operandsOfChain(part, part.Op)
		}
		if isComparison := part.Op.Type == cty.Bool; isComparison {
			return []hclsyntax.Expression{part.LHS, part.RHS}
		}
	case *hclsyntax.ConditionalExpr:
		// Authors write `unknown ? x : x` on purpose, to make x wait for something. Such a condition reads no variable.
		readsVariable := slices.ContainsFunc(part.Condition.Variables(), func(reference hcl.Traversal) bool { return reference.RootName() == "var" })
		if readsVariable {
			return []hclsyntax.Expression{part.TrueResult, part.FalseResult}
		}
	case *hclsyntax.FunctionCallExpr:
		if slices.Contains(functionsThatGainNothingFromRepeats, part.Name) {
			return part.Args
		}
		isOfList := (part.Name == "anytrue" || part.Name == "alltrue") && len(part.Args) == 1
		if isOfList {
			if list, isLiteral := part.Args[0].(*hclsyntax.TupleConsExpr); isLiteral {
				return list.Exprs
			}
		}
	}
	return nil
}

// operandsOfChain returns a, b and c for an expression such as `a || (b || c)`.
func operandsOfChain(expr hclsyntax.Expression, operation *hclsyntax.Operation) []hclsyntax.Expression {
	if link, isBinary := config.WithoutParentheses(expr).(*hclsyntax.BinaryOpExpr); isBinary && link.Op == operation {
		return slices.Concat(operandsOfChain(link.LHS, operation), operandsOfChain(link.RHS, operation))
	}
	return []hclsyntax.Expression{expr}
}
