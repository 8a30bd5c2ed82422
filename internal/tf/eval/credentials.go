package eval

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// providerBlock records the arguments of a provider block in Program.ProviderArguments.
func (c *compiler) providerBlock(module *Module, block *config.ProviderBlock) {
	owner := &Object{Kind: Provider, Name: block.Name, Address: "provider." + block.Name, Module: module, Range: block.DeclRange}
	c.repetition(owner, config.Repetition{ForEach: block.ForEach})
	var schema *protocol.Block
	if requirement := module.Config.Requirements[block.Name]; requirement != nil && c.ProviderSchema != nil {
		schema = c.ProviderSchema(requirement.Source)
	}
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
			c.providerArguments(owner, block.Body, nestedBlock(schema.Field(block.Type)))
		}
	}
}
