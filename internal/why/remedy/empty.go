package remedy

import (
	"errors"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/edit"
	"github.com/tfwitness/tfwitness/internal/why/cause"
)

// proposeRemovingEmptyValues takes out an empty or switched-off value or block for which the API stores nothing. The fix is
// unsafe, because the configuration then no longer insists that the value stays empty.
func (p *fixProposer) proposeRemovingEmptyValues(c *cause.Cause) []*Fix {
	var fixes []*Fix
	for _, argument := range directlyChangedArguments(c) {
		fix := &Fix{Cause: c, Action: "leave the empty value out", Safety: finding.UnsafeFix, Resolves: []*cause.ChangedArgument{argument}}
		if fix.Edits, fix.Obstacle = p.editsRemovingEmptyValue(argument); fix.Obstacle != nil {
			fix.Edits = nil
		}
		fixes = append(fixes, fix)
	}
	return fixes
}

func (p *fixProposer) editsRemovingEmptyValue(argument *cause.ChangedArgument) ([]edit.Edit, error) {
	place := argument.Place
	switch {
	case place.Written.IsNull():
		return nil, errors.New("the empty value comes from the provider, and not from your source")
	case place.Block.Arguments[place.Name] != nil && len(argument.Path) == place.SlotSteps-len(place.Keys):
		return p.editsRemovingArgument(place)
	default:
		// It is a block, a key or a member of a document, and the stored value lacks just that.
		return p.editsWritingStoredValue(argument)
	}
}
