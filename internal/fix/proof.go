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

// planComparison compares the plan from before some fixes with the plan from after them, argument by argument.
type planComparison struct {
	before why.Explanation
	after  *plan.Plan
	// beforeByAddress and afterByAddress hold the managed instances of the two plans, without the deposed objects.
	beforeByAddress, afterByAddress map[string]*plan.ResourceInstance
	// readdressed holds, for each address that the fixes introduce, the instance of the earlier plan that has its values.
	readdressed map[string]*plan.ResourceInstance
	// abandoned holds the addresses that the fixes may leave to be destroyed.
	abandoned map[string]bool
}

func newPlanComparison(before why.Explanation, after *plan.Plan, fixes []*remedy.Fix) *planComparison {
	c := &planComparison{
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

// findUnintendedChange describes the first thing that the fixes have done to the plan beyond taking out their own changes.
// It returns "" if there is nothing. The description holds no value.
func (c *planComparison) findUnintendedChange() string {
	for _, instance := range c.after.Instances {
		if c.afterByAddress[instance.Address] == instance {
			if harm := c.describeNewChange(instance); harm != "" {
				return "the proposed edit would also " + harm
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.after.ChangedOutputs)) {
		if earlier, changedBefore := c.before.Plan.ChangedOutputs[name]; !changedBefore || !isAsPlannedBefore(c.after.ChangedOutputs[name], earlier) {
			return "the proposed edit would also change the output " + name
		}
	}
	if address := c.findLostIntendedChange(); address != "" {
		return "the proposed edit would also take your own change of " + address + " out of the plan"
	}
	return ""
}

// describeNewChange says what the later plan does to an instance that the earlier plan did not, as in "replace
// aws_vpc.main".
func (c *planComparison) describeNewChange(instance *plan.ResourceInstance) string {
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
		return unless(isSameAction, harm)
	case instance.Action == plan.Create:
		return unless((isSameAction || isReaddressed) && isAsPlannedBefore(instance.PlannedValue(), earlier.PlannedValue()), harm)
	case instance.Action == plan.Replace && isReaddressed:
		// A spelling that forces a replacement would do so under either address, and gets a fix of its own next.
		return unless(isReplacedOnlyForSpelling(instance), harm)
	case instance.Action == plan.Replace && !isSameAction, earlier.Action == plan.NoOp && !isReaddressed:
		return harm
	}
	for _, difference := range instance.PlannedAttributeChanges() {
		path := pathUpToFirstSet(instance, difference.Path)
		wanted := compare.ValueAtPath(instance.PlannedValue(), path)
		plannedBefore := earlier.ValueAtCorrespondingPath(earlier.PlannedValue(), instance.PlannedValue(), path)
		isInsideSet := len(path) < len(difference.Path)
		switch {
		case difference.Class == compare.Cosmetic || isAsPlannedBefore(wanted, plannedBefore):
		case isInsideSet && slices.ContainsFunc(earlier.PlannedAttributeChanges(), isSameChangeAs(difference)):
		case !difference.Want.IsKnown() && isReaddressed:
			// The provider computes this anew on any update. The earlier plan had another object at this address.
		default:
			return harm
		}
	}
	return ""
}

func unless(isFine bool, harm string) string {
	if isFine {
		return ""
	}
	return harm
}

func isSameChangeAs(difference compare.Difference) func(compare.Difference) bool {
	return func(earlier compare.Difference) bool {
		return compare.PathsOverlap(earlier.Path[:1], difference.Path[:1]) && isAsPlannedBefore(difference.Want, earlier.Want) &&
			isAsPlannedBefore(difference.Have, earlier.Have)
	}
}

func isReplacedOnlyForSpelling(instance *plan.ResourceInstance) bool {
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

// isAsPlannedBefore reports whether a planned value is what the earlier plan had, wherever the earlier plan knew the value.
func isAsPlannedBefore(planned, earlier cty.Value) bool {
	switch {
	case !earlier.IsKnown():
		return true
	case source.IsKnownMapOrObject(planned) && source.IsKnownMapOrObject(earlier):
		return !slices.ContainsFunc(source.SortedUnionOfKeys(planned, earlier), func(key cty.Value) bool {
			return !isAsPlannedBefore(source.ElementOrAttributeAtKey(planned, key), source.ElementOrAttributeAtKey(earlier, key))
		})
	case source.IsKnownListOrTuple(planned) && source.IsKnownListOrTuple(earlier):
		return slices.EqualFunc(planned.AsValueSlice(), earlier.AsValueSlice(), isAsPlannedBefore)
	case source.IsKnownListTupleOrSet(planned) && source.IsKnownListTupleOrSet(earlier):
		// The elements of a set have no order, and one that was not fully known may stand anywhere now.
		return planned.LengthInt() == earlier.LengthInt() && !slices.ContainsFunc(planned.AsValueSlice(), func(element cty.Value) bool {
			return !slices.ContainsFunc(earlier.AsValueSlice(), func(other cty.Value) bool { return isAsPlannedBefore(element, other) })
		})
	default:
		areBothEmpty := planned.IsKnown() && compare.IsNullOrZeroLength(planned) && compare.IsNullOrZeroLength(earlier)
		return areBothEmpty || source.AreEqualAfterTypeConversion(planned, earlier)
	}
}

// pathUpToFirstSet cuts a path off at the first set that it leads into. A set's element has no identity apart from its
// value, so it cannot be found again in another plan.
func pathUpToFirstSet(instance *plan.ResourceInstance, path cty.Path) cty.Path {
	for length := range path {
		if compare.ValueAtPath(instance.PlannedValue(), path[:length]).Type().IsSetType() {
			return path[:length]
		}
	}
	return path
}

// findLostIntendedChange returns the address of an instance whose change the user asked for, and the later plan lacks.
func (c *planComparison) findLostIntendedChange() string {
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
				return argument.Want.IsWhollyKnown() && !argument.Place.Written.IsNull() && countDifferencesAt(later, argument) == 0
			}
			if later != nil && change.Parent == nil && !wasReaddressed[change.Instance] && slices.ContainsFunc(change.Arguments, isLost) {
				return later.Address
			}
		}
	}
	return ""
}

