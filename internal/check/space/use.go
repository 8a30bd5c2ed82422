package space

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// use is how one site depends on the inputs.
type use struct {
	origin  *origin
	reads   inputs
	choices []*Choice
	bare    bool
}

func (s *Space) use(site *eval.Site) *use {
	value := s.origin(site)
	result := &use{origin: value.flat(), reads: value.reads(), bare: value.passesThrough()}
	if site.Role == eval.DynamicBlock {
		result.bare = s.isBareBlock(site)
	}
	// A value that is taken whole depends on its parts too, unless it is only being handed on.
	whole := result.origin.from
	if site.Role == eval.Argument && site.Field != nil {
		whole = union(whole, result.origin.is)
	}
	var relevant inputs
	for _, in := range whole {
		relevant = union(relevant, in.family())
	}
	for _, in := range result.reads {
		for ; in != nil; in = in.Parent {
			relevant = union(relevant, inputs{in})
		}
	}
	for _, in := range slices.SortedFunc(slices.Values(relevant), func(a, b *Input) int { return cmp.Compare(a.id, b.id) }) {
		result.choices = append(result.choices, in.Choices...)
	}
	slices.SortStableFunc(result.choices, func(a, b *Choice) int { return cmp.Compare(a.Source/Foreign, b.Source/Foreign) })
	return result
}

// isBareBlock says whether a dynamic block is there just when the input that fills it is.
func (s *Space) isBareBlock(block *eval.Site) bool {
	content := s.origin(block).flat().is
	var collect func(sites []*eval.Site)
	collect = func(sites []*eval.Site) {
		for _, site := range sites {
			content = union(content, s.origin(site).flat().is)
			collect(site.Children)
		}
	}
	collect(block.Children)
	conditions := s.origin(block).reads()
	isSwitch := func(in *Input) bool { return in.Type == cty.Bool }
	return len(conditions) > 0 && allRelated(conditions, content) && !slices.ContainsFunc(conditions, isSwitch)
}

// Gates gives the sites that decide whether a site is evaluated at all.
func Gates(site *eval.Site) []*eval.Site {
	var gates []*eval.Site
	for block := site.Parent; block != nil; block = block.Parent {
		gates = append(gates, block)
	}
	for owner := site.Owner; owner != nil; owner = owner.Module.Call {
		if owner.Gate != nil && owner.Gate != site {
			gates = append(gates, owner.Gate)
		}
	}
	return gates
}

func (s *Space) noteGuard(guard *eval.Site) {
	for _, site := range append(Gates(guard), guard) {
		for _, in := range s.origin(site).reads() {
			if !slices.Contains(s.guards[in.Variable], guard) {
				s.guards[in.Variable] = append(s.guards[in.Variable], guard)
			}
		}
	}
}

// Guards gives the validations and preconditions whose verdict a set can change.
func (s *Space) Guards(set Set) []*eval.Site {
	var guards []*eval.Site
	for i, choice := range set {
		if i == 0 || choice.Input.Variable != set[i-1].Input.Variable {
			guards = append(guards, s.guards[choice.Input.Variable]...)
		}
	}
	return guards
}

var unused = &use{origin: nothing}

func (s *Space) useOf(site *eval.Site) *use { return cmp.Or(s.uses[site], unused) }

// Choices gives the choices that can change a site's value, the foreign ones last.
func (s *Space) Choices(site *eval.Site) []*Choice { return s.useOf(site).choices }

// Spares gives other guesses for the made-up values that flow into a site.
func (s *Space) Spares(site *eval.Site) []*Choice {
	var spares []*Choice
	for _, in := range s.useOf(site).flows() {
		spares = append(spares, in.spares...)
	}
	return spares
}

func (u *use) flows() inputs { return union(u.origin.is, u.origin.from) }

// IsBare says whether a site only hands on what the caller gave.
func (s *Space) IsBare(site *eval.Site) bool { return s.useOf(site).bare }

// ReadsFile says whether a site's value may hold the content of a file.
func (s *Space) ReadsFile(site *eval.Site) bool { return s.useOf(site).origin.file }

// RequiredBy gives the choices for the required variables that a site depends on.
func (s *Space) RequiredBy(site *eval.Site) []*Choice {
	return slices.DeleteFunc(slices.Clone(s.Choices(site)), func(choice *Choice) bool {
		return !choice.Input.Variable.Variable.Required()
	})
}

// HasRequired says whether any variable lacks a default.
func (s *Space) HasRequired() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.roots)), (*Input).required)
}

// CouldBeSet says whether an input that is null or empty by default flows into a site.
func (s *Space) CouldBeSet(site *eval.Site) bool {
	return slices.ContainsFunc(s.useOf(site).flows(), (*Input).OffByDefault)
}

// FedByOptIn says whether a site has a value only because the set gives one to an input that is
// null or empty by default, and that feeds the site.
func (s *Space) FedByOptIn(site *eval.Site, set Set) bool {
	use := s.useOf(site)
	feeding := use.flows()
	if use.bare || len(use.reads) == 1 {
		feeding = use.reads
	}
	for _, in := range feeding {
		for ; in != nil; in = in.Parent {
			if in.OffByDefault() && len(set.within(in)) > 0 {
				return true
			}
			// An attribute with a default of its own is the module's doing, even inside an opt-in.
			if in.Default != cty.NilVal {
				break
			}
		}
	}
	return false
}
