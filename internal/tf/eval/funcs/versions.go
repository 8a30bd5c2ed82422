package funcs

import (
	"errors"
	"slices"

	"github.com/hashicorp/go-version"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// Engine is the engine whose functions are wanted. The zero value has the newest behaviour.
type Engine struct {
	Dialect config.Dialect
	// Version returns a version such as "1.9.1", or "" if it is not known. It may be nil. It is
	// called only when a result depends on it, since the answer may take running the engine.
	Version func() string
}

// firstToAcceptNulls holds the first releases built with go-cty 1.18.1, in which contains takes a
// null value and merge takes null objects.
var firstToAcceptNulls = map[config.Dialect]*version.Version{
	config.Terraform: version.Must(version.NewVersion("1.16.0")),
	config.OpenTofu:  version.Must(version.NewVersion("1.13.0")),
}

func (e Engine) refusesNulls() bool {
	if e.Version == nil {
		return false
	}
	installed, err := version.NewVersion(e.Version())
	return err == nil && installed.Core().LessThan(firstToAcceptNulls[e.Dialect])
}

// restrict makes the functions of a table fail where the engine's do.
func (e Engine) restrict(table map[string]function.Function) {
	table["contains"] = checked(table["contains"], func(args []cty.Value) error {
		if !args[0].IsNull() && args[1].IsNull() && e.refusesNulls() {
			return function.NewArgErrorf(1, "argument must not be null")
		}
		return nil
	})
	table["merge"] = checked(table["merge"], func(args []cty.Value) error {
		if areNullObjectsOfOneType(args) && e.refusesNulls() {
			return errors.New("every argument is a null object, which merge accepts only from Terraform 1.16 and OpenTofu 1.13")
		}
		return nil
	})
}

func areNullObjectsOfOneType(args []cty.Value) bool {
	if len(args) == 0 || !args[0].Type().IsObjectType() || len(args[0].Type().AttributeTypes()) == 0 {
		return false
	}
	return !slices.ContainsFunc(args, func(arg cty.Value) bool { return !arg.IsNull() || !arg.Type().Equals(args[0].Type()) })
}
