package remedy

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/edit"
	"github.com/tfwitness/tfwitness/internal/why/cause"
)

// proposeRemovingDependsOnEntries proposes removing the depends_on entries that defer the read of a data source until the
// apply. The fix is marked unsafe, because a plan cannot show whether the ordering that those entries enforce is
// still needed.
func (p *fixProposer) proposeRemovingDependsOnEntries(c *cause.Cause) []*Fix {
	fix := &Fix{Cause: c, Action: "remove the dependency that makes the data source wait", Safety: finding.UnsafeFix, Resolves: directlyChangedArguments(c)}
	file, block, err := p.findBlockInEditableFile(c.PendingDependencies[0])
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
		fix.Edits = []edit.Edit{file.DeleteSourceRange(dependsOn.SrcRange)}
	}
	return []*Fix{fix}
}
