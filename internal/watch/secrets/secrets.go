// Package secrets learns a run's secrets from the protocol. The source says which arguments draw
// on something sensitive, and the calls give those arguments' values, however the variables were
// supplied.
package secrets

import (
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/graph"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/watch/origin"
)

// minOldValue is the length from which a value from before the run is kept out of a message. A
// shorter one is too likely to be an ordinary word.
const minOldValue = 8

// Collector feeds the secrets of one run. It decodes a lot, so it is used only when there is
// something to print. It is not safe for concurrent use.
type Collector struct {
	// Sensitivity judges the run's source.
	Sensitivity *graph.Sensitivity
	// Doubt also counts the outputs of other states, since nothing here says whether those are sensitive.
	Doubt *graph.Sensitivity
	// StateIsUnchanged is set after a plan, when the state still marks the values from before the run.
	StateIsUnchanged bool

	into    *redact.Secrets
	tree    *config.Tree
	origins *origin.Resolver
	// mayBeTainted remembers, for each field of a type, whether any of its blocks draws on a secret there.
	mayBeTainted map[typeField]bool
	taintedField map[fieldKey]bool
	described    map[*record.Call]bool
}

// typeField stands for all the fields if it has no name.
type typeField struct {
	schema *protocol.Block
	name   string
}

type fieldKey struct {
	module *config.Module
	block  hcl.Range
	name   string
}

// NewCollector takes the providers that the run was served.
func NewCollector(into *redact.Secrets, tree *config.Tree, origins *origin.Resolver, providers []*record.Provider) *Collector {
	sensitivity := graph.NewSensitivity(tree, func(resource *config.Resource) *protocol.Block { return schemaOf(resource, providers) })
	sensitivity.NamesSecret = redact.NamesCredential
	doubt := graph.NewSensitivity(tree, func(resource *config.Resource) *protocol.Block {
		if resource.Type == "terraform_remote_state" {
			return nil
		}
		return schemaOf(resource, providers)
	})
	return &Collector{
		Sensitivity: sensitivity, Doubt: doubt,
		into: into, tree: tree, origins: origins,
		mayBeTainted: map[typeField]bool{}, taintedField: map[fieldKey]bool{}, described: map[*record.Call]bool{},
	}
}

// schemaOf returns nil for a resource of a provider that we do not serve.
func schemaOf(resource *config.Resource, providers []*record.Provider) *protocol.Block {
	for _, provider := range providers {
		if schemas, err := provider.Schemas(); err == nil && provider.Source == resource.Provider {
			block, _ := schemas.Block(resource.SchemaMode(), resource.Type)
			return block
		}
	}
	anyValue := func(name string) *protocol.Field { return &protocol.Field{Name: name, Type: cty.DynamicPseudoType} }
	switch resource.Type {
	case "terraform_data":
		// It passes its input on, marks and all.
		return protocol.NewBlock(anyValue("input"), anyValue("triggers_replace"))
	case "terraform_remote_state":
		return protocol.NewBlock(anyValue("defaults"))
	default:
		return nil
	}
}

// AddCalls adds every value that a schema calls sensitive, or that the source makes from a secret.
func (c *Collector) AddCalls(calls []*record.Call) {
	type values struct{ config, prior, result *pb.DynamicValue }
	seen := map[values]bool{}
	for _, call := range calls {
		if key := (values{call.Config, call.Prior, call.Result}); !seen[key] {
			seen[key] = true
			// A value that cannot be decoded is shown nowhere, and the others must still be learnt.
			_ = parallel.Guard(func() error { return c.addCall(call) })
		}
	}
}

func (c *Collector) addCall(call *record.Call) error {
	schema, err := call.Schema()
	if err != nil {
		return err
	}
	mode := call.Mode()
	// Many providers do not mark their own credentials, so these go by their names too.
	holdsCredentials := mode == protocol.ProviderConfig || mode == protocol.Ephemeral
	if !holdsCredentials && !c.typeMayBeTainted(call, typeField{schema: schema}) {
		return nil
	}
	values, err := call.Values()
	if err != nil {
		return err
	}
	for _, object := range []cty.Value{values.Config, values.Prior, values.Result} {
		c.into.AddFields(schema, object, holdsCredentials)
	}
	if mode == protocol.Ephemeral && !values.Result.IsNull() {
		// All that an ephemeral resource produces is kept out of state, marked or not.
		for _, field := range schema.Fields {
			if field.Computed {
				c.into.AddValue(values.Result.GetAttr(field.Name))
			}
		}
	}
	if !values.Config.IsNull() {
		c.addTainted(call, values)
	}
	return nil
}

func (c *Collector) typeMayBeTainted(call *record.Call, field typeField) bool {
	if _, known := c.mayBeTainted[field]; !known {
		blocks := c.origins.BlocksOf(call)
		c.mayBeTainted[field] = len(blocks) == 0 || slices.ContainsFunc(blocks, func(block origin.Block) bool {
			return c.Sensitivity.TaintsField(block.Scope(), block.Body, field.schema, field.name)
		})
	}
	return c.mayBeTainted[field]
}

