package report

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
)

// minValuesForTable is how many values one resource must have lost for a report to show them in one table.
const minValuesForTable = 3

// acceptanceTestFile is the file to which terraform-plugin-testing writes the configuration of every test. The same address
// in that file may therefore stand for the resources of different tests.
const acceptanceTestFile = "terraform_plugin_test.tf"

// reportEntry is what the terminal and the Markdown report print under one heading. It is either one fault, or all the
// values that one resource has lost. Each element stands for one fault, in all the instances that have it.
type reportEntry []findingsFromSameSourceLine

// groupIntoEntries groups errors and warnings into the entries of a report, and keeps their order.
func groupIntoEntries(findings []ReportedFinding) (entries []reportEntry) {
	faults := groupBySourceLine(findings)
	counts := map[string]int{}
	for _, fault := range faults {
		counts[fault.valueTableKey()]++
	}
	positions := map[string]int{}
	for _, fault := range faults {
		key := fault.valueTableKey()
		if position, isStarted := positions[key]; isStarted {
			entries[position] = append(entries[position], fault)
			continue
		}
		if key != "" && counts[key] >= minValuesForTable {
			positions[key] = len(entries)
		}
		entries = append(entries, reportEntry{fault})
	}
	return entries
}

// valueTableKey returns a key that is equal for lost values of the same resource instances. It is empty for a fault that
// does not belong in a table of values.
func (f findingsFromSameSourceLine) valueTableKey() string {
	first := f[0]
	if first.Address == "" || first.Path == "" || first.Probe != nil || len(first.Trail) == 0 || !slices.Contains(finding.KindsMeaningValueDidNotTakeEffect(), first.Kind) {
		return ""
	}
	if first.File == acceptanceTestFile {
		return ""
	}
	return first.Root + "\x00" + strings.Join(f.sortedAddresses(), "\x00")
}

func (f findingsFromSameSourceLine) sortedAddresses() []string {
	addresses := make([]string, len(f))
	for i, e := range f {
		addresses[i] = e.Address
	}
	return slices.Compact(slices.Sorted(slices.Values(addresses)))
}

// valueTable is the content of an entry for a resource that has lost several values. Its text is not escaped.
type valueTable struct {
	// heading stands for all the findings. It has their highest severity, a summary that counts them, and the resource.
	heading ReportedFinding
	// otherInstances is a sentence that names the further instances with the same faults, or "".
	otherInstances string
	// rows holds the titles of the columns, and then one row for each value.
	rows [][]string
	// explanations holds each distinct explanation once, and nextSteps each distinct advice.
	explanations, nextSteps []string
}

// stagesInTable lists the stages of a value that a table can have a column for, in the order of the columns.
var stagesInTable = []string{"written", "planned", "sent", "answered", "stored", "found"}

func (entry reportEntry) asValueTable(maxNamed int) valueTable {
	table := valueTable{heading: entry[0][0]}
	var rows []ReportedFinding
	for _, fault := range entry {
		// Take each value from the same instance, so that the rows belong together.
		sameInstance := slices.IndexFunc(fault, func(e ReportedFinding) bool { return e.Address == table.heading.Address })
		rows = append(rows, fault[sameInstance])
		for _, e := range fault {
			if e.Address == table.heading.Address && e.Subject() != fault[sameInstance].Subject() {
				rows = append(rows, e)
			}
		}
	}
	for _, e := range rows {
		if e.Severity.Rank() > table.heading.Severity.Rank() {
			table.heading.Severity = e.Severity
		}
		table.heading.Replaces = table.heading.Replaces || e.Replaces
	}
	table.heading.Summary = phrase.CountWithNoun(len(rows), "value") + " of this resource did not end up as written"
	table.heading.Input, table.heading.Line = nil, 0
	if snippet := table.heading.Snippet; snippet != nil {
		table.heading.Snippet = &finding.Snippet{Context: snippet.Context}
	}
	if others := slices.DeleteFunc(entry[0].sortedAddresses(), func(address string) bool { return address == table.heading.Address }); len(others) > 0 {
		table.otherInstances = fmt.Sprintf("The same faults are in %s: %s.", phrase.CountWithNoun(len(others), "more instance"), phrase.JoinFirstFewAndCountRest(others, maxNamed))
	}
	table.rows = rowsOfValueTable(rows, table.heading.File)
	table.explanations = distinctTextsWithSubjects(rows, func(e ReportedFinding) string { return strings.Join(strings.Fields(e.Detail), " ") })
	table.nextSteps = distinctTextsWithSubjects(rows, func(e ReportedFinding) string { return e.NextStep })
	return table
}

