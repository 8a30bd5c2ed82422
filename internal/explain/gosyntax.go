package explain

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// maxValue is the length of the longest logged value that is parsed. A longer one would be too long to print anyway.
const maxValue = 64 << 10

// parseGoSyntaxCtyValue parses a value that Terraform logged in Go syntax, such as cty.StringVal("a"). Any part that
// cannot be parsed, or that is marked as sensitive, becomes unknown.
func parseGoSyntaxCtyValue(text string) cty.Value {
	if text == "null" {
		return null
	}
	if len(text) > maxValue {
		return cty.DynamicVal
	}
	expr, err := parser.ParseExpr(text)
	if err != nil {
		return cty.DynamicVal
	}
	return ctyValueFromGoExpr(expr)
}

// null represents a null that was parsed from the log. Its type is arbitrary: a null just needs a concrete type to be
// encoded as JSON null.
var null = cty.NullVal(cty.EmptyObject)

func ctyValueFromGoExpr(expr ast.Expr) cty.Value {
	var argument ast.Expr
	if call, ok := expr.(*ast.CallExpr); ok && len(call.Args) == 1 {
		expr, argument = call.Fun, call.Args[0]
	}
	selector, ok := expr.(*ast.SelectorExpr)
	if !ok {
		return cty.DynamicVal
	}
	switch name := selector.Sel.Name; name {
	case "True", "False":
		return cty.BoolVal(name == "True")
	case "NullVal":
		return null
	case "StringVal":
		if text, ok := textOfGoLiteral(argument); ok {
			return cty.StringVal(text)
		}
	case "NumberIntVal", "NumberFloatVal", "MustParseNumberVal":
		text, _ := textOfGoLiteral(argument)
		// Accept only finite numbers in the range of a float64. A number with a huge exponent would take long to print,
		// and Terraform never logs such a number.
		if _, err := strconv.ParseFloat(text, 64); err == nil && !strings.ContainsAny(text, "iInN") {
			if number, err := cty.ParseNumberVal(text); err == nil {
				return number
			}
		}
	case "ListValEmpty", "SetValEmpty", "EmptyTupleVal":
		return cty.EmptyTupleVal
	case "MapValEmpty", "EmptyObjectVal":
		return cty.EmptyObjectVal
	case "ListVal", "SetVal", "TupleVal", "MapVal", "ObjectVal":
		if elements, ok := argument.(*ast.CompositeLit); ok {
			return ctyCollectionFromGoElements(elements.Elts)
		}
	}
	return cty.DynamicVal
}

func ctyCollectionFromGoElements(elements []ast.Expr) cty.Value {
	var list []cty.Value
	object := map[string]cty.Value{}
	for _, element := range elements {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			key, _ := textOfGoLiteral(pair.Key)
			object[key] = ctyValueFromGoExpr(pair.Value)
		} else {
			list = append(list, ctyValueFromGoExpr(element))
		}
	}
	if len(object) > 0 {
		return cty.ObjectVal(object)
	}
	return cty.TupleVal(list)
}

// textOfGoLiteral returns the value of a Go string or number literal, as text.
func textOfGoLiteral(expr ast.Expr) (string, bool) {
	switch expr := expr.(type) {
	case *ast.UnaryExpr:
		text, ok := textOfGoLiteral(expr.X)
		return expr.Op.String() + text, ok
	case *ast.BasicLit:
		if expr.Kind != token.STRING {
			return expr.Value, true
		}
		text, err := strconv.Unquote(expr.Value)
		return text, err == nil
	default:
		return "", false
	}
}

// cutOutsideQuotes is like strings.Cut, but ignores the separator inside double quotes.
func cutOutsideQuotes(text, separator string) (before, after string, found bool) {
	quoted := false
	for i := 0; i < len(text); i++ {
		switch {
		case quoted && text[i] == '\\':
			i++
		case text[i] == '"':
			quoted = !quoted
		case !quoted && strings.HasPrefix(text[i:], separator):
			return text[:i], text[i+len(separator):], true
		}
	}
	return text, "", false
}
