package cause

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/judge/relate"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
	"github.com/tfwitness/tfwitness/internal/why/source"
	"github.com/tfwitness/tfwitness/internal/why/trace"
)

// Input is all that the search for causes can draw on.
type Input struct {
	Project   *source.Project
	Today     *source.Version
	Revisions *source.Revisions
	History   *history.History
	// HasAPI reports whether the provider with that source address keeps its objects anywhere but in the state.
	HasAPI func(provider string) bool
	// FailedBefore reports whether a watched run has found that a change was applied before and did not hold.
	// It gets nil for a whole object that has vanished. It is nil itself if the plan was not watched.
	FailedBefore func(*plan.Instance, *Argument) bool
	// SourceMayDiffer is set if the source is the work tree's, and so may have been edited since the plan was made.
	SourceMayDiffer bool
}

// Result is the causes of a plan.
type Result struct {
	// Causes holds the causes in the order in which the plan first shows them.
	Causes []*Cause
	// UnplannedDrift holds what somebody has changed, and the plan leaves as it is. In these, Want is the value in the
	// state.
	UnplannedDrift []*Argument
	// Untraced holds the instances for which the search broke down. They are among the undecided changes.
	Untraced []*plan.Instance
}

// analysis is one search for causes.
type analysis struct {
	Input
	// before is today's source with the objects that the state held.
	before *source.Version
	// tracers holds a tracer for each earlier version, and under nil the one that finds all that a value is made from.
	tracers   map[*source.Version]*trace.Tracer
	byAddress map[string]*plan.Instance
	relations *relate.Index
	// historyInputs returns today's variables and local values, to be compared with those that history has hashed.
	historyInputs  func() history.Inputs
	existing       func() existingAddresses
	changingBlocks func() [][]*plan.Instance
	// downloads returns the user's own module call for each folder that init has downloaded.
	downloads func() map[string]*config.Call
	renames   *renameSearch
	shifts    *indexShifts

	explanations map[*plan.Instance]*explanation
	causes       map[string]*Cause
}

// explanation is why one instance changes.
type explanation struct {
	// whole holds the causes of the instance's creation, destruction, move or import, or of its replacement on demand.
	whole []causeLink
	// triggers holds the causes of the changes that set off its replace_triggered_by.
	triggers  []causeLink
	arguments []*Argument
}

// links returns every cause of the instance's change.
func (e *explanation) links() []causeLink {
	links := slices.Concat(e.whole, e.triggers)
	for _, argument := range e.arguments {
		links = append(links, argument.links...)
	}
	return links
}

// Find returns the causes of every change in the plan.
func Find(input Input) Result {
	a := &analysis{
		Input: input, before: input.Project.BeforeThePlan(input.Today),
		tracers: map[*source.Version]*trace.Tracer{}, byAddress: map[string]*plan.Instance{},
		explanations: map[*plan.Instance]*explanation{}, causes: map[string]*Cause{},
	}
	instances := input.Project.Plan.Instances
	for _, instance := range instances {
		if !instance.IsDeposed {
			a.byAddress[instance.Addr.String()] = instance
		}
	}
	a.relations = relate.NewForPlan(a.plannedResources)
	a.historyInputs = sync.OnceValue(func() history.Inputs { return history.InputsOf(input.Project.Tree, input.Project.Plan.Variables) })
	a.existing = sync.OnceValue(a.listExistingAddresses)
	a.changingBlocks = sync.OnceValue(a.listChangingBlocks)
	a.downloads = sync.OnceValue(input.Project.Tree.CallsByDownloadedFolder)
	a.findRenames()
	a.shifts = a.findShifts()

	var result Result
	for _, instance := range instances {
		// One instance that cannot be traced must not cost the explanation of the others.
		err := parallel.Guard(func() error {
			result.UnplannedDrift = append(result.UnplannedDrift, a.unplannedDrift(instance)...)
			if instance.Changes() {
				a.explainInstance(instance)
			}
			return nil
		})
		if err != nil {
			result.Untraced = append(result.Untraced, instance)
		}
		if instance.Changes() {
			result.Causes = append(result.Causes, a.addInstanceToItsCauses(instance)...)
		}
	}
	return result
}

