package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mitchellh/go-wordwrap"

	"github.com/tfwitness/tfwitness/internal/finding"
)

// TerminalPrinter prints a report on a terminal, in the style of Terraform's own diagnostics.
type TerminalPrinter struct {
	Color bool
	// Width is the column at which sentences are wrapped. With 0 they are not wrapped.
	Width int
	// Full turns off the shortening of long output. Every finding, including those with the severity "note", is then
	// printed in full, and every list is complete.
	Full bool
}

const (
	bold   = "1"
	faint  = "2"
	red    = "31"
	yellow = "33"
	cyan   = "36"

	// maxColumn limits the padding of the value column in the table that shows a value as written, planned, sent and
	// stored. Without the limit, one long value would push the next column off the screen in every row.
	maxColumn = 40
	// maxBoxes is the greatest number of problems that are printed in full, each in a box like Terraform's diagnostics.
	// Every further problem is summarised in one line.
	maxBoxes = 20
)

// severityColors holds the colours that Terraform gives errors and warnings. A note is cyan.
var severityColors = map[finding.Severity]string{finding.Error: red, finding.Warning: yellow}

// Print writes the report to w: the findings, the list of what could not be verified, and a final summary line.
func (t TerminalPrinter) Print(w io.Writer, r *Report) error {
	findings := revealValuesAllowedOnTerminal(r.Findings)
	untold, severities := r.separateFindingsExplainedByCauses(findings)
	grave, notes := separateNotesFromErrorsAndWarnings(untold)
	if t.Full {
		grave, notes = findings, nil
	}
	sections := t.formatPlanChangeCauses(r, severities)
	all := groupIntoEntries(grave)
	whole := all[:min(len(all), t.maxListItems(maxBoxes))]
	for _, entry := range whole {
		if len(entry) > 1 {
			sections = append(sections, t.formatValueTable(r, entry))
			continue
		}
		f := entry[0]
		e := f[0]
		body := slices.Insert(
			t.explanationParagraphs(e),
			0,
			formatFindingSourceLocation(r, e),
			t.wrapToWidth(escapeToSingleLine(f.sentenceNamingOtherResources(t.maxListItems(shortList)))),
		)
		sections = append(sections, t.diagnosticBox(e.Severity, escapeToSingleLine(e.Summary), body))
	}
	sections = append(sections,
		t.listRemainingFindingsOnePerLine(r, slices.Concat(all[len(whole):]...)),
		t.formatNoteSeverityFindings(r, notes),
		t.formatGroupedList("Not verified:", itemsFirst, r.groupUnverifiedItemsByReason()),
		TerminalPrinter{Color: t.Color, Full: true}.formatGroupedList(fixedHeading+":", keyFirst, r.groupFixedFaultsByKind()),
		t.formatGroupedList(staleHeading+":", keyFirst, r.groupUnusedSuppressionsByLine()),
		t.errorAndWarningCountLine(r),
	)
	sections = slices.DeleteFunc(sections, func(section string) bool { return section == "" })
	if closing := r.finalSummaryLine(); closing != "" {
		sections = append(sections, t.colorize(bold, "tfwitness:")+" "+escapeToSingleLine(closing)+".\n")
	}
	if len(sections) == 0 {
		return nil
	}
	_, err := io.WriteString(w, "\n"+strings.Join(sections, "\n"))
	return err
}

// revealValuesAllowedOnTerminal returns copies of the findings that use each finding's text for the terminal. That text
// includes values which the user may see on screen, but which must not be written to report files.
func revealValuesAllowedOnTerminal(entries []ReportedFinding) []ReportedFinding {
	entries = slices.Clone(entries)
	for i, entry := range entries {
		if fuller := entry.OnTerminal; fuller != nil {
			entries[i].Path = fuller.Path
			entries[i].Summary = fuller.Summary
			entries[i].Detail = fuller.Detail
			entries[i].Trail = fuller.Trail
			entries[i].Inputs = fuller.Inputs
		}
	}
	return entries
}

// maxListItems returns how many items of a list to print. That is defaultLimit, unless t.Full asks for complete output,
// in which case there is no limit.
func (t TerminalPrinter) maxListItems(defaultLimit int) int {
	if t.Full {
		return math.MaxInt
	}
	return defaultLimit
}

func (t TerminalPrinter) colorize(ansiStyle, text string) string {
	if !t.Color {
		return text
	}
	return "\x1b[" + ansiStyle + "m" + text + "\x1b[0m"
}

