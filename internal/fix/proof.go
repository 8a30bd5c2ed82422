package fix

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/why"
	"github.com/tfwitness/tfwitness/internal/why/cause"
	"github.com/tfwitness/tfwitness/internal/why/remedy"
	"github.com/tfwitness/tfwitness/internal/why/source"
)

// plansBeforeAndAfterFixes compares two Terraform plans: one made before a set of fixes was written to the
// configuration, and one made afterwards. It is used to check that the fixes work and have no side effects.
type plansBeforeAndAfterFixes struct {
	before why.Explanation
	after  *plan.Plan
	// beforeByAddress and afterByAddress map each address to its managed resource instance, in the plans made before
	// and after the fixes. Deposed objects are left out.
	beforeByAddress, afterByAddress map[string]*plan.ResourceInstance
	// readdressed covers fixes that give a resource instance a new address, for example with a moved block. It maps
	// each new address to the corresponding instance in the plan that was made before the fixes.
	readdressed map[string]*plan.ResourceInstance
	// abandoned is the set of resource addresses that the user has removed from the configuration. The plan made after
	// the fixes is allowed to destroy these resources.
	abandoned map[string]bool
}

func newPlanComparison(before why.Explanation, after *plan.Plan, fixes []*remedy.Fix) *plansBeforeAndAfterFixes {
	c := &plansBeforeAndAfterFixes{
		before: before, after: after, beforeByAddress: managedInstancesByAddress(before.Plan), afterByAddress: managedInstancesByAddress(after),
		readdressed: map[string]*plan.ResourceInstance{}, abandoned: map[string]bool{},
	}
	for _, fix := range fixes {
		maps.Copy(c.readdressed, fix.Moves)
		maps.Copy(c.readdressed, fix.Adds)
		for _, address := range fix.Abandons {
			c.abandoned[address] = true
		}
	}
	return c
}

func managedInstancesByAddress(p *plan.Plan) map[string]*plan.ResourceInstance {
	byAddress := map[string]*plan.ResourceInstance{}
	for _, instance := range p.Instances {
		if instance.IsManaged() && !instance.IsDeposed {
			byAddress[instance.Address] = instance
		}
	}
	return byAddress
}

