package accept

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
)

// wildcardPattern matches a resource address, an attribute path or a root module's path, and anything nested below it.
// For example, "module.a" also matches "module.a.aws_vpc.main". The only special character is *, because addresses are
// full of brackets and dots. A nil pattern matches everything.
type wildcardPattern struct {
	text   string
	regexp *regexp.Regexp
}

// newWildcardPattern compiles a pattern. separators holds the characters that may follow a match: with ".[", the
// pattern "module.a" also matches "module.a.b" and "module.a[0]".
func newWildcardPattern(text, separators string) *wildcardPattern {
	parts := strings.Split(text, "*")
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(strings.ToValidUTF8(part, ""))
	}
	return &wildcardPattern{text, regexp.MustCompile(`(?s)^` + strings.Join(parts, ".*") + `($|[` + regexp.QuoteMeta(separators) + `])`)}
}

// matches reports whether text matches the pattern, as it is or without its instance keys. So "module.a.b" also
// matches "module.a[0].b".
func (p *wildcardPattern) matches(text string) bool {
	if p == nil || text == "" {
		return p == nil
	}
	return p.regexp.MatchString(text) || p.regexp.MatchString(addrs.WithoutIndexesAndKeys(text))
}

// textIfNoWildcard returns the pattern's text if it has no wildcard, and otherwise "".
func (p *wildcardPattern) textIfNoWildcard() string {
	if p == nil || strings.Contains(p.text, "*") {
		return ""
	}
	return p.text
}

const anyKind = "all"

// parseFindingKinds turns names into kinds of finding. If one name is "all", it returns nil, which means every kind.
func parseFindingKinds(names []string) ([]finding.Kind, error) {
	var kinds []finding.Kind
	for _, name := range names {
		if name == anyKind {
			return nil, nil
		}
		if !slices.Contains(finding.Kinds(), finding.Kind(name)) {
			return nil, unknownFindingKindError(name)
		}
		kinds = append(kinds, finding.Kind(name))
	}
	return kinds, nil
}

func unknownFindingKindError(name string) error {
	var names []string
	for _, kind := range finding.Kinds() {
		if levenshtein.Distance(strings.ToLower(name), string(kind), nil) < 3 {
			return fmt.Errorf("%q is not a kind of finding; did you mean %q?", name, kind)
		}
		names = append(names, string(kind))
	}
	return fmt.Errorf("%q is not a kind of finding (%s)", name, strings.Join(names, ", "))
}

// addEquivalentFindingKinds returns the given kinds of finding, plus the kinds under which later plans and applies
// report the same problem. For example, a value that was not stored is first reported as "dropped" and then as
// "perpetual-diff", so a user who accepts the first kind also accepts the second.
func addEquivalentFindingKinds(kinds []finding.Kind) []finding.Kind {
	wide := slices.Clone(kinds)
	// Accepting the kind "drift" must not also accept the kinds that mean that a configured value was not stored. A
	// user who accepts drift means only changes that somebody made outside Terraform.
	namesLostValue := func(kind finding.Kind) bool { return kindMeansValueDidNotTakeEffect(kind) && kind != finding.Drift }
	if slices.ContainsFunc(kinds, namesLostValue) {
		wide = append(wide, finding.NotApplied, finding.PerpetualDiff, finding.Drift)
	}
	// A value that an update reports as "not-applied" was reported as either "changed" or "dropped" when it was first
	// written. So a user who accepts "not-applied" accepts those two kinds as well. Accepting "changed" does not accept
	// "dropped", or the reverse, because one value never gets both kinds.
	if slices.Contains(kinds, finding.NotApplied) {
		wide = append(wide, finding.Changed, finding.Dropped)
	}
	return wide
}

func kindMeansValueDidNotTakeEffect(kind finding.Kind) bool {
	return slices.Contains(finding.KindsMeaningValueDidNotTakeEffect(), kind)
}

func isKindReportedByCheckCommand(kind finding.Kind) bool {
	return slices.Contains(finding.KindsReportedByCheckCommand(), kind)
}

func kindFilterAllows(allowedKinds []finding.Kind, kind finding.Kind) bool {
	return allowedKinds == nil || slices.Contains(allowedKinds, kind)
}
