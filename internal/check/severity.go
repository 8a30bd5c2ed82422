package check

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/space"
	"github.com/tfwitness/tfwitness/internal/finding"
)

// Each excuse completes "This is a note because".
const (
	excuseNull      = "the module never compares that input with null"
	excuseShape     = "the length or shape of that input was made up"
	excuseValue     = "the value was made up"
	excuseLengths   = "one collection was given elements while another was left empty"
	excuseBare      = "each of these arguments is handed straight to the caller"
	excuseMissing   = "the argument is handed straight to the caller, who has not set it"
	excuseUncertain = "it depends on a value that only a real run can know"
	excuseHidden    = "the engine would stop at another fault first"
	excuseFollowOn  = "the inputs that cause it also cause another finding, which the engine meets first"
	excuseDormant   = "only a caller who sets that input sees the warning"
)

// weigh gives the severity of a fault whose inputs are as few as they can be.
func (s *search) weigh(f fault, t *trial) verdict {
	v := verdict{fault: f, object: s.target, cause: t.set, byDefault: len(t.set) == 0, severity: finding.Note}
	if f.kind == finding.DeprecatedInUse {
		v.kind = s.deprecationKind(f, t.set)
	}
	switch v.excuse = s.excuse(v, t); {
	case v.excuse != "":
	case f.stops() && s.failsByDefault(f, t.set):
		v.severity = finding.Error
	default:
		v.severity = finding.Warning
	}
	return v
}

func (s *search) deprecationKind(f fault, cause space.Set) finding.Kind {
	if len(cause) == 0 {
		return finding.DeprecatedInUse
	}
	if s.space.FedByOptIn(f.site, cause) {
		return finding.DeprecatedDormant
	}
	return finding.DeprecatedReachable
}

// excuse says why the caller is to blame, or why the fault is in doubt. It is "" if neither holds.
func (s *search) excuse(v verdict, t *trial) string {
	if v.kind == finding.DeprecatedDormant {
		return excuseDormant
	}
	for _, choice := range v.cause {
		switch {
		case choice.Source == space.Foreign && choice.Value.IsNull():
			return excuseNull
		case choice.Source == space.Foreign:
			return excuseShape
		case choice.Unheard() && v.kind != finding.Conflict && v.stops():
			return excuseValue
		}
	}
	switch {
	case v.uncertain || t.undecided:
		return excuseUncertain
	case v.kind == finding.Conflict && s.areBare(v) && (len(v.cause) > 0 || len(s.space.RequiredBy(v.site)) > 0):
		return excuseBare
	case v.kind == finding.MissingRequired && s.isLeftToCaller(v):
		return excuseMissing
	case s.needsInvention(v.fault, v.cause):
		return excuseValue
	case v.mayTurnOnLengths() && s.space.MismatchesLengths(v.site, v.at, v.cause):
		return excuseLengths
	}
	return ""
}

func (s *search) areBare(v verdict) bool {
	return len(v.involved) > 0 && !slices.ContainsFunc(v.involved, func(p party) bool { return !s.space.IsBare(p.site) })
}

// isLeftToCaller says whether the module hands a missing argument to a caller who has not set it.
func (s *search) isLeftToCaller(v verdict) bool {
	offered := false
	for _, party := range v.involved {
		if party.site != nil && !s.space.IsBare(party.site) {
			return false
		}
		offered = offered || party.site != nil && !party.set
	}
	return offered && (len(v.cause) == 0 || len(v.involved) > 1 || v.site.IsBlock())
}

// needsInvention says whether a fault goes away when what we made up is unknown instead.
func (s *search) needsInvention(f fault, cause space.Set) bool {
	// A null is never of our making unless it is a choice, and those are dealt with.
	// A rule among several arguments is about their presence, and providers waive it for unknowns.
	if f.isAboutNull() || !f.stops() || f.kind == finding.Conflict || len(f.involved) > 1 {
		return false
	}
	if f.site == nil {
		return f.kind == finding.InvalidValue && cause.Has(space.Invented)
	}
	vaguer, invented := s.space.WithoutInventions(f.site, f.at, cause)
	return invented && !s.reproduce(f, vaguer).has(f.faultKey)
}

// failsByDefault says whether a fault needs no particular input, not even of a required variable.
func (s *search) failsByDefault(f fault, cause space.Set) bool {
	if len(cause) > 0 {
		return false
	}
	// A module with required variables has no complete defaults: a null may be one more to fill in.
	if f.isAboutNull() && s.space.HasRequired() && s.space.CouldBeSet(f.site) {
		return false
	}
	for site := range s.target.AllSites() {
		for _, choice := range s.space.RequiredBy(site) {
			if choice.Source == space.Foreign || s.stopped() {
				continue
			}
			if t := s.reproduce(f, space.Set{choice}); t.sound() && !t.has(f.faultKey) {
				return false
			}
		}
	}
	return true
}
