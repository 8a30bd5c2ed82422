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

// Terminal prints a report on a terminal, in the style of Terraform's own diagnostics.
type Terminal struct {
	Color bool
	// Width is the column at which sentences are wrapped. With 0 they are not wrapped.
	Width int
	// Full prints every note and every unverified resource, instead of a short list.
	Full bool
	// ExplainNotes prints each note with its explanation, and not just in a short list. The why command sets it,
	// because its notes are the answer that the user asked for.
	ExplainNotes bool
}

const (
	bold   = "1"
	faint  = "2"
	red    = "31"
	yellow = "33"
	cyan   = "36"

	// maxColumn is the widest that the value column of a trail table is padded. Without it, one long value would
	// push the other rows' requests off the screen.
	maxColumn = 40
	// maxBoxes is how many faults are printed in full. Each further fault gets one line.
	maxBoxes = 20
)

// severityColors holds the colours that Terraform gives errors and warnings. A note is cyan.
var severityColors = map[finding.Severity]string{finding.Error: red, finding.Warning: yellow}

// Print writes the findings, what was not verified, and the closing line.
func (t Terminal) Print(w io.Writer, r *Report) error {
	findings := withTerminalValues(r.Findings)
	grave, notes := splitOffNotes(findings)
	if t.Full {
		grave, notes = findings, nil
	}
	var sections []string
	all := groupByFault(grave)
	whole := all[:min(len(all), t.listLimit(maxBoxes))]
	for _, f := range whole {
		e := f[0]
		body := slices.Insert(t.explanationParagraphs(e), 0, locationLines(r, e), t.wrap(printableLine(f.othersSentence(t.listLimit(shortList)))))
		sections = append(sections, t.diagnosticBox(e.Severity, printableLine(e.Summary), body))
	}
	sections = append(sections,
		t.remainingFaults(r, all[len(whole):]),
		t.notesSection(r, notes),
		t.listSection("Not verified:", itemsFirst, r.unverifiedByReason()),
		t.listSection(staleHeading+":", keyFirst, r.staleByLine()),
		t.countLine(r),
	)
	sections = slices.DeleteFunc(sections, func(section string) bool { return section == "" })
	if closing := r.closingLine(); closing != "" {
		sections = append(sections, t.colorize(bold, "tfwitness:")+" "+printableLine(closing)+".\n")
	}
	if len(sections) == 0 {
		return nil
	}
	_, err := io.WriteString(w, "\n"+strings.Join(sections, "\n"))
	return err
}

// withTerminalValues returns the findings with the values that only the terminal may show.
func withTerminalValues(entries []Entry) []Entry {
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

// listLimit returns how many items of a list to print: short, or no limit if Full is set.
func (t Terminal) listLimit(short int) int {
	if t.Full {
		return math.MaxInt
	}
	return short
}

func (t Terminal) colorize(style, text string) string {
	if !t.Color {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

// diagnosticBox formats a heading and paragraphs as Terraform formats a diagnostic. In colour, that includes a
// vertical line down the left side.
func (t Terminal) diagnosticBox(severity finding.Severity, summary string, paragraphs []string) string {
	color := cmp.Or(severityColors[severity], cyan)
	heading := t.colorize(bold+";"+color, severityHeading(severity)+": ") + t.colorize(bold, summary)
	text := joinParagraphs(append([]string{heading}, paragraphs...))
	if !t.Color {
		return text + "\n"
	}
	rule := t.colorize(color, "│") + " "
	return t.colorize(color, "╷") + "\n" + rule + strings.ReplaceAll(text, "\n", "\n"+rule) + "\n" + t.colorize(color, "╵") + "\n"
}

// explanationParagraphs returns what is printed below a finding's source location: its trail, inputs, detail and
// link. Some of the paragraphs may be empty.
func (t Terminal) explanationParagraphs(e Entry) []string {
	detail := strings.TrimRight(e.Detail, "\r\n")
	// An API's warning is not wrapped, so that it keeps its own line breaks.
	if e.Kind != finding.APIWarning {
		detail = t.wrap(detail)
	}
	paragraphs := []string{
		trailTable(e.trailRows()),
		strings.Join(append([]string{e.inputsHeading()}, e.inputLines()...), "\n  "),
		Printable(detail),
	}
	if e.Replaces {
		paragraphs = append(paragraphs, t.colorize(bold+";"+red, replacesWarning))
	}
	if e.Rule != "" {
		paragraphs = append(paragraphs, t.colorize(faint, "Found by the rule "+printableLine(string(e.Rule))+"."))
	}
	if e.Help != "" {
		paragraphs = append(paragraphs, t.colorize(faint, "See "+printableLine(e.Help)))
	}
	return paragraphs
}

// wrap breaks long lines at the terminal's width. Like Terraform, it leaves indented lines alone.
func (t Terminal) wrap(text string) string {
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

func locationLines(r *Report, e Entry) string {
	var lines []string
	file := e.File
	if r.hasSeveralRoots() {
		file = e.sourceFile()
		if e.Root != "" {
			lines = append(lines, "in "+e.Root)
		}
	}
	if subject := e.resourceLabel(); subject != "" {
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
			code = fmt.Sprintf(":\n%4d: %s", e.Line, printableLine(strings.TrimRight(e.Snippet.Code, "\r\n")))
		}
		lines = append(lines, on)
	}
	for i, line := range lines {
		lines[i] = "  " + printableLine(line)
	}
	text := strings.Join(lines, ",\n") + code
	if e.Input != nil {
		text += "\n  " + printableLine(fmt.Sprintf("The value is from %s line %d.", e.Input.File, e.Input.Line))
	}
	return text
}

func trailTable(stages []finding.TrailStage) string {
	nameWidth, valueWidth := len("answered"), 0
	for _, stage := range stages {
		nameWidth = max(nameWidth, utf8.RuneCountInString(stage.Name))
		valueWidth = max(valueWidth, min(maxColumn, utf8.RuneCountInString(stage.Value)))
	}
	rows := make([]string, len(stages))
	for i, stage := range stages {
		row := fmt.Sprintf("  %-*s  %-*s    %s", nameWidth, stage.Name, valueWidth, stage.Value, stage.Via)
		rows[i] = printableLine(strings.TrimRight(row, " "))
	}
	return strings.Join(rows, "\n")
}
