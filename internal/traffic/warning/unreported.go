package warning

import (
	"cmp"
	"slices"
	"strings"
)

// DiagnosticsShownToUser is the joined text of the diagnostics that providers gave Terraform. An API warning that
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

// NotShownToUser returns the warnings that are not among the diagnostics that providers gave Terraform.
func NotShownToUser(warnings []Warning, diagnostics []string) []Warning {
	shown := JoinDiagnostics(diagnostics)
	return slices.DeleteFunc(slices.Clone(warnings), func(w Warning) bool { return shown.ContainsWarning(w.Text) })
}

// APIWarningOccurrence is one occurrence of an API warning, with what is known of the resource that it is about.
type APIWarningOccurrence struct {
	Text string
	// Addresses lists the resource instances that the warning may be about.
	Addresses []string
	// Blocks holds the addresses of the resources that the API warning may be about, without instance keys such as [0].
	// Terraform uses this form of address during validation, when instances are not known yet.
	Blocks []string
	// FromApply is true if the API sent the warning in response to a write request during an apply. Such a warning is
	// reported once for each resource that received it. In contrast, a warning that is seen during a plan or a later
	// read may be dropped as a duplicate.
	FromApply bool
	// Printed is true if the API warning was found in a line that the provider printed to its standard error, and false
	// if it was found in an HTTP response.
	Printed bool
}

// WithoutDuplicates removes duplicate API warnings, so that each warning text is reported once for each resource. Among
// duplicates, it prefers a warning that is tied to one resource over one that may be about several.
func WithoutDuplicates[Item any](items []Item, occurrenceOf func(Item) APIWarningOccurrence) []Item {
	items = slices.Clone(items)
	slices.SortStableFunc(items, func(a, b Item) int {
		return cmp.Compare(occurrenceOf(a).deduplicationSortOrder(), occurrenceOf(b).deduplicationSortOrder())
	})
	// reported maps the text of each warning that has been kept so far to the set of resource addresses that it is
	// reported for.
	reported := map[string]map[string]bool{}
	var inExchanges []string
	return slices.DeleteFunc(items, func(item Item) bool {
		s := occurrenceOf(item)
		// A warning that the provider printed to stderr is a duplicate if it is a prefix of a warning from an HTTP
		// response. A prefix is enough because Terraform's log truncates long lines of stderr.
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

func (s APIWarningOccurrence) deduplicationSortOrder() int {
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

// isAlreadyReported reports whether this occurrence of an API warning duplicates an earlier one. reportedAddresses
// holds the resources for which the same warning text has been reported. It is nil if the text has not been reported
// at all.
func (s APIWarningOccurrence) isAlreadyReported(reportedAddresses map[string]bool) bool {
	isReported := func(address string) bool { return reportedAddresses[address] }
	switch {
	case len(s.Addresses) == 0:
		return reportedAddresses != nil
	case s.FromApply:
		return !slices.ContainsFunc(s.Addresses, func(address string) bool { return !isReported(address) })
	default:
		return slices.ContainsFunc(s.Addresses, isReported)
	}
}
