package issue

import (
	"cmp"
	"strconv"
	"strings"
)

// ExpandToOneIssuePerLocation undoes MergeIssuesWithSameMistake. It lists each issue followed by the issues that were merged
// into it, so that the user can suppress each location separately. Issues that had been merged get the same non-empty
// Cause, so that a report still groups them.
func ExpandToOneIssuePerLocation(issues []Issue) []Issue {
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
			repeat.Omitted = cmp.Or(repeat.Omitted, found.Omitted)
			places = append(places, repeat)
		}
	}
	return places
}

// ReportGroupingKey returns the key by which a report groups issues into one finding. Issues with the same cause and
// severity have the same key.
func (i Issue) ReportGroupingKey() string { return string(i.Severity) + " " + i.Cause }

// ResourceAddressAndArgumentPath returns the resource's address and the argument's path, such as "aws_vpc.main cidr_block".
func (i Issue) ResourceAddressAndArgumentPath() string {
	return strings.TrimSpace(i.Object.Address + " " + i.Path)
}
