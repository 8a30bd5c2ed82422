package cause

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
	"github.com/tfwitness/tfwitness/internal/why/source"
	"github.com/tfwitness/tfwitness/internal/why/trace"
)

// likelihoodOfCausingUpdate ranks an attribute's planned difference by how likely it is to be the reason why the resource
// changes, rather than a side effect of another difference. A higher value means more likely.
type likelihoodOfCausingUpdate int

const (
	// weightOfTidying is the rank of the difference that is least likely to have caused an update: an unset argument
	// that changes between null and empty. The older plugin SDK makes such changes whenever anything else in the
	// resource changes.
	weightOfTidying likelihoodOfCausingUpdate = iota
	// weightOfUnknown is the rank of a computed attribute that is planned as unknown. That rarely causes an update,
	// because providers plan computed attributes as unknown whenever anything else in the resource changes.
	weightOfUnknown
	// weightOfEmpty says how likely an argument is to have caused an update, if it is configured as empty while the
	// state holds null.
	weightOfEmpty
	// weightOfDerived says how likely a computed attribute is to have caused an update, if it only mirrors a changed
	// argument, as tags_all mirrors tags.
	weightOfDerived
	weightOfWritten
)

// changedArgumentsWithCauses returns the arguments that change in an existing object, each with its causes.
func (a *rootCauseAnalysis) changedArgumentsWithCauses(instance *plan.ResourceInstance) []*ChangedArgument {
	if instance.IsImported {
		// No earlier apply or state exists for an imported object, so report the import as the cause
		// of every difference.
		return a.changedArgumentsOfImportedObject(instance)
	}
	decisive, others := a.changedArguments(instance)
	if len(decisive) == 0 && instance.Action == plan.Update {
		return a.argumentsWithChangedSensitivity(instance)
	}
	for _, argument := range decisive {
		argument.links = a.whyArgumentChanges(argument)
	}
	for _, argument := range others {
		argument.links = a.causesOfIncidentalArgumentChange(argument)
	}
	return slices.DeleteFunc(slices.Concat(decisive, others), func(argument *ChangedArgument) bool { return len(argument.links) == 0 })
}

func (a *rootCauseAnalysis) changedArgumentsOfImportedObject(instance *plan.ResourceInstance) []*ChangedArgument {
	decisive, _ := a.changedArguments(instance)
	for _, argument := range decisive {
		argument.links = a.linkToImportCause(instance)
	}
	return decisive
}

// changedArguments returns an instance's changed arguments in two groups. decisive holds those that are the reason for
// the update or replacement. others holds those that may be side effects, but may also have a cause of their own.
func (a *rootCauseAnalysis) changedArguments(instance *plan.ResourceInstance) (decisive, others []*ChangedArgument) {
	differences := instance.PlannedAttributeChanges()
	all := make([]*ChangedArgument, len(differences))
	weights := map[*ChangedArgument]likelihoodOfCausingUpdate{}
	for i, difference := range differences {
		all[i] = a.newArgument(instance, difference)
		weights[all[i]] = rateLikelihoodOfCausingUpdate(all[i], differences)
	}
	candidates := all
	if instance.Action == plan.Replace {
		candidates = argumentsThatMayForceReplacement(instance, all, weights)
	}
	heaviest := weightOfTidying
	for _, argument := range candidates {
		heaviest = max(heaviest, weights[argument])
	}
	for _, argument := range all {
		switch {
		case weights[argument] == heaviest && slices.Contains(candidates, argument):
			argument.Replaces = instance.Action == plan.Replace
			decisive = append(decisive, argument)
		case weights[argument] >= weightOfDerived:
			others = append(others, argument)
		}
	}
	if heaviest == weightOfUnknown && len(decisive) > 1 {
		decisive = decisive[:1]
		decisive[0].StandsForSeveral = true
	}
	for _, argument := range slices.Concat(decisive, others) {
		if argument.Place.Block != nil {
			argument.Sources = a.tracerOfChangesSinceConfigVersion(nil).TraceArgumentOrNestedBlocks(argument.Place.Slot, source.Slot{}, instance.Addr.ResourceBlockAddress())
		}
	}
	return decisive, others
}

