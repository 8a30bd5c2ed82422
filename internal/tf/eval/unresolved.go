package eval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
)

// Unresolved is a name that neither the module nor the provider's schema declares. The evaluator
// takes such a reference for unknown and passes over such an argument, since it may be newer language.
type Unresolved struct {
	// Diagnostic is what the engine says of it.
	*hcl.Diagnostic
	// Node holds the reference, or stands for the argument or block.
	Node *Node
	// Certain is set if no newer engine could make it valid, as for an undeclared variable.
	Certain bool
	// Misspelled is set for a function whose name is nearly that of a real one. The engine reports it
	// only when it takes that branch of a conditional, and never inside try.
	Misspelled bool
}

// declarationNames holds what the engine calls each kind of declaration in its errors.
var declarationNames = map[addrs.Kind]string{
	addrs.Variable: "input variable", addrs.Local: "local value", addrs.ModuleCall: "module", addrs.ResourceBlock: "resource",
}

// undeclared records a reference that resolved to nothing.
func (c *compiler) undeclared(node *Node, ref addrs.Ref, at hcl.Range) {
	if ref.Kind == addrs.Engine || ref.Kind == addrs.Self || isInTypeArgument(node.Expr, at) {
		return
	}
	problem := &hcl.Diagnostic{Severity: hcl.DiagError, Subject: &at}
	certain := true
	spelled := strings.Join(ref.Spelling, ".")
	switch {
	case ref.Kind == addrs.Each:
		problem.Summary = `Reference to "each" in context without for_each`
		problem.Detail = `The "each" object exists only in a block that has the "for_each" argument.`
	case ref.Kind == addrs.Count:
		problem.Summary = `Reference to "count" in non-counted context`
		problem.Detail = `The "count" object exists only in a block that has the "count" argument.`
	case declarationNames[ref.Kind] == "":
		certain = false
		problem.Summary = "Invalid reference"
		problem.Detail = fmt.Sprintf("%q alone refers to nothing. If it is meant as text, it needs quotes.", ref.Spelling[0])
	case ref.Kind == addrs.ResourceBlock && ref.Spelling[0] == ref.Resource.Type:
		// Without a prefix, the first name may be one that a newer engine defines.
		certain = false
		problem.Summary = "Reference to undeclared resource"
		problem.Detail = fmt.Sprintf("This module declares no %s, and no enclosing block has an iterator of that name.", spelled)
	default:
		problem.Summary = "Reference to undeclared " + declarationNames[ref.Kind]
		problem.Detail = fmt.Sprintf("This module declares no %s.", spelled)
	}
	node.Owner.Unresolved = append(node.Owner.Unresolved, Unresolved{Diagnostic: problem, Node: node, Certain: certain})
}

// UnknownFunction is HCL's summary for a call of a function that does not exist.
const UnknownFunction = "Call to unknown function"

// unknownFunctions records the calls of functions that no engine is known to have.
func (c *compiler) unknownFunctions(node *Node) {
	_ = hclsyntax.VisitAll(node.Expr, func(part hclsyntax.Node) hcl.Diagnostics {
		call, ok := part.(*hclsyntax.FunctionCallExpr)
		if !ok || node.functions[call.Name] != funcs.Unknown || funcs.IsLeftOut(call.Name) || isInTypeArgument(node.Expr, call.NameRange) {
			return nil
		}
		problem := &hcl.Diagnostic{
			Severity: hcl.DiagError, Summary: UnknownFunction, Subject: &call.NameRange,
			Detail: fmt.Sprintf("There is no function named %q.", call.Name),
		}
		meant := funcs.Meant(call.Name, c.program.functions)
		if meant != "" {
			problem.Detail += fmt.Sprintf(" Did you mean %q?", meant)
		}
		node.Owner.Unresolved = append(node.Owner.Unresolved, Unresolved{Diagnostic: problem, Node: node, Misspelled: meant != ""})
		return nil
	})
}

// isInTypeArgument reports whether a range lies in the second argument of convert, where `string` is a type.
func isInTypeArgument(expr hclsyntax.Expression, at hcl.Range) bool {
	found := false
	_ = hclsyntax.VisitAll(expr, func(part hclsyntax.Node) hcl.Diagnostics {
		if call, ok := part.(*hclsyntax.FunctionCallExpr); ok && strings.TrimPrefix(call.Name, "core::") == "convert" && len(call.Args) == 2 {
			found = found || call.Args[1].Range().Overlaps(at)
		}
		return nil
	})
	return found
}

// resourceMetaNames are the arguments and blocks of a resource that are the engine's, not the provider's.
var resourceMetaNames = []string{"count", "for_each", "provider", "depends_on", "lifecycle", "connection", "provisioner", "_"}

// unsupported records the arguments and blocks of a body that its schema lacks.
func (c *compiler) unsupported(owner *Object, parent *Node, body hcl.Body, schema *protocol.Block) {
	isMeta := func(name string) bool { return parent == nil && slices.Contains(resourceMetaNames, name) }
	recordUnsupported(owner, parent, body,
		func(name string) bool {
			return isMeta(name) || schema.Field(name) != nil && !schema.Field(name).IsBlock
		},
		func(name string) bool { return isMeta(name) || config.BlockSchemaOf(schema.Field(name)) != nil })
}

// unsupportedInDynamic records what lies in a dynamic block but outside its content.
func (c *compiler) unsupportedInDynamic(block *Node, body hcl.Body) {
	recordUnsupported(block.Owner, block, body,
		func(name string) bool { return slices.Contains([]string{"for_each", "iterator", "labels"}, name) },
		func(name string) bool { return name == "content" })
}

func recordUnsupported(owner *Object, parent *Node, body hcl.Body, isArgument, isBlock func(name string) bool) {
	add := func(role Role, name string, at hcl.Range, summary, detail string) {
		node := &Node{Role: role, Owner: owner, Parent: parent, Name: name, Path: name, Range: at}
		if parent != nil {
			node.Path = parent.Path + "." + name
		}
		problem := &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(detail, name), Subject: &at}
		owner.Unresolved = append(owner.Unresolved, Unresolved{Diagnostic: problem, Node: node})
	}
	for _, layer := range config.Layers(body) {
		native, ok := layer.(*hclsyntax.Body)
		if !ok {
			continue
		}
		for _, attribute := range byName(native.Attributes) {
			if !isArgument(attribute.Name) {
				add(Argument, attribute.Name, attribute.NameRange, "Unsupported argument", "An argument named %q is not expected here.")
			}
		}
		for _, block := range native.Blocks {
			role, name := StaticBlock, block.Type
			if name == "dynamic" && len(block.Labels) == 1 {
				role, name = DynamicBlock, block.Labels[0]
			}
			if !isBlock(name) {
				add(role, name, block.DefRange(), "Unsupported block type", "Blocks of type %q are not expected here.")
			}
		}
	}
}
