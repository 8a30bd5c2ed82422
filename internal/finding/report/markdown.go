package report

import (
	"cmp"
	"io"
	"net/url"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
)

// GitHub refuses a pull request comment of more than 65,536 characters. These are the limits, in bytes, for the
// sections of the Markdown report. Their total leaves room for a heading that a CI pipeline may add.
const (
	maxFindingsSize = 48_000
	maxListSize     = 3_000
)

// WriteMarkdown writes the report as a comment for a pull request. The most severe findings come first, and those that
// exceed the size limit are only counted.
func WriteMarkdown(w io.Writer, r *Report) error {
	heading := "## tfwitness: " + r.FormatFindingCountsBySeverity()
	if r.Causes != nil {
		heading = "## tfwitness: " + r.changeAndCauseCountSentence()
	}
	if len(r.Runs) == 1 && r.Runs[0].Root != "." && r.Runs[0].Root != "" {
		heading += " in " + codeSpan(r.Runs[0].Root)
	}
	sections := []string{heading}
	if closing := r.finalSummaryLine(); closing != "" {
		sections = append(sections, escapeMarkdownProse(phrase.Shorten(closing, maxSpan)+"."))
	}
	if !r.merged && r.countFailedRuns() > 0 {
		sections = append(sections, "**The engine failed.** Its own output says why.")
	}

	untold, severities := r.separateFindingsExplainedByCauses(r.Findings)
	causes := markdownForPlanChangeCauses(r, severities)
	sections = append(sections, causes...)

	var findings []string
	grave, notes := separateNotesFromErrorsAndWarnings(untold)
	for _, entry := range groupIntoEntries(grave) {
		if len(entry) > 1 {
			findings = append(findings, markdownForValueTable(r, entry))
		} else {
			findings = append(findings, markdownForFindingGroup(r, entry[0]))
		}
	}
	sections = append(sections, keepItemsThatFitInBytes(findings, maxFindingsSize-len(strings.Join(causes, "\n\n")), "finding")...)
	sections = append(sections,
		markdownCollapsibleList(phrase.CountWithNoun(len(notes), "note"), groupBy(notes, func(e ReportedFinding) (string, string) {
			return e.Summary, r.prefixWithRootModule(e.Root, cmp.Or(e.resourceAddressOrPossibleAddresses(), e.sourceFile()))
		})),
		markdownCollapsibleList("Not verified", r.groupUnverifiedItemsByReason()),
		markdownCollapsibleList(phrase.CountWithNoun(len(r.Accepted), "finding")+" accepted", groupBy(r.Accepted, func(e ReportedFinding) (string, string) {
			return cmp.Or(e.AcceptedBy.Reason, e.AcceptedBy.Source), r.prefixWithRootModule(e.Root, strings.TrimSpace(e.resourceAddressOrPossibleAddresses()+" "+e.Path))
		})),
		markdownCollapsibleList(fixedHeading, r.groupFixedFaultsByKind()),
		markdownCollapsibleList(staleHeading, r.groupUnusedSuppressionsByLine()),
	)
	_, err := io.WriteString(w, joinParagraphs(sections)+"\n")
	return err
}

// markdownHeadingOfFinding returns the first paragraphs of a finding: its title, its resource and place, and the sentence
// that names the other resources with the same fault.
func markdownHeadingOfFinding(r *Report, e ReportedFinding, otherResources string) []string {
	var facts []string
	if e.resourceAddressOrPossibleAddresses() != "" {
		facts = append(facts, codeSpan(r.prefixWithRootModule(e.Root, e.resourceAddressOrPossibleAddresses())))
	}
	if e.File != "" {
		facts = append(facts, codeSpan(fileAndLine(e.sourceFile(), e.Line)))
	}
	if e.Input != nil {
		facts = append(facts, "value from "+codeSpan(fileAndLine(cmp.Or(e.Input.RepoFile, e.Input.File), e.Input.Line)))
	}
	page := finding.Kind(url.PathEscape(string(e.Kind))).DocumentationURL()
	facts = append(facts, "["+codeSpan(string(e.Kind))+"]("+page+")")

	paragraphs := []string{
		"### " + severityHeading(e.Severity) + ": " + escapeMarkdownProse(phrase.Shorten(e.Summary, maxSpan)),
		strings.Join(facts, " · "),
		escapeMarkdownProse(phrase.Shorten(otherResources, maxSpan)),
	}
	if e.Replaces {
		paragraphs = append(paragraphs, "> [!CAUTION]\n> "+replacesWarning)
	}
	return paragraphs
}

func markdownForFindingGroup(r *Report, f findingsFromSameSourceLine) string {
	e := f[0]
	return joinParagraphs(append(
		markdownHeadingOfFinding(r, e, f.sentenceNamingOtherResources(shortList)),
		markdownTableOfValueAtEachStage(e.valueAtEachApplyStage()),
		e.headingForVariablesThatReproduceFault(),
		truncatedCodeBlock("hcl", strings.Join(e.reproducingVariablesAsTfvars(), "\n")),
		markdownForFindingDetail(e),
		escapeMarkdownProse(phrase.Shorten(e.NextStep, maxSpan)),
	))
}

// keepItemsThatFitInBytes returns as many items from the start of the list as fit into maxBytes. If some do not fit, it
// appends a line that says how many were left out.
func keepItemsThatFitInBytes(items []string, maxBytes int, itemNoun string) []string {
	for i, item := range items {
		if maxBytes -= len(item) + len("\n\n"); maxBytes < 0 {
			return append(items[:i], "**No room for "+phrase.CountWithNoun(len(items)-i, "more "+itemNoun)+".** The JSON report has everything.")
		}
	}
	return items
}

func markdownCollapsibleList(summary string, groups []itemsSharingKey) string {
	if len(groups) == 0 {
		return ""
	}
	lines := make([]string, len(groups))
	for i, g := range groups {
		names := make([]string, len(g.items))
		for j, item := range g.items {
			names[j] = codeSpan(item)
		}
		lines[i] = "- " + escapeMarkdownProse(phrase.Shorten(strings.TrimRight(g.key, ". "), maxSpan)) + ": " + phrase.JoinFirstFewAndCountRest(names, longList)
	}
	return "<details><summary>" + summary + "</summary>\n\n" + strings.Join(keepItemsThatFitInBytes(lines, maxListSize, "line"), "\n") + "\n\n</details>"
}
