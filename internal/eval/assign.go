package eval

import (
	"errors"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/config"
)

var errNotNullable = errors.New("required variable may not be set to null")

// Assign gives the value that a variable takes when it is set to the given one.
func Assign(variable *config.Variable, given cty.Value) (cty.Value, error) {
	switch {
	case !given.IsNull() || variable.Nullable:
		return variable.Convert(given)
	case variable.Required():
		return cty.NilVal, errNotNullable
	}
	return variable.Default, nil
}
