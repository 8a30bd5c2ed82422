package config

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// References finds the managed resources that expressions draw on, through local values,
// variables, module outputs and data sources.
type References struct{ callers map[*Module]caller }

// NewReferences returns the references within a tree.
func NewReferences(tree *Tree) *References { return &References{tree.callers()} }

// ResourcesBehind takes expressions in a block of a module. forEach is what `each` stands for there, or nil.
func (r *References) ResourcesBehind(module *Module, forEach hcl.Expression, exprs ...hcl.Expression) []*Resource {
	w := &referenceWalk{References: r, seen: map[expressionKey]bool{}}
	for _, expr := range exprs {
		w.walk(module, expr, forEach)
	}
	return w.found
}

type referenceWalk struct {
	*References
	seen  map[expressionKey]bool
	found []*Resource
}

func (w *referenceWalk) walk(module *Module, expr, forEach hcl.Expression) {
	if expr == nil || w.seen[expressionKey{module, expr.Range()}] {
		return
	}
	w.seen[expressionKey{module, expr.Range()}] = true
	for _, reference := range expr.Variables() {
		switch names := namesIn(reference); names[0] {
		case "each":
			w.walk(module, forEach, nil)
		case "local":
			w.walk(module, expression(module.Locals[names[1]]), nil)
		case "var":
			if from, isChild := w.callers[module]; isChild {
				w.walk(from.module, expression(from.call.Arguments[names[1]]), from.call.ForEach)
			}
		case "module":
			w.outputs(module.Calls[names[1]], names[2])
		case "data":
			w.dataSource(module, module.Resources["data."+names[1]+"."+names[2]])
		default:
			if resource := module.Resources[names[0]+"."+names[1]]; resource != nil {
				w.found = append(w.found, resource)
			}
		}
	}
}

// outputs walks one output of a module, or all of them if the name is not one.
func (w *referenceWalk) outputs(call *Call, name string) {
	if call == nil || call.Child == nil {
		return
	}
	for _, output := range call.Child.Outputs {
		if output.Name == name || call.Child.Outputs[name] == nil {
			w.walk(call.Child, output.Value, nil)
		}
	}
}

// dataSource walks depends_on too, since the engine puts off the read while any of that is to change.
func (w *referenceWalk) dataSource(module *Module, source *Resource) {
	if source == nil {
		return
	}
	for _, layer := range Layers(source.Body) {
		if body, isNative := layer.(*hclsyntax.Body); isNative {
			_ = hclsyntax.VisitAll(body, func(node hclsyntax.Node) hcl.Diagnostics {
				if attribute, ok := node.(*hclsyntax.Attribute); ok {
					w.walk(module, attribute.Expr, source.ForEach)
				}
				return nil
			})
		}
	}
}
