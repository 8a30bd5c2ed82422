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

// PlanOrStateEvaluator evaluates the expressions of a module tree on demand, taking the value of every resource from an
// existing plan or state. It needs no provider schema, and its values carry no cty marks such as sensitive. It is not
// safe for concurrent use.
type PlanOrStateEvaluator struct {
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

	root *EvaluationFrame
}

// EvaluationFrame is a scope in which expressions are evaluated. It consists of one module instance and the current
// values of any loop variables: `each`, `count`, the iterators of dynamic blocks and the variables of for expressions.
type EvaluationFrame struct {
	*moduleInstanceEvalState
	// outer is the enclosing scope. Scopes form a chain in which each one adds a single loop variable, such as `each`.
	// outer is nil for the outermost scope of a module instance.
	outer   *EvaluationFrame
	name    string
	binding LoopVariableBinding
	results map[hcl.Expression]expressionValueAndSuccess
}

// moduleInstanceEvalState holds the address and the cached values of one module instance. All the evaluation scopes
// inside that instance share it.
type moduleInstanceEvalState struct {
	World   *PlanOrStateEvaluator
	Module  *config.Module
	Address addrs.ModuleInstance
	// Caller is the scope in the parent module in which the module call's arguments are evaluated. It is nil for the
	// root module.
	Caller *EvaluationFrame
	// Top is the module instance's outermost scope, which has no loop variable such as `each`. Local values and outputs
	// are evaluated in it.
	Top *EvaluationFrame

	// named caches the values of the variables, local values, module calls and resources that have been referred to so
	// far, keyed by address.
	named      map[string]cty.Value
	expansions map[config.CountOrForEach]*ExpandedBlockInstances
	children   map[childModuleInstanceCacheKey]*EvaluationFrame
}

// childModuleInstanceCacheKey is the cache key of one instance of a child module: the module call, and the scope that
// holds the instance's count.index or each.key.
type childModuleInstanceCacheKey struct {
	call   *config.ModuleCall
	caller *EvaluationFrame
}

type expressionValueAndSuccess struct {
	value     cty.Value
	succeeded bool
}

// LoopVariableBinding is the current value of a loop variable, such as `each` or a dynamic block's iterator. It also
// records which element of which collection the value came from.
type LoopVariableBinding struct {
	Value cty.Value
	// Collection is the expression that the loop iterates over, such as a for_each argument. The field In is the scope
	// in which that expression is evaluated.
	Collection hcl.Expression
	In         *EvaluationFrame
	// Key is the map key or list index of the collection element that the loop is at.
	Key cty.Value
	// Part says whether the loop variable holds the element's key, its value, or both.
	Part LoopVariableKind
}

// LoopVariableKind says whether a loop variable holds the key of a collection's element, its value, or both.
type LoopVariableKind int

// The kinds of loop variable. A loop variable holds the current element's key, the element's value, or both.
const (
	// KeyAndValue means that the loop variable is an object with the attributes key and value, like `each` or the
	// iterator of a dynamic block.
	KeyAndValue LoopVariableKind = iota
	OnlyKey
	OnlyValue
)

// RootModuleFrame returns the scope in which the root module's expressions are evaluated.
func (w *PlanOrStateEvaluator) RootModuleFrame() *EvaluationFrame {
	if w.root == nil {
		w.root = newModuleInstanceFrame(w, w.Root, nil, nil)
	}
	return w.root
}

func newModuleInstanceFrame(world *PlanOrStateEvaluator, module *config.Module, address addrs.ModuleInstance, caller *EvaluationFrame) *EvaluationFrame {
	frame := &EvaluationFrame{moduleInstanceEvalState: &moduleInstanceEvalState{
		World:      world,
		Module:     module,
		Address:    address,
		Caller:     caller,
		named:      map[string]cty.Value{},
		expansions: map[config.CountOrForEach]*ExpandedBlockInstances{},
		children:   map[childModuleInstanceCacheKey]*EvaluationFrame{},
	}}
	frame.Top = frame
	return frame
}

