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

// World is a module tree in which the engine has already worked out every resource, as it has in a plan or a state.
// It evaluates any expression of the tree on demand, and needs no schema. No value in it has marks.
// It is not safe for concurrent use.
type World struct {
	Root      *config.Module
	Functions map[string]function.Function
	// Workspace is the value of terraform.workspace, and StartDir that of path.cwd.
	Workspace, StartDir string
	// GivenValue returns the value that a root variable was given. It returns false if the default applies.
	GivenValue func(name string) (cty.Value, bool)
	// Objects returns what a reference to a resource block gives: its object, or the collection of its instances.
	Objects func(module addrs.ModuleInstance, resource *config.Resource) cty.Value

	root *Frame
}

// Frame is a place in which expressions are evaluated: one instance of a module, with the values that each,
// count, the iterators of dynamic blocks and the variables of for expressions have there.
type Frame struct {
	*sharedFrame
	// outer is the frame that this one adds a name to. It is nil for the frame of the module instance itself.
	outer   *Frame
	name    string
	binding Binding
	results map[hcl.Expression]frameResult
}

// sharedFrame is what all the frames within one instance of a module share.
type sharedFrame struct {
	World   *World
	Module  *config.Module
	Address addrs.ModuleInstance
	// Caller is the frame in which the arguments of the module's call are evaluated. It is nil in the root module.
	Caller *Frame
	// Top is the frame in which no name is bound, as for local values and outputs.
	Top *Frame

	// named holds the value of each variable, local value, module call and resource that has been asked for.
	named      map[string]cty.Value
	expansions map[config.Repetition]*Instances
	children   map[childKey]*Frame
}

// childKey identifies one instance of a module call by the frame in which its arguments are evaluated.
type childKey struct {
	call   *config.Call
	caller *Frame
}

type frameResult struct {
	value     cty.Value
	succeeded bool
}

// Binding is the value of a name such as each, together with the element of a collection that it stands for.
type Binding struct {
	Value cty.Value
	// Collection is the expression that is iterated over, and In is the frame in which it is evaluated.
	Collection hcl.Expression
	In         *Frame
	// Key is the key of the current element.
	Key cty.Value
	// Part says how much of the element the name stands for.
	Part ElementPart
}

// ElementPart says which part of an element of a collection a bound name stands for.
type ElementPart int

// The parts.
const (
	// KeyAndValue is an object with both, as each and the iterator of a dynamic block are.
	KeyAndValue ElementPart = iota
	OnlyKey
	OnlyValue
)

// RootFrame returns the frame of the root module.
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

// With returns a frame in which one more name is bound.
func (f *Frame) With(name string, binding Binding) *Frame {
	return &Frame{sharedFrame: f.sharedFrame, outer: f, name: name, binding: binding}
}

// Bound returns what a name is bound to in this frame. It returns false for a name such as var or aws_vpc.
func (f *Frame) Bound(name string) (Binding, bool) {
	for ; f.outer != nil; f = f.outer {
		if f.name == name {
			return f.binding, true
		}
	}
	return Binding{}, false
}

// Value evaluates an expression, and remembers the result. An expression that fails is unknown.
func (f *Frame) Value(expr hcl.Expression) cty.Value { return f.resultOf(expr).value }

// Succeeds reports whether an expression can be evaluated without an error, which is what try and can ask.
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

// Evaluate is like Value, for an expression that is evaluated only once.
func (f *Frame) Evaluate(expr hcl.Expression) (value cty.Value, succeeded bool) {
	defer func() {
		// cty reports misuse by panicking, which an old revision under today's values may well cause.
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

// lookUp returns the names that a reference starts with, and the value that they stand for.
func (f *Frame) lookUp(reference hcl.Traversal) ([]string, cty.Value) {
	if binding, isBound := f.Bound(reference.RootName()); isBound {
		return []string{reference.RootName()}, binding.Value
	}
	ref := addrs.ParseRef(reference)
	subject := ref.ReferencedAddress()
	if _, isKnown := f.named[subject]; !isKnown {
		// A value that refers to itself finds this one, and so is unknown.
		f.named[subject] = cty.DynamicVal
		f.named[subject] = f.Top.valueOfSubject(ref)
	}
	return ref.Spelling, f.named[subject]
}

// outputsRead is the outputs that one expression takes from one module call.
type outputsRead struct {
	names []string
	// isWhole is set if the expression also uses an instance of the module as a whole.
	isWhole bool
}

// outputsReadBy returns what references to module calls give within one expression, by the name of the call.
// Only the outputs that it reads are evaluated, since two modules may each take an output of the other.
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

// callValue returns what a reference to a module call gives: an object with the named outputs, or a collection of those.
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

// Child returns the frame of one instance of a module that this one calls, or nil if there is no such instance.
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

// ModuleFrame returns the frame of a module instance, or nil if this world has no such instance.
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
