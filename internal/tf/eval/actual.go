package eval

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// ResourceInstance is one instance of a managed resource or a data source, evaluated with the variable values that the
// user supplied.
type ResourceInstance struct {
	Addr   addrs.ResourceInstance
	Object *Declaration
	// Config is the instance's evaluated configuration, with its sensitivity marks. It is not set if evaluation failed,
	// or if the resource has no schema.
	Config cty.Value
	Err    error
	// Needs holds the resource instances that this one refers to or names in depends_on.
	Needs    []*ResourceInstance
	Provider ProviderConfig
}

// ProviderConfig is the provider configuration that an instance uses.
type ProviderConfig struct {
	// Name is the address of the provider configuration, such as "aws", "aws.west" or "module.network.aws".
	Name string
	// Block is the provider block. It is nil if there is none, so that the provider is configured only by
	// its environment.
	Block *config.ProviderBlock
	// Config is the evaluated provider block, with its sensitivity marks. It is unknown if there is no block, or
	// if the block cannot be evaluated.
	Config cty.Value
}

// ExpandedModuleTree is a module tree in which every count and for_each has been expanded into resource instances.
type ExpandedModuleTree struct {
	// Unexpanded holds the addresses of the resources and module calls whose instances are not known.
	Unexpanded []string

	program *CompiledModuleTree
	inputs  RootVariableLookup
	visit   func(*ResourceInstance) cty.Value
	// instances maps the address of each resource instance to the instance. objects maps the same address to the
	// instance's attribute values, and gets its entry only after the instance has been evaluated.
	instances map[string]*ResourceInstance
	objects   map[string]*HashedValue
	// repetitions holds the value that each count and for_each had when it was first evaluated, keyed by the address of
	// its block.
	repetitions map[string]*expressionResult
}

// EvaluateAllResourceInstances evaluates the configuration of every resource instance, in source order except that
// dependencies come first. After evaluating an instance, it calls attributesOfInstance to get the instance's
// attributes, which are then used wherever another expression refers to that instance. The module tree must have been
// compiled with the field CompileOptions.Actual set.
func (p *CompiledModuleTree) EvaluateAllResourceInstances(inputs RootVariableLookup, attributesOfInstance func(*ResourceInstance) cty.Value) *ExpandedModuleTree {
	e := &ExpandedModuleTree{
		program: p, inputs: inputs, visit: attributesOfInstance,
		instances: map[string]*ResourceInstance{}, objects: map[string]*HashedValue{}, repetitions: map[string]*expressionResult{},
	}
	run := e.newEvaluation(e.resourceInstanceValue)
	run.evaluateAllResourcesInModule(p.Root, run.root, func(unexpanded string) { e.Unexpanded = append(e.Unexpanded, unexpanded) })
	return e
}

// ReevaluateInstanceConfig evaluates a resource instance's configuration again. It calls valueOfDependency to get a new
// value for each resource instance that the configuration refers to. It is safe for concurrent use.
func (e *ExpandedModuleTree) ReevaluateInstanceConfig(target *ResourceInstance, valueOfDependency func(*ResourceInstance) cty.Value) (cty.Value, error) {
	run := e.newEvaluation(func(_ *Declaration, address addrs.ResourceInstance) *HashedValue {
		if need := e.instances[address.String()]; need != nil {
			return NewHashedValue(valueOfDependency(need))
		}
		return unknown
	})
	return run.evaluateConfigurationBody(target.Object, run.contextOfResourceInstance(target))
}

// newEvaluation starts an evaluation of the module tree that calls valueOfInstance whenever an expression refers to a
// resource instance. valueOfInstance is called only for the instances that are really read, so the caller can also use
// it to record dependencies.
func (e *ExpandedModuleTree) newEvaluation(valueOfInstance func(*Declaration, addrs.ResourceInstance) *HashedValue) *ModuleEvaluation {
	run := e.program.NewEvaluator().StartEvaluation(e.inputs)
	run.keepKeys = e.pinInstanceKeysToFirstEvaluation
	run.objectOf = func(resource *Declaration, at instanceEvalContext) *HashedValue {
		if mode := resource.Resource.Mode; mode != addrs.Managed && mode != addrs.Data {
			return unknown
		}
		return valueOfInstance(resource, addrs.ResourceInstance{Module: at.scope.address(), Resource: resource.Resource.Addr(), Key: at.instanceKey(resource)})
	}
	return run
}

