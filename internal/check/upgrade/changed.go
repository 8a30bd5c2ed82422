package upgrade

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

func (c *Comparison) findChangedDeclarations() map[*eval.Declaration]bool {
	changed := map[*eval.Declaration]bool{}
	for _, object := range c.current.Module.Program.Objects {
		before := c.earlier.byAddress[object.Address]
		changed[object] = before == nil || !slices.Equal(c.earlier.sourceOf(before), c.current.sourceOf(object))
	}
	return changed
}

// sourceOf returns the parts of a declaration's source that decide its value, without their formatting.
func (r revisionUnderTest) sourceOf(object *eval.Declaration) (parts []string) {
	for node := range object.AllArgumentsAndNestedBlocks() {
		parts = append(parts, r.sourceOfNode(node))
	}
	if object.Argument != nil {
		parts = append(parts, r.sourceOfNode(object.Argument))
	}
	variable := object.Variable
	if variable != nil && variable.TypeExpr != nil {
		parts = append(parts, r.Tree.SourceWithoutFormatting(variable.TypeExpr.Range()))
	}
	if variable != nil && variable.DefaultAttr != nil {
		parts = append(parts, r.Tree.SourceWithoutFormatting(variable.DefaultAttr.Range))
	}
	if variable != nil && !variable.Nullable {
		parts = append(parts, "nullable=false")
	}
	return parts
}

func (r revisionUnderTest) sourceOfNode(node *eval.ExprOrBlockNode) string {
	return r.Tree.SourceWithoutFormatting(node.Range)
}

// earlierNodeWithSameSource returns the argument, block or condition of the earlier revision that is written just like one
// of the current revision, in the declaration with the same address. It returns nil if there is none.
func (c *Comparison) earlierNodeWithSameSource(node *eval.ExprOrBlockNode) *eval.ExprOrBlockNode {
	before := c.earlier.byAddress[node.Owner.Address]
	if before == nil {
		return nil
	}
	source := c.current.sourceOfNode(node)
	for _, candidate := range slices.AppendSeq(slices.Clone(before.Conditions), before.AllArgumentsAndNestedBlocks()) {
		if candidate.Role == node.Role && candidate.Path == node.Path && c.earlier.sourceOfNode(candidate) == source {
			return candidate
		}
	}
	return nil
}

// mayBehaveDifferently reports whether an expression of the current revision was edited, or depends on something that was.
func (c *Comparison) mayBehaveDifferently(node *eval.ExprOrBlockNode) bool {
	isChanged := func(object *eval.Declaration) bool { return c.changed[object] }
	return c.earlierNodeWithSameSource(node) == nil || slices.ContainsFunc(node.TransitiveDependencies(), isChanged)
}
