package eval

import (
	"errors"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
)

var errNotNullable = errors.New("required variable may not be set to null")

// ConvertToVariableValue returns the value that a variable takes when it is given a value. It converts the value to the
// variable's type, and replaces null with the default if the variable is not nullable.
func ConvertToVariableValue(variable *config.Variable, given cty.Value) (cty.Value, error) {
	switch {
	case !given.IsNull() || variable.Nullable:
		return variable.ConvertToDeclaredType(given)
	case variable.Required():
		return cty.NilVal, errNotNullable
	}
	return variable.Default, nil
}

// DefaultValue returns the value of a variable that is not set. That is unknown for a required variable, and the
// default of a sensitive variable is hidden.
func DefaultValue(variable *Object) *Value { return NewValue(variableDefaultOrUnknown(variable)) }

func variableDefaultOrUnknown(object *Object) cty.Value {
	switch variable := object.Variable; {
	case variable.Required():
		return cty.DynamicVal
	case variable.Secret():
		return object.Module.program.hideSecret(variable.Default)
	default:
		return variable.Default
	}
}

// hideSecret keeps a secret value from being shown. When evaluating with real values it marks the value as secret,
// and in a search for faults it makes the value unknown.
func (p *Program) hideSecret(secret cty.Value) cty.Value {
	if p.isActual {
		return secret.Mark(funcs.Secret)
	}
	return funcs.ReplaceSecretWithUnknown(secret)
}
