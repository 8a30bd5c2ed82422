package report

import (
	"cmp"
	"io"
	"net/url"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
)

// GitHub refuses a comment of more than 65,536 characters. These limits, in bytes, add up to less,
// with room for a pipeline's own heading.
const (
	maxFindingsSize = 48_000
	maxListSize     = 3_000
)

// Markdown writes a comment for a pull request, gravest findings first, for as long as they fit.
func Markdown(w io.Writer, r *Report) error {
	heading := "## tfwitness: " + r.Tally()
	if len(r.Runs) == 1 && r.Runs[0].Root != "." && r.Runs[0].Root != "" {
		heading += " in " + code(r.Runs[0].Root)
	}
	sections := []string{heading}
	if closing := r.closing(); closing != "" {
		sections = append(sections, prose(phrase.Shorten(closing, maxSpan)+"."))
	}
	if !r.merged && r.failedRuns() > 0 {
		sections = append(sections, "**The engine failed.** Its own output says why.")
	}

	var findings []string
	grave, notes := bySeverity(r.Findings)
	for _, f := range faults(grave) {
		findings = append(findings, markdownFault(r, f))
	}
	sections = append(sections, fitting(findings, maxFindingsSize, "finding")...)
	sections = append(sections,
		folded(phrase.Count(len(notes), "note"), groupBy(notes, func(e Entry) (string, string) {
			return e.Summary, r.inRoot(e.Root, cmp.Or(e.subject(), e.sourceFile()))
		})),
		folded("Not verified", r.unverifiedByReason()),
		folded(phrase.Count(len(r.Accepted), "finding")+" accepted", groupBy(r.Accepted, func(e Entry) (string, string) {
			return cmp.Or(e.AcceptedBy.Reason, e.AcceptedBy.Source), r.inRoot(e.Root, strings.TrimSpace(e.subject()+" "+e.Path))
		})),
		folded(staleHeading, r.staleByPlace()),
	)
	_, err := io.WriteString(w, joinParagraphs(sections)+"\n")
	return err
}

func markdownFault(r *Report, f fault) string {
	e := f[0]
	var facts []string
	if e.subject() != "" {
		facts = append(facts, code(r.inRoot(e.Root, e.subject())))
	}
	if e.File != "" {
		facts = append(facts, code(place(e.sourceFile(), e.Line)))
	}
	if e.Input != nil {
		facts = append(facts, "value from "+code(place(cmp.Or(e.Input.RepoFile, e.Input.File), e.Input.Line)))
	}
	page := finding.Kind(url.PathEscape(string(e.Kind))).Page()
	facts = append(facts, "["+code(string(e.Kind))+"]("+page+")")

	paragraphs := []string{"### " + title(e.Severity) + ": " + prose(phrase.Shorten(e.Summary, maxSpan)), strings.Join(facts, " · "), prose(phrase.Shorten(f.others(shortList), maxSpan))}
	if e.Replaces {
		paragraphs = append(paragraphs, "> [!CAUTION]\n> "+replacesWarning)
	}
	return joinParagraphs(append(paragraphs,
		markdownTrail(e.trail()), e.inputsHeading(), codeBlock("hcl", strings.Join(e.inputs(), "\n")), markdownDetail(e)))
}

// fitting keeps the first items up to a total size, and counts the rest in one more.
func fitting(items []string, size int, noun string) []string {
	for i, item := range items {
		if size -= len(item) + len("\n\n"); size < 0 {
			return append(items[:i], "**No room for "+phrase.Count(len(items)-i, "more "+noun)+".** The JSON report has everything.")
		}
	}
	return items
}

func folded(summary string, groups []group) string {
	if len(groups) == 0 {
		return ""
	}
	lines := make([]string, len(groups))
	for i, g := range groups {
		names := make([]string, len(g.items))
		for j, item := range g.items {
			names[j] = code(item)
		}
		lines[i] = "- " + prose(phrase.Shorten(strings.TrimRight(g.key, ". "), maxSpan)) + ": " + firstFew(names, longList)
	}
	return "<details><summary>" + summary + "</summary>\n\n" + strings.Join(fitting(lines, maxListSize, "line"), "\n") + "\n\n</details>"
}
