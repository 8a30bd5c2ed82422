// Package graph follows the references between the expressions of a module tree. It answers three
// questions from the source alone: what lies behind a value, whether it is secret, and where it was written.
//
// Nothing is built in advance. Each question follows only the references that it needs.
package graph

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// Scope is the place in which the names in an expression are looked up.
type Scope struct {
	Module *config.Module
	// ForEach is what `each` stands for there, or nil.
	ForEach hcl.Expression
}

// Node is an expression at its place in the module tree.
type Node struct {
	Scope
	Expr hcl.Expression
}

// nodeKey identifies a node. Two calls of one module share their source, so the range is not enough.
type nodeKey struct {
	module *config.Module
	at     hcl.Range
}

func (n Node) key() nodeKey { return nodeKey{n.Module, n.Expr.Range()} }

// Edge is one reference in an expression, with what it leads to. A field is empty where it does not
// apply, and where the module does not declare what the reference names.
type Edge struct {
	addrs.Ref
	Variable *config.Variable
	// Block is the resource or the data source. Ref.Attribute says which part of it is read.
	Block *config.Resource
	// Outputs holds the output that the reference names, or all of the module's if it names none.
	Outputs []*config.Output
	// Sources holds the expressions that give the value: a local value's, the caller's argument for
	// a variable, those of the outputs, or the for_each behind `each`.
	Sources []Node
}

// Edges returns an edge for each reference in the expression.
func (n Node) Edges() []Edge {
	var edges []Edge
	for _, reference := range n.Expr.Variables() {
		edges = append(edges, n.Follow(reference))
	}
	return edges
}

// Follow returns what one reference leads to.
func (s Scope) Follow(reference hcl.Traversal) Edge {
	edge := Edge{Ref: addrs.ParseRef(reference)}
	module := s.Module
	switch edge.Kind {
	case addrs.Each:
		edge.addSource(Scope{Module: module}, s.ForEach)
	case addrs.Local:
		if local := module.Locals[edge.Name]; local != nil {
			edge.addSource(Scope{Module: module}, local.Expr)
		}
	case addrs.Variable:
		edge.Variable = module.Variables[edge.Name]
		if call := module.Call; call != nil && call.Arguments[edge.Name] != nil {
			edge.addSource(Scope{Module: module.Parent, ForEach: call.ForEach}, call.Arguments[edge.Name].Expr)
		}
	case addrs.ModuleCall:
		if call := module.Calls[edge.Name]; call != nil && call.Child != nil {
			edge.addOutputs(call.Child)
		}
	case addrs.ResourceBlock:
		edge.Block = module.Resources[edge.Subject()]
	}
	return edge
}

func (e *Edge) addSource(scope Scope, expr hcl.Expression) {
	if expr != nil {
		e.Sources = append(e.Sources, Node{scope, expr})
	}
}

func (e *Edge) addOutputs(child *config.Module) {
	names := []string{e.Attribute()}
	if child.Outputs[e.Attribute()] == nil {
		names = slices.Sorted(maps.Keys(child.Outputs))
	}
	for _, name := range names {
		e.Outputs = append(e.Outputs, child.Outputs[name])
		e.addSource(Scope{Module: child}, child.Outputs[name].Value)
	}
}