// pinInstanceKeysToFirstEvaluation keeps a resource or module call from gaining or losing instances when its count or
// for_each is evaluated again with other values. It normally returns newCountOrForEach, the new result of that
// expression. If the new result has different instance keys than the block's first result, it returns the first result
// instead.
//
// Every block's first result is stored during EvaluateAllResourceInstances. After that, this method only reads, so it
// is safe for concurrent use.
func (e *ExpandedModuleTree) pinInstanceKeysToFirstEvaluation(blockAddress string, newCountOrForEach *expressionResult) *expressionResult {
	first := e.repetitions[blockAddress]
	if first == nil {
		e.repetitions[blockAddress] = newCountOrForEach
		return newCountOrForEach
	}
	hasSameKeys := slices.EqualFunc(first.elements, newCountOrForEach.elements, func(a, b *HashedValue) bool {
		return a.attributes["key"] == nil || a.attributes["key"].RawEquals(b.attributes["key"].Value)
	})
	if hasSameKeys && first.state == newCountOrForEach.state {
		return newCountOrForEach
	}
	return first
}

// resourceInstanceValue returns the value of a resource instance. The first call for an instance evaluates its
// configuration, and gets the value from the callback that was given to EvaluateAllResourceInstances.
func (e *ExpandedModuleTree) resourceInstanceValue(resource *Declaration, address addrs.ResourceInstance) *HashedValue {
	text := address.String()
	if e.instances[text] == nil {
		instance := &ResourceInstance{Addr: address, Object: resource}
		e.instances[text] = instance
		e.evaluateResourceInstance(instance)
		e.objects[text] = NewHashedValue(e.visit(instance))
	}
	return cmp.Or(e.objects[text], unknown)
}

func (e *ExpandedModuleTree) evaluateResourceInstance(target *ResourceInstance) {
	run := e.newEvaluation(func(resource *Declaration, address addrs.ResourceInstance) *HashedValue {
		object := e.resourceInstanceValue(resource, address)
		need := e.instances[address.String()]
		isFinished := e.objects[address.String()] != nil
		if isFinished && !slices.Contains(target.Needs, need) {
			target.Needs = append(target.Needs, need)
		}
		return object
	})
	at := run.contextOfResourceInstance(target)
	run.evaluateDependsOnTargets(target.Object, at.scope)
	target.Config, target.Err = run.evaluateConfigurationBody(target.Object, at)

	// Evaluate the resource's provider block separately from the resource's own arguments. Every resource that those
	// arguments read was recorded as a dependency in target.Needs. A resource that only the provider block reads must
	// not be recorded there.
	run = e.newEvaluation(e.resourceInstanceValue)
	target.Provider = run.evaluateProviderConfigOfResource(target.Object, run.contextOfResourceInstance(target).scope)
}

// contextOfResourceInstance returns the context in which a resource instance's expressions are evaluated: its module
// instance, and its count.index or each.key and each.value.
func (r *ModuleEvaluation) contextOfResourceInstance(target *ResourceInstance) instanceEvalContext {
	in := r.root
	module := r.program.Root
	for _, step := range target.Addr.Module {
		call := module.Objects["module."+step.Name]
		children := r.childModuleInstances(call, in)
		in = children[slices.IndexFunc(children, func(child *moduleInstance) bool { return isSameInstanceKey(child.caller.instanceKey(call), step.Key) })]
		module = call.Child
	}
	places := r.instanceContextsOf(target.Object, in)
	return places[slices.IndexFunc(places, func(at instanceEvalContext) bool {
		return isSameInstanceKey(at.instanceKey(target.Object), target.Addr.Key)
	})]
}

func isSameInstanceKey(a, b cty.Value) bool { return a == addrs.NoKey || a.RawEquals(b) }

// evaluateConfigurationBody evaluates the body of a resource instance or a provider block into an object value.
func (r *ModuleEvaluation) evaluateConfigurationBody(resourceOrProvider *Declaration, at instanceEvalContext) (cty.Value, error) {
	w := &bodyEvaluator{run: r, building: resourceOrProvider.Schema != nil}
	value := w.evaluateBody(resourceOrProvider, nil, at)
	if len(w.Failures) > 0 {
		// Only the error's summary is shown, because its detail might quote a secret value.
		return cty.NilVal, fmt.Errorf("tfwitness cannot evaluate it: %s", w.Failures[0].Summary)
	}
	return value, nil
}

