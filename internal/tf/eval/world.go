package eval

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
)

// World evaluates the expressions of a module tree on demand, taking the value of every resource from an existing plan
// or state. It needs no provider schema, and its values carry no cty marks such as sensitive. It is not safe for
// concurrent use.
type World struct {
	Root      *config.Module
	Functions map[string]function.Function
	// Workspace is the value of terraform.workspace, and StartDir that of path.cwd.
	Workspace, StartDir string
	// GivenValue returns the value that the user set for a root module variable. It returns false if the variable was
	// not set, so that its default applies.
	GivenValue func(name string) (cty.Value, bool)
	// Objects returns the value of a reference to a resource, such as aws_subnet.a: one object, or a collection of
	// objects if the resource has count or for_each.
	Objects func(module addrs.ModuleInstance, resource *config.Resource) cty.Value

	root *Frame
}

// Frame is a scope in which expressions are evaluated. It consists of one module instance and the current values of any
// loop variables: `each`, `count`, the iterators of dynamic blocks and the variables of for expressions.
type Frame struct {
	*sharedFrame
	// outer is the enclosing scope, to which this one adds a single loop variable such as `each`. It is nil for the
	// outermost scope of a module instance.
	outer   *Frame
	name    string
	binding Binding
	results map[hcl.Expression]frameResult
}

// sharedFrame holds the address and the cached values of one module instance. All the evaluation scopes inside that
// instance share it.
type sharedFrame struct {
	World   *World
	Module  *config.Module
	Address addrs.ModuleInstance
	// Caller is the scope in the parent module in which the module call's arguments are evaluated. It is nil for the
	// root module.
	Caller *Frame
	// Top is the module instance's outermost scope, which has no loop variable such as `each`. Local values and outputs
	// are evaluated in it.
	Top *Frame

	// named caches the values of the variables, local values, module calls and resources that have been referred to so
	// far, keyed by address.
	named      map[string]cty.Value
	expansions map[config.Repetition]*Instances
	children   map[childKey]*Frame
}

// childKey is the cache key of one instance of a child module: the module call, and the scope that holds the instance's
// count.index or each.key.
type childKey struct {
	call   *config.Call
	caller *Frame
}

type frameResult struct {
	value     cty.Value
	succeeded bool
}

// Binding is the current value of a loop variable, such as `each` or a dynamic block's iterator. It also records which
// element of which collection the value came from.
type Binding struct {
	Value cty.Value
	// Collection is the expression that the loop iterates over, and In is the scope in which that expression
	// is evaluated.
	Collection hcl.Expression
	In         *Frame
	// Key is the map key or list index of the collection element that the loop is at.
	Key cty.Value
	// Part says whether the loop variable holds the element's key, its value, or both.
	Part ElementPart
}

// ElementPart says whether a loop variable holds the key of a collection's element, its value, or both.
type ElementPart int

// What a loop variable can hold of a collection's element: its key and value, only its key, or only its value.
const (
	// KeyAndValue means that the loop variable is an object with the attributes key and value, like `each` or the
	// iterator of a dynamic block.
	KeyAndValue ElementPart = iota
	OnlyKey
	OnlyValue
)

// RootFrame returns the scope in which the root module's expressions are evaluated.
func (w *World) RootFrame() *Frame {
	if w.root == nil {
		w.root = newTopFrame(w, w.Root, nil, nil)
	}
	return w.root
}

func newTopFrame(world *World, module *config.Module, address addrs.ModuleInstance, caller *Frame) *Frame {
	frame := &Frame{sharedFrame: &sharedFrame{
		World: world, Module: module, Address: address, Caller: caller,
		named: map[string]cty.Value{}, expansions: map[config.Repetition]*Instances{}, children: map[childKey]*Frame{},
	}}
	frame.Top = frame
	return frame
}

// With returns a new evaluation scope that extends this one with a loop variable, such as `each`.
func (f *Frame) With(name string, binding Binding) *Frame {
	return &Frame{sharedFrame: f.sharedFrame, outer: f, name: name, binding: binding}
}

// Bound returns the current value of a loop variable, such as `each`, in this scope. It returns false if the name is
// not a loop variable, as with var or aws_vpc.
func (f *Frame) Bound(name string) (Binding, bool) {
	for ; f.outer != nil; f = f.outer {
		if f.name == name {
			return f.binding, true
		}
	}
	return Binding{}, false
}

