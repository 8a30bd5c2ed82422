package warning

import (
	"cmp"
	"slices"
	"strings"
)

// Shown is the text of the diagnostics that providers gave the engine.
type Shown string

// ShownIn joins diagnostics.
func ShownIn(diagnostics []string) Shown { return Shown(flatten(strings.Join(diagnostics, "\x00"))) }

// Has reports whether a provider passed a warning on, however it wrapped the lines.
func (s Shown) Has(text string) bool { return strings.Contains(string(s), flatten(text)) }

func flatten(text string) string { return strings.Join(strings.Fields(text), " ") }

// Unreported returns the warnings that are not among the diagnostics that providers gave the engine.
func Unreported(warnings []Warning, diagnostics []string) []Warning {
	shown := ShownIn(diagnostics)
	return slices.DeleteFunc(slices.Clone(warnings), func(w Warning) bool { return shown.Has(w.Text) })
}

// Sighting is one appearance of a warning, with what is known of the resource that it is about.
type Sighting struct {
	Text string
	// Addresses are the resource instances that it may be about.
	Addresses []string
	// Blocks are their addresses without instance keys, as the engine names them while it validates.
	Blocks []string
	// FromApply is set for the answer to a write during an apply. Each of those is a warning of its
	// own, whereas any other sighting may be the same warning, seen earlier or read again.
	FromApply bool
	// Printed is set when it comes from a line that the provider printed, and not from an exchange.
	Printed bool
}

// Distinct returns the items that are worth a finding: each warning once for each resource. The
// best-known come first, and the vaguer sightings of the same text yield to them.
func Distinct[Item any](items []Item, sightingOf func(Item) Sighting) []Item {
	items = slices.Clone(items)
	slices.SortStableFunc(items, func(a, b Item) int { return cmp.Compare(sightingOf(a).vagueness(), sightingOf(b).vagueness()) })
	// reported holds, for each text, the addresses that it was reported for.
	reported := map[string]map[string]bool{}
	var inExchanges []string
	return slices.DeleteFunc(items, func(item Item) bool {
		s := sightingOf(item)
		// The engine's log has only the start of a long line that was printed.
		isInExchange := s.Printed && slices.ContainsFunc(inExchanges, func(text string) bool { return strings.HasPrefix(text, s.Text) })
		if isInExchange || s.isRepeat(reported[s.Text]) {
			return true
		}
		if reported[s.Text] == nil {
			reported[s.Text] = map[string]bool{}
			if !s.Printed {
				inExchanges = append(inExchanges, s.Text)
			}
		}
		for _, address := range slices.Concat(s.Addresses, s.Blocks) {
			reported[s.Text][address] = true
		}
		return false
	})
}

func (s Sighting) vagueness() int {
	const printed = 4
	rank := 3
	switch {
	case len(s.Addresses) == 1 && s.FromApply:
		rank = 0
	case len(s.Addresses) == 1:
		rank = 1
	case len(s.Addresses) > 1:
		rank = 2
	}
	if s.Printed {
		return printed + rank
	}
	return rank
}

// isRepeat takes the addresses that the same text was reported for, or nil if it was not reported.
func (s Sighting) isRepeat(reported map[string]bool) bool {
	isReported := func(address string) bool { return reported[address] }
	switch {
	case len(s.Addresses) == 0:
		return reported != nil
	case s.FromApply:
		return !slices.ContainsFunc(s.Addresses, func(address string) bool { return !isReported(address) })
	default:
		return slices.ContainsFunc(s.Addresses, isReported)
	}
}
