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

// UnresolvedName is a reference, function, argument or block that neither the module nor the provider's schema
// declares. It may be valid in a newer Terraform, so the evaluator treats such a reference as unknown and skips
// such an argument.
type UnresolvedName struct {
	// Diagnostic is the error that Terraform would report for the undeclared name.
	*hcl.Diagnostic
	// Node is the argument whose expression uses the undeclared name. If the error is instead an argument or block that
	// the schema lacks, Node is a placeholder that only gives its source location.
	Node *ExprOrBlockNode
	// Certain is set if the undeclared name is an error in every version of Terraform and OpenTofu, including future
	// ones. An example is a reference to a variable that the module does not declare.
	Certain bool
	// Misspelled is set for a call to an unknown function whose name is close to that of a real function. Such a call
	// does not always fail: Terraform ignores it inside try(), and in the branch of a conditional that is not taken.
	Misspelled bool
}

// declarationNames holds the term that Terraform's error messages use for each kind of declaration.
var declarationNames = map[addrs.ReferenceKind]string{
	addrs.Variable: "input variable", addrs.Local: "local value", addrs.ModuleCall: "module", addrs.ResourceBlock: "resource",
}

// recordUndeclaredReference records a reference to something that the module does not declare, with the error that
// Terraform would give.
func (c *compiler) recordUndeclaredReference(node *ExprOrBlockNode, ref addrs.Ref, at hcl.Range) {
	if ref.Kind == addrs.Engine || ref.Kind == addrs.Self || isInTypeArgumentOfConvertCall(node.Expr, at) {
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
		// A reference such as foo.bar looks like an undeclared resource. But foo may be a built-in object in a newer
		// Terraform, so the reference is not certain to be an error.
		certain = false
		problem.Summary = "Reference to undeclared resource"
		problem.Detail = fmt.Sprintf("This module declares no %s, and no enclosing block has an iterator of that name.", spelled)
	default:
		problem.Summary = "Reference to undeclared " + declarationNames[ref.Kind]
		problem.Detail = fmt.Sprintf("This module declares no %s.", spelled)
	}
	node.Owner.Unresolved = append(node.Owner.Unresolved, UnresolvedName{Diagnostic: problem, Node: node, Certain: certain})
}

// UnknownFunction is the summary of HCL's error for a call to a function that does not exist.
const UnknownFunction = "Call to unknown function"

// recordUnknownFunctions records each call to a function that no known version of Terraform or OpenTofu has.
func (c *compiler) recordUnknownFunctions(node *ExprOrBlockNode) {
	for _, call := range funcs.FunctionCallsIn(node.Expr) {
		if node.functions[call.Name] != funcs.Unknown || funcs.IsUnimplementedBuiltInFunction(call.Name) || isInTypeArgumentOfConvertCall(node.Expr, call.NameRange) {
			continue
		}
		problem := &hcl.Diagnostic{
			Severity: hcl.DiagError, Summary: UnknownFunction, Subject: &call.NameRange,
			Detail: fmt.Sprintf("There is no function named %q.", call.Name),
		}
		meant := funcs.SuggestFunctionName(call.Name, c.program.functions)
		if meant != "" {
			problem.Detail += fmt.Sprintf(" Did you mean %q?", meant)
		}
		node.Owner.Unresolved = append(node.Owner.Unresolved, UnresolvedName{Diagnostic: problem, Node: node, Misspelled: meant != ""})
	}
}

// isInTypeArgumentOfConvertCall reports whether a source range lies in the second argument of a call to convert(). That
// argument is a type expression, so a name such as `string` in it is not a reference.
func isInTypeArgumentOfConvertCall(expr hclsyntax.Expression, at hcl.Range) bool {
	return slices.ContainsFunc(funcs.FunctionCallsIn(expr), func(call *hclsyntax.FunctionCallExpr) bool {
		return strings.TrimPrefix(call.Name, "core::") == "convert" && len(call.Args) == 2 && call.Args[1].Range().Overlaps(at)
	})
}

// resourceMetaNames are the meta-arguments and blocks of a resource, which Terraform handles itself and the
// provider's schema does not list.
var resourceMetaNames = []string{"count", "for_each", "provider", "depends_on", "lifecycle", "connection", "provisioner", "_"}

// recordArgumentsAndBlocksNotInSchema records the arguments and blocks in a body that its schema lacks.
func (c *compiler) recordArgumentsAndBlocksNotInSchema(owner *Declaration, parent *ExprOrBlockNode, body hcl.Body, schema *protocol.BlockSchema) {
	isMeta := func(name string) bool { return parent == nil && slices.Contains(resourceMetaNames, name) }
	recordUnsupportedArgumentsAndBlocks(owner, parent, body,
		func(name string) bool {
			isAttribute := schema.Field(name) != nil && !schema.Field(name).IsBlock
			return isMeta(name) || isAttribute
		},
		func(name string) bool { return isMeta(name) || config.NestedBlockSchemaOf(schema.Field(name)) != nil })
}

// recordUnsupportedItemsInDynamicBlock records the arguments and blocks that are written directly in a dynamic block,
// outside its content block, and are not allowed there.
func (c *compiler) recordUnsupportedItemsInDynamicBlock(block *ExprOrBlockNode, body hcl.Body) {
	recordUnsupportedArgumentsAndBlocks(block.Owner, block, body,
		func(name string) bool { return slices.Contains([]string{"for_each", "iterator", "labels"}, name) },
		func(name string) bool { return name == "content" })
}

func recordUnsupportedArgumentsAndBlocks(owner *Declaration, parent *ExprOrBlockNode, body hcl.Body, isArgument, isBlock func(name string) bool) {
	add := func(role ExprOrBlockRole, name string, at hcl.Range, summary, detail string) {
		node := &ExprOrBlockNode{Role: role, Owner: owner, Parent: parent, Name: name, Path: attributePathInsideBlock(parent, name), Range: at}
		problem := &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(detail, name), Subject: &at}
		owner.Unresolved = append(owner.Unresolved, UnresolvedName{Diagnostic: problem, Node: node})
	}
	for _, layer := range config.SplitIntoBaseAndOverrides(body) {
		native, ok := layer.(*hclsyntax.Body)
		if !ok {
			continue
		}
		for _, attribute := range valuesSortedByKey(native.Attributes) {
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
