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

// differenceWeight orders the differences in one object by how likely each is the reason for its change, and not a side
// effect.
type differenceWeight int

const (
	// Any change lets the older SDK swap null and empty values that nobody wrote.
	weightOfTidying differenceWeight = iota
	// Any change makes a provider plan its computed values as unknown.
	weightOfUnknown
	// A written empty value differs from a stored null.
	weightOfEmpty
	// A computed value, such as tags_all, follows the argument that it is made from.
	weightOfDerived
	weightOfWritten
)

// explainArguments returns the arguments that change in an existing object, each with its causes.
func (a *analysis) explainArguments(instance *plan.Instance) []*Argument {
	if instance.IsImported {
		// An imported object has no past to compare with, so the import is the cause of all that differs.
		return a.importedArguments(instance)
	}
	decisive, others := a.changedArguments(instance)
	if len(decisive) == 0 && instance.Action == plan.Update {
		return a.sensitivityChanges(instance)
	}
	for _, argument := range decisive {
		argument.links = a.whyArgumentChanges(argument)
	}
	for _, argument := range others {
		argument.links = a.obviousCausesOfSideEffect(argument)
	}
	return slices.DeleteFunc(slices.Concat(decisive, others), func(argument *Argument) bool { return len(argument.links) == 0 })
}

func (a *analysis) importedArguments(instance *plan.Instance) []*Argument {
	decisive, _ := a.changedArguments(instance)
	for _, argument := range decisive {
		argument.links = a.importLink(instance)
	}
	return decisive
}

// changedArguments returns the differences that make the instance change, and the others that may have a cause of their
// own.
func (a *analysis) changedArguments(instance *plan.Instance) (decisive, others []*Argument) {
	differences := instance.Differences()
	all := make([]*Argument, len(differences))
	weights := map[*Argument]differenceWeight{}
	for i, difference := range differences {
		all[i] = a.newArgument(instance, difference)
		weights[all[i]] = weighDifference(all[i], differences)
	}
	candidates := all
	if instance.Action == plan.Replace {
		candidates = forcingReplacement(instance, all, weights)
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
			argument.Sources = a.tracerAgainst(nil).TraceSlot(argument.Place.Slot, source.Slot{}, instance.Addr.Block())
		}
	}
	return decisive, others
}

// forcingReplacement returns the arguments that may be why an instance is replaced. A replacement is planned as a new
// object, so much else differs that an update would have left alone.
func forcingReplacement(instance *plan.Instance, all []*Argument, weights map[*Argument]differenceWeight) []*Argument {
	forcing := slices.DeleteFunc(slices.Clone(all), func(argument *Argument) bool {
		return !compare.OverlapsAny(argument.Path, instance.ReplacePaths)
	})
	hasOwnReason := instance.Reason == plan.BecauseTainted || instance.Reason == plan.ByRequest || instance.Reason == plan.ByTriggers
	if hasOwnReason {
		return nil
	}
	if slices.ContainsFunc(forcing, func(argument *Argument) bool { return weights[argument] > weightOfUnknown }) {
		return forcing
	}
	// The provider may name a computed attribute as what forces the replacement, or nothing at all.
	written := slices.DeleteFunc(slices.Clone(all), func(argument *Argument) bool {
		return weights[argument] < weightOfWritten || argument.Place.Written.IsNull()
	})
	if len(written) > 0 {
		return written
	}
	return forcing
}

func (a *analysis) newArgument(instance *plan.Instance, difference compare.Difference) *Argument {
	argument := &Argument{Difference: difference, Instance: instance, Place: source.Place{Written: compare.Absent, At: a.blockRange(instance)}}
	block := a.Today.Block(instance)
	if block == nil || len(difference.Path) == 0 {
		return argument
	}
	argument.Place = block.Locate(instance.Planned(), difference.Path)
	if difference.Missing != nil {
		argument.Place.At = argument.missingElement(block).At
	}
	return argument
}

// missingElement returns the place of the first written element that the object lacks. The argument must have one.
func (argument *Argument) missingElement(resource *source.Block) source.Place {
	return resource.Locate(argument.Instance.Planned(), compare.Extend(argument.Path, argument.Missing))
}

