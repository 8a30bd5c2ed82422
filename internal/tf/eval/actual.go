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

// Instance is one instance of a managed resource or a data source, evaluated with actual values.
type Instance struct {
	Addr   addrs.ResourceInstance
	Object *Object
	// Config keeps its marks. It is not set if there is an error, or if the resource has no schema.
	Config cty.Value
	Err    error
	// Needs holds the instances that it refers to or depends on.
	Needs    []*Instance
	Provider ProviderConfig
}

// ProviderConfig is the provider configuration that an instance uses.
type ProviderConfig struct {
	// Name is as in "aws", "aws.west" or "module.network.aws".
	Name string
	// Block is nil where the provider is configured by its environment alone.
	Block *config.ProviderBlock
	// Config keeps its marks. It is unknown without a block, and if the block cannot be evaluated.
	Config cty.Value
}

// Expansion is a module tree with all its resource instances.
type Expansion struct {
	// Unexpanded holds the addresses of the resources and module calls whose instances are not known.
	Unexpanded []string

	program *Program
	inputs  Inputs
	visit   func(*Instance) cty.Value
	// instances and objects are keyed by address. An instance has no object while it is being evaluated.
	instances map[string]*Instance
	objects   map[string]*Value
	// repetitions holds the first result of each count and for_each, by the address of its block.
	repetitions map[string]*result
}

// Expand evaluates every instance in the order of the source, but each after those that it needs.
// It calls visit once for each, and takes the result as the instance's object. The program has to be
// compiled for actual values.
func (p *Program) Expand(inputs Inputs, visit func(*Instance) cty.Value) *Expansion {
	e := &Expansion{
		program: p, inputs: inputs, visit: visit,
		instances: map[string]*Instance{}, objects: map[string]*Value{}, repetitions: map[string]*result{},
	}
	run := e.newRun(e.objectOf)
	run.reachAll(p.Root, run.root, func(unexpanded string) { e.Unexpanded = append(e.Unexpanded, unexpanded) })
	return e
}

// Reevaluate returns an instance's configuration, given other objects for the instances that it
// needs. It is safe for concurrent use.
func (e *Expansion) Reevaluate(target *Instance, objectOf func(*Instance) cty.Value) (cty.Value, error) {
	run := e.newRun(func(_ *Object, address addrs.ResourceInstance) *Value {
		if need := e.instances[address.String()]; need != nil {
			return NewValue(objectOf(need))
		}
		return unknown
	})
	return run.configuration(target.Object, run.find(target))
}

// newRun starts a run in which a reference to a resource gives what objectOf returns. A run asks for
// an object only when an expression needs it, so the calls show what the expression depends on.
func (e *Expansion) newRun(objectOf func(*Object, addrs.ResourceInstance) *Value) *Run {
	run := e.program.NewEvaluator().Run(e.inputs)
	run.keepKeys = e.keepKeys
	run.objectOf = func(resource *Object, at instance) *Value {
		if mode := resource.Resource.Mode; mode != addrs.Managed && mode != addrs.Data {
			return unknown
		}
		return objectOf(resource, addrs.ResourceInstance{Module: at.scope.address(), Resource: resource.Resource.Addr(), Key: at.key(resource)})
	}
	return run
}

// keepKeys makes every run see the same instances, although other objects may give a for_each other
// keys. Expand meets every repetition, so a later run only reads the map.
func (e *Expansion) keepKeys(address string, fresh *result) *result {
	first := e.repetitions[address]
	if first == nil {
		e.repetitions[address] = fresh
		return fresh
	}
	hasSameKeys := slices.EqualFunc(first.elements, fresh.elements, func(a, b *Value) bool {
		return a.attributes["key"] == nil || a.attributes["key"].RawEquals(b.attributes["key"].Value)
	})
	if hasSameKeys && first.state == fresh.state {
		return fresh
	}
	return first
}

// objectOf returns the object of an instance, which it evaluates and visits if that is the first time.
func (e *Expansion) objectOf(resource *Object, address addrs.ResourceInstance) *Value {
	text := address.String()
	if e.instances[text] == nil {
		instance := &Instance{Addr: address, Object: resource}
		e.instances[text] = instance
		e.evaluate(instance)
		e.objects[text] = NewValue(e.visit(instance))
	}
	return cmp.Or(e.objects[text], unknown)
}

