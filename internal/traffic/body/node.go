package body

import (
	"iter"
	"slices"
)

// Node is a value, an object or a list in a parsed HTTP body. The elements of a list have no Name. A leaf whose
// text is a JSON or XML document can have children too.
type Node struct {
	Name     string
	Text     string
	IsLeaf   bool
	Parent   *Node
	Children []*Node
}

func (n *Node) addChild(name string) *Node {
	child := &Node{Name: name, Parent: n}
	n.Children = append(n.Children, child)
	return child
}

// AdoptChildren appends existing nodes to this node's children, and makes this node their parent.
func (n *Node) AdoptChildren(children []*Node) {
	for _, child := range children {
		child.Parent = n
	}
	n.Children = append(n.Children, children...)
}

// AddLeaf adds a child node that is a leaf, with the given field name and with text as its value.
func (n *Node) AddLeaf(name, text string) {
	leaf := n.addChild(name)
	leaf.Text, leaf.IsLeaf = text, true
}

// SelfAndDescendants yields the node and everything below it, parents first.
func (n *Node) SelfAndDescendants() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.walk(yield) }
}

func (n *Node) walk(yield func(*Node) bool) bool {
	return yield(n) && !slices.ContainsFunc(n.Children, func(child *Node) bool { return !child.walk(yield) })
}

// Leaves returns the leaves at and below the node.
func (n *Node) Leaves() []*Node {
	var leaves []*Node
	for inner := range n.SelfAndDescendants() {
		if inner.IsLeaf {
			leaves = append(leaves, inner)
		}
	}
	return leaves
}

// FindByPath returns the nodes at a path of field names. The path has no list indexes: wherever a field is a list, the
// search continues in every element. If the last field is a list, its elements are returned.
func (n *Node) FindByPath(path []string) []*Node {
	isList := len(n.Children) > 0 && n.Children[0].Name == ""
	if len(path) == 0 && !isList {
		return []*Node{n}
	}
	var found []*Node
	for _, child := range n.Children {
		if child.Name == "" {
			found = append(found, child.FindByPath(path)...)
		} else if len(path) > 0 && child.Name == path[0] {
			found = append(found, child.FindByPath(path[1:])...)
		}
	}
	return found
}
