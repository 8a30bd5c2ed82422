package issue

import (
	"cmp"
	"strconv"
	"strings"
)

// ExpandToOneIssuePerLocation returns a separate issue for each faulty argument, so that the user can suppress each one
// separately. An incoming issue may stand for the same mistake in several arguments. The issues that are split from it
// all get the same Cause field, which is the key by which a report groups them together again.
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

// ResourceAddressAndArgumentPath returns the resource's address and the argument's path, such as
// "aws_vpc.main cidr_block".
func (i Issue) ResourceAddressAndArgumentPath() string {
	return strings.TrimSpace(i.Object.Address + " " + i.Path)
}
