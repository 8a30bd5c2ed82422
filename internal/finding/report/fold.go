package report

import (
	"fmt"
	"slices"
	"strings"
)

// sameCauseOpening starts the paragraph of a finding's detail that names its other places.
const sameCauseOpening = "\n\nThe same cause shows at "

// foldByCause makes one entry of all those that have the same FoldKey. The first stands for the others.
func foldByCause(entries []Entry) []Entry {
	var groups [][]Entry
	groupOf := map[string]int{}
	for _, e := range entries {
		at, known := groupOf[e.FoldKey]
		if !known || e.FoldKey == "" {
			at = len(groups)
			groupOf[e.FoldKey] = at
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], e)
	}
	var folded []Entry
	for _, places := range groups {
		folded = append(folded, Fold(places))
	}
	return folded
}

// Fold makes one entry of the places that one cause reaches. There must be at least one place.
func Fold(places []Entry) Entry {
	first := places[0]
	if len(places) > 1 {
		first.Also = slices.Clone(places[1:])
		first = first.WithDetail(func(detail string) string { return detail + first.sameCauseParagraph() })
	}
	return first
}

// Unfold is the reverse of Fold: it returns one entry for each place. Whatever accepts findings
// judges these, so that accepting one place does not hide another.
func (e Entry) Unfold() []Entry {
	paragraph := e.sameCauseParagraph()
	first := e.WithDetail(func(detail string) string { return strings.TrimSuffix(detail, paragraph) })
	if len(e.Also) > 0 {
		first.Also = []Entry{}
	}
	return append([]Entry{first}, e.Also...)
}

// WithDetail returns the entry with its detail edited, both for reports and for the terminal.
func (e Entry) WithDetail(edit func(detail string) string) Entry {
	e.Detail = edit(e.Detail)
	if e.OnTerminal != nil {
		onTerminal := *e.OnTerminal
		onTerminal.Detail = edit(onTerminal.Detail)
		e.OnTerminal = &onTerminal
	}
	return e
}

// placeName is the finding's address and path, such as "aws_vpc.main cidr_block".
func (e Entry) placeName() string { return strings.TrimSpace(e.Address + " " + e.Path) }

func (e Entry) sameCauseParagraph() string {
	var names []string
	for _, other := range e.Also {
		name := other.placeName()
		if name != e.placeName() && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	listed := strings.Join(names[:min(len(names), longList)], ", ")
	if len(names) > longList {
		listed += fmt.Sprintf(" and %d more", len(names)-longList)
	}
	return sameCauseOpening + listed + "."
}

// AddressesInDetail returns the addresses of the other places that a finding's detail names. A report
// of the first two releases has no other record of them. isCut is set if the detail leaves some out.
func AddressesInDetail(detail string) (addresses []string, isCut bool) {
	_, rest, found := strings.Cut(detail, sameCauseOpening)
	if !found {
		return nil, false
	}
	paragraph, _, _ := strings.Cut(rest, "\n")
	listed, _, isCut := strings.Cut(strings.TrimSuffix(paragraph, "."), " and ")
	for name := range strings.SplitSeq(listed, ", ") {
		address, _, _ := strings.Cut(name, " ")
		addresses = append(addresses, address)
	}
	return addresses, isCut
}
