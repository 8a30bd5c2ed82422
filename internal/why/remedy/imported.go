package remedy

import (
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/why/cause"
)

// proposeImportedArguments writes the values that an imported object has, so that the import leaves the object as it is.
func (p *fixProposer) proposeImportedArguments(c *cause.Cause) []*Fix {
	var fixes []*Fix
	for _, argument := range directlyChangedArguments(c) {
		if argument.Want.IsWhollyKnown() {
			fixes = append(fixes, p.newFixWritingStoredValue(c, argument, "write the value that the imported object has", finding.UnsafeFix))
		}
	}
	return fixes
}
