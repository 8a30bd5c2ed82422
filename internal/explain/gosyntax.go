package explain

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// maxValue bounds the text of a value that is worth parsing. A longer one is too long to print.
const maxValue = 64 << 10

// parseValue reads a value that the engine printed in Go syntax, such as cty.StringVal("a").
// Whatever cannot be read, or bears a mark such as sensitive, is unknown.
func parseValue(text string) cty.Value {
	if text == "null" {
		return null()
	}
	if len(text) > maxValue {
		return cty.DynamicVal
	}
	expr, err := parser.ParseExpr(text)
	if err != nil {
		return cty.DynamicVal
	}
	return valueOf(expr)
}

// null has a type, without which it would not encode as plain JSON. Which one does not matter.
func null() cty.Value {
	return cty.NullVal(cty.EmptyObject)
}

func valueOf(expr ast.Expr) cty.Value {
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
		return null()
	case "StringVal":
		if text, ok := literal(argument); ok {
			return cty.StringVal(text)
		}
	case "NumberIntVal", "NumberFloatVal", "MustParseNumberVal":
		text, _ := literal(argument)
		// A huge exponent would take long to print, and no engine writes one.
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
			return collectionOf(elements.Elts)
		}
	}
	return cty.DynamicVal
}

func collectionOf(elements []ast.Expr) cty.Value {
	var list []cty.Value
	object := map[string]cty.Value{}
	for _, element := range elements {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			key, _ := literal(pair.Key)
			object[key] = valueOf(pair.Value)
		} else {
			list = append(list, valueOf(element))
		}
	}
	if len(object) > 0 {
		return cty.ObjectVal(object)
	}
	return cty.TupleVal(list)
}

// literal returns the text of a string or a number.
func literal(expr ast.Expr) (string, bool) {
	switch expr := expr.(type) {
	case *ast.UnaryExpr:
		text, ok := literal(expr.X)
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

// cutOutsideQuotes is strings.Cut for a separator that a quoted string may contain too.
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