func (e *Expansion) evaluate(target *Instance) {
	run := e.newRun(func(resource *Object, address addrs.ResourceInstance) *Value {
		object := e.objectOf(resource, address)
		need := e.instances[address.String()]
		isFinished := e.objects[address.String()] != nil
		if isFinished && !slices.Contains(target.Needs, need) {
			target.Needs = append(target.Needs, need)
		}
		return object
	})
	at := run.find(target)
	run.reachDependencies(target.Object, at.scope)
	target.Config, target.Err = run.configuration(target.Object, at)

	// What the provider's block refers to is no need of the resource, so it has a run of its own.
	run = e.newRun(e.objectOf)
	target.Provider = run.providerOf(target.Object, run.find(target).scope)
}

// find returns the place of an instance in this run.
func (r *Run) find(target *Instance) instance {
	in := r.root
	module := r.program.Root
	for _, step := range target.Addr.Module {
		call := module.Objects["module."+step.Name]
		children := r.children(call, in)
		in = children[slices.IndexFunc(children, func(child *scope) bool { return isSameKey(child.caller.key(call), step.Key) })]
		module = call.Child
	}
	places := r.instances(target.Object, in)
	return places[slices.IndexFunc(places, func(at instance) bool { return isSameKey(at.key(target.Object), target.Addr.Key) })]
}

func isSameKey(a, b cty.Value) bool { return a == addrs.NoKey || a.RawEquals(b) }

// configuration builds the body of a resource instance or a provider block.
func (r *Run) configuration(object *Object, at instance) (cty.Value, error) {
	w := &walker{run: r, building: object.Schema != nil}
	value := w.body(object, nil, at)
	if len(w.Failures) > 0 {
		// The detail could quote a value.
		return cty.NilVal, fmt.Errorf("tfwitness cannot evaluate it: %s", w.Failures[0].Summary)
	}
	return value, nil
}

func (r *Run) providerOf(resource *Object, in *scope) ProviderConfig {
	module := resource.Module
	holder, name, block := module.Config.ProviderFor(resource.Resource)
	for module.Config != holder {
		module = module.Call.Module
		in = in.caller.scope
	}
	provider := ProviderConfig{Name: in.address().Qualify(name), Block: block, Config: cty.DynamicVal}
	if object := module.providers[block]; object != nil {
		if value, err := r.configuration(object, instance{scope: in}); err == nil {
			provider.Config = value
		}
	}
	return provider
}

// actualObjects is what a reference to a resource gives in a run that has objects.
func (r *Run) actualObjects(resource *Object, in *scope, expansion *result) *Value {
	var objects []cty.Value
	for _, at := range r.instances(resource, in) {
		objects = append(objects, r.objectOf(resource, at).withMarks())
	}
	return NewValue(arrange(resource.Repetition, expansion, objects))
}

// reachAll asks for the object of every resource instance in a module instance and below it.
func (r *Run) reachAll(module *Module, in *scope, onUnexpanded func(address string)) {
	objects := slices.DeleteFunc(slices.Collect(maps.Values(module.Objects)), func(o *Object) bool { return o.Resource == nil && o.Child == nil })
	slices.SortFunc(objects, inOrderOfSource)
	for _, object := range objects {
		r.reach(object, in, onUnexpanded)
	}
}

// inOrderOfSource puts resources first, by file and line, and then module calls by name.
func inOrderOfSource(a, b *Object) int {
	if a.Kind == Call || b.Kind == Call {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	}
	return cmp.Or(cmp.Compare(a.Range.Filename, b.Range.Filename), cmp.Compare(a.Range.Start.Byte, b.Range.Start.Byte))
}

// reach asks for the objects of a resource, or for all those in a module call.
func (r *Run) reach(object *Object, in *scope, onUnexpanded func(address string)) {
	if object.Repetition != nil {
		if state := r.repetition(object, in).state; state == Unknown || state == Failed {
			onUnexpanded(in.address().Qualify(object.AddressInModule()))
			return
		}
	}
	if object.Child != nil {
		for _, child := range r.children(object, in) {
			r.reachAll(object.Child, child, onUnexpanded)
		}
		return
	}
	for _, at := range r.instances(object, in) {
		r.objectOf(object, at)
	}
}

// reachDependencies asks for the objects that the depends_on of a block names, and that of each module call around it.
func (r *Run) reachDependencies(object *Object, in *scope) {
	for _, expr := range object.dependsOn {
		for _, reference := range expr.Variables() {
			switch named, _ := object.Module.Resolve(reference); {
			case named == nil:
			case named.Resource != nil || named.Child != nil:
				r.reach(named, in, func(string) {})
			default:
				r.named(named, in)
			}
		}
	}
	if in.call != nil {
		r.reachDependencies(in.call, in.caller.scope)
	}
}
