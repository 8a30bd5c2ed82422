package eval

import (
	"errors"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
)

var errNotNullable = errors.New("required variable may not be set to null")

// Assign returns the value that a variable takes when it is set to the given one.
func Assign(variable *config.Variable, given cty.Value) (cty.Value, error) {
	switch {
	case !given.IsNull() || variable.Nullable:
		return variable.Convert(given)
	case variable.Required():
		return cty.NilVal, errNotNullable
	}
	return variable.Default, nil
}

// Defaults is the inputs of a module that is given none. A required or a secret value is unknown.
func Defaults(variable *Object) *Value { return NewValue(defaultOf(variable)) }

func defaultOf(object *Object) cty.Value {
	switch variable := object.Variable; {
	case variable.Required():
		return cty.DynamicVal
	case variable.Secret():
		return object.Module.program.hide(variable.Default)
	default:
		return variable.Default
	}
}

// hide keeps a secret from being shown. It marks an actual value, and makes any other unknown.
func (p *Program) hide(secret cty.Value) cty.Value {
	if p.isActual {
		return secret.Mark(funcs.Secret)
	}
	return funcs.Conceal(secret)
}
