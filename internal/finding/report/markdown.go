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
	heading := "## tfwitness: " + r.CountBySeverity()
	if r.Causes != nil {
		heading = "## tfwitness: " + r.causeCountSentence()
	}
	if len(r.Runs) == 1 && r.Runs[0].Root != "." && r.Runs[0].Root != "" {
		heading += " in " + codeSpan(r.Runs[0].Root)
	}
	sections := []string{heading}
	if closing := r.closingLine(); closing != "" {
		sections = append(sections, escapeMarkdownProse(phrase.Shorten(closing, maxSpan)+"."))
	}
	if !r.merged && r.countFailedRuns() > 0 {
		sections = append(sections, "**The engine failed.** Its own output says why.")
	}

	untold, severities := r.splitByCause(r.Findings)
	causes := markdownCauses(r, severities)
	sections = append(sections, causes...)

	var findings []string
	grave, notes := splitOffNotes(untold)
	for _, f := range groupBySourceLine(grave) {
		findings = append(findings, markdownForFindingGroup(r, f))
	}
	sections = append(sections, truncateToSize(findings, maxFindingsSize-len(strings.Join(causes, "\n\n")), "finding")...)
	sections = append(sections,
		collapsedSection(phrase.Count(len(notes), "note"), groupBy(notes, func(e Entry) (string, string) {
			return e.Summary, r.prefixWithRootModule(e.Root, cmp.Or(e.resourceLabel(), e.sourceFile()))
		})),
		collapsedSection("Not verified", r.unverifiedByReason()),
		collapsedSection(phrase.Count(len(r.Accepted), "finding")+" accepted", groupBy(r.Accepted, func(e Entry) (string, string) {
			return cmp.Or(e.AcceptedBy.Reason, e.AcceptedBy.Source), r.prefixWithRootModule(e.Root, strings.TrimSpace(e.resourceLabel()+" "+e.Path))
		})),
		collapsedSection(staleHeading, r.staleAcceptancesByLine()),
	)
	_, err := io.WriteString(w, joinParagraphs(sections)+"\n")
	return err
}

func markdownForFindingGroup(r *Report, f sameLineFindings) string {
	e := f[0]
	var facts []string
	if e.resourceLabel() != "" {
		facts = append(facts, codeSpan(r.prefixWithRootModule(e.Root, e.resourceLabel())))
	}
	if e.File != "" {
		facts = append(facts, codeSpan(fileAndLine(e.sourceFile(), e.Line)))
	}
	if e.Input != nil {
		facts = append(facts, "value from "+codeSpan(fileAndLine(cmp.Or(e.Input.RepoFile, e.Input.File), e.Input.Line)))
	}
	page := finding.Kind(url.PathEscape(string(e.Kind))).ManualURL()
	facts = append(facts, "["+codeSpan(string(e.Kind))+"]("+page+")")

	paragraphs := []string{"### " + severityHeading(e.Severity) + ": " + escapeMarkdownProse(phrase.Shorten(e.Summary, maxSpan)), strings.Join(facts, " · "), escapeMarkdownProse(phrase.Shorten(f.sentenceNamingOtherResources(shortList), maxSpan))}
	if e.Replaces {
		paragraphs = append(paragraphs, "> [!CAUTION]\n> "+replacesWarning)
	}
	return joinParagraphs(append(paragraphs,
		markdownValueStagesTable(e.valueStageRows()), e.triggeringInputsHeading(), codeBlock("hcl", strings.Join(e.triggeringInputsAsTfvars(), "\n")), markdownDetail(e)))
}

// truncateToSize returns as many items from the start of the list as fit into maxBytes. If some do not fit, it appends
// a line that says how many were left out.
func truncateToSize(items []string, maxBytes int, itemNoun string) []string {
	for i, item := range items {
		if maxBytes -= len(item) + len("\n\n"); maxBytes < 0 {
			return append(items[:i], "**No room for "+phrase.Count(len(items)-i, "more "+itemNoun)+".** The JSON report has everything.")
		}
	}
	return items
}

func collapsedSection(summary string, groups []itemsSharingKey) string {
	if len(groups) == 0 {
		return ""
	}
	lines := make([]string, len(groups))
	for i, g := range groups {
		names := make([]string, len(g.items))
		for j, item := range g.items {
			names[j] = codeSpan(item)
		}
		lines[i] = "- " + escapeMarkdownProse(phrase.Shorten(strings.TrimRight(g.key, ". "), maxSpan)) + ": " + joinFirstFewAndCountRest(names, longList)
	}
	return "<details><summary>" + summary + "</summary>\n\n" + strings.Join(truncateToSize(lines, maxListSize, "line"), "\n") + "\n\n</details>"
}