// isWritten reports whether the source gives the argument a value, which may be empty or unknown.
func (argument *Argument) isWritten() bool { return !argument.Place.Written.IsNull() }

// isLeftToProvider reports whether the source leaves the argument out, or gives it an empty map for the provider to add to.
func (argument *Argument) isLeftToProvider() bool {
	written := argument.Place.Written
	return written.IsNull() || source.IsKeyed(written) && written.LengthInt() == 0
}

func weighDifference(argument *Argument, all []compare.Difference) differenceWeight {
	switch {
	case argument.Class == compare.Cosmetic && argument.isWritten():
		return weightOfEmpty
	case argument.Class == compare.Cosmetic:
		return weightOfTidying
	case argument.isWritten():
		return weightOfWritten
	case argument.Class == compare.Unknown:
		return weightOfUnknown
	case isDerived(argument, all):
		return weightOfDerived
	default:
		return weightOfWritten
	}
}

// isDerived reports whether an argument that the source leaves out is one that the provider computes.
func isDerived(argument *Argument, all []compare.Difference) bool {
	if schema := argument.Instance.Schema; schema != nil {
		// The first step that the source leaves out decides, as the map does for a key of tags_all.
		fields := schema.FieldsAlongPath(argument.Path[:min(len(argument.Path), max(argument.Place.SlotSteps, 1))])
		isKeyOfWrittenMap := argument.Place.Block != nil && argument.Place.Block.Arguments[argument.Place.Name] != nil && len(argument.Place.Keys) > 0
		return len(fields) > 0 && fields[len(fields)-1].Computed && !isKeyOfWrittenMap
	}
	// Without a schema, a value is taken to be computed if the plan fills it in, or if it mirrors an earlier one.
	mirrors := func(other compare.Difference) bool {
		return len(other.Path) > 0 && isMirrorName(argument.Path, other.Path) && source.Same(other.Have, argument.Have)
	}
	return !compare.IsEmpty(argument.Want) || slices.ContainsFunc(all, mirrors)
}

// isMirrorName reports whether the first name of a path extends that of another, as tags_all does tags.
func isMirrorName(path, other cty.Path) bool {
	if len(path) == 0 {
		return false
	}
	name := compare.Text(compare.StepKey(path[0]))
	otherName := compare.Text(compare.StepKey(other[0]))
	return name != otherName && strings.Contains(name, otherName)
}

// sensitivityChanges explains an update in which no value differs.
func (a *analysis) sensitivityChanges(instance *plan.Instance) []*Argument {
	var arguments []*Argument
	for _, name := range instance.ArgumentsWithOtherSensitivity() {
		path := cty.GetAttrPath(name)
		value := compare.Follow(instance.Planned(), path)
		argument := a.newArgument(instance, compare.Difference{Path: path, Want: value, Have: value})
		like := Cause{Kind: finding.CauseSensitivity, At: argument.Place.At, Subject: instance.Addr.Block()}
		if argument.Place.Block != nil {
			argument.Sources = a.tracerAgainst(nil).TraceSlot(argument.Place.Slot, source.Slot{}, like.Subject)
		}
		for _, origin := range argument.Sources {
			// The variable that has become sensitive is one cause for all the resources that it reaches.
			if origin.IsSecret && origin.Kind != trace.Object {
				like = Cause{Kind: finding.CauseSensitivity, At: a.sensitiveVariableRange(origin), Origin: origin}
			}
		}
		argument.links = []causeLink{{cause: a.findOrAddCause(like)}}
		if argument.isWritten() || len(arguments) == 0 {
			arguments = append(slices.DeleteFunc(arguments, func(other *Argument) bool { return !other.isWritten() }), argument)
		}
	}
	return arguments
}

// sensitiveVariableRange returns the block of the root variable that an origin gives its value to, or else the origin's
// own place.
func (a *analysis) sensitiveVariableRange(origin *trace.Origin) hcl.Range {
	name, isVariable := strings.CutPrefix(origin.Holder.Input, "var.")
	if variable := a.Project.Tree.Root.Variables[name]; isVariable && variable != nil {
		return variable.DeclRange
	}
	return origin.At
}
