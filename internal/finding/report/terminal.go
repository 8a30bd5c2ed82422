package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mitchellh/go-wordwrap"

	"github.com/tfwitness/tfwitness/internal/finding"
)

// Terminal prints in the style of the engine's own diagnostics.
type Terminal struct {
	Color bool
	// Width is where sentences are wrapped. With 0 they are not.
	Width int
	// Full prints every note and every unverified resource, instead of a short list.
	Full bool
	// Verdicts prints the notes with their sentences, as they are the answer that was asked for.
	Verdicts bool
}

const (
	bold   = "1"
	faint  = "2"
	red    = "31"
	yellow = "33"
	cyan   = "36"

	// maxColumn keeps one long value from pushing the other rows' exchanges out of sight.
	maxColumn = 40
	// maxBoxes is the most faults that are printed whole. Each further one gets a line.
	maxBoxes = 20
)

// Print writes the findings, what was not verified, and the closing line.
func (t Terminal) Print(w io.Writer, r *Report) error {
	findings := withTerminalValues(r.Findings)
	grave, notes := bySeverity(findings)
	if t.Full {
		grave, notes = findings, nil
	}
	var sections []string
	all := faults(grave)
	whole := all[:min(len(all), t.limit(maxBoxes))]
	for _, f := range whole {
		e := f[0]
		body := slices.Insert(t.explanation(e), 0, location(r, e), t.wrap(oneLine(f.others(t.limit(shortList)))))
		sections = append(sections, t.box(e.Severity, oneLine(e.Summary), body))
	}
	for _, list := range []string{t.further(r, all[len(whole):]), t.notes(r, notes), t.unverified(r), t.stale(r), t.summary(r)} {
		if list != "" {
			sections = append(sections, list)
		}
	}
	if closing := r.closing(); closing != "" {
		sections = append(sections, t.paint(bold, "tfwitness:")+" "+oneLine(closing)+".\n")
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

// limit lifts a limit when everything is to be printed.
func (t Terminal) limit(short int) int {
	if t.Full {
		return math.MaxInt
	}
	return short
}

func (t Terminal) paint(style, text string) string {
	if !t.Color {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

// box sets paragraphs under a heading, behind the left rule that the engine draws in colour.
func (t Terminal) box(severity finding.Severity, summary string, paragraphs []string) string {
	color := cyan
	switch severity {
	case finding.Error:
		color = red
	case finding.Warning:
		color = yellow
	case finding.Note:
	}
	heading := t.paint(bold+";"+color, title(severity)+": ") + t.paint(bold, summary)
	text := joinParagraphs(append([]string{heading}, paragraphs...))
	if !t.Color {
		return text + "\n"
	}
	rule := t.paint(color, "│") + " "
	return t.paint(color, "╷") + "\n" + rule + strings.ReplaceAll(text, "\n", "\n"+rule) + "\n" + t.paint(color, "╵") + "\n"
}

// explanation returns the paragraphs that follow a finding's place, some of them empty.
func (t Terminal) explanation(e Entry) []string {
	detail := strings.TrimRight(e.Detail, "\r\n")
	// An API's own words keep their lines.
	if e.Kind != finding.APIWarning {
		detail = t.wrap(detail)
	}
	paragraphs := []string{
		trailTable(e.trail()),
		strings.Join(append([]string{e.inputsHeading()}, e.inputs()...), "\n  "),
		Printable(detail),
	}
	if e.Replaces {
		paragraphs = append(paragraphs, t.paint(bold+";"+red, replacesWarning))
	}
	if e.Rule != "" {
		paragraphs = append(paragraphs, t.paint(faint, "Found by the rule "+oneLine(string(e.Rule))+"."))
	}
	if e.Help != "" {
		paragraphs = append(paragraphs, t.paint(faint, "See "+oneLine(e.Help)))
	}
	return paragraphs
}

// wrap leaves indented lines alone, as the engine does.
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

func location(r *Report, e Entry) string {
	var lines []string
	file := e.File
	if r.spansRoots() {
		file = e.sourceFile()
		if e.Root != "" {
			lines = append(lines, "in "+e.Root)
		}
	}
	if subject := e.subject(); subject != "" {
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
			code = fmt.Sprintf(":\n%4d: %s", e.Line, oneLine(strings.TrimRight(e.Snippet.Code, "\r\n")))
		}
		lines = append(lines, on)
	}
	for i, line := range lines {
		lines[i] = "  " + oneLine(line)
	}
	text := strings.Join(lines, ",\n") + code
	if e.Input != nil {
		text += "\n  " + oneLine(fmt.Sprintf("The value is from %s line %d.", e.Input.File, e.Input.Line))
	}
	return text
}

func trailTable(stages []finding.Stage) string {
	nameWidth, valueWidth := len("answered"), 0
	for _, stage := range stages {
		nameWidth = max(nameWidth, utf8.RuneCountInString(stage.Name))
		valueWidth = max(valueWidth, min(maxColumn, utf8.RuneCountInString(stage.Value)))
	}
	rows := make([]string, len(stages))
	for i, stage := range stages {
		row := fmt.Sprintf("  %-*s  %-*s    %s", nameWidth, stage.Name, valueWidth, stage.Value, stage.Via)
		rows[i] = oneLine(strings.TrimRight(row, " "))
	}
	return strings.Join(rows, "\n")
}
