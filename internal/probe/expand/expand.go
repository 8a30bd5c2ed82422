// Package expand lists the resource instances of a root module, and evaluates their
// configurations from the objects that they refer to. Unlike tf/eval it works with real values,
// secrets included, and marks where those came from.
//
// It is trusted only as far as the engine agrees: its caller matches each instance with a call of
// the engine's own plan. Whatever it cannot evaluate is unknown.
//
// It may import base, tf, provider/protocol and finding/redact.
package expand

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
)

// Options are what evaluation needs besides the source.
type Options struct {
	Invocation engine.Invocation
	Engine     funcs.Engine
	// Schema returns nil for a provider or a type that is not at hand.
	Schema func(source string, mode protocol.Mode, typeName string) *protocol.Block
	// Planned is called once for each instance, after those that it needs. It returns the object
	// that the engine planned or read, or an unknown value.
	Planned func(*Instance) cty.Value
}

// Module is a root module, expanded.
type Module struct {
	// Instances holds the managed resources and data sources, each after those that it needs.
	Instances []*Instance
	// Unexpanded lists the resources and module calls whose instances are not known.
	Unexpanded []finding.Unverified
	// Variables holds the root module's variables, unmarked.
	Variables map[string]cty.Value

	options   Options
	tree      *config.Tree
	functions map[string]function.Function
	marked    map[string]cty.Value
}

// Instance is one instance of a managed resource or a data source.
type Instance struct {
	Address  string
	Resource *config.Resource
	// Schema is nil if the provider is not at hand.
	Schema *protocol.Block
	// Needs holds the instances that it refers to or depends on.
	Needs []*Instance
	// Protection is "" only if its lifecycle is known to allow a destroy.
	Protection Protection
	// Planned is its configuration at the time of the engine's plan, unless Err is set.
	Planned Config
	Err     error
	// Provider is the provider configuration that it uses.
	Provider ProviderConfig

	scope *scope
	key   cty.Value
}

// Load expands a module. The engine must have planned it without an error.
func Load(tree *config.Tree, options Options) (*Module, error) {
	m := &Module{options: options, tree: tree, functions: functions(options)}
	if err := m.readVariables(); err != nil {
		return nil, err
	}
	err := parallel.Guard(func() error {
		m.newEvaluation(nil).expandAll(&scope{module: tree.Root})
		return nil
	})
	return m, err
}

// Evaluate returns an instance's configuration, given the objects of the instances that it needs.
// It is safe for concurrent use.
func (m *Module) Evaluate(instance *Instance, objectOf func(*Instance) Config) (evaluated Config, err error) {
	err = parallel.Guard(func() (err error) {
		evaluated, _, err = m.newEvaluation(objectOf).configOf(instance)
		return err
	})
	return evaluated, err
}

func (e *evaluation) expandAll(s *scope) {
	byLine := func(a, b *config.Resource) int { return compareRanges(a.DeclRange, b.DeclRange) }
	for _, resource := range slices.SortedFunc(maps.Values(s.module.Resources), byLine) {
		e.resource(s, resource)
	}
	for _, name := range slices.Sorted(maps.Keys(s.module.Calls)) {
		for _, child := range e.children(s, s.module.Calls[name]) {
			e.expandAll(child)
		}
	}
}

// plan evaluates an instance for the first time, and returns its object as the engine planned it.
func (e *evaluation) plan(instance *Instance) Config {
	s, resource := instance.scope, instance.Resource
	meta := readMeta(e.tree, resource.DeclRange)
	instance.Protection = meta.protection
	needs := slices.Concat(e.dependsOn(s, meta.dependsOn), e.callNeeds(s))
	if instance.Schema = e.options.Schema(resource.Provider, resource.Mode.InProtocol(), resource.Type); instance.Schema != nil {
		var referred []*Instance
		instance.Planned, referred, instance.Err = e.configOf(instance)
		instance.Provider, needs = e.providerOf(s, resource), append(needs, referred...)
	} else {
		_, referred := e.context(s, referencesIn(resource.Body), nil)
		instance.Err, needs = fmt.Errorf("tfwitness does not run its provider, %s", resource.Provider), append(needs, referred...)
	}
	instance.Needs = distinct(needs)
	e.Instances = append(e.Instances, instance)
	return instance.Planned.Of(e.options.Planned(instance))
}

func (e *evaluation) configOf(instance *Instance) (Config, []*Instance, error) {
	bindings, needs := e.bindings(instance.scope, instance.Resource.Repetition, instance.key)
	evaluated, referred, err := e.body(instance.scope, instance.Resource.Body, instance.Schema, bindings)
	return evaluated, append(needs, referred...), err
}

func distinct(instances []*Instance) []*Instance {
	seen := map[*Instance]bool{}
	return slices.DeleteFunc(slices.Clone(instances), func(instance *Instance) bool {
		repeated := seen[instance]
		seen[instance] = true
		return repeated
	})
}

func compareRanges(a, b hcl.Range) int {
	return cmp.Or(cmp.Compare(a.Filename, b.Filename), cmp.Compare(a.Start.Byte, b.Start.Byte))
}
