package body

import (
	"iter"
	"slices"
	"strings"
)

// Node is a part of a body. The elements of a list have no name. A leaf that holds a document can
// have children too.
type Node struct {
	Name     string
	Text     string
	IsLeaf   bool
	Parent   *Node
	Children []*Node
}

func (n *Node) add(name string) *Node {
	child := &Node{Name: name, Parent: n}
	n.Children = append(n.Children, child)
	return child
}

// AddLeaf adds a child with a value.
func (n *Node) AddLeaf(name, text string) {
	leaf := n.add(name)
	leaf.Text, leaf.IsLeaf = text, true
}

// All yields the node and everything below it, parents first.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.walk(yield) }
}

func (n *Node) walk(yield func(*Node) bool) bool {
	return yield(n) && !slices.ContainsFunc(n.Children, func(child *Node) bool { return !child.walk(yield) })
}

// Leaves returns the leaves at and below the node.
func (n *Node) Leaves() []*Node {
	var leaves []*Node
	for inner := range n.All() {
		if inner.IsLeaf {
			leaves = append(leaves, inner)
		}
	}
	return leaves
}

// At returns what a path of names leads to. Lists on the way, and at the end, are opened.
func (n *Node) At(path []string) []*Node {
	isList := len(n.Children) > 0 && n.Children[0].Name == ""
	if len(path) == 0 && !isList {
		return []*Node{n}
	}
	var found []*Node
	for _, child := range n.Children {
		if child.Name == "" {
			found = append(found, child.At(path)...)
		} else if len(path) > 0 && child.Name == path[0] {
			found = append(found, child.At(path[1:])...)
		}
	}
	return found
}

// Texts returns the set of values at and below the node, in lower case.
func (n *Node) Texts() map[string]bool {
	set := map[string]bool{}
	for _, leaf := range n.Leaves() {
		set[strings.ToLower(leaf.Text)] = true
	}
	return set
}