// Value evaluates an expression in this scope, and caches the result. If evaluation fails, the value is unknown.
func (f *Frame) Value(expr hcl.Expression) cty.Value { return f.resultOf(expr).value }

// Succeeds reports whether an expression evaluates without an error, as Terraform's can() function does.
func (f *Frame) Succeeds(expr hcl.Expression) bool { return f.resultOf(expr).succeeded }

func (f *Frame) resultOf(expr hcl.Expression) frameResult {
	result, isKnown := f.results[expr]
	if !isKnown {
		result.value, result.succeeded = f.Evaluate(expr)
		if f.results == nil {
			f.results = map[hcl.Expression]frameResult{}
		}
		f.results[expr] = result
	}
	return result
}

// Evaluate evaluates an expression in this scope without caching the result. If evaluation fails, the value is unknown
// and succeeded is false.
func (f *Frame) Evaluate(expr hcl.Expression) (value cty.Value, succeeded bool) {
	defer func() {
		// The cty library panics when it is misused. That can happen when source code from an earlier Git revision is
		// evaluated with the current values.
		if recover() != nil {
			value, succeeded = cty.DynamicVal, false
		}
	}()
	native, _ := config.ToNativeSyntax(expr)
	if literal, isLiteral := native.(*hclsyntax.LiteralValueExpr); isLiteral {
		return literal.Val, true
	}
	names := &referenceNameTree{}
	for _, reference := range native.Variables() {
		names.put(f.lookUp(reference))
	}
	for name, outputs := range f.outputsReadBy(native) {
		names.put([]string{"module", name}, outputs)
	}
	context := (&hcl.EvalContext{Functions: f.World.Functions}).NewChild()
	context.Variables = names.entries()
	context.Functions = funcs.FallbacksForMissingFunctions(native, f.World.Functions)
	value, diags := native.Value(context)
	if diags.HasErrors() {
		return cty.DynamicVal, false
	}
	return value, true
}

// lookUp returns the leading names of a reference, such as ["var", "region"], and the value of the variable, resource
// or other thing that they identify.
func (f *Frame) lookUp(reference hcl.Traversal) ([]string, cty.Value) {
	if binding, isBound := f.Bound(reference.RootName()); isBound {
		return []string{reference.RootName()}, binding.Value
	}
	ref := addrs.ParseRef(reference)
	subject := ref.ReferencedAddress()
	if _, isKnown := f.named[subject]; !isKnown {
		// Cache an unknown value first, so that a value which refers to itself becomes unknown instead of
		// recursing forever.
		f.named[subject] = cty.DynamicVal
		f.named[subject] = f.Top.valueOfSubject(ref)
	}
	return ref.Spelling, f.named[subject]
}

// outputsRead lists the outputs of one module call that an expression refers to.
type outputsRead struct {
	names []string
	// isWhole is set if the expression also refers to the module without naming an output, as in keys(module.app), so
	// that it needs all the outputs.
	isWhole bool
}

// outputsReadBy returns the value of each module call that an expression refers to, keyed by the call's name. Only the
// outputs that the expression reads are evaluated. Evaluating all of them would cause a false cycle when two modules
// each use an output of the other.
func (f *Frame) outputsReadBy(expr hclsyntax.Expression) map[string]cty.Value {
	read := map[string]*outputsRead{}
	selected := sync.OnceValue(func() map[hcl.Range]string { return attributesAfterIndex(expr) })
	for _, traversal := range expr.Variables() {
		ref := addrs.ParseRef(traversal)
		if _, isBound := f.Bound(traversal.RootName()); isBound || ref.Kind != addrs.ModuleCall {
			continue
		}
		if read[ref.Name] == nil {
			read[ref.Name] = &outputsRead{}
		}
		output := cmp.Or(ref.FirstAttribute(), selected()[traversal.SourceRange()])
		call := f.Module.Calls[ref.Name]
		isOutput := call != nil && call.Child != nil && call.Child.Outputs[output] != nil
		read[ref.Name].isWhole = read[ref.Name].isWhole || !isOutput
		read[ref.Name].names = append(read[ref.Name].names, output)
	}
	values := map[string]cty.Value{}
	for name, outputs := range read {
		call := f.Module.Calls[name]
		if call == nil || call.Child == nil {
			values[name] = cty.DynamicVal
			continue
		}
		if outputs.isWhole {
			outputs.names = slices.Collect(maps.Keys(call.Child.Outputs))
		}
		outputs.names = slices.Compact(slices.Sorted(slices.Values(outputs.names)))
		subject := "module." + name + "." + strings.Join(outputs.names, ",")
		if _, isKnown := f.named[subject]; !isKnown {
			f.named[subject] = cty.DynamicVal
			f.named[subject] = f.Top.callValue(call, outputs.names)
		}
		values[name] = f.named[subject]
	}
	return values
}

