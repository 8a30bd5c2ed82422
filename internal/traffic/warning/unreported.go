package warning

import (
	"cmp"
	"slices"
	"strings"
)

// DiagnosticsShownToUser is the joined text of the diagnostics that providers gave the engine. An API warning that
// occurs in it has already reached the user.
type DiagnosticsShownToUser string

// JoinDiagnostics joins the texts of providers' diagnostics, so that API warnings can be looked up in them.
func JoinDiagnostics(diagnostics []string) DiagnosticsShownToUser {
	return DiagnosticsShownToUser(collapseSpace(strings.Join(diagnostics, "\x00")))
}

// ContainsWarning reports whether a provider's diagnostic contains the text of an API warning, ignoring differences in
// white space.
func (s DiagnosticsShownToUser) ContainsWarning(text string) bool {
	return strings.Contains(string(s), collapseSpace(text))
}

func collapseSpace(text string) string { return strings.Join(strings.Fields(text), " ") }

// NotShownToUser returns the warnings that are not among the diagnostics that providers gave the engine.
func NotShownToUser(warnings []Warning, diagnostics []string) []Warning {
	shown := JoinDiagnostics(diagnostics)
	return slices.DeleteFunc(slices.Clone(warnings), func(w Warning) bool { return shown.ContainsWarning(w.Text) })
}

// Occurrence is one occurrence of an API warning, with what is known of the resource that it is about.
type Occurrence struct {
	Text string
	// Addresses lists the resource instances that the warning may be about.
	Addresses []string
	// Blocks holds the same addresses without instance keys, which is how the engine names resources during
	// validation.
	Blocks []string
	// FromApply is set if the warning answered a write during an apply. Such a warning counts separately for each
	// resource. Any other may be the same warning again, seen during the plan or a later read.
	FromApply bool
	// Printed is set if the warning comes from a line that the provider printed, and not from an HTTP response.
	Printed bool
}

// WithoutDuplicates removes duplicate API warnings, so that each text is reported once for each resource. Among duplicates
// it keeps the one whose resource is known most exactly.
func WithoutDuplicates[Item any](items []Item, sightingOf func(Item) Occurrence) []Item {
	items = slices.Clone(items)
	slices.SortStableFunc(items, func(a, b Item) int {
		return cmp.Compare(sightingOf(a).resourceUncertaintyRank(), sightingOf(b).resourceUncertaintyRank())
	})
	// reported holds, for each warning text that has been kept, the addresses that it was kept for.
	reported := map[string]map[string]bool{}
	var inExchanges []string
	return slices.DeleteFunc(items, func(item Item) bool {
		s := sightingOf(item)
		// A printed warning is compared by its start, because the engine's log holds only the start of a long
		// printed line.
		isInExchange := s.Printed && slices.ContainsFunc(inExchanges, func(text string) bool { return strings.HasPrefix(text, s.Text) })
		if isInExchange || s.isAlreadyReported(reported[s.Text]) {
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

func (s Occurrence) resourceUncertaintyRank() int {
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

// isAlreadyReported reports whether this occurrence of a warning adds nothing new. reported holds the addresses for which
// the same text has been reported, and is nil if it has not been.
func (s Occurrence) isAlreadyReported(reported map[string]bool) bool {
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
