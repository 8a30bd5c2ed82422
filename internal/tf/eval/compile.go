package eval

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
)

// Environment is what evaluation needs besides the source.
type Environment struct {
	// Dir is the absolute path of the root module.
	Dir    string
	Engine funcs.Engine
	// ResourceSchema and ProviderSchema may be nil, or return nil. Every attribute of a resource
	// without a schema is unknown.
	ResourceSchema func(*config.Resource) *protocol.Block
	ProviderSchema func(source string) *protocol.Block
}

// Compile resolves the references in the tree under root. With errors, such as a cycle, there is no program.
func Compile(root *config.Module, environment Environment) (*Program, hcl.Diagnostics) {
	c := &compiler{Environment: environment, program: &Program{functions: funcs.Table(environment.Dir, environment.Engine)}}
	c.program.Root = c.module(root, nil)
	for _, site := range c.sites {
		c.link(site)
	}
	if c.diags.HasErrors() {
		return nil, c.diags
	}
	ordered, diags := inDependencyOrder(c.objects)
	if diags.HasErrors() {
		return nil, diags
	}
	c.program.Objects = ordered
	return c.program, nil
}

type compiler struct {
	Environment
	program *Program
	objects []*Object
	sites   []*Site
	diags   hcl.Diagnostics
}

func (c *compiler) module(source *config.Module, call *Object) *Module {
	module := &Module{Config: source, Call: call, Objects: map[string]*Object{}}
	for _, variable := range byName(source.Variables) {
		object := c.object(module, Variable, "var.", variable.Name, variable.DeclRange)
		object.Variable = variable
		c.guards(object, variable.Validations)
	}
	for _, local := range byName(source.Locals) {
		object := c.object(module, Local, "local.", local.Name, local.NameRange)
		object.Sites = []*Site{c.site(object, Argument, "", local.Expr)}
	}
	for _, resource := range byName(source.Resources) {
		c.resource(module, resource)
	}
	for _, block := range source.Providers {
		c.providerBlock(module, block)
	}
	for _, child := range byName(source.Calls) {
		c.call(module, child)
	}
	for _, output := range byName(source.Outputs) {
		object := c.object(module, Output, "output.", output.Name, output.DeclRange)
		object.Output = output
		if output.Value != nil {
			object.Sites = []*Site{c.site(object, Argument, "", output.Value)}
			object.Sites[0].Conceal = output.Sensitive || output.Ephemeral
		}
		c.guards(object, output.Preconditions)
		module.Outputs = append(module.Outputs, object)
	}
	return module
}

func byName[T any](items map[string]T) []T {
	sorted := make([]T, 0, len(items))
	for _, name := range slices.Sorted(maps.Keys(items)) {
		sorted = append(sorted, items[name])
	}
	return sorted
}

func (c *compiler) object(module *Module, kind Kind, prefix, name string, at hcl.Range) *Object {
	object := &Object{Kind: kind, Name: name, Address: prefix + name, Module: module, Range: at}
	module.Objects[object.Address] = object
	if module.Call != nil {
		object.Address = module.Call.Address + "." + object.Address
		object.Needs = []*Object{module.Call}
	}
	c.objects = append(c.objects, object)
	return object
}

func (c *compiler) site(owner *Object, role Role, name string, expr hcl.Expression) *Site {
	site := &Site{Role: role, Owner: owner, Name: name, Path: name, id: mix(0, Hash(len(c.sites)+1))}
	if expr != nil {
		native, diags := config.Native(expr)
		c.diags = append(c.diags, diags...)
		site.Expr, site.Range = native, expr.Range()
	}
	c.sites = append(c.sites, site)
	return site
}

func (c *compiler) guards(owner *Object, conditions []config.Condition) {
	for _, condition := range conditions {
		owner.Guards = append(owner.Guards, c.site(owner, Guard, "", condition.Condition))
	}
}

func (c *compiler) gate(owner *Object, repetition config.Repetition) {
	switch {
	case repetition.Count != nil:
		owner.Gate = c.site(owner, Count, "count", repetition.Count)
	case repetition.ForEach != nil:
		owner.Gate = c.site(owner, ForEach, "for_each", repetition.ForEach)
	case repetition.Enabled != nil:
		owner.Gate = c.site(owner, Enabled, "enabled", repetition.Enabled)
	}
}

func (c *compiler) resource(module *Module, source *config.Resource) {
	object := c.object(module, Resource, "", source.Address(), source.DeclRange)
	object.Resource = source
	if c.ResourceSchema != nil {
		object.Schema = c.ResourceSchema(source)
	}
	c.gate(object, source.Repetition)
	c.guards(object, source.Preconditions)
	if object.Schema != nil {
		object.Sites = c.body(object, nil, source.Body, object.Schema)
		return
	}
	// Without a schema there is no telling what the nested blocks mean.
	attributes, _ := source.Body.JustAttributes()
	for _, attribute := range byName(attributes) {
		object.Sites = append(object.Sites, c.site(object, Argument, attribute.Name, attribute.Expr))
	}
}

func (c *compiler) call(module *Module, source *config.Call) {
	object := c.object(module, Call, "module.", source.Name, source.DeclRange)
	c.gate(object, source.Repetition)
	if source.Child == nil {
		return
	}
	object.Child = c.module(source.Child, object)
	for _, attribute := range byName(source.Arguments) {
		if variable := object.Child.Objects["var."+attribute.Name]; variable != nil {
			site := c.site(object, Argument, attribute.Name, attribute.Expr)
			site.Receiver, site.Conceal = variable.Variable, variable.Variable.Secret()
			variable.Argument = site
			object.Sites = append(object.Sites, site)
		}
	}
}

// body passes over what the schema does not know: it may be a meta-argument of a newer engine.
func (c *compiler) body(owner *Object, parent *Site, body hcl.Body, schema *protocol.Block) []*Site {
	content, _, _ := body.PartialContent(bodySchema(schema, body))
	var sites []*Site
	add := func(site *Site, at hcl.Range) *Site {
		site.Parent, site.Field, site.Range = parent, schema.Field(site.Name), at
		if parent != nil {
			site.Path = parent.Path + "." + site.Name
		}
		sites = append(sites, site)
		return site
	}
	for _, attribute := range byName(content.Attributes) {
		add(c.site(owner, Argument, attribute.Name, attribute.Expr), attribute.Range)
	}
	for _, block := range content.Blocks {
		if block.Type != "dynamic" {
			site := add(c.site(owner, StaticBlock, block.Type, nil), block.DefRange)
			site.schema = nestedBlock(site.Field)
			site.Children = c.body(owner, site, block.Body, site.schema)
			continue
		}
		name := block.Labels[0]
		parts, _, _ := block.Body.PartialContent(dynamicSchema)
		forEach := parts.Attributes["for_each"]
		if nestedBlock(schema.Field(name)) == nil || forEach == nil || len(parts.Blocks) != 1 {
			continue
		}
		site := add(c.site(owner, DynamicBlock, name, forEach.Expr), forEach.Range)
		site.Iterator = name
		if iterator := parts.Attributes["iterator"]; iterator != nil {
			site.Iterator = hcl.ExprAsKeyword(iterator.Expr)
		}
		site.schema = nestedBlock(site.Field)
		site.Children = c.body(owner, site, parts.Blocks[0].Body, site.schema)
	}
	slices.SortStableFunc(sites, func(a, b *Site) int { return cmp.Compare(a.Range.Start.Byte, b.Range.Start.Byte) })
	return sites
}
