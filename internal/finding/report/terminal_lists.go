package report

import (
	"fmt"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
)

// errorAndWarningCountLine returns a line such as "Found 2 errors, 1 warning." It returns "" in these cases:
//   - The report has fewer than two errors and warnings in total.
//   - The report lists the root causes of a plan's changes.
//   - The report was merged or comes from `tfwitness check`, so its final summary line already gives the count.
func (t TerminalPrinter) errorAndWarningCountLine(r *Report) string {
	grave, _ := separateNotesFromErrorsAndWarnings(r.Findings)
	if len(grave) < 2 || r.merged || r.Causes != nil || grave[0].Inputs != nil {
		return ""
	}
	summary := "Found " + r.FormatFindingCountsBySeverity()
	if distinct := len(groupBySourceLine(grave)); distinct < len(grave) {
		summary += ". Those with the same fault are shown together, which leaves " + phrase.CountWithNoun(distinct, "fault")
	}
	return t.colorize(bold, summary+".") + "\n"
}

// listRemainingFindingsOnePerLine lists the faults that were too many to print in full, one on each line.
func (t TerminalPrinter) listRemainingFindingsOnePerLine(r *Report, rest []findingsFromSameSourceLine) string {
	if len(rest) == 0 {
		return ""
	}
	lines := []string{t.colorize(bold, phrase.CountWithNoun(len(rest), "more fault")+" (--notes prints them in full):")}
	for _, f := range rest {
		lines = append(lines, "  "+escapeToSingleLine(severityHeading(f[0].Severity)+": "+f.summaryLine(r)))
	}
	return strings.Join(lines, "\n") + "\n"
}

// summaryLine describes a group of findings from the same source line in one line of text. The text ends with the file
// and line that the user can edit to fix the problem.
func (f findingsFromSameSourceLine) summaryLine(r *Report) string {
	e := f[0]
	text := r.findingSummaryWithAddress(e)
	if len(f) > 1 {
		text += fmt.Sprintf(", and the same in %s", phrase.CountWithNoun(len(f)-1, "more place"))
	}
	if len(e.Related) > 0 {
		text += " (see " + phrase.JoinFirstFewAndCountRest(e.Related, 2) + ")"
	}
	if e.Replaces {
		text += "; REPLACES the resource"
	}
	if e.Input != nil {
		text += "  " + fileAndLine(e.Input.File, e.Input.Line)
	} else if e.File != "" {
		text += "  " + fileAndLine(e.File, e.Line)
	}
	return text
}

func (t TerminalPrinter) formatNoteSeverityFindings(r *Report, notes []ReportedFinding) string {
	groups := groupBy(notes, func(e ReportedFinding) (string, string) {
		if e.resourceAddressOrPossibleAddresses() == "" {
			return string(e.Kind), r.prefixWithRootModule(e.Root, e.Summary)
		}
		return string(e.Kind), r.prefixWithRootModule(e.Root, strings.TrimSuffix(e.resourceAddressOrPossibleAddresses()+" "+e.Subject(), " "))
	})
	return t.formatGroupedList(phrase.CountWithNoun(len(notes), "note")+" (--notes prints them in full):", keyFirst, groups)
}

// These are the two formats for a line in a grouped list. One prints the group's label, such as a reason, before the
// group's items, and the other prints it after them.
const (
	keyFirst   = "%[1]s: %[2]s"
	itemsFirst = "%[2]s: %[1]s"
)

func (t TerminalPrinter) formatGroupedList(heading, lineFormat string, groups []itemsSharingKey) string {
	if len(groups) == 0 {
		return ""
	}
	limit := t.maxListItems(shortList)
	lines := []string{t.colorize(bold, heading)}
	for i, g := range groups {
		if i/2 >= limit {
			lines = append(lines, fmt.Sprintf("  and %d more (--notes prints them all)", len(groups)-i))
			break
		}
		lines = append(lines, "  "+escapeToSingleLine(fmt.Sprintf(lineFormat, strings.TrimRight(g.key, ". \n"), phrase.JoinFirstFewAndCountRest(g.items, limit))))
	}
	return strings.Join(lines, "\n") + "\n"
}