// argumentsThatMayForceReplacement picks, from all the changed arguments of a replaced instance, those that may have
// forced the replacement. The rest can differ merely because the provider plans a replacement as a brand-new object.
func argumentsThatMayForceReplacement(
	instance *plan.ResourceInstance,
	changed []*ChangedArgument,
	likelihoods map[*ChangedArgument]likelihoodOfCausingUpdate,
) []*ChangedArgument {
	forcing := slices.DeleteFunc(slices.Clone(changed), func(argument *ChangedArgument) bool {
		return !compare.PathOverlapsAny(argument.Path, instance.ReplacePaths)
	})
	hasOwnReason := instance.Reason == plan.BecauseTainted || instance.Reason == plan.ByRequest || instance.Reason == plan.ByTriggers
	if hasOwnReason {
		return nil
	}
	if slices.ContainsFunc(forcing, func(argument *ChangedArgument) bool { return likelihoods[argument] > weightOfUnknown }) {
		return forcing
	}
	// The provider's reasons for replacing the resource name only computed attributes, or none at all. So assume that
	// the replacement is forced by the changed arguments that the user set in the configuration.
	written := slices.DeleteFunc(slices.Clone(changed), func(argument *ChangedArgument) bool {
		return likelihoods[argument] < weightOfWritten || argument.Place.Written.IsNull()
	})
	if len(written) > 0 {
		return written
	}
	return forcing
}

func (a *rootCauseAnalysis) newArgument(instance *plan.ResourceInstance, difference compare.Difference) *ChangedArgument {
	argument := &ChangedArgument{
		Difference: difference,
		Instance:   instance,
		Place:      source.AttributeLocationInConfig{Written: compare.Absent, At: a.resourceBlockHeaderRange(instance)},
	}
	block := a.Today.BlockOfInstance(instance)
	if block == nil || len(difference.Path) == 0 {
		return argument
	}
	argument.Place = block.LocateAttributePath(instance.PlannedValue(), difference.Path)
	if difference.Missing != nil {
		argument.Place.At = argument.locateElementThatRemoteObjectLacks(block).At
	}
	return argument
}

// locateElementThatRemoteObjectLacks finds the first element of a configured list or set that the remote object does not
// have, and returns where that element is written in the resource block. Call it only if there is such an element,
// which is when argument.Missing is not nil.
func (argument *ChangedArgument) locateElementThatRemoteObjectLacks(resource *source.EvaluatedBlock) source.AttributeLocationInConfig {
	return resource.LocateAttributePath(argument.Instance.PlannedValue(), compare.AppendPathStep(argument.Path, argument.Missing))
}

// isSetInConfig reports whether the configuration gives the argument a value. An empty or unknown value counts too.
func (argument *ChangedArgument) isSetInConfig() bool { return !argument.Place.Written.IsNull() }

// isUnsetOrEmptyMapInConfig reports whether the configuration omits the argument or sets it to an empty map. In both
// cases the provider may fill in values, such as default tags.
func (argument *ChangedArgument) isUnsetOrEmptyMapInConfig() bool {
	written := argument.Place.Written
	return written.IsNull() || source.IsKnownMapOrObject(written) && written.LengthInt() == 0
}

func rateLikelihoodOfCausingUpdate(argument *ChangedArgument, allDifferences []compare.Difference) likelihoodOfCausingUpdate {
	switch {
	case argument.Class == compare.Cosmetic && argument.isSetInConfig():
		return weightOfEmpty
	case argument.Class == compare.Cosmetic:
		return weightOfTidying
	case argument.isSetInConfig():
		return weightOfWritten
	case argument.Class == compare.Unknown:
		return weightOfUnknown
	case isComputedByProvider(argument, allDifferences):
		return weightOfDerived
	default:
		return weightOfWritten
	}
}

