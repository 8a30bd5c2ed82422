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

func (v *forEachConversion) editsInFile(file *edit.File) []edit.Edit {
	var edits []edit.Edit
	for _, block := range file.Body.Blocks {
		// These blocks name addresses, and do not evaluate them.
		if !slices.Contains([]string{"moved", "import", "removed"}, block.Type) {
			inBlock, _ := v.editsInBlock(file, block)
			edits = append(edits, inBlock...)
		}
	}
	return edits
}

// editsInBlock adapts one top-level block: its references to converted blocks, and, if it is converted itself, its count
// and its uses of count.index.
func (v *forEachConversion) editsInBlock(file *edit.File, block *hclsyntax.Block) (edits []edit.Edit, stillUsesIndex bool) {
	isConverted := v.blocks[blockAddress(block)] == block
	// handled holds the ranges in which nothing more must be rewritten.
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
				replace(attribute.Expr.Range(), v.forEachText())
			case attribute.Name == "depends_on":
				handled = append(handled, attribute.SrcRange)
			}
		}
		expr, isExpression := node.(hclsyntax.Expression)
		if !isExpression || slices.ContainsFunc(handled, func(at hcl.Range) bool { return at.ContainsOffset(expr.Range().Start.Byte) }) {
			return nil
		}
		if at, text := v.rewrittenExpression(file, expr, isConverted); text != "" {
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

// rewrittenExpression returns the text that has to stand in the place of an expression, or of its beginning. It returns ""
// if the expression stays as it is.
func (v *forEachConversion) rewrittenExpression(file *edit.File, expr hclsyntax.Expression, isInConvertedBlock bool) (at hcl.Range, text string) {
	var collection, index hclsyntax.Expression
	switch expr := expr.(type) {
	case *hclsyntax.IndexExpr:
		collection, index = expr.Collection, expr.Key
	case *hclsyntax.SplatExpr:
		if name := file.SourceText(expr.Source.Range()); v.blocks[name] != nil {
			attributes := strings.TrimPrefix(file.SourceText(expr.Range()), name+file.SourceText(expr.MarkerRange))
			return expr.Range(), fmt.Sprintf("[for item in %s : %s[%s]%s]", v.list, name, v.keyText("item"), attributes)
		}
	case *hclsyntax.FunctionCallExpr:
		if expr.Name == "length" && len(expr.Args) == 1 && v.blocks[file.SourceText(expr.Args[0].Range())] != nil {
			// The number of instances is the same under for_each.
			return expr.Range(), file.SourceText(expr.Range())
		}
		if expr.Name == "element" && len(expr.Args) == 2 {
			collection, index = expr.Args[0], expr.Args[1]
		}
	case *hclsyntax.ScopeTraversalExpr:
		return v.rewrittenReference(file, expr)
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
		return expr.Range(), name + "[" + v.keyText(v.list+"["+file.SourceText(index.Range())+"]") + "]"
	default:
		return at, ""
	}
}

// rewrittenReference rewrites a reference to a converted block so that it still picks the same instance, or still gives
// all instances in the order of the list.
func (v *forEachConversion) rewrittenReference(file *edit.File, expr *hclsyntax.ScopeTraversalExpr) (at hcl.Range, text string) {
	reference := addrs.ParseRef(expr.Traversal)
	name := reference.ReferencedAddress()
	if v.blocks[name] == nil {
		return at, ""
	}
	if len(reference.Rest) > 0 {
		at = reference.Rest[0].SourceRange()
		return at, "[" + v.keyText(v.list+file.SourceText(at)) + "]"
	}
	return expr.Range(), fmt.Sprintf("[for item in %s : %s[%s]]", v.list, name, v.keyText("item"))
}

// keyText returns the expression for the key of a list element, given the expression for the element.
func (v *forEachConversion) keyText(element string) string {
	return strings.TrimSuffix(element+"."+v.keyAttribute, ".")
}

func (v *forEachConversion) forEachText() string {
	if v.keyAttribute == "" {
		return "toset(" + v.list + ")"
	}
	return fmt.Sprintf("{ for item in %s : %s => item }", v.list, v.keyText("item"))
}
