package remedy

import (
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/why/cause"
)

// proposeStoredSpellings writes each value as the API stores it. The value itself stays the same, so the fix is safe.
func (p *fixProposer) proposeStoredSpellings(c *cause.Cause) []*Fix {
	var fixes []*Fix
	for _, argument := range directlyChangedArguments(c) {
		fix := p.newFixWritingStoredValue(c, argument, "write the value as it is stored", finding.SafeFix)
		fixes = append(fixes, p.orIgnoreChanges(fix))
	}
	return fixes
}
