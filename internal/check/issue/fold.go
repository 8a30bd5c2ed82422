package issue

import (
	"strconv"
	"strings"
)

// Unmerge returns the issues with their repeats listed after them, so that each place can be accepted
// on its own. Every issue that it returns has a Cause, which its repeats share.
func Unmerge(issues []Issue) []Issue {
	var places []Issue
	for i, found := range issues {
		if found.Cause == "" {
			found.Cause = "issue " + strconv.Itoa(i) + " alone"
		}
		places = append(places, found)
		for _, repeat := range found.Repeats {
			repeat.Cause = found.Cause
			repeat.Severity = found.Severity
			repeat.NoteReason = found.NoteReason
			places = append(places, repeat)
		}
	}
	return places
}

// FoldKey is the same for the issues that are reported as one finding: those with one cause and one severity.
func (i Issue) FoldKey() string { return string(i.Severity) + " " + i.Cause }

// Place returns the issue's address and path, such as "aws_vpc.main cidr_block".
func (i Issue) Place() string { return strings.TrimSpace(i.Object.Address + " " + i.Path) }
