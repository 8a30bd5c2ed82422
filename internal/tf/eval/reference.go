package eval

import (
	"path"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
	"github.com/tfwitness/tfwitness/internal/tf/eval/meter"
)

// reference is one resolved reference in an expression, such as var.region. The field `object` is set for a reference
// to something that the module declares, and the field `constant` for one with a fixed value, such as path.module. If
// neither is set, the reference is to `each`, `count`, or the iterator of a dynamic block.
type reference struct {
	// names holds the leading names of the reference, such as ["var", "region"] for var.region.
	names    []string
	object   *Declaration
	constant *HashedValue
	// members is set for a reference to a resource or a module call. It holds the names of the attributes or outputs
	// that the expression reads, such as "id" for aws_vpc.main.id.
	members []string
	// whole is set if the expression uses an entire resource or module instance, as in jsonencode(aws_vpc.main), and so
	// needs all of its attributes or outputs.
	whole bool
	id    Hash
}

// attributePathReadByExpression is the part of a referenced value that an expression reads. For var.config.port, it is
// the attribute port of var.config. The expression's cached result stays valid when other parts of the referenced
// value change.
type attributePathReadByExpression struct {
	ref        int
	attributes []string
}

// ResolveReference parses a reference, and returns the variable, resource or other declaration that it names in this
// module. The declaration is nil if the module has none of that name.
func (m *Module) ResolveReference(traversal hcl.Traversal) (*Declaration, addrs.Ref) {
	ref := addrs.ParseRef(traversal)
	if ref.Kind == addrs.Output {
		return nil, ref
	}
	return m.Objects[ref.ReferencedAddress()], ref
}

// NodeDefiningIterator finds what defines an iterator name that this node's expression uses. It returns the enclosing
// dynamic block with that iterator, the for_each argument for "each", or the count argument for "count". It returns nil
// for any other name.
func (n *ExprOrBlockNode) NodeDefiningIterator(name string) *ExprOrBlockNode {
	for block := n.Parent; block != nil; block = block.Parent {
		if block.Iterator == name {
			return block
		}
	}
	repetition := n.Owner.Repetition
	if repetition != nil && repetition != n && name == namesDefinedBy[repetition.Role] {
		return repetition
	}
	return nil
}

// namesDefinedBy maps the count and for_each meta-arguments to the name that they make available inside their block.
var namesDefinedBy = map[ExprOrBlockRole]string{Count: "count", ForEach: "each"}

// resolveReferences resolves the references and function calls in a node's expression, and records the
// dependencies that they create.
func (c *compiler) resolveReferences(node *ExprOrBlockNode) {
	if node.Expr == nil {
		return
	}
	node.functions = funcs.FallbacksForMissingFunctions(node.Expr, c.program.functions)
	c.recordUnknownFunctions(node)
	node.metered = meter.InstrumentWithSizeLimits(node.Expr, c.Engine.LacksShortCircuitOperators)
	selected := attributeNamesAfterIndexOrSplat(node.Expr)
	for _, traversal := range node.Expr.Variables() {
		ref := c.resolveReference(node, traversal)
		index := slices.IndexFunc(node.refs, func(other *reference) bool { return slices.Equal(other.names, ref.names) })
		if index < 0 {
			index = len(node.refs)
			ref.id = combineHashes(node.id, Hash(len(node.refs)))
			node.refs = append(node.refs, ref)
		}
		ref = node.refs[index]
		rest := traversal[len(ref.names):]
		if ref.object != nil && ref.object.IsResourceOrModuleCall() {
			ref.recordAttributeOrOutputRead(rest, selected[traversal.SourceRange()])
			rest = nil
		}
		node.reads = append(node.reads, attributePathReadByExpression{index, addrs.NamesBeforeFirstIndex(rest)})
	}
	addReferencesAsDependencies(node)
}

func (c *compiler) resolveReference(node *ExprOrBlockNode, traversal hcl.Traversal) *reference {
	if node.NodeDefiningIterator(traversal.RootName()) != nil {
		return &reference{names: []string{traversal.RootName()}}
	}
	object, ref := node.Owner.Module.ResolveReference(traversal)
	switch {
	case object != nil:
		return &reference{names: ref.Spelling, object: object}
	case ref.Kind == addrs.Path:
		return &reference{names: ref.Spelling, constant: c.builtInPathObjectValue(node.Owner.Module)}
	case ref.Kind == addrs.Engine && c.Actual != nil:
		return &reference{names: ref.Spelling, constant: NewHashedValue(cty.ObjectVal(map[string]cty.Value{
			"workspace": cty.StringVal(c.Actual.Workspace),
			"applying":  cty.DynamicVal,
		}))}
	default:
		c.recordUndeclaredReference(node, ref, traversal.SourceRange())
		// Give every other kind of reference an unknown value. One example is a name that only a newer Terraform
		// defines. Another is terraform.workspace in `tfwitness check`, because that command assumes no
		// particular workspace.
		return &reference{names: ref.Spelling, constant: unknown}
	}
}

