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

// shellProvider has no API of its own, but its resources run commands, which may change anything.
const shellProvider = "shell"

// draftAll works out, before anything is created, what each copy will be called and which resources
// must not be created at all. A resource is drafted again once those that it needs exist.
func (p *Probe) draftAll() {
	types := map[*protocol.Block]*ownership.Type{}
	for _, r := range p.resources {
		if !r.isManaged() || r.problem != nil {
			continue
		}
		if types[r.Schema] == nil {
			types[r.Schema] = ownership.NewType(argument.NewTree(r.typeName(), r.Schema))
		}
		r.kind = types[r.Schema]
		r.draft = ownership.NewDraft(r.written(r.Planned.Value), nil, p.names)
		for _, rename := range r.draft.Renamed {
			r.writtenNames = append(r.writtenNames, cty.StringVal(rename.From))
		}
	}
	p.addSpelledNeeds()
	p.resources = inOrderOfNeeds(p.resources)
	for _, r := range p.resources {
		for _, need := range r.needs {
			if need.problem != nil {
				r.problem = cmp.Or(r.problem, fmt.Errorf("it needs %s", need.Address))
			}
		}
		if r.kind != nil && r.problem == nil {
			r.draft = ownership.NewDraft(r.written(p.preview(r)), r.parents(), p.names)
			_, r.problem = r.draft.Claim()
		}
	}
}

func (r *resource) written(config cty.Value) ownership.Written {
	providerType := r.account.Provider.Type()
	return ownership.Written{
		Type: r.kind, Config: config, Planned: r.plannedObject, ProviderConfig: r.ProviderValue,
		HasNoAPI: !profile.Builtin().Provider(providerType).API && providerType != shellProvider,
	}
}

// preview evaluates a resource as far as that is possible from the drafts of those that it needs.
func (p *Probe) preview(r *resource) cty.Value {
	config, err := p.module.Evaluate(r.Instance, func(instance *expand.Instance) expand.Config {
		need := p.of[instance]
		switch {
		case !r.dependsOn(need):
			return expand.Config{}
		case need.draft != nil:
			return need.Planned.Of(need.draft.Preview())
		default:
			return need.Planned.Of(need.plannedObject)
		}
	})
	if err != nil {
		return r.Planned.Value
	}
	return config.Fill(r.planned).Value
}

// addSpelledNeeds makes a resource depend on each one whose name it writes as a literal. Otherwise
// its copy would refer to whatever object has that name, and not to the other's copy.
func (p *Probe) addSpelledNeeds() {
	for _, r := range p.resources {
		for _, other := range p.resources {
			if r == other || r.draft == nil || other.draft == nil || r.account != other.account {
				continue
			}
			if !r.draft.SpellsNameOf(other.draft) || r.dependsOn(other) || slices.Contains(other.ancestors(), r) {
				continue
			}
			r.needs = append(r.needs, other)
			r.spelledNeeds = append(r.spelledNeeds, other)
			r.Needs = append(r.Needs, &other.Resource)
		}
	}
}

// inOrderOfNeeds returns the resources with each after those that it needs, and otherwise as they are.
func inOrderOfNeeds(resources []*resource) []*resource {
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

// ancestors returns the resources that this one needs, directly or through others.
func (r *resource) ancestors() []*resource { return inOrderOfNeeds(r.needs) }

// parents returns the copies among a resource's ancestors.
func (r *resource) parents() []ownership.Parent {
	var parents []ownership.Parent
	for _, ancestor := range r.ancestors() {
		if ancestor.draft != nil {
			parents = append(parents, ownership.Parent{Draft: ancestor.draft, Object: ancestor.Object})
		}
	}
	return parents
}
