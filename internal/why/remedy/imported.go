package remedy

import (
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/why/cause"
)

// proposeCopyingImportedValuesIntoConfig proposes fixes that copy the values of an object which is being imported into
// its resource block, so that the plan imports the object without modifying it.
func (p *fixProposer) proposeCopyingImportedValuesIntoConfig(c *cause.Cause) []*Fix {
	var fixes []*Fix
	for _, argument := range directlyChangedArguments(c) {
		if argument.Want.IsWhollyKnown() {
			fixes = append(fixes, p.newFixCopyingRemoteValueIntoConfig(c, argument, "write the value that the imported object has", finding.UnsafeFix))
		}
	}
	return fixes
}
