package remedy

import (
	"errors"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/edit"
	"github.com/tfwitness/tfwitness/internal/why/cause"
)

// proposeRemovingEmptyValues proposes deleting the configured values that the API does not store because they are
// empty, such as an empty string or a block with enabled = false. The fix is marked unsafe, because Terraform would
// then no longer enforce that the setting stays empty.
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
		// The empty value is a nested block, a map entry or a field of a JSON or YAML document. The remote object's
		// value lacks only that part, so writing the remote value into the configuration removes it.
		return p.editsCopyingRemoteValueIntoConfig(argument)
	}
}
