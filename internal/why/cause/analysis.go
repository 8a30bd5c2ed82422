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

// Input holds the data in which the root causes of a plan are looked for: the configuration with its plan, the Git
// revisions, and the record of earlier applies.
type Input struct {
	Project   *source.Project
	Today     *source.Version
	Revisions *source.Revisions
	History   *history.History
	// HasAPI reports whether the provider with the given source address manages real objects through an API. It is
	// false for a provider whose objects exist only in the Terraform state.
	HasAPI func(provider string) bool
	// FailedBefore reports whether an earlier apply made the same change to an argument, and the change did not take
	// effect. For an object that has vanished as a whole, it is called with a nil argument. The field is nil if
	// tfwitness did not intercept the provider calls while the plan was made.
	FailedBefore func(*plan.Instance, *Argument) bool
	// SourceMayDiffer is set if the configuration was read from the work tree, and not from the saved plan. Its files
	// may then have been edited since the plan was made.
	SourceMayDiffer bool
}

// Result holds the root causes that were found for the changes in one plan.
type Result struct {
	// Causes holds the causes in the order in which the plan first shows them.
	Causes []*Cause
	// UnplannedDrift holds the arguments that somebody changed outside Terraform, and that the plan does not change
	// back. In each entry, Want is the value in the state, and Have is the value that the refresh found.
	UnplannedDrift []*Argument
	// Untraced holds the resource instances for which the search for a cause panicked. Their changes are also listed in
	// Causes, under a cause of the kind "undecided".
	Untraced []*plan.Instance
}

// analysis holds the inputs, caches and results of the search for the root causes of one plan.
type analysis struct {
	Input
	// before is the current configuration, evaluated with the resource values that the state held before the refresh.
	before *source.Version
	// tracers caches one tracer for each earlier version of the configuration that the current one is compared with.
	// The tracer under the nil key makes no comparison, and finds everything that a value is built from.
	tracers   map[*source.Version]*trace.Tracer
	byAddress map[string]*plan.Instance
	relations *relate.Index
	// historyInputs returns the current variables, local values and module versions, so that they can be compared with
	// the hashes that were recorded at the last apply.
	historyInputs  func() history.Inputs
	existing       func() existingAddresses
	changingBlocks func() [][]*plan.Instance
	// downloads maps each module folder that `terraform init` downloaded to the module block in the user's own code
	// that caused the download.
	downloads func() map[string]*config.Call
	renames   *renameSearch
	shifts    *indexShifts

	explanations map[*plan.Instance]*explanation
	causes       map[string]*Cause
}

// explanation holds the causes of the planned change of one resource instance.
type explanation struct {
	// whole holds the causes that concern the instance as a whole: why it is created, destroyed, moved or imported, or
	// why it is replaced because of -replace or a taint.
	whole []causeLink
	// triggers holds the causes of the changes in the resources that this instance lists in replace_triggered_by.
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
		// Recover from a panic while one instance is explained, so that the other instances are still explained.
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

// addInstanceToItsCauses adds a resource instance to the Changes list of every cause that makes the instance change. It
// returns those causes whose list was empty until now.
func (a *analysis) addInstanceToItsCauses(instance *plan.Instance) (newlyUsedCauses []*Cause) {
	explained := cmp.Or(a.explanations[instance], &explanation{})
	if len(explained.links()) == 0 {
		explained.whole = a.linkToCauseInOwnBlock(Cause{Kind: finding.CauseUndecided, Variant: NoVisibleDifference}, instance)
	}
	changes := map[*Cause]*Change{}
	changeFor := func(l causeLink) *Change {
		if changes[l.cause] == nil {
			changes[l.cause] = &Change{Instance: instance, Parent: l.parent}
			if len(l.cause.Changes) == 0 {
				newlyUsedCauses = append(newlyUsedCauses, l.cause)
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
	return newlyUsedCauses
}

// explainInstance returns the causes of the planned change of a resource instance. The result is cached.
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

// findOrAddCause returns the already registered cause that has the same kind, variant, source line and subject address
// as the given cause. If there is none, it registers the given cause and returns that.
func (a *analysis) findOrAddCause(candidate Cause) *Cause {
	key := fmt.Sprint(candidate.Kind, "\x00", candidate.Variant, "\x00", candidate.At.Filename, "\x00", candidate.At.Start.Line, "\x00", candidate.Subject)
	if candidate.Kind == finding.CauseDrift || candidate.Kind == finding.CauseUnwritten || candidate.Kind == finding.CauseProviderUpgrade {
		// Drift, values that the API adds, and a provider upgrade each count as one cause, however many arguments they
		// change. So leave the source line out of the key.
		key = fmt.Sprint(candidate.Kind, "\x00", candidate.Variant, "\x00", candidate.Subject)
	}
	if a.causes[key] == nil {
		a.causes[key] = &candidate
	}
	return a.causes[key]
}

// linkToCauseInOwnBlock registers a cause and returns a link to it. If the cause has no subject address or no source
// range, it gets that of the instance's resource block.
func (a *analysis) linkToCauseInOwnBlock(candidate Cause, instance *plan.Instance) []causeLink {
	candidate.Subject = cmp.Or(candidate.Subject, instance.Addr.Block())
	candidate.At = cmp.Or(candidate.At, a.blockRange(instance))
	return []causeLink{{cause: a.findOrAddCause(candidate)}}
}

// blockRange returns the source range of the header of an instance's resource block. It returns the zero range if the
// current configuration has no such block.
func (a *analysis) blockRange(instance *plan.Instance) hcl.Range {
	if resource := a.resourceOf(instance); resource != nil {
		return resource.DeclRange
	}
	return hcl.Range{}
}

// resourceOf returns an instance's resource block in the current configuration, even if the block's count or for_each
// no longer includes the instance. It returns nil if there is no such block.
func (a *analysis) resourceOf(instance *plan.Instance) *config.Resource {
	module, missing := a.Project.Tree.DeepestLoadedModule(instance.Addr.Module)
	if len(missing) > 0 {
		return nil
	}
	return module.Resources[instance.Addr.Resource.String()]
}

// plannedResources lists the plan's managed resource instances with their configured values. The list is used to find
// two resources that manage the same setting.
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
