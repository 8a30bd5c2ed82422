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

// indexShifts holds the blocks whose count has moved values along from one index to another.
type indexShifts struct {
	// byBlock holds the cause by the address of the resource block or module call, within its module instance.
	byBlock map[string]*Cause
	// byInstance holds the cause for each instance that gets the values of another index.
	byInstance map[*plan.Instance]*Cause
}

// countSeries is the changing instances whose addresses differ in just one index of a count.
type countSeries struct {
	// counted is the block that has the count.
	counted addressLevel
	members []*plan.Instance
}

func (a *analysis) findShifts() *indexShifts {
	found := &indexShifts{byBlock: map[string]*Cause{}, byInstance: map[*plan.Instance]*Cause{}}
	for _, s := range a.changingSeries() {
		var shifted []*plan.Instance
		// If the search breaks down, each instance is explained by itself.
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

// addEditedList finds the edit that has made a series longer or shorter, and makes it the origin of the shift.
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

// shiftedMembers returns the instances of a series that get what another index has had. Values may coincide, so it
// counts only if the series also grows or shrinks, or if all of its changes are such exchanges.
func (a *analysis) shiftedMembers(s *countSeries) []*plan.Instance {
	// holders holds the members by each string that their objects have, and is filled on first use.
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

// writtenStringChanges returns the written arguments of an instance that get a new, known value with a string in it.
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
