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

// maxValuesOfEffect is the most differences that are shown for one group of instances.
const maxValuesOfEffect = 6

// actionOf returns the gravest thing that the plan does to an instance.
func actionOf(instance *plan.Instance) finding.EffectAction {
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

// actionCausedBy returns what one cause does to an instance. That may be less than the plan does, if it has other
// causes too.
func actionCausedBy(c *cause.Cause, change *cause.Change) finding.EffectAction {
	action := actionOf(change.Instance)
	forces := slices.ContainsFunc(change.Arguments, func(argument *cause.Argument) bool { return argument.Replaces })
	switch {
	case c.Kind == finding.CauseMoved && change.Parent == nil:
		return finding.Moves
	case action == finding.Replaces && len(change.Arguments) > 0 && !forces && !change.IsTriggered:
		return finding.Updates
	default:
		return action
	}
}

// effectsOf arranges a cause's changes as a tree, in which instances that change alike are one entry.
func (e *explainer) effectsOf(c *cause.Cause, policy redact.Policy) []finding.Effect {
	isListed := map[*plan.Instance]bool{}
	for _, change := range c.Changes {
		isListed[change.Instance] = true
	}
	children := map[*plan.Instance][]*cause.Change{}
	for _, change := range c.Changes {
		parent := change.Parent
		if !isListed[parent] {
			parent = nil
		}
		children[parent] = append(children[parent], change)
	}
	var effects []finding.Effect
	var add func(changes []*cause.Change, depth int)
	add = func(changes []*cause.Change, depth int) {
		for _, group := range groupAlike(c, changes, children) {
			effect := finding.Effect{Depth: depth, Action: actionCausedBy(c, group[0]), Through: argumentsCarryingChange(group[0])}
			var below []*cause.Change
			for _, change := range group {
				effect.Addresses = append(effect.Addresses, change.Instance.Address)
				below = append(below, children[change.Instance]...)
			}
			hasKnownValue := slices.ContainsFunc(group[0].Arguments, func(argument *cause.Argument) bool { return argument.Want.IsWhollyKnown() })
			for _, argument := range group[0].Arguments {
				// That a value becomes unknown is worth a line only where nothing else shows what the cause does.
				if argument.Want.IsWhollyKnown() || depth == 0 && !hasKnownValue {
					effect.Values = append(effect.Values, e.valueChanges(c, argument, policy)...)
				}
			}
			effect.Values = firstValues(effect.Values)
			effects = append(effects, effect)
			add(below, depth+1)
		}
	}
	add(children[nil], 0)
	return effects
}

// firstValues keeps the first few differences, and counts the others in a last one.
func firstValues(values []finding.ValueChange) []finding.ValueChange {
	if len(values) <= maxValuesOfEffect {
		return values
	}
	return append(values[:maxValuesOfEffect-1], finding.ValueChange{Path: "and " + phrase.Count(len(values)-maxValuesOfEffect+1, "more difference")})
}

// groupAlike groups changes by their action and by the arguments that they come through, the gravest action first.
// Of two groups with the same action, the one that more follows from comes first.
func groupAlike(c *cause.Cause, changes []*cause.Change, followers map[*plan.Instance][]*cause.Change) [][]*cause.Change {
	var groups [][]*cause.Change
	positions := map[string]int{}
	for _, change := range changes {
		key := string(actionCausedBy(c, change)) + " " + strings.Join(argumentsCarryingChange(change), " ")
		if _, isListed := positions[key]; !isListed {
			positions[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[positions[key]] = append(groups[positions[key]], change)
	}
	rank := func(group []*cause.Change) int {
		return slices.Index(finding.EffectActions(), actionCausedBy(c, group[0]))
	}
	reach := func(group []*cause.Change) int { return len(followers[group[0].Instance]) }
	slices.SortStableFunc(groups, func(a, b []*cause.Change) int { return cmp.Or(rank(a)-rank(b), reach(b)-reach(a)) })
	return groups
}

// argumentsCarryingChange names the top-level arguments by which a cause reaches an instance. Of a replacement, it
// names those that force it.
func argumentsCarryingChange(change *cause.Change) []string {
	var all, forcing []string
	for _, argument := range change.Arguments {
		if len(argument.Path) == 0 {
			continue
		}
		name := compare.Text(compare.StepKey(argument.Path[0]))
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
