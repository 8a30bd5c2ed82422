package eval

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
)

// CompileOptions holds what is needed to evaluate a module besides its source: its folder, the release of Terraform or
// OpenTofu, and the providers' schemas.
type CompileOptions struct {
	// Dir is the absolute path of the root module.
	Dir    string
	Engine funcs.EngineRelease
	// ResourceSchema and ProviderSchema look up the schema of a resource and of a provider block. Either may be
	// nil, or return nil. Every attribute of a resource without a schema is unknown.
	ResourceSchema func(*config.Resource) *protocol.BlockSchema
	ProviderSchema func(source string) *protocol.BlockSchema
	// Actual chooses how the module is evaluated. Set it, to the workspace and working folder of the user's run, to
	// evaluate the module with the user's own variable values. It is nil for `tfwitness check`, which evaluates the
	// module with many sets of generated variable values.
	Actual *WorkspaceAndWorkingDir
}

// WorkspaceAndWorkingDir holds the selected workspace of a Terraform or OpenTofu run, and the folder in which the run
// was started. They give the values of terraform.workspace and path.cwd.
type WorkspaceAndWorkingDir struct {
	Workspace string
	// StartDir is the folder in which Terraform or OpenTofu was started. It is the value of path.cwd.
	StartDir string
}

// Compile prepares a module tree for evaluation by resolving all its references. On an error, such as a dependency
// cycle, it returns nil and the diagnostics.
func Compile(root *config.Module, environment CompileOptions) (*CompiledModuleTree, hcl.Diagnostics) {
	table := funcs.LanguageFunctions
	if environment.Actual != nil {
		table = funcs.LanguageFunctionsMarkingSecrets
	}
	program := &CompiledModuleTree{isActual: environment.Actual != nil, functions: table(environment.Dir, environment.Engine)}
	c := &compiler{CompileOptions: environment, program: program}
	c.program.Root = c.compileModule(root, nil)
	for _, node := range c.nodes {
		c.resolveReferences(node)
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
	CompileOptions
	program *CompiledModuleTree
	objects []*Declaration
	nodes   []*ExprOrBlockNode
	diags   hcl.Diagnostics
}

func (c *compiler) compileModule(source *config.Module, call *Declaration) *Module {
	module := &Module{
		Config:    source,
		Call:      call,
		Objects:   map[string]*Declaration{},
		program:   c.program,
		providers: map[*config.ProviderBlock]*Declaration{},
	}
	for _, variable := range valuesSortedByKey(source.Variables) {
		object := c.addDeclaration(module, Variable, "var.", variable.Name, variable.DeclRange)
		object.Variable = variable
		c.compileConditions(object, variable.Validations)
	}
	for _, local := range valuesSortedByKey(source.Locals) {
		object := c.addDeclaration(module, Local, "local.", local.Name, local.NameRange)
		object.Nodes = []*ExprOrBlockNode{c.addExprOrBlockNode(object, Argument, "", local.Expr)}
	}
	for _, resource := range valuesSortedByKey(source.Resources) {
		c.compileResource(module, resource)
	}
	for _, block := range source.Providers {
		c.compileProviderBlock(module, block)
	}
	for _, child := range valuesSortedByKey(source.Calls) {
		c.compileModuleCall(module, child)
	}
	for _, output := range valuesSortedByKey(source.Outputs) {
		object := c.addDeclaration(module, Output, "output.", output.Name, output.DeclRange)
		object.Output = output
		if output.Value != nil {
			object.Nodes = []*ExprOrBlockNode{c.addExprOrBlockNode(object, Argument, "", output.Value)}
			object.Nodes[0].Conceal = output.IsSensitiveOrEphemeral()
		}
		c.compileConditions(object, output.Preconditions)
		module.Outputs = append(module.Outputs, object)
	}
	return module
}

func valuesSortedByKey[T any](items map[string]T) []T {
	sorted := make([]T, 0, len(items))
	for _, name := range slices.Sorted(maps.Keys(items)) {
		sorted = append(sorted, items[name])
	}
	return sorted
}

func (c *compiler) addDeclaration(module *Module, kind DeclarationKind, prefix, name string, at hcl.Range) *Declaration {
	object := &Declaration{Kind: kind, Name: name, Address: prefix + name, Module: module, Range: at}
	module.Objects[object.Address] = object
	if module.Call != nil {
		object.Address = module.Call.Address + "." + object.Address
		object.Needs = []*Declaration{module.Call}
	}
	c.objects = append(c.objects, object)
	return object
}

func (c *compiler) addExprOrBlockNode(owner *Declaration, role ExprOrBlockRole, name string, expr hcl.Expression) *ExprOrBlockNode {
	node := &ExprOrBlockNode{Role: role, Owner: owner, Name: name, Path: name, id: combineHashes(0, Hash(len(c.nodes)+1))}
	if expr != nil {
		native, diags := config.ToNativeSyntax(expr)
		c.diags = append(c.diags, diags...)
		node.Expr, node.Range = native, expr.Range()
	}
	c.nodes = append(c.nodes, node)
	return node
}

func (c *compiler) compileConditions(owner *Declaration, conditions []config.Condition) {
	for _, condition := range conditions {
		node := c.addExprOrBlockNode(owner, Condition, "", condition.Condition)
		if condition.ErrorMessage != nil {
			message, isConstant := config.ConstantValue(condition.ErrorMessage)
			if isConstant && message.Type() == cty.String && !message.IsNull() {
				node.ErrorMessage = message.AsString()
			}
		}
		owner.Conditions = append(owner.Conditions, node)
	}
}

func (c *compiler) compileCountOrForEach(owner *Declaration, repetition config.CountOrForEach) {
	switch {
	case repetition.Count != nil:
		owner.Repetition = c.addExprOrBlockNode(owner, Count, "count", repetition.Count)
	case repetition.ForEach != nil:
		owner.Repetition = c.addExprOrBlockNode(owner, ForEach, "for_each", repetition.ForEach)
	case repetition.Enabled != nil:
		owner.Repetition = c.addExprOrBlockNode(owner, Enabled, "enabled", repetition.Enabled)
	}
}

func (c *compiler) compileResource(module *Module, source *config.Resource) {
	object := c.addDeclaration(module, Resource, "", source.Address(), source.DeclRange)
	object.Resource = source
	object.dependsOn = source.DependsOn
	if c.ResourceSchema != nil {
		object.Schema = c.ResourceSchema(source)
	}
	if c.ProviderSchema != nil {
		object.ProviderSchema = c.ProviderSchema(source.Provider)
	}
	c.compileCountOrForEach(object, source.CountOrForEach)
	c.compileConditions(object, source.Preconditions)
	if object.Schema != nil {
		object.Nodes = c.compileBody(object, nil, source.Body, object.Schema)
		return
	}
	// Without a schema, nested blocks cannot be interpreted, so only the top-level arguments are compiled.
	attributes, _ := source.Body.JustAttributes()
	for _, attribute := range valuesSortedByKey(attributes) {
		object.Nodes = append(object.Nodes, c.addExprOrBlockNode(object, Argument, attribute.Name, attribute.Expr))
	}
}

func (c *compiler) compileModuleCall(module *Module, source *config.ModuleCall) {
	object := c.addDeclaration(module, Call, "module.", source.Name, source.DeclRange)
	object.dependsOn = source.DependsOn
	c.compileCountOrForEach(object, source.CountOrForEach)
	if source.Child == nil {
		return
	}
	object.Child = c.compileModule(source.Child, object)
	for _, attribute := range valuesSortedByKey(source.Arguments) {
		if variable := object.Child.Objects["var."+attribute.Name]; variable != nil {
			node := c.addExprOrBlockNode(object, Argument, attribute.Name, attribute.Expr)
			node.Receiver, node.Conceal = variable.Variable, variable.Variable.IsSensitiveOrEphemeral()
			variable.Argument = node
			object.Nodes = append(object.Nodes, node)
		}
	}
}

// attributePathInsideBlock returns the dotted path, such as "health_check.port", of the argument or block with the
// given name inside a nested block. If block is nil, the path is just the name.
func attributePathInsideBlock(block *ExprOrBlockNode, name string) string {
	if block == nil {
		return name
	}
	return block.Path + "." + name
}

// compileBody returns a node for each argument and nested block in a body that the schema knows, in source order.
func (c *compiler) compileBody(owner *Declaration, parent *ExprOrBlockNode, body hcl.Body, schema *protocol.BlockSchema) []*ExprOrBlockNode {
	c.recordArgumentsAndBlocksNotInSchema(owner, parent, body, schema)
	content, _, _ := body.PartialContent(hclBodySchemaFromProviderSchema(schema, body))
	var nodes []*ExprOrBlockNode
	add := func(node *ExprOrBlockNode, at hcl.Range) *ExprOrBlockNode {
		node.Parent = parent
		node.Field = schema.Field(node.Name)
		node.Range = at
		node.Path = attributePathInsideBlock(parent, node.Name)
		nodes = append(nodes, node)
		return node
	}
	for _, attribute := range valuesSortedByKey(content.Attributes) {
		add(c.addExprOrBlockNode(owner, Argument, attribute.Name, attribute.Expr), attribute.Range)
	}
	for _, block := range content.Blocks {
		if block.Type != "dynamic" {
			node := add(c.addExprOrBlockNode(owner, StaticBlock, block.Type, nil), block.DefRange)
			node.schema = config.NestedBlockSchemaOf(node.Field)
			node.Children = c.compileBody(owner, node, block.Body, node.schema)
			continue
		}
		name := block.Labels[0]
		parts, _, _ := block.Body.PartialContent(dynamicSchema)
		forEach := parts.Attributes["for_each"]
		if config.NestedBlockSchemaOf(schema.Field(name)) == nil || forEach == nil || len(parts.Blocks) != 1 {
			continue
		}
		node := add(c.addExprOrBlockNode(owner, DynamicBlock, name, forEach.Expr), forEach.Range)
		c.recordUnsupportedItemsInDynamicBlock(node, block.Body)
		node.Iterator = name
		if iterator := parts.Attributes["iterator"]; iterator != nil {
			node.Iterator = hcl.ExprAsKeyword(iterator.Expr)
		}
		node.schema = config.NestedBlockSchemaOf(node.Field)
		node.Children = c.compileBody(owner, node, parts.Blocks[0].Body, node.schema)
	}
	slices.SortStableFunc(nodes, func(a, b *ExprOrBlockNode) int { return cmp.Compare(a.Range.Start.Byte, b.Range.Start.Byte) })
	return nodes
}