// builtInPathObjectValue returns the value of `path` in a module, with the attributes module, root and cwd.
func (c *compiler) builtInPathObjectValue(module *Module) *HashedValue {
	cwd := cty.StringVal(filepath.ToSlash(c.Dir))
	if c.Actual != nil {
		cwd = cty.StringVal(filepath.ToSlash(c.Actual.StartDir)).Mark(funcs.Outside)
	}
	return NewHashedValue(cty.ObjectVal(map[string]cty.Value{
		"module": cty.StringVal(path.Clean(module.Config.Dir)),
		"root":   cty.StringVal("."),
		"cwd":    cwd,
	}))
}

// recordAttributeOrOutputRead records which attribute or output an expression reads from a resource or a module call.
// stepsAfterName is the part of the reference after the block's name, such as [0].id in aws_subnet.a[0].id.
// attributeAfterIndexOrSplat is the attribute after a computed index or a splat, such as "id" in aws_subnet.a[*].id, or
// "" if there is none.
func (r *reference) recordAttributeOrOutputRead(stepsAfterName hcl.Traversal, attributeAfterIndexOrSplat string) {
	member := ""
	if repetition := r.object.Repetition; repetition != nil && repetition.Role != Enabled {
		if len(stepsAfterName) == 0 {
			member = attributeAfterIndexOrSplat
		} else {
			stepsAfterName = stepsAfterName[1:]
		}
	}
	if names := addrs.NamesBeforeFirstIndex(stepsAfterName); len(names) > 0 {
		member = names[0]
	}
	if member == "" {
		r.whole = true
	} else if !slices.Contains(r.members, member) {
		r.members = append(r.members, member)
	}
}

// attributeNamesAfterIndexOrSplat finds the attributes that an expression reads after a computed index or a splat, as
// in aws_subnet.a[i].id or aws_subnet.a[*].id. For both examples, the result maps the source range of `aws_subnet.a`
// to "id".
func attributeNamesAfterIndexOrSplat(expr hclsyntax.Expression) map[hcl.Range]string {
	selected := map[hcl.Range]string{}
	note := func(collection hclsyntax.Expression, after hcl.Traversal) {
		if scoped, ok := collection.(*hclsyntax.ScopeTraversalExpr); ok && len(addrs.NamesBeforeFirstIndex(after)) > 0 {
			selected[scoped.Traversal.SourceRange()] = addrs.NamesBeforeFirstIndex(after)[0]
		}
	}
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		switch node := node.(type) {
		case *hclsyntax.RelativeTraversalExpr:
			if indexed, ok := node.Source.(*hclsyntax.IndexExpr); ok {
				note(indexed.Collection, node.Traversal)
			}
		case *hclsyntax.SplatExpr:
			if each, ok := node.Each.(*hclsyntax.RelativeTraversalExpr); ok && each.Source == hclsyntax.Expression(node.Item) {
				note(node.Source, each.Traversal)
			}
		}
		return nil
	})
	return selected
}

// addReferencesAsDependencies records everything that an expression refers to as a dependency of the resource, output
// or other declaration that contains the expression. For an argument of a module call, the dependencies are recorded on
// the child module's variable and not on the call, as in Terraform's own dependency graph.
func addReferencesAsDependencies(node *ExprOrBlockNode) {
	owner := node.Owner
	switch {
	case node.Role == Condition:
		return
	case node.Receiver != nil:
		owner = owner.Child.Objects["var."+node.Name]
	}
	for _, ref := range node.refs {
		owner.Needs = append(owner.Needs, ref.declarationsRead()...)
	}
}

// declarationsRead returns what the reference names and, for a module call, also the outputs that it reads.
func (r *reference) declarationsRead() []*Declaration {
	switch {
	case r.object == nil:
		return nil
	case r.object.Child == nil:
		return []*Declaration{r.object}
	}
	return append([]*Declaration{r.object}, r.moduleOutputsRead()...)
}

func (r *reference) moduleOutputsRead() []*Declaration {
	if r.whole {
		return r.object.Child.Outputs
	}
	var outputs []*Declaration
	for _, name := range r.members {
		if output := r.object.Child.Objects["output."+name]; output != nil {
			outputs = append(outputs, output)
		}
	}
	return outputs
}

// ModuleOutputsReferenced returns the outputs of a module call that this node's expression reads.
func (n *ExprOrBlockNode) ModuleOutputsReferenced(call *Declaration) []*Declaration {
	for _, ref := range n.refs {
		if ref.object == call {
			return ref.moduleOutputsRead()
		}
	}
	return nil
}

// ResourceAttributesReferenced yields each resource that this node's expression refers to, with the name of each
// attribute that it reads from that resource.
func (n *ExprOrBlockNode) ResourceAttributesReferenced(yield func(*Declaration, string) bool) {
	for _, ref := range n.refs {
		for _, member := range ref.members {
			if ref.object.Kind == Resource && !yield(ref.object, member) {
				return
			}
		}
	}
}
