package watchtest

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/dynblock"
	"github.com/hashicorp/hcl/v2/hcldec"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// resourceInstance is one instance of a resource, with its configuration evaluated.
type resourceInstance struct {
	// module ends in a dot, and key is in brackets. Either may be empty.
	module, key string
	resource    *config.Resource
	config      cty.Value
}

func (r resourceInstance) address() string { return r.module + r.resource.Address() + r.key }

var functions = map[string]function.Function{
	"upper": stdlib.UpperFunc, "split": stdlib.SplitFunc, "jsonencode": stdlib.JSONEncodeFunc, "merge": stdlib.MergeFunc,
	"lookup": stdlib.LookupFunc, "coalesce": stdlib.CoalesceFunc, "toset": stdlib.MakeToFunc(cty.Set(cty.String)),
	"sensitive": stdlib.MakeToFunc(cty.DynamicPseudoType),
}

// eachInstance visits every resource instance, and takes what the visit returns for its value.
// Blocks are evaluated in the order of the source, local values first and module calls last.
func (w *walker) eachInstance(visit func(resourceInstance) cty.Value) {
	w.walkModule(w.tree.Root, "", w.rootScope(), visit)
}

func (w *walker) rootScope() *hcl.EvalContext {
	given := map[string]cty.Value{}
	for name, source := range w.Variables {
		given[name] = providertest.Value(source)
	}
	return w.scope(w.tree.Root, given)
}

func (w *walker) scope(module *config.Module, given map[string]cty.Value) *hcl.EvalContext {
	variables, locals := map[string]cty.Value{}, map[string]cty.Value{}
	for name, variable := range module.Variables {
		value, isGiven := given[name]
		if !isGiven {
			value = variable.Default
		}
		var err error
		variables[name], err = variable.Convert(value)
		w.must(err)
	}
	scope := &hcl.EvalContext{Functions: functions, Variables: map[string]cty.Value{"var": cty.ObjectVal(variables)}}
	for _, local := range slices.SortedFunc(maps.Values(module.Locals), func(a, b *hcl.Attribute) int { return a.Range.Start.Byte - b.Range.Start.Byte }) {
		locals[local.Name] = w.value(local.Expr, scope)
		scope.Variables["local"] = cty.ObjectVal(locals)
	}
	return scope
}

func (w *walker) walkModule(module *config.Module, prefix string, scope *hcl.EvalContext, visit func(resourceInstance) cty.Value) {
	values := map[string]cty.Value{}
	for _, resource := range slices.SortedFunc(maps.Values(module.Resources), func(a, b *config.Resource) int { return a.DeclRange.Start.Byte - b.DeclRange.Start.Byte }) {
		w.repeat(resource.Repetition, scope, func(key string, scope *hcl.EvalContext) {
			values[resource.Name] = visit(resourceInstance{prefix, key, resource, w.body(resource.Body, w.schema, scope)})
		})
		scope.Variables[Type] = cty.ObjectVal(values)
	}
	for _, name := range slices.Sorted(maps.Keys(module.Calls)) {
		call := module.Calls[name]
		w.repeat(call.Repetition, scope, func(key string, scope *hcl.EvalContext) {
			given := map[string]cty.Value{}
			for name, argument := range call.Arguments {
				given[name] = w.value(argument.Expr, scope)
			}
			w.walkModule(call.Child, prefix+"module."+name+key+".", w.scope(call.Child, given), visit)
		})
	}
}

func (w *walker) repeat(repetition config.Repetition, scope *hcl.EvalContext, visit func(key string, scope *hcl.EvalContext)) {
	with := func(name string, attributes map[string]cty.Value) *hcl.EvalContext {
		inner := scope.NewChild()
		inner.Variables = map[string]cty.Value{name: cty.ObjectVal(attributes)}
		return inner
	}
	switch {
	case repetition.ForEach != nil:
		for key, value := range w.value(repetition.ForEach, scope).Elements() {
			visit(fmt.Sprintf("[%q]", key.AsString()), with("each", map[string]cty.Value{"key": key, "value": value}))
		}
	case repetition.Count != nil:
		count, _ := w.value(repetition.Count, scope).AsBigFloat().Int64()
		for i := range count {
			visit(fmt.Sprintf("[%d]", i), with("count", map[string]cty.Value{"index": cty.NumberIntVal(i)}))
		}
	default:
		visit("", scope)
	}
}

func (w *walker) providerConfig() cty.Value {
	body := hcl.EmptyBody()
	if blocks := w.tree.Root.Providers; len(blocks) > 0 {
		body = blocks[0].Body
	}
	return w.body(body, providerSchema, w.rootScope())
}

func (w *walker) value(expr hcl.Expression, scope *hcl.EvalContext) cty.Value {
	value, diags := expr.Value(scope)
	if diags.HasErrors() {
		w.t.Fatal(diags)
	}
	return value
}

func (w *walker) body(body hcl.Body, schema *protocol.Block, scope *hcl.EvalContext) cty.Value {
	value, _, diags := hcldec.PartialDecode(dynblock.Expand(body, scope), specOf(schema), scope)
	if diags.HasErrors() {
		w.t.Fatal(diags)
	}
	return value
}

func specOf(schema *protocol.Block) hcldec.ObjectSpec {
	spec := hcldec.ObjectSpec{}
	for _, field := range schema.Fields {
		switch {
		case !field.IsBlock:
			spec[field.Name] = &hcldec.AttrSpec{Name: field.Name, Type: field.Type}
		case field.Nesting == protocol.NestSet:
			spec[field.Name] = &hcldec.BlockSetSpec{TypeName: field.Name, Nested: specOf(field.Nested)}
		default:
			spec[field.Name] = &hcldec.BlockListSpec{TypeName: field.Name, Nested: specOf(field.Nested)}
		}
	}
	return spec
}
