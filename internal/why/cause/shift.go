package cause

import (
	"path"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
	"github.com/tfwitness/tfwitness/internal/why/source"
)

// countIndexShifts records the blocks with count in which instances take over the values of other indexes, as happens when
// an element is removed from the middle of a list.
type countIndexShifts struct {
	// byBlock maps the address of a resource or module block whose count indexes have shifted to the cause that reports
	// the shift. The address includes the instance keys of the enclosing modules.
	byBlock map[string]*Cause
	// byInstance maps each resource instance that takes over the values of another count index to the cause that
	// reports the shift.
	byInstance map[*plan.ResourceInstance]*Cause
}

// changingInstancesOfOneCount is a group of changing resource instances whose addresses differ only in one count index,
// such as aws_subnet.a[0] and aws_subnet.a[1].
type changingInstancesOfOneCount struct {
	// counted identifies the resource block or module block whose count creates these instances.
	counted addressSegment
	members []*plan.ResourceInstance
}

func (a *rootCauseAnalysis) findCountIndexShifts() *countIndexShifts {
	found := &countIndexShifts{byBlock: map[string]*Cause{}, byInstance: map[*plan.ResourceInstance]*Cause{}}
	for _, s := range a.groupChangingInstancesByCount() {
		var shifted []*plan.ResourceInstance
		// Ignore a panic in the search for shifted indexes. The change of each instance is then explained separately.
		_ = parallel.RunRecoveringPanic(func() error { shifted = a.instancesTakingValuesOfOtherIndex(s); return nil })
		if len(shifted) == 0 {
			continue
		}
		like := Cause{Kind: finding.CauseIndexShift, Subject: s.counted.blockAddressWithoutKeys()}
		module, _ := a.Project.Tree.DeepestLoadedModuleAlongAddress(s.counted.module)
		if repetition, _, _ := s.counted.findBlockInModule(module); repetition.Count != nil {
			like.At = repetition.Count.Range()
			like.Count = like.At
			like.CountedIn = s.counted.module
		}
		if a.downloads()[path.Dir(like.At.Filename)] != nil {
			like.Variant = InDownloadedModule
		}
		shift := a.findOrAddCause(like)
		_ = parallel.RunRecoveringPanic(func() error { a.recordListEditThatShiftedIndexes(shift, s); return nil })
		found.byBlock[s.counted.module.PrefixAddress(s.counted.name)] = shift
		for _, instance := range shifted {
			found.byInstance[instance] = shift
		}
	}
	return found
}

// recordListEditThatShiftedIndexes finds the edit that made values shift between the indexes of a count, such as the
// removal of an element from a list. It stores the location of that edit in shift.Origin.
func (a *rootCauseAnalysis) recordListEditThatShiftedIndexes(shift *Cause, s *changingInstancesOfOneCount) {
	for _, instance := range s.members {
		if instance.Action != plan.Create && instance.Action != plan.Destroy {
			continue
		}
		for _, l := range a.whyCountOrForEachChanges(splitAddressIntoSegments(instance.Addr)[len(s.counted.module)], instance, instance.Action == plan.Create) {
			if l.cause.Kind == finding.CauseEdit && l.cause.Origin != nil {
				shift.Origin = l.cause.Origin
			}
		}
		break
	}
	if shift.Origin != nil && shift.Variant == InDownloadedModule {
		shift.At = shift.Origin.At
	}
}

func (a *rootCauseAnalysis) groupChangingInstancesByCount() []*changingInstancesOfOneCount {
	var all []*changingInstancesOfOneCount
	byAddress := map[string]*changingInstancesOfOneCount{}
	for _, instance := range a.Project.Plan.Instances {
		if !instance.IsManaged() || instance.Action == plan.NoOp || instance.IsDeposed {
			continue
		}
		levels := splitAddressIntoSegments(instance.Addr)
		for i, l := range levels {
			if l.key.Type() != cty.Number {
				continue
			}
			address := joinAddressSegments(levels[:i+1], true) + "[*]" + joinAddressSegments(levels[i+1:], false)
			if byAddress[address] == nil {
				byAddress[address] = &changingInstancesOfOneCount{counted: l}
				all = append(all, byAddress[address])
			}
			byAddress[address].members = append(byAddress[address].members, instance)
		}
	}
	return slices.DeleteFunc(all, func(s *changingInstancesOfOneCount) bool { return len(s.members) < 2 })
}

// instancesTakingValuesOfOtherIndex returns the instances whose planned values are the old values of another index of
// the same count. Values can match by chance, so it returns nil unless the count also grows or shrinks, or every
// changing instance takes the values of another index.
func (a *rootCauseAnalysis) instancesTakingValuesOfOtherIndex(s *changingInstancesOfOneCount) []*plan.ResourceInstance {
	// holders maps each string value to the resource instances whose refreshed state contains that string. The map is
	// filled on first use.
	var holders map[string][]*plan.ResourceInstance
	var shifted []*plan.ResourceInstance
	changesLength := false
	for _, instance := range s.members {
		if instance.Action == plan.Create || instance.Action == plan.Destroy {
			changesLength = true
			continue
		}
		arguments := a.changedArgumentsWithKnownStrings(instance)
		if len(arguments) == 0 {
			continue
		}
		if holders == nil {
			holders = map[string][]*plan.ResourceInstance{}
			for _, member := range s.members {
				for _, text := range distinctNonEmptyStringsIn(member.ValueAfterRefresh()) {
					holders[text] = append(holders[text], member)
				}
			}
		}
		candidates := holders[distinctNonEmptyStringsIn(arguments[0].Want)[0]]
		hadTheseValues := func(other *plan.ResourceInstance) bool {
			return other != instance && !slices.ContainsFunc(arguments, func(argument *ChangedArgument) bool {
				return !source.IsConfiguredValueContainedIn(
					argument.Place.Written,
					other.ValueAtCorrespondingPath(other.ValueAfterRefresh(), instance.PlannedValue(), argument.Path),
				)
			})
		}
		if slices.ContainsFunc(candidates[:min(len(candidates), maxRenameCandidates)], hadTheseValues) {
			shifted = append(shifted, instance)
		}
	}
	if changesLength || len(shifted) == len(s.members) {
		return shifted
	}
	return nil
}

// changedArgumentsWithKnownStrings returns an instance's changed arguments that the configuration sets, and whose new
// value is known and contains a string. It leaves out drift, and differences in formatting only.
func (a *rootCauseAnalysis) changedArgumentsWithKnownStrings(instance *plan.ResourceInstance) []*ChangedArgument {
	var arguments []*ChangedArgument
	for _, difference := range instance.PlannedAttributeChanges() {
		if difference.Class != compare.Substantial || !difference.Want.IsWhollyKnown() || len(distinctNonEmptyStringsIn(difference.Want)) == 0 {
			continue
		}
		if argument := a.newArgument(instance, difference); argument.isSetInConfig() && argument.kindOfFormattingOnlyDifference() == "" && !argument.PlanOnlyUndoesDrift() {
			arguments = append(arguments, argument)
		}
	}
	return arguments
}
