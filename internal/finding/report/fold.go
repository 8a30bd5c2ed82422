package report

import (
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
)

// sameCauseOpening starts the paragraph, at the end of a finding's detail, that lists the other resources and
// arguments with the same cause.
const sameCauseOpening = "\n\nThe same cause shows at "

// mergeFindingsByCause merges each set of findings that have the same cause into a single entry. Findings have the same
// cause if their FoldKey fields are equal and not empty.
func mergeFindingsByCause(entries []ReportedFinding) []ReportedFinding {
	var folded []ReportedFinding
	for _, places := range groupFindingsByKey(entries, func(e ReportedFinding) string { return e.FoldKey }) {
		folded = append(folded, MergeSameCauseFindings(places))
	}
	return folded
}

// groupFindingsByKey puts the entries with the same key together, and keeps their order. An entry whose key is
// empty gets a group of its own.
func groupFindingsByKey(entries []ReportedFinding, keyOf func(ReportedFinding) string) (groups [][]ReportedFinding) {
	index := map[string]int{}
	for _, e := range entries {
		key := keyOf(e)
		if at, known := index[key]; known && key != "" {
			groups[at] = append(groups[at], e)
		} else {
			index[key] = len(groups)
			groups = append(groups, []ReportedFinding{e})
		}
	}
	return groups
}

// MergeSameCauseFindings merges findings that have the same cause into a single entry. The entry is the first finding,
// with the other findings stored in its Also field and listed at the end of its detail text. The slice must
// not be empty.
func MergeSameCauseFindings(findings []ReportedFinding) ReportedFinding {
	first := findings[0]
	if len(findings) > 1 {
		first.Also = slices.Clone(findings[1:])
		first = first.WithEditedDetailText(func(detail string) string { return detail + first.paragraphListingMergedFindings() })
	}
	return first
}

// SplitMergedFindings undoes MergeSameCauseFindings: it returns the individual findings that were merged into e. The
// user's suppression rules are matched against the individual findings, so that suppressing one does not hide the rest.
func (e ReportedFinding) SplitMergedFindings() []ReportedFinding {
	paragraph := e.paragraphListingMergedFindings()
	first := e.WithEditedDetailText(func(detail string) string { return strings.TrimSuffix(detail, paragraph) })
	if len(e.Also) > 0 {
		first.Also = []ReportedFinding{}
	}
	return append([]ReportedFinding{first}, e.Also...)
}

// WithEditedDetailText returns a copy of the finding in which edit has been applied to the detail text. A finding can have
// a second detail text for the terminal, and edit is applied to that one too.
func (e ReportedFinding) WithEditedDetailText(edit func(detail string) string) ReportedFinding {
	e.Detail = edit(e.Detail)
	if e.OnTerminal != nil {
		onTerminal := *e.OnTerminal
		onTerminal.Detail = edit(onTerminal.Detail)
		e.OnTerminal = &onTerminal
	}
	return e
}

// addressAndPath returns the finding's address and path, such as "aws_vpc.main cidr_block".
func (e ReportedFinding) addressAndPath() string { return strings.TrimSpace(e.Address + " " + e.Path) }

func (e ReportedFinding) paragraphListingMergedFindings() string {
	var names []string
	for _, other := range e.Also {
		name := other.addressAndPath()
		if name != e.addressAndPath() && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return sameCauseOpening + phrase.JoinFirstFewAndCountRest(names, longList) + "."
}

// ParseAddressesOfMergedFindings returns the resource addresses that a finding's detail text lists after the words "The
// same cause shows at". In reports from the first two releases of tfwitness, that text is the only record of which
// findings were merged. isTruncated is set if the list ends in "and N more".
func ParseAddressesOfMergedFindings(detailText string) (addresses []string, isTruncated bool) {
	_, rest, found := strings.Cut(detailText, sameCauseOpening)
	if !found {
		return nil, false
	}
	paragraph, _, _ := strings.Cut(rest, "\n")
	listed, _, isTruncated := strings.Cut(strings.TrimSuffix(paragraph, "."), " and ")
	for name := range strings.SplitSeq(listed, ", ") {
		address, _, _ := strings.Cut(name, " ")
		addresses = append(addresses, address)
	}
	return addresses, isTruncated
}
