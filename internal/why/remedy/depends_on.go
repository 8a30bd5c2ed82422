package remedy

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/edit"
	"github.com/tfwitness/tfwitness/internal/why/cause"
)

// proposeNarrowingDependsOn takes out of a depends_on the elements that make a data source wait for the apply. The fix is
// unsafe, because no plan can show whether the order of the apply still matters.
func (p *fixProposer) proposeNarrowingDependsOn(c *cause.Cause) []*Fix {
	fix := &Fix{Cause: c, Action: "remove the dependency that makes the data source wait", Safety: finding.UnsafeFix, Resolves: directlyChangedArguments(c)}
	file, block, err := p.editableBlock(c.PendingDependencies[0])
	if c.ReadsFrom != "" {
		err = fmt.Errorf("the data source looks up the object of %s, and would read it before its change. The wait is needed", c.ReadsFrom)
	}
	if err != nil {
		fix.Obstacle = err
		return []*Fix{fix}
	}
	dependsOn := block.Body.Attributes["depends_on"]
	list := dependsOn.Expr.(*hclsyntax.TupleConsExpr)
	var indexes []int
	for i, element := range list.Exprs {
		if slices.ContainsFunc(c.PendingDependencies, element.Range().Overlaps) {
			indexes = append(indexes, i)
		}
	}
	fix.Edits = file.RemoveElements(list, indexes)
	if len(indexes) == len(list.Exprs) {
		fix.Edits = []edit.Edit{file.Remove(dependsOn.SrcRange)}
	}
	return []*Fix{fix}
}