func rowsOfValueTable(findings []ReportedFinding, fileOfResource string) [][]string {
	rows := [][]string{slices.Concat([]string{"argument", "line"}, stagesInTable, []string{"lost by"})}
	for _, e := range findings {
		line := finding.SourceLine{File: e.File, Line: e.Line}
		if e.Member != "" && e.Input != nil {
			line = *e.Input
		}
		row := []string{e.Subject(), strings.TrimPrefix(fileAndLine(line.File, line.Line), fileOfResource+":")}
		for _, name := range stagesInTable {
			value := ""
			if stage := slices.IndexFunc(e.Trail, func(stage finding.AttributeValueAtApplyStage) bool { return stage.Name == name }); stage >= 0 {
				value = phrase.Shorten(e.Trail[stage].Value, maxColumn)
			}
			row = append(row, value)
		}
		rows = append(rows, append(row, string(e.LostBy)))
	}
	// Leave out the columns that are empty in every row.
	for column := len(rows[0]) - 1; column > 0; column-- {
		if !slices.ContainsFunc(rows[1:], func(row []string) bool { return row[column] != "" }) {
			for i := range rows {
				rows[i] = slices.Delete(rows[i], column, column+1)
			}
		}
	}
	return rows
}

// distinctTextsWithSubjects returns each distinct text of the findings once. If the findings do not all have the same text,
// each text starts with the arguments that it is about.
func distinctTextsWithSubjects(findings []ReportedFinding, textOf func(ReportedFinding) string) (texts []string) {
	groups := groupBy(findings, func(e ReportedFinding) (string, string) { return textOf(e), e.Subject() })
	for _, group := range groups {
		switch {
		case group.key == "":
		case len(groups) == 1:
			texts = append(texts, group.key)
		default:
			texts = append(texts, "For "+phrase.JoinFirstFewAndCountRest(group.items, longList)+": "+group.key)
		}
	}
	return texts
}

// formatValueTable returns the entry for a resource that has lost several values, as it is printed on a terminal.
func (t TerminalPrinter) formatValueTable(r *Report, entry reportEntry) string {
	table := entry.asValueTable(t.maxListItems(shortList))
	widths := make([]int, len(table.rows[0]))
	for _, row := range table.rows {
		for column := range row {
			row[column] = escapeToSingleLine(row[column])
			widths[column] = max(widths[column], utf8.RuneCountInString(row[column]))
		}
	}
	var lines []string
	for _, row := range table.rows {
		var line strings.Builder
		for column, cell := range row {
			fmt.Fprintf(&line, "  %-*s", widths[column], cell)
		}
		lines = append(lines, strings.TrimRight(line.String(), " "))
	}
	lines[0] = t.colorize(faint, lines[0])
	paragraphs := []string{formatFindingSourceLocation(r, table.heading), t.wrapToWidth(escapeToSingleLine(table.otherInstances)), strings.Join(lines, "\n")}
	for _, text := range table.explanations {
		paragraphs = append(paragraphs, t.wrapToWidth(escapeToSingleLine(text)))
	}
	if table.heading.Replaces {
		paragraphs = append(paragraphs, t.colorize(bold+";"+red, replacesWarning))
	}
	if table.heading.Help != "" {
		paragraphs = append(paragraphs, t.colorize(faint, "See "+escapeToSingleLine(table.heading.Help)))
	}
	for _, text := range table.nextSteps {
		paragraphs = append(paragraphs, t.wrapToWidth(escapeToSingleLine(text)))
	}
	return t.diagnosticBox(table.heading.Severity, table.heading.Summary, paragraphs)
}

// markdownForValueTable returns the entry for a resource that has lost several values, as Markdown.
func markdownForValueTable(r *Report, entry reportEntry) string {
	table := entry.asValueTable(shortList)
	lines := []string{"| " + strings.Join(table.rows[0], " | ") + " |", strings.Repeat("|---", len(table.rows[0])) + "|"}
	for _, row := range table.rows[1:] {
		for column := range row {
			row[column] = markdownTableCell(row[column])
		}
		lines = append(lines, "| "+strings.Join(row, " | ")+" |")
	}
	paragraphs := append(markdownHeadingOfFinding(r, table.heading, table.otherInstances), strings.Join(lines, "\n"))
	for _, text := range slices.Concat(table.explanations, table.nextSteps) {
		paragraphs = append(paragraphs, escapeMarkdownProse(phrase.Shorten(text, maxSpan)))
	}
	return joinParagraphs(paragraphs)
}