// diagnosticBox formats a heading and paragraphs as Terraform formats a diagnostic. In colour, that includes a
// vertical line down the left side.
func (t TerminalPrinter) diagnosticBox(severity finding.Severity, summary string, paragraphs []string) string {
	color := cmp.Or(severityColors[severity], cyan)
	heading := t.colorize(bold+";"+color, severityHeading(severity)+": ") + t.colorize(bold, summary)
	text := joinParagraphs(append([]string{heading}, paragraphs...))
	if !t.Color {
		return text + "\n"
	}
	rule := t.colorize(color, "│") + " "
	return t.colorize(color, "╷") + "\n" + rule + strings.ReplaceAll(text, "\n", "\n"+rule) + "\n" + t.colorize(color, "╵") + "\n"
}

// explanationParagraphs returns the paragraphs that are printed below a finding's source location. They include the
// table of the value at each stage, the variable values that reproduce the fault, the detail text and a link to the
// manual. Some of the paragraphs may be empty.
func (t TerminalPrinter) explanationParagraphs(e ReportedFinding) []string {
	detail := strings.TrimRight(e.Detail, "\r\n")
	// An API's warning is not wrapped, so that it keeps its own line breaks.
	if e.Kind != finding.APIWarning {
		detail = t.wrapToWidth(detail)
	}
	paragraphs := []string{
		textTableOfValueAtEachStage(e.valueAtEachApplyStage()),
		strings.Join(append([]string{e.headingForVariablesThatReproduceFault()}, e.reproducingVariablesAsTfvars()...), "\n  "),
		EscapeControlCharacters(detail),
	}
	if e.Replaces {
		paragraphs = append(paragraphs, t.colorize(bold+";"+red, replacesWarning))
	}
	if e.Rule != "" {
		paragraphs = append(paragraphs, t.colorize(faint, "Found by the rule "+escapeToSingleLine(string(e.Rule))+"."))
	}
	if e.Help != "" {
		paragraphs = append(paragraphs, t.colorize(faint, "See "+escapeToSingleLine(e.Help)))
	}
	return append(paragraphs, t.wrapToWidth(escapeToSingleLine(e.NextStep)))
}

// wrapToWidth breaks long lines at the terminal's width. Like Terraform, it leaves indented lines alone.
func (t TerminalPrinter) wrapToWidth(text string) string {
	const ruleWidth = 2
	if t.Width <= ruleWidth {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if !strings.HasPrefix(line, " ") {
			lines[i] = wordwrap.WrapString(line, uint(t.Width-ruleWidth))
		}
	}
	return strings.Join(lines, "\n")
}

func formatFindingSourceLocation(r *Report, e ReportedFinding) string {
	var lines []string
	file := e.File
	if r.hasSeveralRootModules() {
		file = e.sourceFile()
		if e.Root != "" {
			lines = append(lines, "in "+e.Root)
		}
	}
	if subject := e.resourceAddressOrPossibleAddresses(); subject != "" {
		lines = append(lines, "with "+subject)
	}
	code := ""
	if file != "" {
		on := "on " + file
		if e.Line > 0 {
			on += fmt.Sprintf(" line %d", e.Line)
		}
		if e.Snippet != nil && e.Snippet.Context != "" {
			on += ", in " + e.Snippet.Context
		}
		if e.Snippet != nil && e.Snippet.Code != "" {
			code = fmt.Sprintf(":\n%4d: %s", e.Line, escapeToSingleLine(strings.TrimRight(e.Snippet.Code, "\r\n")))
		}
		lines = append(lines, on)
	}
	for i, line := range lines {
		lines[i] = "  " + escapeToSingleLine(line)
	}
	text := strings.Join(lines, ",\n") + code
	if e.Input != nil {
		text += "\n  " + escapeToSingleLine(fmt.Sprintf("The value is from %s line %d.", e.Input.File, e.Input.Line))
	}
	return text
}

func textTableOfValueAtEachStage(stages []finding.AttributeValueAtApplyStage) string {
	nameWidth, valueWidth := len("answered"), 0
	for _, stage := range stages {
		nameWidth = max(nameWidth, utf8.RuneCountInString(stage.Name))
		valueWidth = max(valueWidth, min(maxColumn, utf8.RuneCountInString(stage.Value)))
	}
	rows := make([]string, len(stages))
	for i, stage := range stages {
		row := fmt.Sprintf("  %-*s  %-*s    %s", nameWidth, stage.Name, valueWidth, stage.Value, stage.Via)
		rows[i] = escapeToSingleLine(strings.TrimRight(row, " "))
	}
	return strings.Join(rows, "\n")
}
