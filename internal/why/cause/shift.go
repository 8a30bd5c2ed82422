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

// indexShifts records the blocks with count in which instances take over the values of other indexes, as happens when
// an element is removed from the middle of a list.
type indexShifts struct {
	// byBlock maps the address of a resource or module block whose count indexes have shifted to the cause that reports
	// the shift. The address includes the instance keys of the enclosing modules.
	byBlock map[string]*Cause
	// byInstance maps each resource instance that takes over the values of another count index to the cause that
	// reports the shift.
	byInstance map[*plan.Instance]*Cause
}

// countSeries is a group of changing resource instances whose addresses differ only in one count index, such as
// aws_subnet.a[0] and aws_subnet.a[1].
type countSeries struct {
	// counted is the block that has the count.
	counted addressLevel
	members []*plan.Instance
}

func (a *analysis) findShifts() *indexShifts {
	found := &indexShifts{byBlock: map[string]*Cause{}, byInstance: map[*plan.Instance]*Cause{}}
	for _, s := range a.changingSeries() {
		var shifted []*plan.Instance
		// Ignore a panic in the search for shifted indexes. The change of each instance is then explained separately.
		_ = parallel.Guard(func() error { shifted = a.shiftedMembers(s); return nil })
		if len(shifted) == 0 {
			continue
		}
		like := Cause{Kind: finding.CauseIndexShift, Subject: s.counted.address()}
		module, _ := a.Project.Tree.DeepestLoadedModule(s.counted.module)
		if repetition, _, _ := s.counted.blockIn(module); repetition.Count != nil {
			like.At = repetition.Count.Range()
		}
		if a.downloads()[path.Dir(like.At.Filename)] != nil {
			like.Variant = InDownloadedModule
		}
		shift := a.findOrAddCause(like)
		_ = parallel.Guard(func() error { a.addEditedList(shift, s); return nil })
		found.byBlock[s.counted.module.Qualify(s.counted.name)] = shift
		for _, instance := range shifted {
			found.byInstance[instance] = shift
		}
	}
	return found
}

// addEditedList finds the edit that changed a count, such as an element removed from a list, and stores that
// edit in shift.Origin.
func (a *analysis) addEditedList(shift *Cause, s *countSeries) {
	for _, instance := range s.members {
		if instance.Action != plan.Create && instance.Action != plan.Destroy {
			continue
		}
		for _, l := range a.whyRepetitionChanges(levelsOf(instance.Addr)[len(s.counted.module)], instance, instance.Action == plan.Create) {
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

func (a *analysis) changingSeries() []*countSeries {
	var all []*countSeries
	byAddress := map[string]*countSeries{}
	for _, instance := range a.Project.Plan.Instances {
		if !instance.IsManaged() || instance.Action == plan.NoOp || instance.IsDeposed {
			continue
		}
		levels := levelsOf(instance.Addr)
		for i, l := range levels {
			if l.key.Type() != cty.Number {
				continue
			}
			address := addressOf(levels[:i+1], true) + "[*]" + addressOf(levels[i+1:], false)
			if byAddress[address] == nil {
				byAddress[address] = &countSeries{counted: l}
				all = append(all, byAddress[address])
			}
			byAddress[address].members = append(byAddress[address].members, instance)
		}
	}
	return slices.DeleteFunc(all, func(s *countSeries) bool { return len(s.members) < 2 })
}

// shiftedMembers returns the instances whose planned values are the old values of another index of the same count.
// Values can match by chance, so it returns nil unless the count also grows or shrinks, or every changing instance
// takes the values of another index.
func (a *analysis) shiftedMembers(s *countSeries) []*plan.Instance {
	// holders maps each string in the refreshed objects to the instances that contain the string. It is filled
	// on first use.
	var holders map[string][]*plan.Instance
	var shifted []*plan.Instance
	changesLength := false
	for _, instance := range s.members {
		if instance.Action == plan.Create || instance.Action == plan.Destroy {
			changesLength = true
			continue
		}
		arguments := a.writtenStringChanges(instance)
		if len(arguments) == 0 {
			continue
		}
		if holders == nil {
			holders = map[string][]*plan.Instance{}
			for _, member := range s.members {
				for _, text := range stringsIn(member.Refreshed()) {
					holders[text] = append(holders[text], member)
				}
			}
		}
		candidates := holders[stringsIn(arguments[0].Want)[0]]
		hadTheseValues := func(other *plan.Instance) bool {
			return other != instance && !slices.ContainsFunc(arguments, func(argument *Argument) bool {
				return !source.IsHeldBy(argument.Place.Written, other.ValueAt(other.Refreshed(), instance.Planned(), argument.Path))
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

// writtenStringChanges returns an instance's changed arguments that the configuration sets, and whose new value is
// known and contains a string. It leaves out drift, and differences in formatting only.
func (a *analysis) writtenStringChanges(instance *plan.Instance) []*Argument {
	var arguments []*Argument
	for _, difference := range instance.Differences() {
		if difference.Class != compare.Substantial || !difference.Want.IsWhollyKnown() || len(stringsIn(difference.Want)) == 0 {
			continue
		}
		if argument := a.newArgument(instance, difference); argument.isWritten() && argument.spellingKind() == "" && !argument.undoesDrift() {
			arguments = append(arguments, argument)
		}
	}
	return arguments
}
