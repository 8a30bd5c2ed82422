package remedy

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/why/cause"
)

// equivalentNotations lists the kinds of formatting difference that never change what a value means, such as the
// durations "60s" and "1m".
var equivalentNotations = []spelling.NotationDifference{spelling.Quantity, spelling.Duration, spelling.Date, spelling.Layout}

// proposeRewritingValuesInAPIFormat proposes rewriting configured values in the format in which the API stores them,
// such as "TCP" for "tcp". The fix is normally marked safe, because the value keeps its meaning. It is marked unsafe if
// the user may have just changed the value's order, letter case or white space on purpose, because the fix would undo
// that edit.
func (p *fixProposer) proposeRewritingValuesInAPIFormat(c *cause.Cause) []*Fix {
	var fixes []*Fix
	for _, argument := range directlyChangedArguments(c) {
		fix := p.newFixCopyingRemoteValueIntoConfig(c, argument, "write the value as it is stored", finding.SafeFix)
		if argument.MayBeUnappliedEdit && !slices.Contains(equivalentNotations, c.Spelling) {
			fix.markAsUnsafe("nothing shows whether you have just changed this spelling on purpose")
		}
		fixes = append(fixes, p.fallBackToIgnoreChangesIfUnfixable(fix))
	}
	return fixes
}