// describeFirstSideEffectOfFixes compares the plans made before and after the fixes, and describes the first side
// effect of the fixes, such as a new change to a resource or an output. It returns "" if there is no side effect. The
// description never quotes an attribute value.
func (c *plansBeforeAndAfterFixes) describeFirstSideEffectOfFixes() string {
	for _, instance := range c.after.Instances {
		if c.afterByAddress[instance.Address] == instance {
			if harm := c.describeChangeCausedByFixes(instance); harm != "" {
				return "the proposed edit would also " + harm
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.after.ChangedOutputs)) {
		if earlier, changedBefore := c.before.Plan.ChangedOutputs[name]; !changedBefore || !matchesValueInEarlierPlan(c.after.ChangedOutputs[name], earlier) {
			return "the proposed edit would also change the output " + name
		}
	}
	if address := c.findUserChangeCancelledByFixes(); address != "" {
		return "the proposed edit would also take your own change of " + address + " out of the plan"
	}
	return ""
}

// describeChangeCausedByFixes checks whether the fixes made Terraform plan an unwanted new change to a resource
// instance. If so, it describes that change, as in "replace aws_vpc.main". Otherwise it returns "".
func (c *plansBeforeAndAfterFixes) describeChangeCausedByFixes(instance *plan.ResourceInstance) string {
	earlier := cmp.Or(c.readdressed[instance.Address], c.beforeByAddress[instance.Address])
	isReaddressed := c.readdressed[instance.Address] != nil
	isSameAction := earlier != nil && earlier.Action == instance.Action
	harm := string(instance.Action) + " " + instance.Address
	switch {
	case instance.IsMoved && !isReaddressed && (earlier == nil || !earlier.IsMoved):
		return "move an object to " + instance.Address
	case instance.Action == plan.NoOp, instance.Action == plan.Destroy && c.abandoned[instance.Address]:
		return ""
	case earlier == nil:
		return harm
	case instance.Action == plan.Destroy || instance.Action == plan.Forget:
		return messageUnlessHarmless(isSameAction, harm)
	case instance.Action == plan.Create:
		return messageUnlessHarmless((isSameAction || isReaddressed) && matchesValueInEarlierPlan(instance.PlannedValue(), earlier.PlannedValue()), harm)
	case instance.Action == plan.Replace && isReaddressed:
		// A fix gave this instance a new address, and Terraform plans to replace it. Allow that if the only reason is a
		// value in a different notation, such as "tcp" for "TCP". The new address did not cause such a replacement, and
		// a later fix corrects the notation.
		return messageUnlessHarmless(isReplacedOnlyDueToValueFormatting(instance), harm)
	case instance.Action == plan.Replace && !isSameAction, earlier.Action == plan.NoOp && !isReaddressed:
		return harm
	}
	for _, difference := range instance.PlannedAttributeChanges() {
		path := truncatePathAtFirstSetAttribute(instance, difference.Path)
		wanted := compare.ValueAtPath(instance.PlannedValue(), path)
		plannedBefore := earlier.ValueAtCorrespondingPath(earlier.PlannedValue(), instance.PlannedValue(), path)
		isInsideSet := len(path) < len(difference.Path)
		switch {
		case difference.Class == compare.Cosmetic || matchesValueInEarlierPlan(wanted, plannedBefore):
		case isInsideSet && slices.ContainsFunc(earlier.PlannedAttributeChanges(), matcherForSameAttributeChange(difference)):
		case !difference.Want.IsKnown() && isReaddressed:
			// Allow an attribute to be "known after apply" if a fix gave the instance a new address. The provider
			// recomputes such an attribute on every update, and the plan made before the fix cannot be compared,
			// because it had a different object at this address.
		default:
			return harm
		}
	}
	return ""
}

func messageUnlessHarmless(isHarmless bool, message string) string {
	if isHarmless {
		return ""
	}
	return message
}

func matcherForSameAttributeChange(difference compare.Difference) func(compare.Difference) bool {
	return func(earlier compare.Difference) bool {
		return compare.PathsOverlap(earlier.Path[:1], difference.Path[:1]) && matchesValueInEarlierPlan(difference.Want, earlier.Want) &&
			matchesValueInEarlierPlan(difference.Have, earlier.Have)
	}
}

func isReplacedOnlyDueToValueFormatting(instance *plan.ResourceInstance) bool {
	hasSpelling := false
	for _, difference := range instance.PlannedAttributeChanges() {
		if compare.PathOverlapsAny(difference.Path, instance.ReplacePaths) && difference.Want.IsKnown() {
			if !spelling.EqualIgnoringNotation(difference.Want, difference.Have) {
				return false
			}
			hasSpelling = true
		}
	}
	return hasSpelling
}

// matchesValueInEarlierPlan reports whether a value in the plan made after the fixes equals the corresponding value in
// the plan made before them. Any part that was unknown in the earlier plan matches every value.
func matchesValueInEarlierPlan(planned, earlier cty.Value) bool {
	switch {
	case !earlier.IsKnown():
		return true
	case source.IsKnownMapOrObject(planned) && source.IsKnownMapOrObject(earlier):
		return !slices.ContainsFunc(source.SortedUnionOfKeys(planned, earlier), func(key cty.Value) bool {
			return !matchesValueInEarlierPlan(source.ElementOrAttributeAtKey(planned, key), source.ElementOrAttributeAtKey(earlier, key))
		})
	case source.IsKnownListOrTuple(planned) && source.IsKnownListOrTuple(earlier):
		return slices.EqualFunc(planned.AsValueSlice(), earlier.AsValueSlice(), matchesValueInEarlierPlan)
	case source.IsKnownListTupleOrSet(planned) && source.IsKnownListTupleOrSet(earlier):
		// Set elements have no fixed order, and an element can change position once its unknown parts become known. So
		// look for each element of the new value anywhere in the earlier value.
		return planned.LengthInt() == earlier.LengthInt() && !slices.ContainsFunc(planned.AsValueSlice(), func(element cty.Value) bool {
			return !slices.ContainsFunc(earlier.AsValueSlice(), func(other cty.Value) bool { return matchesValueInEarlierPlan(element, other) })
		})
	default:
		areBothEmpty := planned.IsKnown() && compare.IsNullOrZeroLength(planned) && compare.IsNullOrZeroLength(earlier)
		return areBothEmpty || source.AreEqualAfterTypeConversion(planned, earlier)
	}
}

// truncatePathAtFirstSetAttribute shortens an attribute path so that it ends at the first attribute or block of set
// type. For example, a path to the port of one element of the set `ingress` becomes just `ingress`. Set elements have
// no index or key, so a path into a set cannot be used to find the same element in another plan.
func truncatePathAtFirstSetAttribute(instance *plan.ResourceInstance, path cty.Path) cty.Path {
	for length := range path {
		if compare.ValueAtPath(instance.PlannedValue(), path[:length]).Type().IsSetType() {
			return path[:length]
		}
	}
	return path
}

// findUserChangeCancelledByFixes checks whether the fixes accidentally cancelled a change that the user made to the
// configuration on purpose. It returns the address of a resource instance for which such a change is no longer planned,
// or "" if there is none.
func (c *plansBeforeAndAfterFixes) findUserChangeCancelledByFixes() (resourceAddress string) {
	wasReaddressed := map[*plan.ResourceInstance]bool{}
	for _, earlier := range c.readdressed {
		wasReaddressed[earlier] = true
	}
	for _, root := range c.before.Causes {
		if root.Kind != finding.CauseEdit && root.Kind != finding.CauseUndecided {
			continue
		}
		for _, change := range root.Changes {
			later := c.afterByAddress[change.Instance.Address]
			isLost := func(argument *cause.ChangedArgument) bool {
				return argument.Want.IsWhollyKnown() && !argument.Place.Written.IsNull() && countPlannedChangesToArgument(later, argument) == 0
			}
			if later != nil && change.Parent == nil && !wasReaddressed[change.Instance] && slices.ContainsFunc(change.Arguments, isLost) {
				return later.Address
			}
		}
	}
	return ""
}

// fixFailedToRemovePlannedChange reports whether a fix failed: the plan made after the fix still contains a change that
// the fix was meant to remove.
func (c *plansBeforeAndAfterFixes) fixFailedToRemovePlannedChange(fix *remedy.Fix) bool {
	for address, earlier := range fix.Moves {
		// When a fix moves a whole module instance to another index, the module may contain resources that do not exist
		// yet. Terraform plans to create those and not to move them, which does not mean that the fix failed.
		isNewAnyway := earlier.Action == plan.Create && fix.Cause.Kind == finding.CauseIndexShift
		if later := c.afterByAddress[address]; later == nil || !later.IsMoved && !isNewAnyway {
			return true
		}
	}
	return slices.ContainsFunc(fix.Resolves, func(argument *cause.ChangedArgument) bool {
		remaining := countPlannedChangesToArgument(c.afterByAddress[argument.Instance.Address], argument)
		if isInsideSet := len(truncatePathAtFirstSetAttribute(argument.Instance, argument.Path)) < len(argument.Path); isInsideSet {
			return remaining >= countPlannedChangesToArgument(argument.Instance, argument)
		}
		return remaining > 0
	})
}

// countPlannedChangesToArgument counts the planned changes to one argument of a resource instance. For an argument
// inside a set, it counts the changes to the whole set. It returns 0 if instance is nil.
func countPlannedChangesToArgument(instance *plan.ResourceInstance, argument *cause.ChangedArgument) int {
	if instance == nil || instance.Action == plan.NoOp {
		return 0
	}
	path := truncatePathAtFirstSetAttribute(argument.Instance, argument.Path)
	count := 0
	for _, difference := range instance.PlannedAttributeChanges() {
		// A provider may change null to an empty value, or the reverse, as a side effect of any update. Count such a
		// difference only if the argument's change in the original plan was also between null and empty.
		isSideEffect := difference.Class == compare.Cosmetic && argument.Class != compare.Cosmetic
		if compare.PathsOverlap(difference.Path, path) && !isSideEffect {
			count++
		}
	}
	return count
}