// WithLoopVariable returns a new evaluation scope that extends this one with a loop variable, such as `each`.
func (f *EvaluationFrame) WithLoopVariable(name string, binding LoopVariableBinding) *EvaluationFrame {
	return &EvaluationFrame{moduleInstanceEvalState: f.moduleInstanceEvalState, outer: f, name: name, binding: binding}
}

// LookUpLoopVariable returns the current value of a loop variable, such as `each`, in this scope. It returns false if
// the name is not a loop variable, as with var or aws_vpc.
func (f *EvaluationFrame) LookUpLoopVariable(name string) (LoopVariableBinding, bool) {
	for ; f.outer != nil; f = f.outer {
		if f.name == name {
			return f.binding, true
		}
	}
	return LoopVariableBinding{}, false
}

// CachedValueOf evaluates an expression in this scope, and caches the result. If evaluation fails, the value
// is unknown.
func (f *EvaluationFrame) CachedValueOf(expr hcl.Expression) cty.Value {
	return f.evaluateCached(expr).value
}

// EvaluatesWithoutError reports whether an expression evaluates without an error, as Terraform's can() function does.
func (f *EvaluationFrame) EvaluatesWithoutError(expr hcl.Expression) bool {
	return f.evaluateCached(expr).succeeded
}

func (f *EvaluationFrame) evaluateCached(expr hcl.Expression) expressionValueAndSuccess {
	result, isKnown := f.results[expr]
	if !isKnown {
		result.value, result.succeeded = f.EvaluateUncached(expr)
		if f.results == nil {
			f.results = map[hcl.Expression]expressionValueAndSuccess{}
		}
		f.results[expr] = result
	}
	return result
}

// EvaluateUncached evaluates an expression in this scope without caching the result. If evaluation fails, the value is
// unknown and succeeded is false.
func (f *EvaluationFrame) EvaluateUncached(expr hcl.Expression) (value cty.Value, succeeded bool) {
	defer func() {
		// The cty library panics on operations that do not fit a value's type. That can happen here when an expression
		// from an earlier Git revision is evaluated with values from the current plan or state.
		if recover() != nil {
			value, succeeded = cty.DynamicVal, false
		}
	}()
	native, _ := config.ToNativeSyntax(expr)
	if literal, isLiteral := native.(*hclsyntax.LiteralValueExpr); isLiteral {
		return literal.Val, true
	}
	names := &referenceValuesByName{}
	for _, reference := range native.Variables() {
		names.setValueAtNames(f.referenceNamesAndValue(reference))
	}
	for name, outputs := range f.moduleCallValuesReferencedBy(native) {
		names.setValueAtNames([]string{"module", name}, outputs)
	}
	context := (&hcl.EvalContext{Functions: f.World.Functions}).NewChild()
	context.Variables = names.asHCLVariables()
	context.Functions = funcs.FallbacksForMissingFunctions(native, f.World.Functions)
	value, diags := native.Value(context)
	if diags.HasErrors() {
		return cty.DynamicVal, false
	}
	return value, true
}

// referenceNamesAndValue returns the leading names of a reference, such as ["var", "region"], and the value of the
// variable, resource or other thing that they identify.
func (f *EvaluationFrame) referenceNamesAndValue(reference hcl.Traversal) ([]string, cty.Value) {
	if binding, isBound := f.LookUpLoopVariable(reference.RootName()); isBound {
		return []string{reference.RootName()}, binding.Value
	}
	ref := addrs.ParseRef(reference)
	subject := ref.ReferencedAddress()
	if _, isKnown := f.named[subject]; !isKnown {
		// Cache an unknown value first, so that a value which refers to itself becomes unknown instead of
		// recursing forever.
		f.named[subject] = cty.DynamicVal
		f.named[subject] = f.Top.valueOfReferencedDeclaration(ref)
	}
	return ref.Spelling, f.named[subject]
}

// referencedModuleOutputs lists the outputs of one module call that an expression refers to.
type referencedModuleOutputs struct {
	names []string
	// isWhole is set if the expression also refers to the module without naming an output, as in keys(module.app), so
	// that it needs all the outputs.
	isWhole bool
}

