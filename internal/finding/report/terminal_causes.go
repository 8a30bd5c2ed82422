package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
)

const (
	// maxCausesInFull is the greatest number of root causes that are printed with the changes that they lead to. After
	// those, up to maxCauseLines more causes are printed with only one line each.
	maxCausesInFull = 20
	maxCauseLines   = 50
	// maxEffectsOfCause is the greatest number of groups of resource changes that are listed under one root cause.
	maxEffectsOfCause = 20
)

// formatPlanChangeCauses returns the terminal text that explains a Terraform plan: a headline that counts the changes,
// and a paragraph for each root cause of those changes.
func (t TerminalPrinter) formatPlanChangeCauses(r *Report, severities map[resourceAndCauseKind]finding.Severity) []string {
	if r.Causes == nil {
		return nil
	}
	sections := []string{t.colorize(bold, strings.TrimSpace(r.changeAndCauseCountSentence()+". "+r.replaceAndDestroyCountSentence())) + "\n"}
	causes := slices.Clone(r.Causes)
	for i, c := range causes {
		if c.OnTerminal != nil {
			causes[i].Cause = *c.OnTerminal
		}
	}
	if !t.Full {
		causes = r.mergeCausesThatOnlyAddResources(causes)
	}
	inFull := min(len(causes), t.maxListItems(maxCausesInFull))
	saidBefore := map[string]bool{}
	for _, c := range causes[:inFull] {
		lines := append([]string{t.formatPlanChangeCauseHeading(r, c, highestSeverityForCause(c, severities))}, t.formatResourceChangesOfCause(c)...)
		if c.Detail != "" && !saidBefore[c.Detail] {
			saidBefore[c.Detail] = len(c.Detail) > maxRepeatedDetail
			lines = append(lines, t.wrapAndIndentText(c.Detail))
		}
		if strings.Contains(c.Detail, "\n\n") {
			// An explanation (c.Detail) with several paragraphs ends in a code sample. Add a blank line to separate
			// that sample from the text that follows.
			lines = append(lines, "")
		}
		if c.NextStep != "" {
			lines = append(lines, t.wrapAndIndentText(c.NextStep))
		}
		sections = append(sections, strings.Join(lines, "\n")+"\n")
	}
	if rest := causes[inFull:]; len(rest) > 0 {
		lines := []string{t.colorize(bold, phrase.CountWithNoun(len(rest), "more cause")+" (--notes prints them in full):")}
		for _, c := range rest[:min(len(rest), maxCauseLines)] {
			c.Edit = nil
			lines = append(lines, "  "+t.formatPlanChangeCauseHeading(r, c, highestSeverityForCause(c, severities)))
		}
		if len(rest) > maxCauseLines {
			lines = append(lines, fmt.Sprintf("  and %d more", len(rest)-maxCauseLines))
		}
		sections = append(sections, strings.Join(lines, "\n")+"\n")
	}
	return sections
}

func (t TerminalPrinter) formatPlanChangeCauseHeading(r *Report, c ReportedPlanChangeCause, severity finding.Severity) string {
	heading := t.colorize(bold, escapeToSingleLine(r.prefixWithRootModule(c.Root, c.Summary)))
	switch severity {
	case finding.Error:
		heading = t.colorize(bold+";"+red, "Error: ") + heading
	case finding.Warning:
		heading = t.colorize(bold+";"+yellow, "Warning: ") + heading
	case finding.Note:
	}
	if c.File != "" {
		heading += " (" + escapeToSingleLine(fileAndLine(c.File, c.Line)) + ")"
	}
	if len(c.Edit) == 1 && c.Edit[0].Path == "" {
		return heading + ": " + escapeToSingleLine(formatValueChangeOnOneLine(c.Edit[0]))
	}
	for _, change := range c.Edit {
		heading += "\n      " + escapeToSingleLine(formatValueChangeOnOneLine(change))
	}
	return heading
}

func (t TerminalPrinter) formatResourceChangesOfCause(c ReportedPlanChangeCause) []string {
	var lines []string
	shown := min(len(c.Effects), t.maxListItems(maxEffectsOfCause))
	for _, effect := range c.Effects[:shown] {
		indent := strings.Repeat("  ", 1+min(max(effect.Depth, 0), maxTreeDepth))
		sentence := escapeToSingleLine(describeResourceChangeGroup(effect, t.maxListItems(maxAddressesNamed), func(name string) string { return name }))
		if effect.Action == finding.Destroys || effect.Action == finding.Replaces {
			verb, rest, _ := strings.Cut(sentence, " ")
			sentence = t.colorize(bold+";"+red, verb) + " " + rest
		}
		lines = append(lines, indent+sentence)
		for i, change := range effect.Values {
			text := escapeToSingleLine(formatValueChangeOnOneLine(change))
			if i == 0 && len(effect.Addresses) > 1 {
				text += "  (in one of them)"
			}
			lines = append(lines, indent+"    "+t.colorize(faint, text))
		}
	}
	further := 0
	for _, effect := range c.Effects[shown:] {
		further += len(effect.Addresses)
	}
	if further > 0 {
		lines = append(lines, "  and "+phrase.CountWithNoun(further, "more change")+" (--notes prints them all)")
	}
	return lines
}

// wrapAndIndentText wraps a text to the terminal's width, and indents every line by two spaces.
func (t TerminalPrinter) wrapAndIndentText(text string) string {
	lines := strings.Split(EscapeControlCharacters(t.wrapToWidth(text)), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight("  "+line, " ")
	}
	return strings.Join(lines, "\n")
}
