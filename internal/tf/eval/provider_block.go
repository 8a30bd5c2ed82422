package eval

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// compileProviderBlock prepares a provider block for evaluation. `tfwitness check` never evaluates provider blocks, so
// for that command this method only records the block's arguments in CompiledModuleTree.ProviderArguments.
func (c *compiler) compileProviderBlock(module *Module, block *config.ProviderBlock) {
	owner := &Declaration{Kind: Provider, Name: block.Name, Address: "provider." + block.Name, Module: module, Range: block.DeclRange}
	var schema *protocol.BlockSchema
	if requirement := module.Config.Requirements[block.Name]; requirement != nil && c.ProviderSchema != nil {
		schema = c.ProviderSchema(requirement.Source)
	}
	if c.program.isActual && schema != nil {
		// Compile only the provider block's body. Any for_each on the block, which OpenTofu allows, is ignored, so
		// each.key and each.value evaluate to unknown values inside the block.
		owner.Schema = schema
		owner.Nodes = c.compileBody(owner, nil, block.Body, schema)
		module.providers[block] = owner
		return
	}
	c.compileCountOrForEach(owner, config.CountOrForEach{ForEach: block.ForEach})
	for _, layer := range config.SplitIntoBaseAndOverrides(block.Body) {
		c.recordProviderArguments(owner, layer, schema)
	}
}

// recordProviderArguments adds the arguments of a provider block, at any depth, to
// CompiledModuleTree.ProviderArguments. It finds them by walking the HCL syntax tree, since the provider's schema may
// be missing. An argument that the schema does not describe is treated as secret.
func (c *compiler) recordProviderArguments(owner *Declaration, body hcl.Body, schema *protocol.BlockSchema) {
	attributes, _ := body.JustAttributes()
	for _, attribute := range valuesSortedByKey(attributes) {
		node := c.addExprOrBlockNode(owner, Argument, attribute.Name, attribute.Expr)
		node.Field = schema.Field(attribute.Name)
		node.Conceal = node.Field == nil
		c.program.ProviderArguments = append(c.program.ProviderArguments, node)
	}
	if native, ok := body.(*hclsyntax.Body); ok {
		for _, block := range native.Blocks {
			c.recordProviderArguments(owner, block.Body, config.NestedBlockSchemaOf(schema.Field(block.Type)))
		}
	}
}
