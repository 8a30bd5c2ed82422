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

// reference is one thing that an expression names. With neither object nor constant it is bound
// by the surroundings, as each, count and the iterator of a dynamic block are.
type reference struct {
	// names is how the expression spells it: var, name.
	names    []string
	object   *Object
	constant *Value
	// members holds the attributes of a resource, or the outputs of a module, that are named.
	members []string
	// whole is set when an instance is also used as a whole.
	whole bool
	id    Hash
}

// read is the part of a reference's value that an expression can see.
type read struct {
	ref        int
	attributes []string
}

// Resolve returns what a reference in the module names, and the object that the module declares for it, or nil.
func (m *Module) Resolve(traversal hcl.Traversal) (*Object, addrs.Ref) {
	ref := addrs.ParseRef(traversal)
	if ref.Kind == addrs.Output {
		return nil, ref
	}
	return m.Objects[ref.Subject()], ref
}

// Binder returns the node that binds a name in this one: an enclosing dynamic block, or the repetition.
func (n *Node) Binder(name string) *Node {
	for block := n.Parent; block != nil; block = block.Parent {
		if block.Iterator == name {
			return block
		}
	}
	repetition := n.Owner.Repetition
	if repetition != nil && repetition != n && (name == "each" && repetition.Role == ForEach || name == "count" && repetition.Role == Count) {
		return repetition
	}
	return nil
}

// link resolves the references of a node's expression.
func (c *compiler) link(node *Node) {
	if node.Expr == nil {
		return
	}
	node.functions = funcs.Missing(node.Expr, c.program.functions)
	c.unknownFunctions(node)
	node.metered = meter.Instrument(node.Expr, c.Engine.EvaluatesBothOperands)
	selected := selectedMembers(node.Expr)
	for _, traversal := range node.Expr.Variables() {
		ref := c.reference(node, traversal)
		index := slices.IndexFunc(node.refs, func(other *reference) bool { return slices.Equal(other.names, ref.names) })
		if index < 0 {
			index = len(node.refs)
			ref.id = mix(node.id, Hash(len(node.refs)))
			node.refs = append(node.refs, ref)
		}
		ref = node.refs[index]
		rest := traversal[len(ref.names):]
		if ref.object != nil && (ref.object.Kind == Resource || ref.object.Kind == Call) {
			ref.addMember(rest, selected[traversal.SourceRange()])
			rest = nil
		}
		node.reads = append(node.reads, read{index, addrs.LeadingNames(rest)})
	}
	noteNeeds(node)
}

func (c *compiler) reference(node *Node, traversal hcl.Traversal) *reference {
	if node.Binder(traversal.RootName()) != nil {
		return &reference{names: []string{traversal.RootName()}}
	}
	object, ref := node.Owner.Module.Resolve(traversal)
	switch {
	case object != nil:
		return &reference{names: ref.Spelling, object: object}
	case ref.Kind == addrs.Path:
		return &reference{names: ref.Spelling, constant: c.paths(node.Owner.Module)}
	case ref.Kind == addrs.Engine && c.Actual != nil:
		return &reference{names: ref.Spelling, constant: NewValue(cty.ObjectVal(map[string]cty.Value{
			"workspace": cty.StringVal(c.Actual.Workspace),
			"applying":  cty.DynamicVal,
		}))}
	default:
		c.undeclared(node, ref, traversal.SourceRange())
		// This covers terraform.workspace in a search, and names that a newer engine may define.
		return &reference{names: ref.Spelling, constant: unknown}
	}
}

// paths returns the path object of a module.
func (c *compiler) paths(module *Module) *Value {
	cwd := cty.StringVal(filepath.ToSlash(c.Dir))
	if c.Actual != nil {
		cwd = cty.StringVal(filepath.ToSlash(c.Actual.StartDir)).Mark(funcs.Outside)
	}
	return NewValue(cty.ObjectVal(map[string]cty.Value{
		"module": cty.StringVal(path.Clean(module.Config.Dir)),
		"root":   cty.StringVal("."),
		"cwd":    cwd,
	}))
}

// addMember notes what is taken from an instance. selected is the attribute that follows a computed
// index or a splat.
func (r *reference) addMember(rest hcl.Traversal, selected string) {
	member := ""
	if repetition := r.object.Repetition; repetition != nil && repetition.Role != Enabled {
		if len(rest) == 0 {
			member = selected
		} else {
			rest = rest[1:]
		}
	}
	if names := addrs.LeadingNames(rest); len(names) > 0 {
		member = names[0]
	}
	if member == "" {
		r.whole = true
	} else if !slices.Contains(r.members, member) {
		r.members = append(r.members, member)
	}
}

// selectedMembers finds the id in a.b[i].id and a.b[*].id, by the range of a.b.
func selectedMembers(expr hclsyntax.Expression) map[hcl.Range]string {
	selected := map[hcl.Range]string{}
	note := func(collection hclsyntax.Expression, after hcl.Traversal) {
		if scoped, ok := collection.(*hclsyntax.ScopeTraversalExpr); ok && len(addrs.LeadingNames(after)) > 0 {
			selected[scoped.Traversal.SourceRange()] = addrs.LeadingNames(after)[0]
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

// noteNeeds follows the engine's graph, in which a call's argument belongs to the child's variable.
func noteNeeds(node *Node) {
	owner := node.Owner
	switch {
	case node.Role == Condition:
		return
	case node.Receiver != nil:
		owner = owner.Child.Objects["var."+node.Name]
	}
	for _, ref := range node.refs {
		if ref.object == nil {
			continue
		}
		owner.Needs = append(owner.Needs, ref.object)
		if ref.object.Child != nil {
			owner.Needs = append(owner.Needs, ref.outputs()...)
		}
	}
}

func (r *reference) outputs() []*Object {
	if r.whole {
		return r.object.Child.Outputs
	}
	var outputs []*Object
	for _, name := range r.members {
		if output := r.object.Child.Objects["output."+name]; output != nil {
			outputs = append(outputs, output)
		}
	}
	return outputs
}

// Outputs returns the outputs of a call that the node reads.
func (n *Node) Outputs(call *Object) []*Object {
	for _, ref := range n.refs {
		if ref.object == call {
			return ref.outputs()
		}
	}
	return nil
}

// Members yields each attribute of a resource that the node names.
func (n *Node) Members(yield func(*Object, string) bool) {
	for _, ref := range n.refs {
		for _, member := range ref.members {
			if ref.object.Kind == Resource && !yield(ref.object, member) {
				return
			}
		}
	}
}
