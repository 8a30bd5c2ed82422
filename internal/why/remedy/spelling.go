package remedy

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/why/cause"
)

// equivalentNotations are the differences in spelling that never change what a value means.
var equivalentNotations = []spelling.NotationDifference{spelling.Quantity, spelling.Duration, spelling.Date, spelling.Layout}

// proposeStoredSpellings writes each value as the API stores it. The value itself stays the same, so the fix is safe.
// But order, case and white space can matter. If the user may just have changed one of those, the fix would undo their
// edit.
func (p *fixProposer) proposeStoredSpellings(c *cause.Cause) []*Fix {
	var fixes []*Fix
	for _, argument := range directlyChangedArguments(c) {
		fix := p.newFixWritingStoredValue(c, argument, "write the value as it is stored", finding.SafeFix)
		if argument.MayBeUnappliedEdit && !slices.Contains(equivalentNotations, c.Spelling) {
			fix.needsDecision("nothing shows whether you have just changed this spelling on purpose")
		}
		fixes = append(fixes, p.orIgnoreChanges(fix))
	}
	return fixes
}
