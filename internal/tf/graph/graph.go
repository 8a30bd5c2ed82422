// Package graph follows the references between the expressions of a module tree. It answers three questions from
// the source alone: what a value depends on, whether it is secret, and where it was written.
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

// ReferenceScope is the context in which an expression's references are resolved: its module, and the for_each of
// its block.
type ReferenceScope struct {
	Module *config.Module
	// ForEach is the for_each expression of the enclosing block, to which each.key and each.value refer. It is nil
	// if there is none.
	ForEach hcl.Expression
}

// ScopedExpression is an expression together with the scope in which its references are resolved.
type ScopedExpression struct {
	ReferenceScope
	Expr hcl.Expression
}

// expressionKey identifies an expression in the module tree. The source range alone is not enough, because a module
// that is called twice has the same ranges both times.
type expressionKey struct {
	module *config.Module
	at     hcl.Range
}

func (n ScopedExpression) key() expressionKey { return expressionKey{n.Module, n.Expr.Range()} }

// ResolvedReference is one reference in an expression, together with the declaration that it refers to. Which fields
// are set depends on the kind of declaration: for example, Block is set only for a resource. None of these fields is
// set if the module has no such declaration.
type ResolvedReference struct {
	addrs.Ref
	Variable *config.Variable
	// Block is the resource or data block that the reference names, such as aws_vpc.main for aws_vpc.main.id. The
	// method FirstAttribute returns the attribute that is read, such as "id".
	Block *config.Resource
	// Outputs is set for a reference to a module call. It holds the output that the reference names, or all of the
	// child module's outputs if the reference names none.
	Outputs []*config.Output
	// Sources holds the expressions that give the reference its value. For a local value, that is its definition. For a
	// variable, it is the argument in the calling module block. For a module call, it is the values of the outputs. For
	// `each`, it is the enclosing block's for_each.
	Sources []ScopedExpression
}

// ResolvedReferences returns each reference in the expression, together with the declaration that it refers to.
func (n ScopedExpression) ResolvedReferences() []ResolvedReference {
	var edges []ResolvedReference
	for _, reference := range n.Expr.Variables() {
		edges = append(edges, n.ResolveReference(reference))
	}
	return edges
}

// ResolveReference resolves one reference to the declaration and the expressions that give it its value.
func (s ReferenceScope) ResolveReference(reference hcl.Traversal) ResolvedReference {
	edge := ResolvedReference{Ref: addrs.ParseRef(reference)}
	module := s.Module
	switch edge.Kind {
	case addrs.Each:
		edge.addDefiningExpression(ReferenceScope{Module: module}, s.ForEach)
	case addrs.Local:
		if local := module.Locals[edge.Name]; local != nil {
			edge.addDefiningExpression(ReferenceScope{Module: module}, local.Expr)
		}
	case addrs.Variable:
		edge.Variable = module.Variables[edge.Name]
		if call := module.Call; call != nil && call.Arguments[edge.Name] != nil {
			edge.addDefiningExpression(ReferenceScope{Module: module.Parent, ForEach: call.ForEach}, call.Arguments[edge.Name].Expr)
		}
	case addrs.ModuleCall:
		if call := module.Calls[edge.Name]; call != nil && call.Child != nil {
			edge.addChildModuleOutputs(call.Child)
		}
	case addrs.ResourceBlock:
		edge.Block = module.Resources[edge.ReferencedAddress()]
	}
	return edge
}

func (e *ResolvedReference) addDefiningExpression(scope ReferenceScope, expr hcl.Expression) {
	if expr != nil {
		e.Sources = append(e.Sources, ScopedExpression{scope, expr})
	}
}

func (e *ResolvedReference) addChildModuleOutputs(child *config.Module) {
	names := []string{e.FirstAttribute()}
	if child.Outputs[e.FirstAttribute()] == nil {
		names = slices.Sorted(maps.Keys(child.Outputs))
	}
	for _, name := range names {
		e.Outputs = append(e.Outputs, child.Outputs[name])
		e.addDefiningExpression(ReferenceScope{Module: child}, child.Outputs[name].Value)
	}
}
