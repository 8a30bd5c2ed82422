package remedy

import (
	"errors"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/why/cause"
)

var errMayHaveBeenRemoved = errors.New(
	"the Git history cannot show that you never wrote this yourself. If you once took it out, writing it again would hide that the removal failed",
)

// proposeCopyingAPIDefaultsIntoConfig proposes fixes for values that the API adds to a remote object on its own, such as a
// default, a map entry or a list element. Each fix copies such a value into the configuration, so that the plan stops
// trying to remove it.
func (p *fixProposer) proposeCopyingAPIDefaultsIntoConfig(c *cause.Cause) []*Fix {
	const action = "write the value that the object has"
	var fixes []*Fix
	for _, argument := range directlyChangedArguments(c) {
		if argument.WasNeverConfigured {
			fix := p.newFixCopyingRemoteValueIntoConfig(c, argument, action, finding.SafeFix)
			if argument.MayBeSetByHand {
				fix.markAsUnsafe("somebody may have set this value by hand")
			}
			fixes = append(fixes, p.fallBackToIgnoreChangesIfUnfixable(fix))
		} else {
			fixes = append(fixes, &Fix{Cause: c, Action: action, Obstacle: errMayHaveBeenRemoved, Resolves: []*cause.ChangedArgument{argument}})
		}
	}
	return fixes
}
