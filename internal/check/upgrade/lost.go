package upgrade

import (
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// maxAddressesNamed is the greatest number of lost instances that a finding names.
const maxAddressesNamed = 4

// findResourcesDestroyedByUpgrade finds the resources that the next plan of an unchanged caller would destroy, because the current
// revision has no instance at their address and no moved block gives them a new one.
func (c *Comparison) findResourcesDestroyedByUpgrade() (found []issue.Issue) {
	refactoring := readRefactoringBlocks(c.current.Tree.Root, c.dialect)
	var editedReads []*inputs.ModuleInput
	for _, object := range c.current.Module.Program.Objects {
		if object.Repetition != nil && c.mayBehaveDifferently(object.Repetition) {
			editedReads = append(editedReads, c.current.space.DependenciesOfExpression(object.Repetition).InputsRead()...)
		}
	}
	for _, before := range c.earlier.Module.Program.Objects {
		if !before.HasResourceMode(addrs.Managed) || !c.mayHaveOtherAddresses(before, refactoring) {
			continue
		}
		loses := func(caller inputs.InputSet) bool {
			return len(c.instancesDestroyedByUpgrade(before, caller, refactoring)) > 0
		}
		callers := c.inputSetsWithEachValueAdded(c.inputSetsThatCreateResource(before), c.valuesThatMayChangeInstances(before, editedReads), nil)
		callers = slices.Concat(callers, c.withGeneratedStringsReplaced(callers, distinctWord), c.withGeneratedStringsReplaced(callers, unusualWord))
		caller, doubt, exists := c.findInputsWithLeastDoubt(callers, loses, func(caller inputs.InputSet) issue.SeverityDowngradeReason {
			return c.reasonResourceMayNotBeDestroyed(before, caller, refactoring)
		})
		if !exists {
			continue
		}
		change := c.describeDestroyedInstances(before, caller, refactoring)
		if isAddressGone := c.current.byAddress[before.Address] == nil; !isAddressGone {
			change = downgradedToNoteIfInDoubt(change, doubt)
		}
		found = append(found, change)
	}
	return found
}

// reasonResourceMayNotBeDestroyed returns a reason why a real caller may not lose the resource, or "".
func (c *Comparison) reasonResourceMayNotBeDestroyed(resource *eval.Declaration, caller inputs.InputSet, refactoring refactoringBlocks) issue.SeverityDowngradeReason {
	refactoring.movesModuleCallsImplicitly = c.dialect == config.OpenTofu
	switch {
	case len(c.instancesDestroyedByUpgrade(resource, caller, refactoring)) == 0:
		return "OpenTofu 1.11 moves a module call by itself when the call gains or loses count, so only callers who use Terraform lose the resource"
	case c.hasUnusualWord(caller):
		return "only a caller whose keys have capital letters or punctuation is affected"
	default:
		return ""
	}
}

// mayHaveOtherAddresses reports whether an edit may have changed the addresses of a resource's instances.
func (c *Comparison) mayHaveOtherAddresses(resource *eval.Declaration, refactoring refactoringBlocks) bool {
	for before := resource; before != nil; before = before.Module.Call {
		now := c.current.byAddress[before.Address]
		switch {
		case now == nil, (now.Repetition == nil) != (before.Repetition == nil):
			return true
		case now.Repetition != nil && c.mayBehaveDifferently(now.Repetition):
			return true
		}
	}
	return refactoring.mentions(resource.Address)
}

// valuesThatMayChangeInstances returns the values for the inputs that decide which instances a resource has, in either
// revision. editedReads holds the inputs of every count and for_each that was edited.
func (c *Comparison) valuesThatMayChangeInstances(resource *eval.Declaration, editedReads []*inputs.ModuleInput) (values []*inputs.InputValueChoice) {
	var reads []*inputs.ModuleInput
	for before := resource; before != nil; before = before.Module.Call {
		values = append(values, c.earlier.space.InputValuesToTryForArgument(before.Repetition)...)
		if now := c.current.byAddress[before.Address]; now != nil {
			reads = append(reads, c.current.space.DependenciesOfExpression(now.Repetition).InputsRead()...)
		} else {
			reads = append(reads, editedReads...)
		}
	}
	for _, value := range c.earlierValuesFor(reads) {
		if !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return slices.DeleteFunc(values, (*inputs.InputValueChoice).IsNullThatModuleNeverChecksFor)
}

// instancesDestroyedByUpgrade returns the instances of a resource that a caller has with the earlier revision, and that the current one would
// destroy. It returns nothing if the current revision rejects the caller, or if the addresses are not known.
func (c *Comparison) instancesDestroyedByUpgrade(resource *eval.Declaration, caller inputs.InputSet, refactoring refactoringBlocks) (lost []addrs.ResourceInstance) {
	had, _ := c.earlier.instancesOf(resource, caller)
	if len(had) == 0 {
		return nil
	}
	set, ok := c.inCurrentRevision(caller)
	if !ok || c.current.prober.EvaluateDeclaration(nil, set).Refused {
		return nil
	}
	kept := map[string][]addrs.ResourceInstance{}
	for _, instance := range had {
		target, wasMoved := refactoring.move(instance)
		block := target.ResourceBlockAddress()
		if now := c.current.byAddress[block]; now != nil && kept[block] == nil {
			var isKnown bool
			if kept[block], isKnown = c.current.instancesOf(now, set); !isKnown {
				return nil
			}
		}
		isKept := slices.ContainsFunc(kept[block], func(now addrs.ResourceInstance) bool {
			return now.String() == target.String() || !wasMoved && refactoring.isMovedImplicitly(target, now)
		})
		if !isKept && !refactoring.forgets(target) {
			lost = append(lost, instance)
		}
	}
	return lost
}

func (r revisionUnderTest) instancesOf(resource *eval.Declaration, set inputs.InputSet) (instances []addrs.ResourceInstance, isKnown bool) {
	values, fit := r.space.RootVariableValues(set)
	if !fit {
		return nil, false
	}
	return r.evaluator.StartEvaluation(values).InstanceAddresses(resource)
}

func (c *Comparison) describeDestroyedInstances(resource *eval.Declaration, caller inputs.InputSet, refactoring refactoringBlocks) issue.Issue {
	var names []string
	for _, instance := range c.instancesDestroyedByUpgrade(resource, caller, refactoring) {
		names = append(names, instance.String())
	}
	detail := "A caller who keeps these inputs and upgrades gets a plan that destroys " + phrase.JoinFirstFewAndCountRest(names, maxAddressesNamed) + ". "
	at := formerFileOf(resource)
	cause := ""
	now := c.current.byAddress[resource.Address]
	successor, successors := c.findLikelyNewAddressOfResource(resource, caller, refactoring)
	switch {
	case len(successors) > 0:
		at = successor.Range
		detail += "The plan creates " + phrase.JoinFirstFewAndCountRest(successors, maxAddressesNamed) + " instead. "
		if c.callerChoosesKeysOf(successor) && (now == nil || now == successor) && !hasSameKeys(names, successors) {
			detail += "The caller chooses the keys, so no moved block in the module can name them all. " +
				"Keep the old keys, or release a new major version and tell callers how to move their resources."
		} else {
			detail += "If that is the same object, the module needs a moved block from the old address to the new one."
		}
	case now != nil:
		at = now.Range
		detail += "The resource is no longer created for these inputs, because a condition or a default has changed."
		cause = "not created after an edit of " + c.editedDependenciesOfInstances(now)
	default:
		detail += "The resource was removed. To let callers keep the object, add a removed block with `destroy = false`."
	}
	if call := c.outermostRemovedCall(resource); call != nil {
		cause = "removed call " + call.Address
	}
	change := newBreakingChange(resource, at, "lost", caller, "Callers lose "+resource.Address, detail)
	change.Cause = cause
	if len(successors) > 0 {
		change.ShownIn = successor
	}
	return change
}

func (c *Comparison) callerChoosesKeysOf(resource *eval.Declaration) bool {
	hasForEach := resource.Resource.ForEach != nil
	return hasForEach && slices.ContainsFunc(c.current.space.DependenciesOfExpression(resource.Repetition).InputsRead(), func(in *inputs.ModuleInput) bool {
		return in.Type.IsCollectionType()
	})
}

// hasSameKeys reports whether two lists of instances have the same keys, as they do when only the resource's name has changed.
func hasSameKeys(a, b []string) bool {
	keyOf := func(address string) string { return addrs.FormatInstanceKey(addrs.Parse(address).Ref.InstanceKey()) }
	return slices.EqualFunc(a, b, func(x, y string) bool { return keyOf(x) == keyOf(y) })
}

// findLikelyNewAddressOfResource looks for the resource of the same type that takes a lost resource's place. It returns that resource, and
// the addresses of its instances that a caller did not have before.
func (c *Comparison) findLikelyNewAddressOfResource(lost *eval.Declaration, caller inputs.InputSet, refactoring refactoringBlocks) (successor *eval.Declaration, addresses []string) {
	isFilledByMove := map[string]bool{}
	hadLost, _ := c.earlier.instancesOf(lost, caller)
	for _, instance := range hadLost {
		target, wasMoved := refactoring.move(instance)
		isFilledByMove[target.String()] = wasMoved
	}
	set, _ := c.inCurrentRevision(caller)
	candidates := slices.DeleteFunc(slices.Clone(c.current.Module.Program.Objects), func(object *eval.Declaration) bool {
		return !object.HasResourceMode(addrs.Managed) || object.Resource.Type != lost.Resource.Type
	})
	// The same address is the likeliest, and after that the same name in another module.
	rank := func(object *eval.Declaration) int {
		return slices.Index([]bool{object.Address == lost.Address, object.Name == lost.Name, true}, true)
	}
	slices.SortStableFunc(candidates, func(a, b *eval.Declaration) int { return rank(a) - rank(b) })
	for _, candidate := range candidates {
		var had []addrs.ResourceInstance
		if before := c.earlier.byAddress[candidate.Address]; before != nil {
			had, _ = c.earlier.instancesOf(before, caller)
		}
		instances, _ := c.current.instancesOf(candidate, set)
		for _, instance := range instances {
			if !isFilledByMove[instance.String()] && !slices.ContainsFunc(had, func(old addrs.ResourceInstance) bool { return old.String() == instance.String() }) {
				addresses = append(addresses, instance.String())
			}
		}
		if len(addresses) > 0 {
			return candidate, addresses
		}
	}
	return nil, nil
}

// editedDependenciesOfInstances returns the addresses of the edited declarations that decide whether a resource is created.
func (c *Comparison) editedDependenciesOfInstances(resource *eval.Declaration) string {
	var edited []string
	for owner := resource; owner != nil; owner = owner.Module.Call {
		if owner.Repetition == nil {
			continue
		}
		if c.earlierNodeWithSameSource(owner.Repetition) == nil {
			edited = append(edited, owner.Address)
		}
		for _, object := range owner.Repetition.TransitiveDependencies() {
			if c.changed[object] {
				edited = append(edited, object.Address)
			}
		}
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(edited))), " ")
}

// outermostRemovedCall returns the outermost module call around a resource that the current revision lacks, or nil.
func (c *Comparison) outermostRemovedCall(resource *eval.Declaration) (removed *eval.Declaration) {
	for call := resource.Module.Call; call != nil; call = call.Module.Call {
		if c.current.byAddress[call.Address] == nil {
			removed = call
		}
	}
	return removed
}