func (r *ModuleEvaluation) evaluateProviderConfigOfResource(resource *Declaration, in *moduleInstance) ProviderConfig {
	module := resource.Module
	holder, name, block := module.Config.FindProviderBlockOfResource(resource.Resource)
	for module.Config != holder {
		module = module.Call.Module
		in = in.caller.scope
	}
	provider := ProviderConfig{Name: in.address().PrefixAddress(name), Block: block, Config: cty.DynamicVal}
	if object := module.providers[block]; object != nil {
		if value, err := r.evaluateConfigurationBody(object, instanceEvalContext{scope: in}); err == nil {
			provider.Config = value
		}
	}
	return provider
}

// combineResourceInstanceValues returns the value of a reference to a whole resource, such as aws_subnet.a. It combines
// the values of the resource's instances into a tuple if the resource has count, or into an object if it has for_each.
func (r *ModuleEvaluation) combineResourceInstanceValues(resource *Declaration, in *moduleInstance, expansion *expressionResult) *HashedValue {
	var objects []cty.Value
	for _, at := range r.instanceContextsOf(resource, in) {
		objects = append(objects, r.objectOf(resource, at).withMarks())
	}
	return NewHashedValue(combineInstancesIntoReferenceValue(resource.Repetition, expansion, objects))
}

// evaluateAllResourcesInModule evaluates every resource instance in a module instance and in its child modules.
func (r *ModuleEvaluation) evaluateAllResourcesInModule(module *Module, in *moduleInstance, onUnknownInstances func(address string)) {
	objects := slices.DeleteFunc(slices.Collect(maps.Values(module.Objects)), func(o *Declaration) bool { return o.Resource == nil && o.Child == nil })
	slices.SortFunc(objects, compareBySourceOrder)
	for _, object := range objects {
		r.evaluateAllInstancesOf(object, in, onUnknownInstances)
	}
}

// compareBySourceOrder puts resources first, by file and line, and then module calls by name.
func compareBySourceOrder(a, b *Declaration) int {
	if a.Kind == Call || b.Kind == Call {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	}
	return cmp.Or(cmp.Compare(a.Range.Filename, b.Range.Filename), cmp.Compare(a.Range.Start.Byte, b.Range.Start.Byte))
}

// evaluateAllInstancesOf evaluates every instance of a resource, or every resource instance inside a module call. If
// the block's count or for_each is unknown or fails to evaluate, it calls onUnknownInstances with the block's
// address instead.
func (r *ModuleEvaluation) evaluateAllInstancesOf(resourceOrCall *Declaration, in *moduleInstance, onUnknownInstances func(address string)) {
	if resourceOrCall.Repetition != nil {
		if state := r.evaluateCountOrForEach(resourceOrCall, in).state; state == Unknown || state == Failed {
			onUnknownInstances(in.address().PrefixAddress(resourceOrCall.AddressInModule()))
			return
		}
	}
	if resourceOrCall.Child != nil {
		for _, child := range r.childModuleInstances(resourceOrCall, in) {
			r.evaluateAllResourcesInModule(resourceOrCall.Child, child, onUnknownInstances)
		}
		return
	}
	for _, at := range r.instanceContextsOf(resourceOrCall, in) {
		r.objectOf(resourceOrCall, at)
	}
}

// evaluateDependsOnTargets evaluates everything that is named in the depends_on of a resource or module call, and in
// the depends_on of every module call that encloses it.
func (r *ModuleEvaluation) evaluateDependsOnTargets(resourceOrCall *Declaration, in *moduleInstance) {
	for _, expr := range resourceOrCall.dependsOn {
		for _, reference := range expr.Variables() {
			switch named, _ := resourceOrCall.Module.ResolveReference(reference); {
			case named == nil:
			case named.Resource != nil || named.Child != nil:
				r.evaluateAllInstancesOf(named, in, func(string) {})
			default:
				r.valueOfVariableLocalOrOutput(named, in)
			}
		}
	}
	if in.call != nil {
		r.evaluateDependsOnTargets(in.call, in.caller.scope)
	}
}
