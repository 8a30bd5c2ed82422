package eval

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
)

// moduleInstance is one instance of a module during an evaluation, with the values that have been computed in it.
type moduleInstance struct {
	// caller is the context in the parent module in which the module call's arguments are evaluated. It is the
	// zero value for the root module.
	caller instanceEvalContext
	// call is the module block that created this instance. It is nil for the root module.
	call      *Declaration
	uncertain bool
	values    map[*Declaration]*HashedValue
	children  map[*Declaration][]*moduleInstance
}

func newModuleInstance(call *Declaration, caller instanceEvalContext) *moduleInstance {
	return &moduleInstance{
		caller: caller, call: call, uncertain: caller.uncertain,
		values: map[*Declaration]*HashedValue{}, children: map[*Declaration][]*moduleInstance{},
	}
}

// instanceEvalContext is the context in which an expression is evaluated: a module instance, and the current values of
// each, count and any dynamic block iterators.
type instanceEvalContext struct {
	scope     *moduleInstance
	bindings  *iteratorBinding
	uncertain bool
}

// iteratorBinding is the current value of `each`, `count` or a dynamic block's iterator. Such blocks can be nested, so
// the field outer points to the iteratorBinding of the enclosing block.
type iteratorBinding struct {
	binder *ExprOrBlockNode
	value  *HashedValue
	outer  *iteratorBinding
}

// instanceKey returns the count.index or each.key that applies in this evaluation context. The context must be that of
// an instance of the given resource or module call.
func (at instanceEvalContext) instanceKey(resourceOrCall *Declaration) cty.Value {
	switch {
	case resourceOrCall.Repetition == nil || resourceOrCall.Repetition.Role == Enabled:
		return addrs.NoKey
	case resourceOrCall.Repetition.Role == Count:
		return at.bindings.value.attributes["index"].Value
	default:
		return at.bindings.value.attributes["key"].Value
	}
}

func (s *moduleInstance) address() addrs.ModuleInstance {
	if s.call == nil {
		return nil
	}
	return s.caller.scope.address().Child(s.call.Name, s.caller.instanceKey(s.call))
}

func (r *ModuleEvaluation) moduleInstances(module *Module) []*moduleInstance {
	if module.Call == nil {
		return []*moduleInstance{r.root}
	}
	var scopes []*moduleInstance
	for _, parent := range r.moduleInstances(module.Call.Module) {
		scopes = append(scopes, r.childModuleInstances(module.Call, parent)...)
	}
	return scopes
}

func (r *ModuleEvaluation) childModuleInstances(call *Declaration, parent *moduleInstance) []*moduleInstance {
	children, ok := parent.children[call]
	if !ok {
		for _, at := range r.instanceContextsOf(call, parent) {
			children = append(children, newModuleInstance(call, at))
		}
		parent.children[call] = children
	}
	return children
}

// instanceContextsOf returns an evaluation context for each instance of a resource or other declaration. If the count
// or for_each is unknown, it returns one context, flagged as an instance that may not exist. If the count or for_each
// fails to evaluate, it returns none.
func (r *ModuleEvaluation) instanceContextsOf(declaration *Declaration, in *moduleInstance) []instanceEvalContext {
	at := instanceEvalContext{scope: in, uncertain: in.uncertain}
	if declaration.Repetition == nil {
		return []instanceEvalContext{at}
	}
	return r.instanceContextPerElement(declaration.Repetition, r.evaluateCountOrForEach(declaration, in), at)
}

// evaluateCountOrForEach evaluates the count, for_each or enabled argument of a resource or a module call.
func (r *ModuleEvaluation) evaluateCountOrForEach(resourceOrCall *Declaration, in *moduleInstance) *expressionResult {
	fresh := r.evaluateCached(resourceOrCall.Repetition, instanceEvalContext{scope: in})
	if r.keepKeys == nil {
		return fresh
	}
	return r.keepKeys(in.address().PrefixAddress(resourceOrCall.AddressInModule()), fresh)
}

func (r *ModuleEvaluation) instanceContextPerElement(
	countOrForEach *ExprOrBlockNode,
	expansion *expressionResult,
	at instanceEvalContext,
) []instanceEvalContext {
	r.steps += len(expansion.elements)
	if r.steps > maxStepsPerRun {
		r.Limit = tooManySteps
		return nil
	}
	places := make([]instanceEvalContext, len(expansion.elements))
	bindings := make([]iteratorBinding, len(places))
	for i, element := range expansion.elements {
		bindings[i] = iteratorBinding{countOrForEach, element, at.bindings}
		places[i] = instanceEvalContext{at.scope, &bindings[i], at.uncertain || expansion.state == Unknown}
	}
	return places
}

func (r *ModuleEvaluation) referenceValue(node *ExprOrBlockNode, ref *reference, at instanceEvalContext) *HashedValue {
	switch {
	case ref.constant != nil:
		return ref.constant
	case ref.object == nil:
		binder, bound := node.NodeDefiningIterator(ref.names[0]), at.bindings
		for bound.binder != binder {
			bound = bound.outer
		}
		return bound.value
	case ref.object.IsResourceOrModuleCall():
		return r.resourceOrModuleValue(ref, at.scope)
	}
	return r.valueOfVariableLocalOrOutput(ref.object, at.scope)
}

// valueOfVariableLocalOrOutput returns the value of a variable, a local value or an output in a module instance.
func (r *ModuleEvaluation) valueOfVariableLocalOrOutput(declaration *Declaration, in *moduleInstance) *HashedValue {
	if declaration.Kind == Variable && in == r.root {
		return r.rootVariableValue(declaration)
	}
	value, ok := in.values[declaration]
	if ok {
		return value
	}
	switch {
	case declaration.Argument != nil:
		value = r.evaluateCached(declaration.Argument, in.caller).value
	case declaration.Kind == Variable:
		value = r.childVariableDefault(declaration)
	case len(declaration.Nodes) == 1:
		value = r.evaluateCached(declaration.Nodes[0], instanceEvalContext{scope: in}).value
	default:
		value = unknown
	}
	in.values[declaration] = value
	return value
}

func (r *ModuleEvaluation) rootVariableValue(declaration *Declaration) *HashedValue {
	value := r.inputs(declaration)
	if !declaration.Variable.Sensitive {
		return value
	}
	return r.getOrComputeCachedValue(combineHashes(9, value.Hash), func() cty.Value { return markSensitiveIf(true, value.withMarks()) })
}

func (r *ModuleEvaluation) childVariableDefault(declaration *Declaration) *HashedValue {
	return r.getOrComputeCachedValue(hashText(declaration.Address), func() cty.Value {
		return markSensitiveIf(declaration.Variable.Sensitive, variableDefaultOrUnknown(declaration))
	})
}

func (r *ModuleEvaluation) getOrComputeCachedValue(key Hash, compute func() cty.Value) *HashedValue {
	value, ok := r.values[key]
	if !ok {
		value = NewHashedValue(compute())
		r.makeRoomInCache(value.size)
		r.values[key] = value
		r.Work += value.size
	}
	return value
}