// isChangeStillPlanned reports whether the later plan still has something that a fix was meant to take out.
func (c *planComparison) isChangeStillPlanned(fix *remedy.Fix) bool {
	for address, earlier := range fix.Moves {
		// A module that is moved as a whole may hold instances that are new under either address.
		isNewAnyway := earlier.Action == plan.Create && fix.Cause.Kind == finding.CauseIndexShift
		if later := c.afterByAddress[address]; later == nil || !later.IsMoved && !isNewAnyway {
			return true
		}
	}
	return slices.ContainsFunc(fix.Resolves, func(argument *cause.ChangedArgument) bool {
		remaining := countDifferencesAt(c.afterByAddress[argument.Instance.Address], argument)
		if isInsideSet := len(pathUpToFirstSet(argument.Instance, argument.Path)) < len(argument.Path); isInsideSet {
			return remaining >= countDifferencesAt(argument.Instance, argument)
		}
		return remaining > 0
	})
}

// countDifferencesAt counts the changes that a plan makes to an instance at the place of an argument. instance may be nil.
func countDifferencesAt(instance *plan.ResourceInstance, argument *cause.ChangedArgument) int {
	if instance == nil || instance.Action == plan.NoOp {
		return 0
	}
	path := pathUpToFirstSet(argument.Instance, argument.Path)
	count := 0
	for _, difference := range instance.PlannedAttributeChanges() {
		// Any update lets a provider swap null and empty values, which counts only if that was the very change.
		isSideEffect := difference.Class == compare.Cosmetic && argument.Class != compare.Cosmetic
		if compare.PathsOverlap(difference.Path, path) && !isSideEffect {
			count++
		}
	}
	return count
}
