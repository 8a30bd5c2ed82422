package change

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// weight orders differences by how likely each is the reason for a plan, rather than its side effect.
type weight int

const (
	// Any change makes a provider plan its computed values as unknown.
	weightUnknown weight = iota
	// Any change makes the older SDK swap null and empty values.
	weightCosmetic
	// A computed value, such as tags_all, follows the argument that it is made from.
	weightDerived
	weightWritten
)

// Proposal is a provider's plan for an existing object.
type Proposal struct {
	Schema                 *protocol.Block
	Config, Prior, Planned cty.Value
	// Legacy is set for the older SDK.
	Legacy bool
}

// Reasons returns the differences that are the reason for a plan, without their side effects.
func (p Proposal) Reasons() []compare.Difference {
	var reasons []compare.Difference
	heaviest := weightUnknown
	for _, d := range compare.Diff(compare.FillBlocks(p.Schema, p.Planned), compare.FillBlocks(p.Schema, p.Prior)) {
		switch w := p.weigh(d); {
		case w > heaviest:
			heaviest, reasons = w, []compare.Difference{d}
		case w < heaviest:
		case w > weightUnknown || len(reasons) == 0:
			reasons = append(reasons, d)
		default:
			// One attribute that is always unknown makes the others so, and no plan says which.
			reasons[0].Path = nil
		}
	}
	return reasons
}

func (p Proposal) weigh(d compare.Difference) weight {
	switch {
	case !compare.Follow(p.Config, d.Path).IsWhollyKnown():
		return weightWritten
	case d.Class == compare.Unknown:
		return weightUnknown
	case d.Class == compare.Cosmetic && p.Legacy:
		return weightCosmetic
	case p.isDerived(d.Path):
		return weightDerived
	default:
		return weightWritten
	}
}

// isDerived reports whether the path passes through a computed attribute that is not written.
func (p Proposal) isDerived(path cty.Path) bool {
	for end := 1; end <= len(path); end++ {
		if compare.Follow(p.Config, path[:end]).IsNull() {
			fields := p.Schema.FieldsAlong(path[:end])
			endsAtField := len(fields) > len(p.Schema.FieldsAlong(path[:end-1]))
			return endsAtField && fields[len(fields)-1].Computed
		}
	}
	return false
}
