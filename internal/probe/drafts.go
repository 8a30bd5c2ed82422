package probe

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/expand"
	"github.com/tfwitness/tfwitness/internal/probe/ownership"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
)

// shellProvider is the name of the provider that runs shell commands. The probe command normally treats a provider
// without a remote API as harmless, because its resources exist only in the state. The shell provider has no remote API
// either, but is not harmless, since its commands can change anything.
const shellProvider = "shell"

// prepareConfigsOfThrowawayCopies prepares the configurations for the probe command, which tests a provider on
// temporary copies of the user's resources. It gives each copy a random name, and finds the resources that are unsafe
// to create. Nothing has been created yet, so values such as the ids of dependencies are still unknown. Each
// configuration is therefore evaluated and checked again just before its copy is created.
func (p *Probe) prepareConfigsOfThrowawayCopies() {
	types := map[*protocol.BlockSchema]*ownership.ArgumentClassifier{}
	for _, r := range p.resources {
		if !r.isManaged() || r.problem != nil {
			continue
		}
		if types[r.Schema] == nil {
			types[r.Schema] = ownership.NewArgumentClassifier(argument.NewTree(r.typeName(), r.Schema))
		}
		r.resourceType = types[r.Schema]
		r.draft = ownership.NewThrowawayConfig(r.asResourceBeforeRenaming(r.Planned.Value), nil, p.names)
		for _, rename := range r.draft.Renamed {
			r.writtenNames = append(r.writtenNames, rename.From)
		}
	}
	p.inferDependenciesFromHardcodedNames()
	p.resources = sortByDependencies(p.resources)
	for _, r := range p.resources {
		for _, need := range r.needs {
			if need.problem != nil {
				r.problem = cmp.Or(r.problem, fmt.Errorf("it needs %s", need.Address))
			}
		}
		if r.resourceType != nil && r.problem == nil {
			r.draft = ownership.NewThrowawayConfig(r.asResourceBeforeRenaming(p.evaluateConfigWithPlannedDependencies(r)), r.managedDependencies(), p.names)
			_, r.problem = r.draft.ProveObjectWouldBelongToThisRun()
		}
	}
}

func (r *resource) asResourceBeforeRenaming(config cty.Value) ownership.ResourceBeforeRenaming {
	providerType := r.account.Provider.Type()
	return ownership.ResourceBeforeRenaming{
		Type: r.resourceType, Config: config, Planned: r.plannedObject, ProviderConfig: r.ProviderValue,
		HasNoAPI: !profile.BuiltinCatalog().ProviderProfile(providerType).API && providerType != shellProvider,
	}
}

// evaluateConfigWithPlannedDependencies evaluates a resource's configuration before the resources that it depends on have
// been created. A reference to such a resource evaluates to that resource's values in Terraform's plan, except that its
// name already has the random suffix that the probe command will give it.
func (p *Probe) evaluateConfigWithPlannedDependencies(r *resource) cty.Value {
	config, err := p.module.EvaluateInstanceConfig(r.Instance, func(instance *expand.Instance) expand.ValueWithSensitivityMarks {
		need := p.of[instance]
		switch {
		case !r.dependsOn(need):
			return expand.ValueWithSensitivityMarks{}
		case need.draft != nil:
			return need.Planned.ReplaceValueKeepingMarks(need.draft.PlannedStateWithRandomizedNames())
		default:
			return need.Planned.ReplaceValueKeepingMarks(need.plannedObject)
		}
	})
	if err != nil {
		return r.Planned.Value
	}
	return config.FillUnknownsFrom(r.planned).Value
}

// inferDependenciesFromHardcodedNames adds a dependency wherever one resource hard-codes the name of another, as in
// `database = "orders"`. The probe command creates renamed temporary copies of both resources. Without the dependency,
// the copy of the first resource would use the real "orders" database, and not the temporary one.
func (p *Probe) inferDependenciesFromHardcodedNames() {
	for _, r := range p.resources {
		for _, other := range p.resources {
			if r == other || r.draft == nil || other.draft == nil || r.account != other.account {
				continue
			}
			if !r.draft.HardcodesNameOfResource(other.draft) || r.dependsOn(other) || slices.Contains(other.allDependencies(), r) {
				continue
			}
			r.needs = append(r.needs, other)
			r.literalNeeds = append(r.literalNeeds, other)
			r.Needs = append(r.Needs, &other.ProbedResource)
		}
	}
}

// sortByDependencies returns the resources and all their dependencies, with each resource after the ones that it
// depends on. It keeps the given order where it can.
func sortByDependencies(resources []*resource) []*resource {
	var ordered []*resource
	seen := map[*resource]bool{}
	var add func(r *resource)
	add = func(r *resource) {
		if seen[r] {
			return
		}
		seen[r] = true
		for _, need := range r.needs {
			add(need)
		}
		ordered = append(ordered, r)
	}
	for _, r := range resources {
		add(r)
	}
	return ordered
}

// allDependencies returns the resources that r depends on, directly or indirectly.
func (r *resource) allDependencies() []*resource { return sortByDependencies(r.needs) }

// managedDependencies returns the managed resources that r depends on, directly or indirectly. Each result holds the
// configuration and the state of the temporary copy that the probe command creates of that resource.
func (r *resource) managedDependencies() []ownership.ThrowawayDependency {
	var parents []ownership.ThrowawayDependency
	for _, ancestor := range r.allDependencies() {
		if ancestor.draft != nil {
			parents = append(parents, ownership.ThrowawayDependency{Draft: ancestor.draft, Object: ancestor.Object})
		}
	}
	return parents
}
