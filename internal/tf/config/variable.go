package config

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

var variableSchema = newBodySchema([]string{"description", "type", "default", "sensitive", "ephemeral", "nullable", "deprecated"}, "validation")

// Required says whether the variable has no default.
func (v *Variable) Required() bool { return v.Default == cty.NilVal }

// IsSensitiveOrEphemeral reports whether the variable is sensitive or ephemeral, so that Terraform does not show
// its value.
func (v *Variable) IsSensitiveOrEphemeral() bool { return v.Sensitive || v.Ephemeral }

// IsSensitiveOrEphemeral reports whether the output is sensitive or ephemeral, so that Terraform does not show
// its value.
func (o *Output) IsSensitiveOrEphemeral() bool { return o.Sensitive || o.Ephemeral }

// ConvertToDeclaredType fills in the defaults of optional attributes, and converts a value to the variable's type.
func (v *Variable) ConvertToDeclaredType(value cty.Value) (cty.Value, error) {
	return convertWithDefaults(value, v.Type, v.TypeDefaults)
}

// ConvertToDeclaredType fills in the defaults of optional attributes, and converts a value to the output's type.
func (o *Output) ConvertToDeclaredType(value cty.Value) (cty.Value, error) {
	return convertWithDefaults(value, o.Type, o.TypeDefaults)
}

func convertWithDefaults(value cty.Value, constraint cty.Type, defaults *typeexpr.Defaults) (cty.Value, error) {
	if defaults != nil && !value.IsNull() {
		value = defaults.Apply(value)
	}
	return convert.Convert(value, constraint)
}

func (d *moduleDecoder) decodeVariable(blocks blockWithOverrides) {
	content, _ := d.partialContent(blocks.mergedBody(), variableSchema)
	nullable, stated := evaluateConstantAs(expressionOrNil(content.Attributes["nullable"]), cty.Bool)
	variable := &Variable{
		Name:        blocks[0].Labels[0],
		Description: constantString(content.Attributes["description"]),
		TypeExpr:    expressionOrNil(content.Attributes["type"]),
		DefaultAttr: content.Attributes["default"],
		Deprecated:  content.Attributes["deprecated"] != nil,
		Sensitive:   isTrueOrNotConstant(content.Attributes["sensitive"]),
		Ephemeral:   isTrueOrNotConstant(content.Attributes["ephemeral"]),
		Nullable:    !stated || nullable.True(),
		Validations: d.decodeConditions(content.Blocks.OfType("validation")),
		DeclRange:   blocks[0].DefRange,
	}
	variable.Type, variable.TypeDefaults = d.typeConstraint(variable.TypeExpr)
	if variable.DefaultAttr != nil {
		d.decodeVariableDefault(variable, variable.DefaultAttr.Expr)
	}
	d.module.Variables[variable.Name] = variable
}

// shorthandTypes are the legacy type keywords of Terraform 0.11, where list and map had no element type. They may
// be written with or without quotes.
var shorthandTypes = map[string]cty.Type{
	"string": cty.String,
	"list":   cty.List(cty.DynamicPseudoType),
	"map":    cty.Map(cty.DynamicPseudoType),
}

// typeConstraint parses a `type` argument. If the argument is missing or invalid, it returns the type that allows
// any value.
func (d *moduleDecoder) typeConstraint(expr hcl.Expression) (cty.Type, *typeexpr.Defaults) {
	if expr == nil {
		return cty.DynamicPseudoType, nil
	}
	keyword := hcl.ExprAsKeyword(expr)
	if quoted, ok := evaluateConstantAs(expr, cty.String); ok {
		keyword = quoted.AsString()
	}
	if shorthand, ok := shorthandTypes[keyword]; ok {
		return shorthand, nil
	}
	constraint, defaults, diags := typeexpr.TypeConstraintWithDefaults(expr)
	d.diags = append(d.diags, diags...)
	if diags.HasErrors() {
		return cty.DynamicPseudoType, nil
	}
	return constraint, defaults
}

func (d *moduleDecoder) decodeVariableDefault(variable *Variable, expr hcl.Expression) {
	variable.Default = cty.DynamicVal
	value, diags := expr.Value(nil)
	d.diags = append(d.diags, diags...)
	if diags.HasErrors() {
		return
	}
	converted, err := variable.ConvertToDeclaredType(value)
	if err != nil {
		d.diags = append(d.diags, errorDiagnostics(expr.Range().Ptr(), "Invalid default value for variable",
			"This default value is not compatible with the variable's type constraint: %v.", err)...)
		return
	}
	variable.Default = converted
}
