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

// wildcardPattern matches an address, a path or a root module, and whatever lies within it. Only * is
// special, because addresses are full of brackets and dots. The nil pattern matches everything.
type wildcardPattern struct {
	text   string
	regexp *regexp.Regexp
}

// newWildcardPattern compiles a pattern. separators holds the characters that may follow a match: with ".[", the pattern
// "module.a" also matches "module.a.b" and "module.a[0]".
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
	return p.regexp.MatchString(text) || p.regexp.MatchString(addrs.WithoutKeys(text))
}

// textIfNoWildcard returns the pattern's text if it has no wildcard, and otherwise "".
func (p *wildcardPattern) textIfNoWildcard() string {
	if p == nil || strings.Contains(p.text, "*") {
		return ""
	}
	return p.text
}

const anyKind = "all"

// parseKinds turns names into kinds of finding. If one name is "all", it returns nil, which means every kind.
func parseKinds(names []string) ([]finding.Kind, error) {
	var kinds []finding.Kind
	for _, name := range names {
		if name == anyKind {
			return nil, nil
		}
		if !slices.Contains(finding.Kinds(), finding.Kind(name)) {
			return nil, unknownKindError(name)
		}
		kinds = append(kinds, finding.Kind(name))
	}
	return kinds, nil
}

func unknownKindError(name string) error {
	var names []string
	for _, kind := range finding.Kinds() {
		if levenshtein.Distance(strings.ToLower(name), string(kind), nil) < 3 {
			return fmt.Errorf("%q is not a kind of finding; did you mean %q?", name, kind)
		}
		names = append(names, string(kind))
	}
	return fmt.Errorf("%q is not a kind of finding (%s)", name, strings.Join(names, ", "))
}

// withEquivalentKinds adds the other kinds under which the same lost value is reported in later plans and applies.
// Accepting it as dropped then also accepts it as a perpetual-diff.
func withEquivalentKinds(kinds []finding.Kind) []finding.Kind {
	wide := slices.Clone(kinds)
	// Accepting drift accepts nothing else. A plan can show a lost value as drift, but a user who accepts drift
	// means changes that somebody else made.
	namesLostValue := func(kind finding.Kind) bool { return isLostValueKind(kind) && kind != finding.Drift }
	if slices.ContainsFunc(kinds, namesLostValue) {
		wide = append(wide, finding.NotApplied, finding.PerpetualDiff, finding.Drift)
	}
	// Only not-applied also accepts changed and dropped. Those two occur only when a value is first written, and
	// never both for one value.
	if slices.Contains(kinds, finding.NotApplied) {
		wide = append(wide, finding.Changed, finding.Dropped)
	}
	return wide
}

func isLostValueKind(kind finding.Kind) bool { return slices.Contains(finding.LostValueKinds(), kind) }

func isCheckCommandKind(kind finding.Kind) bool {
	return slices.Contains(finding.CheckCommandKinds(), kind)
}

func kindFilterAllows(kinds []finding.Kind, kind finding.Kind) bool {
	return kinds == nil || slices.Contains(kinds, kind)
}