func (f *Frame) valueOfSubject(ref addrs.Ref) cty.Value {
	switch module := f.Module; {
	case ref.Kind == addrs.Local && module.Locals[ref.Name] != nil:
		return f.Value(module.Locals[ref.Name].Expr)
	case ref.Kind == addrs.Variable && module.Variables[ref.Name] != nil:
		return f.variableValue(module.Variables[ref.Name])
	case ref.Kind == addrs.ResourceBlock && module.Resources[ref.ReferencedAddress()] != nil:
		return f.World.Objects(f.Address, module.Resources[ref.ReferencedAddress()])
	case ref.Kind == addrs.Path:
		return cty.ObjectVal(map[string]cty.Value{
			"module": cty.StringVal(path.Clean(module.Dir)),
			"root":   cty.StringVal("."),
			"cwd":    cty.StringVal(filepath.ToSlash(f.World.StartDir)),
		})
	case ref.Kind == addrs.Engine:
		return cty.ObjectVal(map[string]cty.Value{"workspace": cty.StringVal(f.World.Workspace), "applying": cty.DynamicVal})
	default:
		return cty.DynamicVal
	}
}

func (f *Frame) variableValue(variable *config.Variable) cty.Value {
	given := variable.Default
	if f.Caller == nil {
		if value, isGiven := f.World.GivenValue(variable.Name); isGiven {
			given = value
		}
	} else if argument := f.Module.Call.Arguments[variable.Name]; argument != nil {
		given = f.Caller.Value(argument.Expr)
	}
	if given.Type() == cty.NilType {
		return cty.DynamicVal
	}
	value, err := ConvertToVariableValue(variable, given)
	if err != nil {
		return cty.DynamicVal
	}
	return value
}

// callValue returns the value of a reference to a module call: an object with the outputs in outputNames, or a
// collection of such objects if the call has count or for_each.
func (f *Frame) callValue(call *config.Call, outputNames []string) cty.Value {
	instances := f.Expand(call.Repetition)
	if !instances.AreKnown {
		return cty.DynamicVal
	}
	objects := make([]cty.Value, len(instances.Keys))
	for i, key := range instances.Keys {
		child := f.Child(call, key)
		outputs := map[string]cty.Value{}
		for _, name := range outputNames {
			outputs[name] = cty.DynamicVal
			if output := call.Child.Outputs[name]; output != nil && output.Value != nil {
				outputs[name] = child.Value(output.Value)
			}
		}
		objects[i] = cty.ObjectVal(outputs)
	}
	return CollectInstances(call.Repetition, instances.Keys, objects)
}

// Child returns the evaluation scope inside the child module instance with the given call and instance key, or nil if
// there is no such instance.
func (f *Frame) Child(call *config.Call, key cty.Value) *Frame {
	caller := f.Expand(call.Repetition).Frame(key)
	if caller == nil || call.Child == nil {
		return nil
	}
	instance := childKey{call, caller}
	if f.children[instance] == nil {
		f.children[instance] = newTopFrame(f.World, call.Child, f.Address.Child(call.Name, key), caller)
	}
	return f.children[instance]
}

// ModuleFrame returns the evaluation scope of the module instance at an address, or nil if there is no such instance.
func (w *World) ModuleFrame(address addrs.ModuleInstance) *Frame {
	frame := w.RootFrame()
	for _, step := range address {
		call := frame.Module.Calls[step.Name]
		if call == nil {
			return nil
		}
		if frame = frame.Child(call, step.Key); frame == nil {
			return nil
		}
	}
	return frame
}
