package config

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// ParseTemplate parses a string template, and refuses one that is nested deeper than MaxNesting.
func ParseTemplate(text []byte, name string, start hcl.Pos) (hclsyntax.Expression, hcl.Diagnostics) {
	if diags := checkNestingDepth(name, text); diags != nil {
		return nil, diags
	}
	return hclsyntax.ParseTemplate(text, name, start)
}

// ToNativeSyntax converts an expression from a .tf.json file into the equivalent native HCL syntax tree, so that
// callers need to analyse only one syntax. A native expression is returned as it is.
func ToNativeSyntax(expr hcl.Expression) (hclsyntax.Expression, hcl.Diagnostics) {
	if native, ok := expr.(hclsyntax.Expression); ok {
		return native, nil
	}
	at := expr.Range()
	var diags hcl.Diagnostics
	convert := func(part hcl.Expression) hclsyntax.Expression {
		native, more := ToNativeSyntax(part)
		diags = append(diags, more...)
		return native
	}
	if items, notList := hcl.ExprList(expr); notList == nil {
		tuple := &hclsyntax.TupleConsExpr{SrcRange: at, OpenRange: expr.StartRange()}
		for _, item := range items {
			tuple.Exprs = append(tuple.Exprs, convert(item))
		}
		return tuple, diags
	}
	if pairs, notMap := hcl.ExprMap(expr); notMap == nil {
		object := &hclsyntax.ObjectConsExpr{SrcRange: at, OpenRange: expr.StartRange()}
		for _, pair := range pairs {
			object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: convert(pair.Key), ValueExpr: convert(pair.Value)})
		}
		return object, diags
	}
	// Get the raw text of the JSON string. When a JSON expression is evaluated with a nil context, HCL leaves any
	// ${...} in the string unevaluated.
	value, diags := expr.Value(nil)
	if value.Type() == cty.String && value.IsKnown() && !value.IsNull() {
		afterQuote := hcl.Pos{Line: at.Start.Line, Column: at.Start.Column + 1, Byte: at.Start.Byte + 1}
		template, diags := ParseTemplate([]byte(value.AsString()), at.Filename, afterQuote)
		if diags.HasErrors() {
			return &hclsyntax.LiteralValueExpr{Val: cty.DynamicVal, SrcRange: at}, diags
		}
		return template, nil
	}
	return &hclsyntax.LiteralValueExpr{Val: value, SrcRange: at}, diags
}