// isComputedByProvider reports whether the provider computes the value of an argument that the configuration does not set.
func isComputedByProvider(argument *ChangedArgument, allDifferences []compare.Difference) bool {
	if schema := argument.Instance.Schema; schema != nil {
		// Look at the schema of the outermost attribute that the configuration omits. For tags_all["env"], that is
		// the attribute tags_all.
		fields := schema.FieldsAlongPath(argument.Path[:min(len(argument.Path), max(argument.Place.SlotSteps, 1))])
		isKeyOfWrittenMap := argument.Place.Block != nil && argument.Place.Block.Arguments[argument.Place.Name] != nil && len(argument.Place.Keys) > 0
		return len(fields) > 0 && fields[len(fields)-1].Computed && !isKeyOfWrittenMap
	}
	// The provider's schema is not available, so guess whether the attribute is computed. mirrors reports whether the
	// attribute looks like a copy of another changed attribute, as tags_all is of tags: its name contains the other's
	// name, and both had the same old value. An unset attribute counts as computed if it is such a copy, or if the plan
	// gives it a value.
	mirrors := func(other compare.Difference) bool {
		return len(other.Path) > 0 && topLevelNameContainsOtherName(argument.Path, other.Path) && source.AreEqualAfterTypeConversion(other.Have, argument.Have)
	}
	return !compare.IsNullOrZeroValue(argument.Want) || slices.ContainsFunc(allDifferences, mirrors)
}

// topLevelNameContainsOtherName reports whether the top-level attribute name in path contains, but does not equal, the
// top-level attribute name in otherPath. For example, "tags_all" contains "tags".
func topLevelNameContainsOtherName(path, otherPath cty.Path) bool {
	if len(path) == 0 {
		return false
	}
	name := compare.PrimitiveAsString(compare.StepKey(path[0]))
	otherName := compare.PrimitiveAsString(compare.StepKey(otherPath[0]))
	return name != otherName && strings.Contains(name, otherName)
}

// argumentsWithChangedSensitivity returns the arguments that become sensitive or stop being sensitive, each with its
// cause. It is used for a planned update in which no value differs.
func (a *rootCauseAnalysis) argumentsWithChangedSensitivity(instance *plan.ResourceInstance) []*ChangedArgument {
	var arguments []*ChangedArgument
	for _, name := range instance.ArgumentsWithChangedSensitivity() {
		path := cty.GetAttrPath(name)
		value := compare.ValueAtPath(instance.PlannedValue(), path)
		argument := a.newArgument(instance, compare.Difference{Path: path, Want: value, Have: value})
		like := Cause{Kind: finding.CauseSensitivity, At: argument.Place.At, Subject: instance.Addr.ResourceBlockAddress()}
		if argument.Place.Block != nil {
			argument.Sources = a.tracerOfChangesSinceConfigVersion(nil).TraceArgumentOrNestedBlocks(argument.Place.Slot, source.Slot{}, like.Subject)
		}
		for _, origin := range argument.Sources {
			// If the argument's value comes from a sensitive variable, report that variable as the cause, so that all
			// the resources which use the variable are grouped under one cause.
			if origin.IsSecret && origin.Kind != trace.Object {
				like = Cause{Kind: finding.CauseSensitivity, At: a.variableBlockOrOriginRange(origin), Origin: origin}
			}
		}
		argument.links = []linkToRootCause{{cause: a.findOrAddCause(like)}}
		if argument.isSetInConfig() || len(arguments) == 0 {
			arguments = append(slices.DeleteFunc(arguments, func(other *ChangedArgument) bool { return !other.isSetInConfig() }), argument)
		}
	}
	return arguments
}

// variableBlockOrOriginRange returns the source range of a root module's variable block, if the origin is the value of that
// variable. Otherwise it returns the origin's own source range.
func (a *rootCauseAnalysis) variableBlockOrOriginRange(origin *trace.ValueOrigin) hcl.Range {
	name, isVariable := strings.CutPrefix(origin.Holder.Input, "var.")
	if variable := a.Project.Tree.Root.Variables[name]; isVariable && variable != nil {
		return variable.DeclRange
	}
	return origin.At
}
