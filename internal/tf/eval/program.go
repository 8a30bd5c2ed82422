// Package eval evaluates Terraform modules without a configured provider. It can be used in three ways.
//
// Evaluator serves `tfwitness check`, which evaluates a module with many sets of generated variable values. A value
// that only a provider, an API or a newer Terraform could supply is then unknown, and never an error.
//
// CompiledModuleTree.EvaluateAllResourceInstances evaluates a module with the user's own variable values, and asks its
// caller for the attributes of each resource instance.
//
// PlanOrStateEvaluator evaluates single expressions with the resource values of an existing plan or state.
//
// Evaluation is on demand, so evaluating one resource costs only as much as its dependencies. The result of each
// expression is cached, keyed by the values that the expression read.
package eval

import (
	"fmt"
	"iter"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// CompiledModuleTree is a module tree that is ready to evaluate, with every reference resolved. Several Evaluators may
// share one.
type CompiledModuleTree struct {
	Root *Module
	// Objects holds the variables, local values, resources, module calls and outputs of every module, each after
	// those that it depends on.
	Objects []*Declaration
	// ProviderArguments holds the arguments of provider blocks. `tfwitness check` does not evaluate these arguments. It
	// only looks at which variables they refer to, to tell which variables hold credentials.
	ProviderArguments []*ExprOrBlockNode

	isActual  bool
	functions map[string]function.Function
	shared    sharedExpressionResultCache
}

// Module is the root module, or the child module of one module call. All the instances of a call with count or
// for_each share one Module.
type Module struct {
	Config *config.Module
	// Call is the module block that calls this module. It is nil for the root module.
	Call *Declaration
	// Objects holds everything that the module declares, keyed by its address within the module, such as
	// "var.name" or "aws_vpc.main".
	Objects map[string]*Declaration
	Outputs []*Declaration

	program *CompiledModuleTree
	// providers holds the module's compiled provider blocks. It is empty for `tfwitness check`, which never evaluates
	// provider blocks.
	providers map[*config.ProviderBlock]*Declaration
}

// SortedDeclarations returns everything that the module declares, sorted by address.
func (m *Module) SortedDeclarations() []*Declaration { return valuesSortedByKey(m.Objects) }

// DeclarationKind says what sort of thing a module declares: a variable, a resource, an output and so on.
type DeclarationKind int

// The kinds of thing that a module can declare.
const (
	Variable DeclarationKind = iota
	Local
	Output
	Resource
	Call
	Provider
)

// Declaration is something that a module declares: a variable, a local value, an output, a resource, a module call or a
// provider block.
type Declaration struct {
	Kind DeclarationKind
	Name string
	// Address is the full address without instance keys, such as "module.network.aws_vpc.main".
	Address string
	Module  *Module
	Range   hcl.Range

	// Repetition is the count, for_each or enabled argument, if there is one.
	Repetition *ExprOrBlockNode
	// Nodes holds what is written inside the declaration: a resource's arguments and nested blocks, a module call's
	// arguments, or the single expression of a local value or an output.
	Nodes []*ExprOrBlockNode
	// Conditions holds the conditions of validations and preconditions.
	Conditions []*ExprOrBlockNode

	Variable *config.Variable
	// Argument is set for a variable of a child module. It is the argument in the module call that sets the
	// variable, or nil if there is none.
	Argument *ExprOrBlockNode
	Output   *config.Output
	Resource *config.Resource
	// Schema is the provider's schema for a resource or a provider block. It is nil if that is not available.
	Schema *protocol.BlockSchema
	// ProviderSchema is the schema of the provider block that configures a resource. It is nil if that is not available.
	ProviderSchema *protocol.BlockSchema
	Child          *Module

	// Unresolved holds the references, function calls and arguments in this declaration whose names are not defined,
	// such as a reference to a variable that the module lacks.
	Unresolved []UnresolvedName

	// Needs holds the resources, variables and other declarations that this one directly depends on, and that Terraform
	// therefore evaluates first.
	Needs []*Declaration

	// dependsOn holds the entries of the depends_on argument of a resource or a module call.
	dependsOn []hcl.Expression
}

// AddressInModule returns the declaration's address relative to its module, such as "aws_vpc.main"
// for module.network.aws_vpc.main.
func (o *Declaration) AddressInModule() string {
	if o.Module.Call == nil {
		return o.Address
	}
	return strings.TrimPrefix(o.Address, o.Module.Call.Address+".")
}

// IsResourceOrModuleCall reports whether the declaration is a resource or a module call, and so can have
// several instances.
func (o *Declaration) IsResourceOrModuleCall() bool { return o.Kind == Resource || o.Kind == Call }

// HasResourceMode reports whether the declaration is a resource block of the given mode, such as a data source.
func (o *Declaration) HasResourceMode(mode addrs.ResourceMode) bool {
	return o.Resource != nil && o.Resource.Mode == mode
}

// AllArgumentsAndNestedBlocks yields the count or for_each of a resource or other declaration, and then all its
// arguments and nested blocks at any depth, in source order. It leaves out validations and preconditions.
func (o *Declaration) AllArgumentsAndNestedBlocks() iter.Seq[*ExprOrBlockNode] {
	return func(yield func(*ExprOrBlockNode) bool) {
		if o.Repetition == nil || yield(o.Repetition) {
			walkNodes(o.Nodes, yield)
		}
	}
}

func walkNodes(nodes []*ExprOrBlockNode, yield func(*ExprOrBlockNode) bool) bool {
	for _, node := range nodes {
		if !yield(node) || !walkNodes(node.Children, yield) {
			return false
		}
	}
	return true
}

// ExprOrBlockRole says what an expression or nested block is used as: an ordinary argument, a count, a for_each, a
// condition, a static block or a dynamic block.
type ExprOrBlockRole int

// The ways in which an expression or nested block can be used. StaticBlock is an ordinary nested block, and is the only
// one of these that has no expression of its own.
const (
	Argument ExprOrBlockRole = iota
	Count
	ForEach
	Enabled
	Condition
	StaticBlock
	DynamicBlock
)

// ExprOrBlockNode is one expression, or one nested block, in the source.
type ExprOrBlockNode struct {
	Role  ExprOrBlockRole
	Owner *Declaration
	Name  string
	// Path is the attribute path of this argument or nested block within its resource, without indexes, such
	// as "health_check.port".
	Path  string
	Range hcl.Range
	Expr  hclsyntax.Expression

	// Parent is the nested block that directly contains this argument or block. It is nil at the top level.
	Parent   *ExprOrBlockNode
	Children []*ExprOrBlockNode
	// Iterator is the name by which the content of a dynamic block refers to the current element.
	Iterator string
	Field    *protocol.AttributeOrBlockSchema
	// Receiver is set for an argument of a module call. It is the child module's variable that the argument sets.
	Receiver *config.Variable
	// Conceal is set if the expression's value is secret, and so must be hidden as soon as it is evaluated.
	// `tfwitness check` hides a secret by replacing it with an unknown value. It keeps a null, an empty value or a
	// bool, because those reveal nothing.
	Conceal bool
	// ErrorMessage is the error_message of a validation or a precondition, if that is a constant string.
	ErrorMessage string

	// schema is the schema of a nested block's own arguments and blocks.
	schema *protocol.BlockSchema
	// metered is the copy of Expr that is actually evaluated. It measures its intermediate values, and stops the
	// evaluation if they grow too large.
	metered hclsyntax.Expression
	id      Hash
	refs    []*reference
	reads   []attributePathReadByExpression
	// functions supplies the functions that this expression calls and that are missing from the module tree's common
	// function table. For a name with the core:: prefix, such as core::max, it holds the ordinary function max. For any
	// other name, it holds a stub that returns an unknown value.
	functions map[string]function.Function
}

// References returns the references in the node's expression. A static block has none.
func (n *ExprOrBlockNode) References() []hcl.Traversal {
	if n.Expr == nil {
		return nil
	}
	return n.Expr.Variables()
}

// TransitiveDependencies returns every resource, variable and other declaration that the node's expression refers to,
// and everything that those depend on.
func (n *ExprOrBlockNode) TransitiveDependencies() []*Declaration {
	referrer := &Declaration{}
	for _, ref := range n.refs {
		referrer.Needs = append(referrer.Needs, ref.declarationsRead()...)
	}
	return referrer.TransitiveDependencies()
}

// Descendants yields every argument and block inside a nested block, at any depth.
func (n *ExprOrBlockNode) Descendants(yield func(*ExprOrBlockNode) bool) {
	walkNodes(n.Children, yield)
}

// IsBlock reports whether the node is a nested block, static or dynamic.
func (n *ExprOrBlockNode) IsBlock() bool { return n.Role == StaticBlock || n.Role == DynamicBlock }

// InDynamicBlock reports whether the node lies in the content of a dynamic block, at any depth.
func (n *ExprOrBlockNode) InDynamicBlock() bool {
	if n.Parent == nil {
		return false
	}
	return n.Parent.Role == DynamicBlock || n.Parent.InDynamicBlock()
}

// HasSensitiveOrEphemeralValue reports whether the value of this expression is secret. That is so if the module
// declares the value as sensitive or ephemeral, or if the provider's schema marks the argument, or a part of it,
// as secret.
func (n *ExprOrBlockNode) HasSensitiveOrEphemeralValue() bool {
	setsSecretVariable := n.Receiver != nil && n.Receiver.IsSensitiveOrEphemeral()
	if n.Role != Argument || n.Field == nil {
		return n.Conceal || setsSecretVariable
	}
	holdsSecretAttribute := n.Field.Nested != nil && n.Field.Nested.HasSecretField()
	return n.Conceal || setsSecretVariable || n.Field.IsSecret() || holdsSecretAttribute
}

// BlockHeaderText returns the first line of the declaration's block, such as `output "id"`.
func (o *Declaration) BlockHeaderText() string {
	switch o.Kind {
	case Resource:
		return o.Resource.BlockHeaderText()
	case Local:
		return "locals"
	default:
		return fmt.Sprintf("%s %q", blockTypes[o.Kind], o.Name)
	}
}

var blockTypes = map[DeclarationKind]string{Call: "module", Output: "output", Variable: "variable", Provider: "provider"}
