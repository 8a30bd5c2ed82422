package trial

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// maxShrinks is the most attempts to spend on minimizing the configuration that reproduces one fault.
const maxShrinks = 24

// faultReproductionMinimizer minimizes the configuration that reproduces a fault, by removing every optional argument
// that the fault does not need.
type faultReproductionMinimizer struct {
	*resourceArgumentTester
	reproSteps
	found   *ConfirmedFault
	replays int
}

func (t *resourceArgumentTester) minimizeReproduction(s *suspectedFault, fault *ConfirmedFault) reproSteps {
	k := &faultReproductionMinimizer{resourceArgumentTester: t, reproSteps: s.reproSteps, found: fault}
	k.removeArgumentsIfFaultStillOccurs(k.removableArguments(t.tree.Top))
	return k.reproSteps
}

// removableArguments helps to minimize the configuration that reproduces a fault. It returns the optional arguments and
// blocks that are worth trying to remove, namely those that are set but are not involved in the fault. The arguments
// inside a returned block are not listed separately. Arguments such as `name` and `region` are never returned, because
// they identify the remote object.
func (k *faultReproductionMinimizer) removableArguments(arguments []*argument.Argument) []*argument.Argument {
	config := k.configWithEdits(k.from.MergedWith(k.changes))
	var found []*argument.Argument
	for _, a := range arguments {
		isOwn := argument.DottedNameIsSameOrAncestor(a.Name, k.found.Name) || slices.ContainsFunc(k.changes.EditedArguments(), a.IsSameAsOrAncestorOf)
		switch {
		case !a.IsSetIn(config) || a.CanPreventDestroy() || k.findUnchangeableArgumentOrParentBlock(a) != nil:
		case a.IsOptional() && !isOwn && !k.needed[a] && !k.argumentMustNotBeEdited(a):
			found = append(found, a)
		case a.Name != k.found.Name || k.found.Argument != a:
			found = append(found, k.removableArguments(a.Children)...)
		}
	}
	return found
}

func (k *faultReproductionMinimizer) removeArgumentsIfFaultStillOccurs(arguments []*argument.Argument) {
	k.replays++
	if len(arguments) == 0 || k.replays > maxShrinks || k.stopped != nil {
		return
	}
	smaller := k.reproSteps
	smaller.from = k.from.MergedWith(nil)
	for _, a := range arguments {
		smaller.from[a] = argument.Absent
	}
	loss, err := k.runReproStepsOnNewObject(smaller, k.found.Name)
	switch half := len(arguments) / 2; {
	// The configuration with fewer arguments still shows the same provider fault, so keep it. Two faults count as the
	// same if they have the same kind, and the values that did not take effect are both empty or both non-empty. The
	// second condition is there because dropping an empty block is a different bug from dropping a block with content.
	case loss != nil && loss.Kind == k.found.Kind && compare.HasOnlyNullOrZeroValues(loss.Written) == compare.HasOnlyNullOrZeroValues(k.found.Written):
		k.reproSteps = smaller
	case half > 0:
		k.removeArgumentsIfFaultStillOccurs(arguments[:half])
		k.removeArgumentsIfFaultStillOccurs(arguments[half:])
	default:
		k.needed[arguments[0]] = err != nil
		k.removeArgumentsIfFaultStillOccurs(k.removableArguments(arguments[0].Children))
	}
}
