package expand

import (
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// evaluation evaluates on demand, and remembers what it has. It is for one goroutine.
type evaluation struct {
	*Module
	// objectOf is nil during Load, where each instance is planned as it is reached.
	objectOf func(*Instance) Config
	results  map[named]result
}

type named struct {
	scope *scope
	name  string
}

// result is a marked value, with the instances that it was made from.
type result struct {
	value cty.Value
	needs []*Instance
}

var unknown = result{value: cty.DynamicVal}

func (m *Module) newEvaluation(objectOf func(*Instance) Config) *evaluation {
	return &evaluation{Module: m, objectOf: objectOf, results: map[named]result{}}
}

// once takes a value that needs itself as unknown. The engine has ruled out true cycles, but a
// reference to a whole module call reaches more outputs here than it does there.
func (e *evaluation) once(s *scope, name string, compute func() result) result {
	key := named{s, name}
	if _, started := e.results[key]; !started {
		e.results[key] = unknown
		computed := compute()
		e.results[key] = result{computed.value, distinct(computed.needs)}
	}
	return e.results[key]
}

func (e *evaluation) expression(s *scope, expr hcl.Expression, bindings map[string]cty.Value) result {
	context, needs := e.context(s, expr.Variables(), bindings)
	value, diags := expr.Value(context)
	if diags.HasErrors() {
		value = cty.DynamicVal
	}
	return result{value, needs}
}

// context returns an evaluation context that holds what the references name.
func (e *evaluation) context(s *scope, references []hcl.Traversal, bindings map[string]cty.Value) (*hcl.EvalContext, []*Instance) {
	var needs []*Instance
	var names nameTree
	outputs := map[string][]string{}
	for _, reference := range references {
		steps := attributeNames(reference)
		if steps[0] == "module" {
			outputs[steps[1]] = append(outputs[steps[1]], steps[2])
		} else if length, found := e.resolve(s, steps); length > 0 {
			names.put(steps[:length], found.value)
			needs = append(needs, found.needs...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		found := e.call(s, s.module.Calls[name], outputs[name])
		names.put([]string{"module", name}, found.value)
		needs = append(needs, found.needs...)
	}
	variables := names.values()
	maps.Copy(variables, bindings)
	return &hcl.EvalContext{Variables: variables, Functions: e.functions}, needs
}

// attributeNames returns the names in a traversal, without its indexes. Empty names follow, so
// that there are at least three.
func attributeNames(traversal hcl.Traversal) []string {
	names := []string{traversal.RootName()}
	for _, step := range traversal[1:] {
		if attribute, ok := step.(hcl.TraverseAttr); ok {
			names = append(names, attribute.Name)
		}
	}
	return append(names, "", "")
}

// resolve returns how many of the names stand for one thing, and that thing. It is 0 for count,
// each and iterators, which the surroundings bind.
func (e *evaluation) resolve(s *scope, names []string) (int, result) {
	switch names[0] {
	case "var":
		return 2, e.variable(s, names[1])
	case "local":
		return 2, e.once(s, "local."+names[1], func() result {
			if local := s.module.Locals[names[1]]; local != nil {
				return e.expression(s, local.Expr, nil)
			}
			return unknown
		})
	case "path":
		return 1, result{value: cty.ObjectVal(map[string]cty.Value{
			"module": cty.StringVal(path.Clean(s.module.Dir)), "root": cty.StringVal("."),
			"cwd": cty.StringVal(filepath.ToSlash(e.options.Invocation.StartDir)).Mark(redact.Uncertain),
		})}
	case "terraform", "tofu":
		return 1, result{value: cty.ObjectVal(map[string]cty.Value{"workspace": cty.StringVal(e.options.Invocation.Workspace()), "applying": cty.DynamicVal})}
	case "ephemeral":
		return 1, unknown
	case "data":
		return 3, e.resource(s, s.module.Resources["data."+names[1]+"."+names[2]])
	}
	if resource := s.module.Resources[names[0]+"."+names[1]]; resource != nil {
		return 2, e.resource(s, resource)
	}
	return 0, unknown
}

func (e *evaluation) variable(s *scope, name string) result {
	variable := s.module.Variables[name]
	switch {
	case variable == nil:
		return unknown
	case s.parent == nil:
		return result{value: e.marked[name]}
	}
	return e.once(s, "var."+name, func() result {
		argument := s.call.Arguments[name]
		if argument == nil {
			return result{value: assign(variable, cty.NilVal, false)}
		}
		bindings, needs := e.bindings(s.parent, s.call.Repetition, s.key)
		given := e.expression(s.parent, argument.Expr, bindings)
		return result{assign(variable, given.value, true), slices.Concat(needs, given.needs)}
	})
}

func (e *evaluation) resource(s *scope, resource *config.Resource) result {
	if resource == nil || resource.Mode == config.Ephemeral {
		return unknown
	}
	return e.once(s, resource.Address(), func() result {
		instances := e.instances(s, resource)
		if instances == nil {
			return unknown
		}
		objectOf := e.objectOf
		if objectOf == nil {
			objectOf = e.plan
		}
		var keys, values []cty.Value
		for _, instance := range instances {
			value := objectOf(instance).marked()
			if resource.Mode == config.Data {
				value = value.Mark(redact.Uncertain)
			}
			keys, values = append(keys, instance.key), append(values, value)
		}
		return result{arrange(resource.Repetition, keys, values), instances}
	})
}

// call returns a module call with the named outputs. The name "" stands for all of them.
func (e *evaluation) call(s *scope, call *config.Call, wanted []string) result {
	if call == nil || e.children(s, call) == nil {
		return unknown
	}
	var needs []*Instance
	var keys, values []cty.Value
	for _, child := range e.children(s, call) {
		outputs := map[string]cty.Value{}
		for _, name := range slices.Sorted(maps.Keys(child.module.Outputs)) {
			if slices.Contains(wanted, name) || slices.Contains(wanted, "") {
				found := e.output(child, child.module.Outputs[name])
				outputs[name], needs = found.value, append(needs, found.needs...)
			}
		}
		keys, values = append(keys, child.key), append(values, cty.ObjectVal(outputs))
	}
	return result{arrange(call.Repetition, keys, values), needs}
}

func (e *evaluation) output(s *scope, output *config.Output) result {
	if output.Value == nil {
		return unknown
	}
	return e.once(s, "output."+output.Name, func() result {
		found := e.expression(s, output.Value, nil)
		if output.Sensitive || output.Ephemeral {
			found.value = found.value.Mark(redact.Sensitive)
		}
		return found
	})
}

// nameTree collects values under dotted names, such as data.http.page.
type nameTree struct {
	value cty.Value
	below map[string]*nameTree
}

func (t *nameTree) put(names []string, value cty.Value) {
	for _, name := range names {
		if t.below == nil {
			t.below = map[string]*nameTree{}
		}
		if t.below[name] == nil {
			t.below[name] = &nameTree{}
		}
		t = t.below[name]
	}
	t.value = value
}

func (t *nameTree) values() map[string]cty.Value {
	values := map[string]cty.Value{}
	for name, inner := range t.below {
		if values[name] = inner.value; inner.below != nil {
			values[name] = cty.ObjectVal(inner.values())
		}
	}
	return values
}
