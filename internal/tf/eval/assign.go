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

// VariableDefaultValue returns the value that a variable has when nothing sets it. The value is unknown for a required
// variable. The default of a sensitive or ephemeral variable is marked as secret or replaced with an unknown value, so
// that it is never shown.
func VariableDefaultValue(variable *Declaration) *HashedValue {
	return NewHashedValue(variableDefaultOrUnknown(variable))
}

func variableDefaultOrUnknown(declaration *Declaration) cty.Value {
	switch variable := declaration.Variable; {
	case variable.Required():
		return cty.DynamicVal
	case variable.IsSensitiveOrEphemeral():
		return declaration.Module.program.hideSecretValue(variable.Default)
	default:
		return variable.Default
	}
}

// hideSecretValue keeps a secret value from being shown in a report. When a module is evaluated with the user's
// own variable values, the secret gets a cty mark. When `tfwitness check` evaluates a module with variable values that
// it generated, the secret is replaced with an unknown value.
func (p *CompiledModuleTree) hideSecretValue(secret cty.Value) cty.Value {
	if p.isActual {
		return secret.Mark(funcs.Secret)
	}
	return funcs.ReplaceSecretWithUnknown(secret)
}
