package change

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// likelihoodOfCausingResourceChange ranks an attribute's planned difference by how likely it is to be the reason why
// the resource changes, rather than a side effect of another difference.
type likelihoodOfCausingResourceChange int

const (
	// weightUnknown is the lowest rank. It is for a computed attribute that the plan shows as "known after apply",
	// which can be a side effect of any other change to the resource.
	weightUnknown likelihoodOfCausingResourceChange = iota
	// weightCosmetic is the rank of an attribute that changes from null to an empty value, or the reverse. Terraform's
	// legacy plugin SDK makes such changes as a side effect whenever anything else in the resource changes.
	weightCosmetic
	// weightDerived is the rank of a computed attribute that changes as a result of a changed argument, as tags_all
	// does when tags changes.
	weightDerived
	weightWritten
)

// ProposedChange is a provider's plan for an existing object.
type ProposedChange struct {
	Schema                 *protocol.BlockSchema
	Config, Prior, Planned cty.Value
	// Legacy is set if the provider uses the legacy type system of the older SDK.
	Legacy bool
}

// DifferencesThatCausePlannedChange returns the differences that are the reason why the provider plans a change. It
// leaves out their side effects, such as computed values that become unknown.
func (p ProposedChange) DifferencesThatCausePlannedChange() []compare.Difference {
	var reasons []compare.Difference
	heaviest := weightUnknown
	for _, d := range compare.Diff(compare.NullBlocksToEmpty(p.Schema, p.Planned), compare.NullBlocksToEmpty(p.Schema, p.Prior)) {
		switch w := p.likelihoodThatDifferenceCausedChange(d); {
		case w > heaviest:
			heaviest, reasons = w, []compare.Difference{d}
		case w < heaviest:
		case w > weightUnknown || len(reasons) == 0:
			reasons = append(reasons, d)
		default:
			// The plan differs from the prior state only in several attributes that are "known after apply". The plan
			// does not say which of them caused the change, so report the difference without an attribute path.
			reasons[0].Path = nil
		}
	}
	return reasons
}

func (p ProposedChange) likelihoodThatDifferenceCausedChange(d compare.Difference) likelihoodOfCausingResourceChange {
	switch {
	case !compare.ValueAtPath(p.Config, d.Path).IsWhollyKnown():
		return weightWritten
	case d.Class == compare.Unknown:
		return weightUnknown
	case d.Class == compare.Cosmetic && p.Legacy:
		return weightCosmetic
	case p.isUnderUnsetComputedAttribute(d.Path):
		return weightDerived
	default:
		return weightWritten
	}
}

// isUnderUnsetComputedAttribute reports whether the path passes through a computed attribute that the configuration
// does not set.
func (p ProposedChange) isUnderUnsetComputedAttribute(path cty.Path) bool {
	for end := 1; end <= len(path); end++ {
		if compare.ValueAtPath(p.Config, path[:end]).IsNull() {
			fields := p.Schema.FieldsAlongPath(path[:end])
			endsAtField := len(fields) > len(p.Schema.FieldsAlongPath(path[:end-1]))
			return endsAtField && fields[len(fields)-1].Computed
		}
	}
	return false
}