// moduleCallValuesReferencedBy returns the value of each module call that an expression refers to, keyed by the call's
// name. Only the outputs that the expression reads are evaluated. Evaluating all of them would cause a false cycle when
// two modules each use an output of the other.
func (f *EvaluationFrame) moduleCallValuesReferencedBy(expr hclsyntax.Expression) map[string]cty.Value {
	read := map[string]*referencedModuleOutputs{}
	selected := sync.OnceValue(func() map[hcl.Range]string { return attributeNamesAfterIndexOrSplat(expr) })
	for _, traversal := range expr.Variables() {
		ref := addrs.ParseRef(traversal)
		if _, isBound := f.LookUpLoopVariable(traversal.RootName()); isBound || ref.Kind != addrs.ModuleCall {
			continue
		}
		if read[ref.Name] == nil {
			read[ref.Name] = &referencedModuleOutputs{}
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
			f.named[subject] = f.Top.moduleCallValue(call, outputs.names)
		}
		values[name] = f.named[subject]
	}
	return values
}

func (f *EvaluationFrame) valueOfReferencedDeclaration(ref addrs.Ref) cty.Value {
	switch module := f.Module; {
	case ref.Kind == addrs.Local && module.Locals[ref.Name] != nil:
		return f.CachedValueOf(module.Locals[ref.Name].Expr)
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

func (f *EvaluationFrame) variableValue(variable *config.Variable) cty.Value {
	given := variable.Default
	if f.Caller == nil {
		if value, isGiven := f.World.GivenValue(variable.Name); isGiven {
			given = value
		}
	} else if argument := f.Module.Call.Arguments[variable.Name]; argument != nil {
		given = f.Caller.CachedValueOf(argument.Expr)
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

// moduleCallValue returns the value of a reference to a module call: an object with the outputs in outputNames, or a
// collection of such objects if the call has count or for_each.
func (f *EvaluationFrame) moduleCallValue(call *config.ModuleCall, outputNames []string) cty.Value {
	instances := f.ExpandCountOrForEach(call.CountOrForEach)
	if !instances.AreKnown {
		return cty.DynamicVal
	}
	objects := make([]cty.Value, len(instances.Keys))
	for i, key := range instances.Keys {
		child := f.ChildModuleFrame(call, key)
		outputs := map[string]cty.Value{}
		for _, name := range outputNames {
			outputs[name] = cty.DynamicVal
			if output := call.Child.Outputs[name]; output != nil && output.Value != nil {
				outputs[name] = child.CachedValueOf(output.Value)
			}
		}
		objects[i] = cty.ObjectVal(outputs)
	}
	return CombineInstanceValuesByKey(call.CountOrForEach, instances.Keys, objects)
}

// ChildModuleFrame returns the evaluation scope inside the child module instance with the given call and instance key,
// or nil if there is no such instance.
func (f *EvaluationFrame) ChildModuleFrame(call *config.ModuleCall, key cty.Value) *EvaluationFrame {
	caller := f.ExpandCountOrForEach(call.CountOrForEach).FrameForInstanceKey(key)
	if caller == nil || call.Child == nil {
		return nil
	}
	instance := childModuleInstanceCacheKey{call, caller}
	if f.children[instance] == nil {
		f.children[instance] = newModuleInstanceFrame(f.World, call.Child, f.Address.Child(call.Name, key), caller)
	}
	return f.children[instance]
}

// FrameOfModuleInstance returns the evaluation scope of the module instance at an address, or nil if there is no
// such instance.
func (w *PlanOrStateEvaluator) FrameOfModuleInstance(address addrs.ModuleInstance) *EvaluationFrame {
	frame := w.RootModuleFrame()
	for _, step := range address {
		call := frame.Module.Calls[step.Name]
		if call == nil {
			return nil
		}
		if frame = frame.ChildModuleFrame(call, step.Key); frame == nil {
			return nil
		}
	}
	return frame
}
