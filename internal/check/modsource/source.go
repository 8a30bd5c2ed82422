// Package modsource works out the source and version that a module call asks for, tells whether `terraform init`
// installed that module, and can download the module if init did not.
package modsource

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// Source holds the source and version arguments of a module call. Address may hold a credential, so it must not be
// shown.
type Source struct {
	Address string
	// Version is the call's version constraint, or "" if it has none.
	Version string
}

// EvaluateSourceAndVersion evaluates the source and version arguments of a module call. It returns false if either
// cannot be known.
func EvaluateSourceAndVersion(constants *eval.ConstantEvaluator, parent *config.Module, call *config.ModuleCall) (Source, bool) {
	address, addressIsKnown := evaluateArgumentAsString(constants, parent, call.SourceExpr)
	version, versionIsKnown := evaluateArgumentAsString(constants, parent, call.VersionExpr)
	return Source{Address: address, Version: version}, addressIsKnown && versionIsKnown && address != ""
}

// evaluateArgumentAsString returns the value of an argument as a string, and whether that is known. An absent or null
// argument gives "".
func evaluateArgumentAsString(constants *eval.ConstantEvaluator, module *config.Module, expr hcl.Expression) (string, bool) {
	if expr == nil {
		return "", true
	}
	value, _ := constants.ValueOfExpression(module, expr).UnmarkDeep()
	value, err := convert.Convert(value, cty.String)
	if err != nil || !value.IsKnown() {
		return "", false
	}
	if value.IsNull() {
		return "", true
	}
	return value.AsString(), true
}
