package eval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfwitness/tfwitness/internal/provider/protocol"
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

// builtInNames can be referred to without being declared.
var builtInNames = []string{"path", "terraform", "tofu", "self"}

// declaredKinds holds what each first name of a reference refers to. Any other is a resource type.
var declaredKinds = map[string]string{
	"var": "input variable", "local": "local value", "module": "module", "data": "resource", "ephemeral": "resource", "resource": "resource",
}

// undeclared records a reference that resolved to nothing.
func (c *compiler) undeclared(node *Node, traversal hcl.Traversal, length int) {
	names, at := leadingNames(traversal), traversal.SourceRange()
	if slices.Contains(builtInNames, names[0]) || isInTypeArgument(node.Expr, at) {
		return
	}
	problem := &hcl.Diagnostic{Severity: hcl.DiagError, Subject: &at}
	kind, certain := declaredKinds[names[0]]
	switch {
	case names[0] == "each" || names[0] == "count":
		argument := map[string]string{"each": "for_each", "count": "count"}[names[0]]
		problem.Summary = fmt.Sprintf("Reference to %q in %s", names[0], map[string]string{"each": "context without for_each", "count": "non-counted context"}[names[0]])
		problem.Detail, certain = fmt.Sprintf("The %q object exists only in a block that has the %q argument.", names[0], argument), true
	case length == 0:
		problem.Summary, problem.Detail = "Invalid reference", fmt.Sprintf("%q alone refers to nothing. If it is meant as text, it needs quotes.", names[0])
		certain = false
	default:
		if !certain {
			kind = "resource"
		}
		problem.Summary = "Reference to undeclared " + kind
		problem.Detail = fmt.Sprintf("This module declares no %s, and no enclosing block has an iterator of that name.", strings.Join(names[:length], "."))
		if certain {
			problem.Detail = fmt.Sprintf("This module declares no %s.", strings.Join(names[:length], "."))
		}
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
		func(name string) bool { return isMeta(name) || nestedBlock(schema.Field(name)) != nil })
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