// addInstanceToItsCauses adds an instance to the changes of each of its causes. It returns the causes that had no
// change before.
func (a *analysis) addInstanceToItsCauses(instance *plan.Instance) (first []*Cause) {
	explained := cmp.Or(a.explanations[instance], &explanation{})
	if len(explained.links()) == 0 {
		explained.whole = a.linkToCauseInOwnBlock(Cause{Kind: finding.CauseUndecided, Variant: NoVisibleDifference}, instance)
	}
	changes := map[*Cause]*Change{}
	changeFor := func(l causeLink) *Change {
		if changes[l.cause] == nil {
			changes[l.cause] = &Change{Instance: instance, Parent: l.parent}
			if len(l.cause.Changes) == 0 {
				first = append(first, l.cause)
			}
			l.cause.Changes = append(l.cause.Changes, changes[l.cause])
		}
		if l.parent == nil {
			changes[l.cause].Parent = nil
		}
		return changes[l.cause]
	}
	for _, l := range explained.whole {
		changeFor(l)
	}
	for _, l := range explained.triggers {
		changeFor(l).IsTriggered = true
	}
	for _, argument := range explained.arguments {
		for _, l := range argument.links {
			if change := changeFor(l); !slices.Contains(change.Arguments, argument) {
				change.Arguments = append(change.Arguments, argument)
			}
		}
	}
	return first
}

// explainInstance returns why an instance changes. It works that out only once.
func (a *analysis) explainInstance(instance *plan.Instance) *explanation {
	if explained := a.explanations[instance]; explained != nil {
		return explained
	}
	explained := &explanation{}
	a.explanations[instance] = explained
	switch instance.Action {
	case plan.Create:
		explained.whole = a.whyCreated(instance)
	case plan.Destroy, plan.Forget:
		explained.whole = a.whyDestroyedOrForgotten(instance)
	default:
		explained.whole = a.causesNamedByEngine(instance)
		if instance.Reason == plan.ByTriggers {
			explained.triggers = a.whyTriggered(instance)
		}
		if instance.Action != plan.NoOp {
			explained.arguments = a.explainArguments(instance)
		}
	}
	return explained
}

func (a *analysis) tracerAgainst(earlier *source.Version) *trace.Tracer {
	if a.tracers[earlier] == nil {
		a.tracers[earlier] = trace.New(a.Today, earlier)
	}
	return a.tracers[earlier]
}

// findOrAddCause returns the one cause that is like the given one: of the same kind, at the same line, and about the
// same subject.
func (a *analysis) findOrAddCause(like Cause) *Cause {
	key := fmt.Sprint(like.Kind, "\x00", like.Variant, "\x00", like.At.Filename, "\x00", like.At.Start.Line, "\x00", like.Subject)
	if like.Kind == finding.CauseDrift || like.Kind == finding.CauseUnwritten || like.Kind == finding.CauseProviderUpgrade {
		// These are one event for all the arguments that they change.
		key = fmt.Sprint(like.Kind, "\x00", like.Variant, "\x00", like.Subject)
	}
	if a.causes[key] == nil {
		a.causes[key] = &like
	}
	return a.causes[key]
}

// linkToCauseInOwnBlock returns the link to a cause that is about an instance's own block. It fills in the subject and
// the place.
func (a *analysis) linkToCauseInOwnBlock(like Cause, instance *plan.Instance) []causeLink {
	like.Subject = cmp.Or(like.Subject, instance.Addr.Block())
	like.At = cmp.Or(like.At, a.blockRange(instance))
	return []causeLink{{cause: a.findOrAddCause(like)}}
}

// blockRange returns the header of an instance's block in today's source. It is zero if there is none.
func (a *analysis) blockRange(instance *plan.Instance) hcl.Range {
	if resource := a.resourceOf(instance); resource != nil {
		return resource.DeclRange
	}
	return hcl.Range{}
}

// resourceOf returns an instance's block in today's source, even if its count no longer includes the instance. It may
// be nil.
func (a *analysis) resourceOf(instance *plan.Instance) *config.Resource {
	module, missing := a.Project.Tree.DeepestLoadedModule(instance.Addr.Module)
	if len(missing) > 0 {
		return nil
	}
	return module.Resources[instance.Addr.Resource.String()]
}

// plannedResources lists the managed instances with their configurations, to find those that write the same thing.
func (a *analysis) plannedResources() []relate.Planned {
	var all []relate.Planned
	for _, instance := range a.Project.Plan.Instances {
		if block := a.Today.Block(instance); block != nil && instance.IsManaged() && !instance.IsDeposed {
			all = append(all, relate.Planned{
				Address: instance.Address, Type: instance.Addr.Resource.Type, Provider: instance.Provider,
				Values: record.DecodedCallValues{Config: block.Value(), Prior: instance.Refreshed(), Result: instance.Planned()},
			})
		}
	}
	return all
}
