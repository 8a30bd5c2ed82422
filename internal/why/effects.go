package why

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
	"github.com/tfwitness/tfwitness/internal/why/cause"
)

// maxValuesOfEffect limits how many changed values are shown for one group of resource instances in the report.
const maxValuesOfEffect = 6

// mostSevereActionOnInstance returns the most severe action that the plan takes on an instance. For example, an
// instance that is both moved and updated counts as updated.
func mostSevereActionOnInstance(instance *plan.ResourceInstance) finding.PlannedResourceAction {
	switch instance.Action {
	case plan.Destroy:
		return finding.Destroys
	case plan.Replace:
		return finding.Replaces
	case plan.Forget:
		return finding.Forgets
	case plan.Update:
		return finding.Updates
	case plan.Create:
		return finding.Creates
	default:
		if instance.IsImported {
			return finding.Imports
		}
		return finding.Moves
	}
}

// actionCausedBy returns the action on a resource instance that this one cause is responsible for. For example, it
// returns "update" for a replaced instance if a different cause forces the replacement.
func actionCausedBy(c *cause.Cause, change *cause.InstanceChange) finding.PlannedResourceAction {
	action := mostSevereActionOnInstance(change.Instance)
	forces := slices.ContainsFunc(change.Arguments, func(argument *cause.ChangedArgument) bool { return argument.Replaces })
	switch {
	case c.Kind == finding.CauseMoved && change.Parent == nil:
		return finding.Moves
	case action == finding.Replaces && len(change.Arguments) > 0 && !forces && !change.IsTriggered:
		return finding.Updates
	default:
		return action
	}
}

// buildTreeOfChangesFromCause lists the changes that a cause leads to as a tree, with each downstream change below the
// change that it follows from. Instances with the same action and the same changed arguments share one entry.
func (e *planExplainer) buildTreeOfChangesFromCause(c *cause.Cause, policy redact.ValueDisplayPolicy) []finding.ResourceChangeGroup {
	isListed := map[*plan.ResourceInstance]bool{}
	for _, change := range c.Changes {
		isListed[change.Instance] = true
	}
	children := map[*plan.ResourceInstance][]*cause.InstanceChange{}
	for _, change := range c.Changes {
		parent := change.Parent
		if !isListed[parent] {
			parent = nil
		}
		children[parent] = append(children[parent], change)
	}
	var effects []finding.ResourceChangeGroup
	var add func(changes []*cause.InstanceChange, depth int)
	add = func(changes []*cause.InstanceChange, depth int) {
		for _, group := range groupChangesByActionAndArguments(c, changes, children) {
			effect := finding.ResourceChangeGroup{Depth: depth, Action: actionCausedBy(c, group[0]), Through: namesOfArgumentsChangedByCause(group[0])}
			var below []*cause.InstanceChange
			for _, change := range group {
				effect.Addresses = append(effect.Addresses, change.Instance.Address)
				below = append(below, children[change.Instance]...)
			}
			hasKnownValue := slices.ContainsFunc(group[0].Arguments, func(argument *cause.ChangedArgument) bool { return argument.Want.IsWhollyKnown() })
			for _, argument := range group[0].Arguments {
				// Show a value that becomes unknown only if the cause changes this resource directly, and there is no
				// known value to show instead.
				if argument.Want.IsWhollyKnown() || depth == 0 && !hasKnownValue {
					effect.Values = append(effect.Values, e.formatValueChangesOfArgument(c, argument, policy)...)
				}
			}
			effect.Values = truncateValueChanges(effect.Values)
			effects = append(effects, effect)
			add(below, depth+1)
		}
	}
	add(children[nil], 0)
	return effects
}

// truncateValueChanges shortens a list of changed values to maxValuesOfEffect entries. If it drops any, the last entry
// says how many, as in "and 3 more differences".
func truncateValueChanges(values []finding.ValueChange) []finding.ValueChange {
	if len(values) <= maxValuesOfEffect {
		return values
	}
	return append(values[:maxValuesOfEffect-1], finding.ValueChange{Path: "and " + phrase.CountWithNoun(len(values)-maxValuesOfEffect+1, "more difference")})
}

// groupChangesByActionAndArguments groups the changes that have the same action and the same changed arguments. The
// groups are sorted with the most severe action first, and then with the most downstream changes first.
func groupChangesByActionAndArguments(
	c *cause.Cause,
	changes []*cause.InstanceChange,
	downstreamChanges map[*plan.ResourceInstance][]*cause.InstanceChange,
) [][]*cause.InstanceChange {
	var groups [][]*cause.InstanceChange
	positions := map[string]int{}
	for _, change := range changes {
		key := string(actionCausedBy(c, change)) + " " + strings.Join(namesOfArgumentsChangedByCause(change), " ")
		if _, isListed := positions[key]; !isListed {
			positions[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[positions[key]] = append(groups[positions[key]], change)
	}
	rank := func(group []*cause.InstanceChange) int {
		return slices.Index(finding.PlannedActionsBySeverity(), actionCausedBy(c, group[0]))
	}
	reach := func(group []*cause.InstanceChange) int { return len(downstreamChanges[group[0].Instance]) }
	slices.SortStableFunc(groups, func(a, b []*cause.InstanceChange) int { return cmp.Or(rank(a)-rank(b), reach(b)-reach(a)) })
	return groups
}

// namesOfArgumentsChangedByCause returns the names of the top-level arguments that a cause changes in one instance. If
// some of them force a replacement, it returns only those.
func namesOfArgumentsChangedByCause(change *cause.InstanceChange) []string {
	var all, forcing []string
	for _, argument := range change.Arguments {
		if len(argument.Path) == 0 {
			continue
		}
		name := compare.PrimitiveAsString(compare.StepKey(argument.Path[0]))
		all = append(all, name)
		if argument.Replaces {
			forcing = append(forcing, name)
		}
	}
	if change.IsTriggered {
		forcing = append(forcing, "replace_triggered_by")
	}
	if len(forcing) > 0 {
		all = forcing
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}
