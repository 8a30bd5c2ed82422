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
	Project   *source.RootModuleWithPlan
	Today     *source.EvaluatedConfigVersion
	Revisions *source.GitRevisions
	History   *history.ApplyHistory
	// HasAPI reports whether the provider with the given source address manages real objects through an API. It is
	// false for a provider whose objects exist only in the Terraform state.
	HasAPI func(provider string) bool
	// FailedBefore reports whether an earlier apply made the same change to an argument, and the change did not take
	// effect. For an object that has vanished as a whole, it is called with a nil argument. The field is nil if
	// tfwitness did not intercept the provider calls while the plan was made.
	FailedBefore func(*plan.ResourceInstance, *ChangedArgument) bool
	// SourceMayDiffer is set if the configuration was read from the work tree, and not from the saved plan. Its files
	// may then have been edited since the plan was made.
	SourceMayDiffer bool
}

// RootCausesOfPlan holds the root causes that were found for the changes in one plan.
type RootCausesOfPlan struct {
	// Causes holds the root causes, ordered by where the first change of each appears in the plan.
	Causes []*Cause
	// UnplannedDrift holds the arguments that somebody changed outside Terraform, and that the plan does not change
	// back. In each entry, the field Want is the value in the state, and the field Have is the value that the
	// refresh found.
	UnplannedDrift []*ChangedArgument
	// Untraced holds the resource instances for which the search for a cause panicked. Their changes are also listed in
	// Causes, under a cause of the kind "undecided".
	Untraced []*plan.ResourceInstance
}

// rootCauseAnalysis holds the inputs, caches and results of the search for the root causes of one plan.
type rootCauseAnalysis struct {
	Input
	// before is the current configuration, evaluated with the resource values that the state held before the refresh.
	before *source.EvaluatedConfigVersion
	// tracers caches the objects that follow a value back to the expressions that it comes from. The key is the earlier
	// version of the configuration that the tracer compares with. The tracer under the nil key compares with nothing,
	// and finds every input of a value.
	tracers   map[*source.EvaluatedConfigVersion]*trace.Tracer
	byAddress map[string]*plan.ResourceInstance
	relations *relate.RelatedResourceIndex
	// historyInputs returns the current variables, local values and module versions, so that they can be compared with
	// the hashes that were recorded at the last apply.
	historyInputs  func() history.ConfigValuesAndModuleVersionsByAddress
	existing       func() addressesBeforeAndAfterApply
	changingBlocks func() [][]*plan.ResourceInstance
	// downloads maps each module folder that `terraform init` downloaded to the module block in the user's own code
	// that caused the download.
	downloads func() map[string]*config.ModuleCall
	// withUnusedVarFiles returns one variant of the current configuration for each .tfvars file that the plan did not
	// use. Each variant is evaluated as if that file had been passed with -var-file.
	withUnusedVarFiles func() []*source.EvaluatedConfigVersion
	renames            *renamedResourceSearch
	shifts             *countIndexShifts

	explanations map[*plan.ResourceInstance]*instanceChangeExplanation
	causes       map[string]*Cause
}

// instanceChangeExplanation holds the causes of the planned change of one resource instance.
type instanceChangeExplanation struct {
	// whole holds the causes that concern the instance as a whole: why it is created, destroyed, moved or imported, or
	// why it is replaced because of -replace or a taint.
	whole []linkToRootCause
	// triggers holds the causes of the changes in the resources that this instance lists in replace_triggered_by.
	triggers  []linkToRootCause
	arguments []*ChangedArgument
}

// allCauseLinks returns every cause of the instance's change.
func (e *instanceChangeExplanation) allCauseLinks() []linkToRootCause {
	links := slices.Concat(e.whole, e.triggers)
	for _, argument := range e.arguments {
		links = append(links, argument.links...)
	}
	return links
}

// FindRootCauses returns the causes of every change in the plan.
func FindRootCauses(input Input) RootCausesOfPlan {
	a := &rootCauseAnalysis{
		Input: input, before: input.Project.CurrentConfigWithStateValues(input.Today),
		tracers: map[*source.EvaluatedConfigVersion]*trace.Tracer{}, byAddress: map[string]*plan.ResourceInstance{},
		explanations: map[*plan.ResourceInstance]*instanceChangeExplanation{}, causes: map[string]*Cause{},
	}
	instances := input.Project.Plan.Instances
	for _, instance := range instances {
		if !instance.IsDeposed {
			a.byAddress[instance.Addr.String()] = instance
		}
	}
	a.relations = relate.NewIndexFromPlan(a.plannedResources)
	a.historyInputs = sync.OnceValue(func() history.ConfigValuesAndModuleVersionsByAddress {
		return history.ListVariablesLocalsAndModuleVersions(input.Project.Tree, input.Project.Plan.Variables)
	})
	a.existing = sync.OnceValue(a.listAddressesBeforeAndAfterApply)
	a.changingBlocks = sync.OnceValue(a.groupChangingInstancesByBlock)
	a.downloads = sync.OnceValue(input.Project.Tree.ModuleCallsByDownloadFolder)
	a.withUnusedVarFiles = sync.OnceValue(func() []*source.EvaluatedConfigVersion { return input.Project.ConfigWithEachUnusedVarFile(input.Today) })
	a.findRenamedResources()
	a.shifts = a.findCountIndexShifts()

	var result RootCausesOfPlan
	for _, instance := range instances {
		// Recover from a panic while one instance is explained, so that the other instances are still explained.
		err := parallel.RunRecoveringPanic(func() error {
			result.UnplannedDrift = append(result.UnplannedDrift, a.findDriftNotUndoneByPlan(instance)...)
			if instance.HasPlannedChange() {
				a.explainInstance(instance)
			}
			return nil
		})
		if err != nil {
			result.Untraced = append(result.Untraced, instance)
		}
		if instance.HasPlannedChange() {
			result.Causes = append(result.Causes, a.addInstanceToItsCauses(instance)...)
		}
	}
	return result
}

