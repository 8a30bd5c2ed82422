// Package modsource works out which module a call asks for, tells whether init installed that one,
// and downloads one that is not installed.
package modsource

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// Source is the source and version arguments of a module call. Address may hold a credential, so it is not for showing.
type Source struct {
	Address string
	// Version is a constraint, or "".
	Version string
}

// Resolve returns what a call asks for, if that can be known.
func Resolve(constants *eval.Constants, parent *config.Module, call *config.Call) (Source, bool) {
	address, addressIsKnown := textOf(constants, parent, call.SourceExpr)
	version, versionIsKnown := textOf(constants, parent, call.VersionExpr)
	return Source{Address: address, Version: version}, addressIsKnown && versionIsKnown && address != ""
}

// textOf returns "" for an argument that is absent or null.
func textOf(constants *eval.Constants, module *config.Module, expr hcl.Expression) (string, bool) {
	if expr == nil {
		return "", true
	}
	value, _ := constants.Value(module, expr).UnmarkDeep()
	value, err := convert.Convert(value, cty.String)
	if err != nil || !value.IsKnown() {
		return "", false
	}
	if value.IsNull() {
		return "", true
	}
	return value.AsString(), true
}
