package report

import (
	"cmp"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
)

const (
	// maxCausesSize is how many bytes of the Markdown report the root causes of a plan's changes may take. The space
	// that they use is subtracted from the space for the other findings.
	maxCausesSize = 36_000
	// maxLossListSize is how many bytes each of the lists of destroyed and of replaced resources may take.
	maxLossListSize = 3_000
	// maxOpenLosses is the greatest number of destroyed or replaced resources that are shown as a plain list. A longer
	// list goes into a collapsed <details> element.
	maxOpenLosses = 10
)

// markdownForPlanChangeCauses returns the Markdown sections that explain a Terraform plan. They list the resources that
// the plan destroys or replaces, and describe each root cause of the planned changes.
func markdownForPlanChangeCauses(r *Report, severities map[resourceAndCauseKind]finding.Severity) []string {
	if len(r.Causes) == 0 {
		return nil
	}
	sections := []string{
		"**" + r.replaceAndDestroyCountSentence() + "**",
		markdownResourceAddressList("Destroyed", r.addressesWithPlannedAction(finding.Destroys)),
		markdownResourceAddressList("Replaced", r.addressesWithPlannedAction(finding.Replaces)),
	}
	var causes []string
	saidBefore := map[string]bool{}
	for _, c := range r.mergeCausesThatOnlyAddResources(r.Causes) {
		if saidBefore[c.Detail] {
			c.Detail = ""
		}
		saidBefore[c.Detail] = len(c.Detail) > maxRepeatedDetail
		causes = append(causes, markdownForPlanChangeCause(r, c, highestSeverityForCause(c, severities)))
	}
	sections = append(sections, keepItemsThatFitInBytes(causes, maxCausesSize, "cause")...)
	if strings.Contains(strings.Join(causes, ""), redact.Hidden) {
		sections = append(sections, "Values that are not in the source are not shown here. `--show-values` shows them, unless they are sensitive.")
	}
	return sections
}

func markdownResourceAddressList(heading string, addresses []string) string {
	if len(addresses) == 0 {
		return ""
	}
	lines := make([]string, len(addresses))
	for i, address := range addresses {
		lines[i] = "- " + codeSpan(address)
	}
	list := strings.Join(keepItemsThatFitInBytes(lines, maxLossListSize, "resource"), "\n")
	if len(addresses) <= maxOpenLosses {
		return heading + ":\n\n" + list
	}
	return "<details><summary>" + heading + ": " + phrase.CountWithNoun(len(addresses), "resource") + "</summary>\n\n" + list + "\n\n</details>"
}

func markdownForPlanChangeCause(r *Report, c ReportedPlanChangeCause, severity finding.Severity) string {
	heading := escapeMarkdownProse(phrase.Shorten(r.prefixWithRootModule(c.Root, c.Summary), maxSpan))
	if severity != finding.Note {
		heading = severityHeading(severity) + ": " + heading
	}
	var facts []string
	if c.File != "" {
		facts = append(facts, codeSpan(fileAndLine(cmp.Or(c.RepoFile, c.File), c.Line)))
	}
	for _, change := range c.Edit {
		facts = append(facts, markdownValueChange(change))
	}
	var tree []string
	shown := min(len(c.Effects), maxEffectsOfCause)
	for _, effect := range c.Effects[:shown] {
		indent := strings.Repeat("  ", min(max(effect.Depth, 0), maxTreeDepth))
		sentence := describeResourceChangeGroup(effect, maxAddressesNamed, codeSpan)
		if effect.Action == finding.Destroys || effect.Action == finding.Replaces {
			verb, rest, _ := strings.Cut(sentence, " ")
			sentence = "**" + strings.ToLower(verb) + "** " + rest
		}
		for _, change := range effect.Values {
			// In Markdown, a backslash at the end of a line makes a line break within the same list item.
			sentence += "\\\n" + indent + "  " + markdownValueChange(change)
		}
		tree = append(tree, indent+"- "+sentence)
	}
	if shown < len(c.Effects) {
		tree = append(tree, "- and more, which the JSON report lists")
	}
	paragraphs := []string{"### " + heading, strings.Join(facts, " · "), strings.Join(tree, "\n")}
	for paragraph := range strings.SplitSeq(c.Detail, "\n\n") {
		if strings.HasPrefix(paragraph, "  ") {
			paragraphs = append(paragraphs, truncatedCodeBlock("hcl", strings.ReplaceAll("\n"+paragraph, "\n  ", "\n")[1:]))
		} else {
			paragraphs = append(paragraphs, escapeMarkdownProse(paragraph))
		}
	}
	return joinParagraphs(append(paragraphs, escapeMarkdownProse(c.NextStep)))
}

// markdownValueChange formats the change of one value as Markdown. It writes "adds" and "removes" in place of + and -,
// because either sign at the start of a line would begin a Markdown list.
func markdownValueChange(change finding.ValueChange) string {
	path := ""
	if change.Path != "" {
		path = codeSpan(change.Path) + ": "
	}
	switch {
	case change.From == "" && change.To == "":
		return escapeMarkdownProse(change.Path)
	case change.IsDrift:
		return describeDriftOfValue(change, codeSpan)
	case change.From == "":
		return path + "adds " + codeSpan(change.To)
	case change.To == "":
		return path + "removes " + codeSpan(change.From)
	default:
		return path + codeSpan(change.From) + " → " + codeSpan(change.To)
	}
}
