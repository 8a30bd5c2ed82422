package eval

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
)

// ConstantEvaluator evaluates the expressions that are needed before the child modules can be loaded: the source and
// version arguments of module calls. Those may refer only to variables and local values.
type ConstantEvaluator struct {
	given     map[string]cty.Value
	functions map[string]function.Function
	// values holds each variable and local value that has been evaluated, or is being evaluated.
	values map[constantCacheKey]cty.Value
}

type constantCacheKey struct {
	module  *config.Module
	subject string
}

// NewConstantEvaluator returns an evaluator for the root module in the folder root, whose variables have the
// given assignments.
func NewConstantEvaluator(root string, assignments []config.VariableAssignment) *ConstantEvaluator {
	c := &ConstantEvaluator{
		given:     map[string]cty.Value{},
		functions: funcs.LanguageFunctions(root, funcs.EngineRelease{}),
		values:    map[constantCacheKey]cty.Value{},
	}
	for _, assignment := range assignments {
		c.given[assignment.Name] = assignment.Value
	}
	return c
}

// ValueOfExpression evaluates an expression in a module. The result is unknown if the expression fails, or if it depends on
// anything but variables and local values.
func (c *ConstantEvaluator) ValueOfExpression(module *config.Module, expr hcl.Expression) cty.Value {
	return EvaluateExpression(expr, c.functions, func(reference hcl.Traversal) ([]string, cty.Value) {
		ref := addrs.ParseRef(reference)
		key := constantCacheKey{module, ref.ReferencedAddress()}
		if _, known := c.values[key]; !known {
			// Store an unknown value first, so that a local value which refers to itself becomes unknown instead
			// of recursing forever.
			c.values[key] = cty.DynamicVal
			c.values[key] = c.referencedValue(module, ref)
		}
		return ref.Spelling, c.values[key]
	})
}

func (c *ConstantEvaluator) referencedValue(module *config.Module, ref addrs.Ref) cty.Value {
	local := module.Locals[ref.Name]
	variable := module.Variables[ref.Name]
	switch {
	case ref.Kind == addrs.Local && local != nil:
		return c.ValueOfExpression(module, local.Expr)
	case ref.Kind == addrs.Variable && variable != nil:
		return c.ValueOfVariable(module, variable)
	default:
		return cty.DynamicVal
	}
}

// ValueOfVariable returns the value of one of a module's variables, which may be unknown.
func (c *ConstantEvaluator) ValueOfVariable(module *config.Module, variable *config.Variable) cty.Value {
	given := variable.Default
	if assigned, isGiven := c.given[variable.Name]; isGiven && module.Call == nil {
		given = assigned
	}
	if module.Call != nil && module.Call.Arguments[variable.Name] != nil {
		given = c.ValueOfExpression(module.Parent, module.Call.Arguments[variable.Name].Expr)
	}
	if given == cty.NilVal {
		return cty.DynamicVal
	}
	value, err := ConvertToVariableValue(variable, given)
	if err != nil {
		return cty.DynamicVal
	}
	return value
}
