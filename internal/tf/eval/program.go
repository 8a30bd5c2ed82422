// Package eval is the one evaluator of modules. It needs no configured provider.
//
// It serves two purposes. A search tries a module under many sets of inputs with Run, and whatever
// only a provider, an API or a newer engine could tell is then unknown, and never an error. Expand
// works with actual values instead, and asks its caller for the object of each resource.
//
// Evaluation is on demand, so asking for one resource costs only what that resource depends on, and
// each expression's result is remembered by the values that it read.
package eval

import (
	"fmt"
	"iter"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// Program is a module tree with every reference resolved. Evaluators may share one.
type Program struct {
	Root *Module
	// Objects holds those of every module, each after the objects that it depends on.
	Objects []*Object
	// ProviderArguments holds the arguments of provider blocks. They are never evaluated, but tell
	// which inputs are credentials.
	ProviderArguments []*Node

	isActual  bool
	functions map[string]function.Function
	shared    sharedResults
}

// Module is a module at one place in the tree, whatever the number of its instances.
type Module struct {
	Config *config.Module
	// Call is nil for the root.
	Call *Object
	// Objects is keyed by the address within the module, such as "var.name" or "aws_vpc.main".
	Objects map[string]*Object
	Outputs []*Object

	program *Program
	// providers holds the provider blocks of a program that works with actual values.
	providers map[*config.ProviderBlock]*Object
}

// Kind is the sort of thing that an Object is.
type Kind int

// The kinds of object.
const (
	Variable Kind = iota
	Local
	Output
	Resource
	Call
	Provider
)

// Object is anything in a module that has an address.
type Object struct {
	Kind Kind
	Name string
	// Address includes the module's, and has no instance keys.
	Address string
	Module  *Module
	Range   hcl.Range

	// Repetition is the count, for_each or enabled argument, if there is one.
	Repetition *Node
	// Nodes holds a resource's arguments and blocks, a call's arguments, or the one expression of
	// a local value or an output.
	Nodes []*Node
	// Conditions holds the conditions of validations and preconditions.
	Conditions []*Node

	Variable *config.Variable
	// Argument is what the caller gives for a child module's variable, or nil.
	Argument *Node
	Output   *config.Output
	Resource *config.Resource
	// Schema is nil for a resource whose provider was not asked.
	Schema *protocol.Block
	Child  *Module

	// Unresolved holds the names in the object that nothing declares.
	Unresolved []Unresolved

	// Needs holds the objects that the engine must evaluate first.
	Needs []*Object

	// dependsOn holds what the depends_on of a resource or a call names.
	dependsOn []hcl.Expression
}

// AddressInModule returns the object's address without that of its module.
func (o *Object) AddressInModule() string {
	if o.Module.Call == nil {
		return o.Address
	}
	return strings.TrimPrefix(o.Address, o.Module.Call.Address+".")
}

// AllNodes yields the repetition, then every node at any depth in source order, but not the conditions.
func (o *Object) AllNodes() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		if o.Repetition == nil || yield(o.Repetition) {
			walkNodes(o.Nodes, yield)
		}
	}
}

func walkNodes(nodes []*Node, yield func(*Node) bool) bool {
	for _, node := range nodes {
		if !yield(node) || !walkNodes(node.Children, yield) {
			return false
		}
	}
	return true
}

// Role says what a node's value is for.
type Role int

// The roles. A StaticBlock has no expression.
const (
	Argument Role = iota
	Count
	ForEach
	Enabled
	Condition
	StaticBlock
	DynamicBlock
)

// Node is one expression, or one nested block, in the source.
type Node struct {
	Role  Role
	Owner *Object
	Name  string
	// Path leads from the resource, without indexes: "health_check.port".
	Path  string
	Range hcl.Range
	Expr  hclsyntax.Expression

	// Parent is the enclosing nested block.
	Parent   *Node
	Children []*Node
	// Iterator names a dynamic block's current element.
	Iterator string
	Field    *protocol.Field
	// Receiver is the child's variable that a call's argument sets.
	Receiver *config.Variable
	// Conceal makes the value unknown, unless it is null, empty or a bool and so holds no secret.
	Conceal bool

	// schema describes the inside of a nested block.
	schema *protocol.Block
	// metered is the copy of Expr that is evaluated.
	metered hclsyntax.Expression
	id      Hash
	refs    []*reference
	reads   []read
	// functions holds what the expression calls beyond the program's table.
	functions map[string]function.Function
}

// IsBlock reports whether the node is a nested block, static or dynamic.
func (n *Node) IsBlock() bool { return n.Role == StaticBlock || n.Role == DynamicBlock }

// InDynamicBlock reports whether the node lies in the content of a dynamic block, at any depth.
func (n *Node) InDynamicBlock() bool {
	return n.Parent != nil && (n.Parent.Role == DynamicBlock || n.Parent.InDynamicBlock())
}

// IsSecret reports whether the engine or the provider would hide the node's value.
func (n *Node) IsSecret() bool {
	if n.Conceal || n.Receiver != nil && n.Receiver.Secret() {
		return true
	}
	return n.Role == Argument && n.Field != nil && (n.Field.Secret() || n.Field.Nested != nil && n.Field.Nested.HoldsSecret())
}

// Header returns the first line of the object's block, such as `output "id"`.
func (o *Object) Header() string {
	switch o.Kind {
	case Resource:
		return o.Resource.Header()
	case Call:
		return fmt.Sprintf("module %q", o.Name)
	case Output:
		return fmt.Sprintf("output %q", o.Name)
	case Variable:
		return fmt.Sprintf("variable %q", o.Name)
	case Provider:
		return fmt.Sprintf("provider %q", o.Name)
	default:
		return "locals"
	}
}