// addInstanceToItsCauses adds a resource instance to the Changes list of every cause that makes the instance change. It
// returns those causes whose list was empty until now.
func (a *rootCauseAnalysis) addInstanceToItsCauses(instance *plan.ResourceInstance) (newlyUsedCauses []*Cause) {
	explained := cmp.Or(a.explanations[instance], &instanceChangeExplanation{})
	if len(explained.allCauseLinks()) == 0 {
		explained.whole = a.linkToCauseAtResourceBlock(Cause{Kind: finding.CauseUndecided, Variant: NoVisibleDifference}, instance)
	}
	changes := map[*Cause]*InstanceChange{}
	changeFor := func(l linkToRootCause) *InstanceChange {
		if changes[l.cause] == nil {
			changes[l.cause] = &InstanceChange{Instance: instance, Parent: l.parent}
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
func (a *rootCauseAnalysis) explainInstance(instance *plan.ResourceInstance) *instanceChangeExplanation {
	if explained := a.explanations[instance]; explained != nil {
		return explained
	}
	explained := &instanceChangeExplanation{}
	a.explanations[instance] = explained
	switch instance.Action {
	case plan.Create:
		explained.whole = a.whyCreated(instance)
	case plan.Destroy, plan.Forget:
		explained.whole = a.whyDestroyedOrForgotten(instance)
	default:
		explained.whole = a.causesStatedByTerraformInPlan(instance)
		if instance.Reason == plan.ByTriggers {
			explained.triggers = a.whyReplaceTriggeredByFired(instance)
		}
		if instance.Action != plan.NoOp {
			explained.arguments = a.changedArgumentsWithCauses(instance)
		}
	}
	return explained
}

func (a *rootCauseAnalysis) tracerOfChangesSinceConfigVersion(earlier *source.EvaluatedConfigVersion) *trace.Tracer {
	if a.tracers[earlier] == nil {
		a.tracers[earlier] = trace.New(a.Today, earlier)
	}
	return a.tracers[earlier]
}

// findOrAddCause returns the already registered cause that has the same kind, variant, source line and subject address
// as the given cause. If there is none, it registers the given cause and returns that.
func (a *rootCauseAnalysis) findOrAddCause(candidate Cause) *Cause {
	key := fmt.Sprint(candidate.Kind, "\x00", candidate.Variant, "\x00", candidate.At.Filename, "\x00", candidate.At.Start.Line, "\x00", candidate.Subject)
	if candidate.Kind == finding.CauseDrift || candidate.Kind == finding.CauseUnwritten || candidate.Kind == finding.CauseProviderUpgrade {
		// Leave the source line out of the key that identifies this cause. Drift, values that the API adds, and a
		// provider upgrade are each reported as one cause, even if they change arguments on many lines.
		key = fmt.Sprint(candidate.Kind, "\x00", candidate.Variant, "\x00", candidate.Subject)
	}
	if a.causes[key] == nil {
		a.causes[key] = &candidate
	}
	return a.causes[key]
}

// linkToCauseAtResourceBlock registers a root cause for the change of a resource instance, and returns a reference to
// that cause. If the cause's Subject or At field is empty, it is filled in with the address or the source range of the
// instance's resource block.
func (a *rootCauseAnalysis) linkToCauseAtResourceBlock(candidate Cause, instance *plan.ResourceInstance) []linkToRootCause {
	candidate.Subject = cmp.Or(candidate.Subject, instance.Addr.ResourceBlockAddress())
	candidate.At = cmp.Or(candidate.At, a.resourceBlockHeaderRange(instance))
	return []linkToRootCause{{cause: a.findOrAddCause(candidate)}}
}

// resourceBlockHeaderRange returns the source range of the header of an instance's resource block. It returns the zero
// range if the current configuration has no such block.
func (a *rootCauseAnalysis) resourceBlockHeaderRange(instance *plan.ResourceInstance) hcl.Range {
	if resource := a.resourceBlockOfInstance(instance); resource != nil {
		return resource.DeclRange
	}
	return hcl.Range{}
}

// resourceBlockOfInstance returns an instance's resource block in the current configuration, even if the block's count
// or for_each no longer includes the instance. It returns nil if there is no such block.
func (a *rootCauseAnalysis) resourceBlockOfInstance(instance *plan.ResourceInstance) *config.Resource {
	module, missing := a.Project.Tree.DeepestLoadedModuleAlongAddress(instance.Addr.Module)
	if len(missing) > 0 {
		return nil
	}
	return module.Resources[instance.Addr.Resource.String()]
}

// plannedResources lists the plan's managed resource instances with their configured values. The list is used to find
// two resources that manage the same setting.
func (a *rootCauseAnalysis) plannedResources() []relate.PlannedResourceInstance {
	var all []relate.PlannedResourceInstance
	for _, instance := range a.Project.Plan.Instances {
		if block := a.Today.BlockOfInstance(instance); block != nil && instance.IsManaged() && !instance.IsDeposed {
			all = append(all, relate.PlannedResourceInstance{
				Address: instance.Address, Type: instance.Addr.Resource.Type, Provider: instance.Provider,
				Values: record.DecodedCallValues{Config: block.Value(), Prior: instance.ValueAfterRefresh(), Result: instance.PlannedValue()},
			})
		}
	}
	return all
}
