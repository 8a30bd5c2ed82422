// Package modsource works out which module a call asks for, tells whether init installed that one,
// and downloads one that is not installed.
//
// It may import base and the tf packages.
package modsource

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
)

// Source is the source and version arguments of a module call. Address may hold a credential, so it is not for showing.
type Source struct {
	Address string
	// Version is a constraint, or "".
	Version string
}

// Resolver evaluates the source and version arguments of the calls in one module tree. The engines
// let those refer to variables and local values, and to nothing else.
type Resolver struct {
	given     map[string]cty.Value
	functions map[string]function.Function
	// callers holds, by a module's key, the call that leads to it.
	callers map[string]caller
	// values holds each variable and local value that has been evaluated, or is being evaluated.
	values map[namedValue]cty.Value
}

type caller struct {
	module *config.Module
	call   *config.Call
}

type namedValue struct {
	module *config.Module
	// kind is "var" or "local".
	kind string
	name string
}

// NewResolver takes the folder of the root module, and what was assigned to its variables.
func NewResolver(root string, assignments []config.Assignment) *Resolver {
	r := &Resolver{
		given:     map[string]cty.Value{},
		functions: funcs.Table(root, funcs.Engine{}),
		callers:   map[string]caller{},
		values:    map[namedValue]cty.Value{},
	}
	for _, assignment := range assignments {
		r.given[assignment.Name] = assignment.Value
	}
	return r
}

// Key returns the key of the module that a call leads to.
func Key(parent *config.Module, call *config.Call) string {
	return strings.TrimPrefix(parent.Key+"."+call.Name, ".")
}

// Resolve returns what a call asks for, if that can be known. The call that leads to parent has to be resolved first.
func (r *Resolver) Resolve(parent *config.Module, call *config.Call) (Source, bool) {
	r.callers[Key(parent, call)] = caller{parent, call}
	address, addressIsKnown := r.text(parent, call.SourceExpr)
	version, versionIsKnown := r.text(parent, call.VersionExpr)
	return Source{Address: address, Version: version}, addressIsKnown && versionIsKnown && address != ""
}

// text returns "" for an argument that is absent or null.
func (r *Resolver) text(module *config.Module, expr hcl.Expression) (string, bool) {
	if expr == nil {
		return "", true
	}
	value, _ := r.evaluate(module, expr).UnmarkDeep()
	value, err := convert.Convert(value, cty.String)
	if err != nil || !value.IsKnown() {
		return "", false
	}
	if value.IsNull() {
		return "", true
	}
	return value.AsString(), true
}

// evaluate returns an unknown value for an expression that fails.
func (r *Resolver) evaluate(module *config.Module, expr hcl.Expression) cty.Value {
	byKind := map[string]map[string]cty.Value{"var": {}, "local": {}}
	for _, reference := range expr.Variables() {
		kind := reference.RootName()
		if byKind[kind] == nil || len(reference) < 2 {
			return cty.DynamicVal
		}
		if attribute, ok := reference[1].(hcl.TraverseAttr); ok {
			byKind[kind][attribute.Name] = r.valueOf(namedValue{module, kind, attribute.Name})
		}
	}
	value, diags := expr.Value(&hcl.EvalContext{
		Variables: map[string]cty.Value{"var": cty.ObjectVal(byKind["var"]), "local": cty.ObjectVal(byKind["local"])},
		Functions: r.functions,
	})
	if diags.HasErrors() {
		return cty.DynamicVal
	}
	return value
}

func (r *Resolver) valueOf(named namedValue) cty.Value {
	if value, known := r.values[named]; known {
		return value
	}
	// A value that refers to itself finds this one, and so is unknown.
	r.values[named] = cty.DynamicVal
	local := named.module.Locals[named.name]
	variable := named.module.Variables[named.name]
	switch {
	case named.kind == "local" && local != nil:
		r.values[named] = r.evaluate(named.module, local.Expr)
	case named.kind == "var" && variable != nil:
		r.values[named] = r.variableValue(named.module, variable)
	}
	return r.values[named]
}

func (r *Resolver) variableValue(module *config.Module, variable *config.Variable) cty.Value {
	given, isGiven := r.givenTo(module, variable.Name)
	if !isGiven {
		if variable.Required() {
			return cty.DynamicVal
		}
		return variable.Default
	}
	value, err := eval.Assign(variable, given)
	if err != nil {
		return cty.DynamicVal
	}
	return value
}

func (r *Resolver) givenTo(module *config.Module, name string) (cty.Value, bool) {
	from, isChild := r.callers[module.Key]
	if !isChild {
		value, isGiven := r.given[name]
		return value, isGiven
	}
	argument := from.call.Arguments[name]
	if argument == nil {
		return cty.NilVal, false
	}
	return r.evaluate(from.module, argument.Expr), true
}
