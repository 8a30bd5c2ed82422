package remedy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/edit"
)

func (v *countToForEachConversion) editsConvertingFileToForEach(file *edit.File) []edit.Edit {
	var edits []edit.Edit
	for _, block := range file.Body.Blocks {
		// Skip moved, import and removed blocks. The resource addresses in them are not evaluated as references, so
		// they must not be rewritten.
		if !slices.Contains([]string{"moved", "import", "removed"}, block.Type) {
			inBlock, _ := v.editsConvertingBlockToForEach(file, block)
			edits = append(edits, inBlock...)
		}
	}
	return edits
}

// editsConvertingBlockToForEach returns the edits that one top-level block needs when some blocks are converted from
// count to for_each. It updates the block's references to the converted blocks. If the block is itself being converted,
// it also replaces the block's count and its uses of count.index. stillUsesIndex is true if a use of count.index
// remains.
func (v *countToForEachConversion) editsConvertingBlockToForEach(file *edit.File, block *hclsyntax.Block) (edits []edit.Edit, stillUsesIndex bool) {
	isConverted := v.blocks[blockAddress(block)] == block
	// handled holds the source ranges that have already been rewritten or must stay unchanged. Expressions inside these
	// ranges are skipped.
	var handled []hcl.Range
	replace := func(at hcl.Range, text string) {
		if text != file.SourceText(at) {
			edits = append(edits, file.ReplaceText(at, text))
		}
		handled = append(handled, at)
	}
	_ = hclsyntax.VisitAll(block.Body, func(node hclsyntax.Node) hcl.Diagnostics {
		if attribute, isAttribute := node.(*hclsyntax.Attribute); isAttribute {
			switch {
			case isConverted && attribute == block.Body.Attributes["count"]:
				replace(attribute.NameRange, "for_each")
				replace(attribute.Expr.Range(), v.sourceTextOfForEachArgument())
			case attribute.Name == "depends_on":
				handled = append(handled, attribute.SrcRange)
			}
		}
		expr, isExpression := node.(hclsyntax.Expression)
		if !isExpression || slices.ContainsFunc(handled, func(at hcl.Range) bool { return at.ContainsOffset(expr.Range().Start.Byte) }) {
			return nil
		}
		if at, text := v.rewriteExpressionToUseForEach(file, expr, isConverted); text != "" {
			replace(at, text)
		} else if isCountIndex(expr) {
			stillUsesIndex = true
		}
		return nil
	})
	return edits, stillUsesIndex
}

func isCountIndex(expr hclsyntax.Expression) bool {
	reference, isReference := expr.(*hclsyntax.ScopeTraversalExpr)
	return isReference && reference.Traversal.RootName() == "count"
}

// rewriteExpressionToUseForEach adapts one expression to the conversion from count to for_each. For example,
// var.names[count.index] becomes each.value. It returns the source range to replace, which may be only a part of the
// expression, and the new text. The text is "" if the expression needs no rewriting.
func (v *countToForEachConversion) rewriteExpressionToUseForEach(file *edit.File, expr hclsyntax.Expression, isInConvertedBlock bool) (at hcl.Range, text string) {
	var collection, index hclsyntax.Expression
	switch expr := expr.(type) {
	case *hclsyntax.IndexExpr:
		collection, index = expr.Collection, expr.Key
	case *hclsyntax.SplatExpr:
		if name := file.SourceText(expr.Source.Range()); v.blocks[name] != nil {
			attributes := strings.TrimPrefix(file.SourceText(expr.Range()), name+file.SourceText(expr.MarkerRange))
			return expr.Range(), fmt.Sprintf("[for item in %s : %s[%s]%s]", v.list, name, v.forEachKeyExpressionOfElement("item"), attributes)
		}
	case *hclsyntax.FunctionCallExpr:
		if expr.Name == "length" && len(expr.Args) == 1 && v.blocks[file.SourceText(expr.Args[0].Range())] != nil {
			// Keep a call such as length(aws_subnet.a) unchanged, because converting count to for_each does not change
			// the number of instances.
			return expr.Range(), file.SourceText(expr.Range())
		}
		if expr.Name == "element" && len(expr.Args) == 2 {
			collection, index = expr.Args[0], expr.Args[1]
		}
	case *hclsyntax.ScopeTraversalExpr:
		return v.rewriteReferenceToConvertedBlock(file, expr)
	}
	if collection == nil {
		return at, ""
	}
	name := file.SourceText(collection.Range())
	isOwnIndex := isInConvertedBlock && isCountIndex(index)
	_, isIndexed := expr.(*hclsyntax.IndexExpr)
	needsOwnIndex := isInConvertedBlock && strings.Contains(file.SourceText(index.Range()), "count.index")
	switch {
	case isOwnIndex && name == v.list:
		return expr.Range(), "each.value"
	case isOwnIndex && v.blocks[name] != nil:
		return expr.Range(), name + "[each.key]"
	case isIndexed && v.blocks[name] != nil && !needsOwnIndex:
		return expr.Range(), name + "[" + v.forEachKeyExpressionOfElement(v.list+"["+file.SourceText(index.Range())+"]") + "]"
	default:
		return at, ""
	}
}

// rewriteReferenceToConvertedBlock adapts a reference to a block that is being converted from count to for_each. A
// reference such as aws_subnet.a[0] is changed to select the same instance by its key. A reference to the whole block
// becomes a for expression that lists the instances in their original order.
func (v *countToForEachConversion) rewriteReferenceToConvertedBlock(file *edit.File, expr *hclsyntax.ScopeTraversalExpr) (at hcl.Range, text string) {
	reference := addrs.ParseRef(expr.Traversal)
	name := reference.ReferencedAddress()
	if v.blocks[name] == nil {
		return at, ""
	}
	if len(reference.Rest) > 0 {
		at = reference.Rest[0].SourceRange()
		return at, "[" + v.forEachKeyExpressionOfElement(v.list+file.SourceText(at)) + "]"
	}
	return expr.Range(), fmt.Sprintf("[for item in %s : %s[%s]]", v.list, name, v.forEachKeyExpressionOfElement("item"))
}

// forEachKeyExpressionOfElement takes the HCL source for one element of a list, such as "item", and returns the HCL
// source for that element's for_each key, such as "item.name".
func (v *countToForEachConversion) forEachKeyExpressionOfElement(elementExpression string) string {
	return strings.TrimSuffix(elementExpression+"."+v.keyAttribute, ".")
}

func (v *countToForEachConversion) sourceTextOfForEachArgument() string {
	if v.keyAttribute == "" {
		return "toset(" + v.list + ")"
	}
	return fmt.Sprintf("{ for item in %s : %s => item }", v.list, v.forEachKeyExpressionOfElement("item"))
}
