package graph

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// UpstreamDependencies lists the resources and root module variables that a set of expressions depends on. The lists
// may contain duplicates.
type UpstreamDependencies struct {
	// Resources holds the managed resources that are referred to. Their own dependencies are not followed.
	Resources []*config.Resource
	// RootVariables holds the names of the root module variables that the expressions depend on.
	RootVariables []string

	seen map[expressionKey]bool
}

// Dependencies returns the managed resources and root variables that the expressions depend on. It follows references
// through local values, variables, module outputs and data sources. Nil expressions are skipped.
func (s ReferenceScope) Dependencies(exprs ...hcl.Expression) UpstreamDependencies {
	found := UpstreamDependencies{seen: map[expressionKey]bool{}}
	for _, expr := range exprs {
		found.addDependenciesOf(ScopedExpression{s, expr})
	}
	return found
}

func (u *UpstreamDependencies) addDependenciesOf(node ScopedExpression) {
	if node.Expr == nil || u.seen[node.key()] {
		return
	}
	u.seen[node.key()] = true
	for _, edge := range node.ResolvedReferences() {
		for _, source := range edge.Sources {
			u.addDependenciesOf(source)
		}
		switch {
		case edge.Variable != nil && node.Module.Parent == nil:
			u.RootVariables = append(u.RootVariables, edge.Name)
		case edge.Block == nil:
		case edge.Block.Mode == addrs.Managed:
			u.Resources = append(u.Resources, edge.Block)
		case edge.Block.Mode == addrs.Data:
			u.addDataSourceDependencies(node.Module, edge.Block)
		}
	}
}

// addDataSourceDependencies adds the dependencies of a data source. They include its depends_on, because Terraform
// defers the read while anything listed there has a pending change.
func (u *UpstreamDependencies) addDataSourceDependencies(module *config.Module, source *config.Resource) {
	scope := ReferenceScope{Module: module, ForEach: source.ForEach}
	for _, expr := range slices.Concat(config.AllExpressionsInBody(source.Body), source.DependsOn) {
		u.addDependenciesOf(ScopedExpression{scope, expr})
	}
}