// source is a resource, data, ephemeral or provider block.
type source struct {
	scope  graph.Scope
	header hcl.Range
	body   hcl.Body
	locate func(*protocol.Block, cty.Value, cty.Path) config.Location
}

// sourcesOf returns the blocks that may have given a call its configuration.
func (c *Collector) sourcesOf(call *record.Call, values record.Values) []source {
	var sources []source
	if call.Mode() != protocol.ProviderConfig {
		for _, block := range c.origins.Of(call).Blocks {
			sources = append(sources, source{block.Scope(), block.DeclRange, block.Body, block.Locate})
		}
		return sources
	}
	for module := range c.tree.Root.All() {
		for _, block := range module.Providers {
			requirement := module.Requirements[block.Name]
			if requirement != nil && requirement.Source == call.Instance.Provider.Source && block.CouldMake(values.Schema, values.Config) {
				sources = append(sources, source{graph.Scope{Module: module, ForEach: block.ForEach}, block.DeclRange, block.Body, block.Locate})
			}
		}
	}
	return sources
}

func (c *Collector) addTainted(call *record.Call, values record.Values) {
	// A new resource may have thousands of sources, and most of its fields need none of them.
	sources := sync.OnceValue(func() []source { return c.sourcesOf(call, values) })
	hasNoSource := len(c.origins.Of(call).Blocks) == 0 && len(sources()) == 0
	for path, leaf := range compare.Leaves(values.Config) {
		name := compare.Text(compare.StepKey(path[0]))
		if hasNoSource {
			// With no source to vouch for it, any of it may be secret.
			c.into.Add(compare.Text(leaf))
		}
		if !c.typeMayBeTainted(call, typeField{values.Schema, name}) {
			continue
		}
		for _, from := range sources() {
			if !c.fieldIsTainted(from, values.Schema, name) {
				continue
			}
			at := from.locate(values.Schema, values.Config, path)
			tainting := slices.DeleteFunc(at.Inputs, func(input hcl.Expression) bool { return !c.Sensitivity.Taints(from.scope, input) })
			if len(tainting) > 0 {
				c.addLeaf(from.scope, tainting, compare.Text(leaf))
				c.addKeys(path[min(at.Steps, len(path)):])
			}
		}
	}
}

func (c *Collector) fieldIsTainted(from source, schema *protocol.Block, name string) bool {
	key := fieldKey{from.scope.Module, from.header, name}
	if _, known := c.taintedField[key]; !known {
		c.taintedField[key] = c.Sensitivity.TaintsField(from.scope, from.body, schema, name)
	}
	return c.taintedField[key]
}

// addLeaf leaves out the parts of a text that its template spells out, which anyone can read.
func (c *Collector) addLeaf(scope graph.Scope, tainting []hcl.Expression, text string) {
	c.into.AddWhole(text)
	for _, expr := range tainting {
		for _, part := range scope.SecretParts(expr, text) {
			c.into.Add(part)
		}
	}
}

// addKeys adds the keys of maps along a path that the source does not spell out.
func (c *Collector) addKeys(path cty.Path) {
	for _, step := range path {
		if index, ok := step.(cty.IndexStep); ok && index.Key.Type() == cty.String {
			c.into.AddWhole(index.Key.AsString())
		}
	}
}

// AddDescribed adds what else may be secret about a resource that a finding will speak of: what looks
// like a credential, what the state marks, and the values that this run changed. Those may have come from a secret whose
// mark has now gone from both the source and the state.
func (c *Collector) AddDescribed(call *record.Call) {
	values, err := call.Values()
	if err != nil || c.described[call] {
		return
	}
	c.described[call] = true
	for _, object := range []cty.Value{values.Config, values.Prior, values.Result} {
		c.into.AddCredentials(object)
	}
	for _, path := range c.origins.Of(call).Sensitive {
		for _, object := range []cty.Value{values.Config, values.Prior, values.Result} {
			for _, leaf := range compare.Leaves(compare.Follow(object, path)) {
				// A value that the source accounts for has been added already, without its public parts.
				if text := compare.Text(leaf); !c.into.HoldsWhole(text) {
					c.into.Add(text)
				}
			}
		}
	}
	marksAreKnown := c.StateIsUnchanged && c.origins.Of(call).InState
	if call.RPC != protocol.Plan && call.RPC != protocol.Apply || marksAreKnown {
		return
	}
	written := map[string]bool{}
	for _, leaf := range compare.Leaves(values.Config) {
		written[compare.Text(leaf)] = true
	}
	for path, leaf := range compare.Leaves(values.Prior) {
		fields := values.Schema.FieldsAlong(path)
		text := compare.Text(leaf)
		settable := fields[len(fields)-1].Optional || fields[len(fields)-1].Required
		// An unwritten value that the run leaves as it is, is the API's own.
		leftAlone := compare.Follow(values.Config, path).IsNull() && compare.Equal(leaf, compare.Follow(values.Result, path))
		isWritten := written[text] || spelling.Same(compare.Follow(values.Config, path), leaf)
		if settable && !leftAlone && !isWritten && len(text) >= minOldValue {
			c.into.AddWhole(text)
		}
	}
}
