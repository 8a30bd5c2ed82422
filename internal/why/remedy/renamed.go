package remedy

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/edit"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
	"github.com/tfwitness/tfwitness/internal/why/cause"
)

// proposeMovedBlocks proposes adding a moved block after each renamed resource or module block, so that Terraform keeps
// the existing remote objects instead of destroying and recreating them.
func (p *fixProposer) proposeMovedBlocks(c *cause.Cause) []*Fix {
	fix := &Fix{Cause: c, Action: "add the moved blocks", Safety: finding.SafeFix, Moves: map[string]*plan.ResourceInstance{}}
	if len(c.Moves) == 1 {
		fix.Action = "add the moved block"
	}
	for _, change := range c.Changes {
		if change.Parent == nil && change.Instance.Action == plan.Create {
			fix.Moves[change.Instance.Address] = change.Instance
		}
	}
	if renameMayBeIntendedSecretRotation(c) {
		fix.markAsUnsafe("no argument names the object, and you may have meant to get a new secret")
	}
	var edits []edit.Edit
	for _, move := range c.Moves {
		file, block, err := p.findBlockInEditableFile(move.After)
		if err != nil {
			fix.Obstacle = err
			return []*Fix{fix}
		}
		edits = append(edits, file.AddBlockAfter(block, movedBlockText(move.From, move.To)))
	}
	fix.Edits = edits
	return []*Fix{fix}
}

// renameMayBeIntendedSecretRotation reports whether an apparent rename could instead be a deliberate replacement of a
// generated secret, such as a random_password. It returns true if the destroyed resources hold sensitive values, the
// created resources have no string such as a name to identify them, and no other resource changes as a result. Nothing
// then proves that the old and the new resource are related.
func renameMayBeIntendedSecretRotation(c *cause.Cause) bool {
	return !slices.ContainsFunc(c.Changes, func(change *cause.InstanceChange) bool {
		instance := change.Instance
		isNamed := instance.Action == plan.Create && len(compare.StringsIn(instance.PlannedValue())) > 0
		holdsNoSecret := instance.Action == plan.Destroy && !instance.HasSensitiveValueAtPath(nil)
		return change.Parent != nil || isNamed || holdsNoSecret
	})
}

func movedBlockText(from, to string) string {
	return "moved {\n  from = " + from + "\n  to   = " + to + "\n}"
}
