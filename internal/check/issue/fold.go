package issue

import (
	"slices"
	"strings"
)

// Fold makes one issue of all those that share a Cause and a severity. The issues must be sorted:
// the first of each group stands for it, and lists the others in Also.
func Fold(issues []Issue) []Issue {
	type group struct {
		cause    string
		severity int
	}
	var folded []Issue
	first := map[group]int{}
	for _, next := range issues {
		key := group{next.Cause, next.Severity.Rank()}
		at, seen := first[key]
		if !seen || next.Cause == "" {
			first[key] = len(folded)
			folded = append(folded, next)
		} else if place := next.Place(); place != folded[at].Place() && !slices.Contains(folded[at].Also, place) {
			folded[at].Also = append(folded[at].Also, place)
		}
	}
	return folded
}

// Place returns the issue's address and path, such as "aws_vpc.main cidr_block".
func (i Issue) Place() string { return strings.TrimSpace(i.Object.Address + " " + i.Path) }
