package eval

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// providerBlock compiles a provider block for actual values. For a search, which never evaluates
// one, it records the arguments in Program.ProviderArguments.
func (c *compiler) providerBlock(module *Module, block *config.ProviderBlock) {
	owner := &Object{Kind: Provider, Name: block.Name, Address: "provider." + block.Name, Module: module, Range: block.DeclRange}
	var schema *protocol.Block
	if requirement := module.Config.Requirements[block.Name]; requirement != nil && c.ProviderSchema != nil {
		schema = c.ProviderSchema(requirement.Source)
	}
	if c.program.isActual && schema != nil {
		// Its for_each is left out, so `each` is unknown in it.
		owner.Schema = schema
		owner.Nodes = c.body(owner, nil, block.Body, schema)
		module.providers[block] = owner
		return
	}
	c.repetition(owner, config.Repetition{ForEach: block.ForEach})
	for _, layer := range config.Layers(block.Body) {
		c.providerArguments(owner, layer, schema)
	}
}

// providerArguments walks a body by its syntax, since the schema may be missing. An argument that
// the schema does not describe, such as the for_each of a dynamic block, counts as secret.
func (c *compiler) providerArguments(owner *Object, body hcl.Body, schema *protocol.Block) {
	attributes, _ := body.JustAttributes()
	for _, attribute := range byName(attributes) {
		node := c.node(owner, Argument, attribute.Name, attribute.Expr)
		node.Field = schema.Field(attribute.Name)
		node.Conceal = node.Field == nil
		c.program.ProviderArguments = append(c.program.ProviderArguments, node)
	}
	if native, ok := body.(*hclsyntax.Body); ok {
		for _, block := range native.Blocks {
			c.providerArguments(owner, block.Body, config.BlockSchemaOf(schema.Field(block.Type)))
		}
	}
}
