package remedy

import (
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/why/cause"
)

// proposeCopyingDriftIntoConfig proposes fixes that copy values which were changed outside Terraform into the
// configuration. It skips an argument that the user has also edited, because the fix would overwrite that edit.
func (p *fixProposer) proposeCopyingDriftIntoConfig(c *cause.Cause) []*Fix {
	var fixes []*Fix
	for _, argument := range directlyChangedArguments(c) {
		isOwnDrift := argument.Instance.Addr.ResourceBlockAddress() == c.Subject
		if isOwnDrift && argument.Want.IsWhollyKnown() && argument.PlanOnlyUndoesDrift() {
			fixes = append(fixes, p.newFixCopyingRemoteValueIntoConfig(c, argument, "keep the new value by writing it into the source", finding.UnsafeFix))
		}
	}
	return fixes
}
