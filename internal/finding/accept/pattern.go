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

// pattern matches an address, a path or a root module, and whatever lies within it. Only * is
// special, because addresses are full of brackets and dots. The nil pattern matches everything.
type pattern struct {
	text   string
	regexp *regexp.Regexp
}

// newPattern takes the characters that may start something within a match.
func newPattern(text, within string) *pattern {
	parts := strings.Split(text, "*")
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(strings.ToValidUTF8(part, ""))
	}
	return &pattern{text, regexp.MustCompile(`(?s)^` + strings.Join(parts, ".*") + `($|[` + regexp.QuoteMeta(within) + `])`)}
}

// matches lets a pattern without keys stand for every instance.
func (p *pattern) matches(text string) bool {
	return p == nil || (text != "" && (p.regexp.MatchString(text) || p.regexp.MatchString(addrs.WithoutKeys(text))))
}

// literal returns the pattern's text if it has no wildcard, and otherwise "".
func (p *pattern) literal() string {
	if p == nil || strings.Contains(p.text, "*") {
		return ""
	}
	return p.text
}

const anyKind = "all"

// parseKinds returns nil for every kind.
func parseKinds(names []string) ([]finding.Kind, error) {
	var kinds []finding.Kind
	for _, name := range names {
		if name == anyKind {
			return nil, nil
		}
		if !slices.Contains(finding.Kinds(), finding.Kind(name)) {
			return nil, unknownKind(name)
		}
		kinds = append(kinds, finding.Kind(name))
	}
	return kinds, nil
}

func unknownKind(name string) error {
	var names []string
	for _, kind := range finding.Kinds() {
		if levenshtein.Distance(strings.ToLower(name), string(kind), nil) < 3 {
			return fmt.Errorf("%q is not a kind of finding; did you mean %q?", name, kind)
		}
		names = append(names, string(kind))
	}
	return fmt.Errorf("%q is not a kind of finding (%s)", name, strings.Join(names, ", "))
}

// widen adds the other kinds that a lost value can have, as it comes back in later plans and applies.
func widen(kinds []finding.Kind) []finding.Kind {
	wide := slices.Clone(kinds)
	// A plan can show a lost value as drift, but whoever accepts drift means what someone else has changed.
	namesLostValue := func(kind finding.Kind) bool { return isValueKind(kind) && kind != finding.Drift }
	if slices.ContainsFunc(kinds, namesLostValue) {
		wide = append(wide, finding.NotApplied, finding.PerpetualDiff, finding.Drift)
	}
	// A value is changed or dropped only when it is first written, and never both.
	if slices.Contains(kinds, finding.NotApplied) {
		wide = append(wide, finding.Changed, finding.Dropped)
	}
	return wide
}

func isValueKind(kind finding.Kind) bool { return slices.Contains(finding.ValueKinds(), kind) }

func isCheckKind(kind finding.Kind) bool { return slices.Contains(finding.CheckKinds(), kind) }

func hasKind(kinds []finding.Kind, kind finding.Kind) bool {
	return kinds == nil || slices.Contains(kinds, kind)
}
