package report

import (
	"fmt"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
)

// summary counts the findings when there are several, unless the closing line does.
func (t Terminal) summary(r *Report) string {
	grave, _ := bySeverity(r.Findings)
	if len(grave) < 2 || r.merged || grave[0].Inputs != nil {
		return ""
	}
	summary := "Found " + r.Tally()
	if distinct := len(faults(grave)); distinct < len(grave) {
		summary += ". The errors and warnings come from " + phrase.Count(distinct, "separate fault")
	}
	return t.paint(bold, summary+".") + "\n"
}

// further gives one line to each fault that was not printed whole.
func (t Terminal) further(r *Report, rest []fault) string {
	if len(rest) == 0 {
		return ""
	}
	lines := []string{t.paint(bold, phrase.Count(len(rest), "more fault")+" (--notes prints them in full):")}
	for _, f := range rest {
		lines = append(lines, "  "+oneLine(title(f[0].Severity)+": "+f.line(r)))
	}
	return strings.Join(lines, "\n") + "\n"
}

// line gives a fault in short, with the place that the user can edit.
func (f fault) line(r *Report) string {
	e := f[0]
	text := r.headline(e)
	if len(f) > 1 {
		text += fmt.Sprintf(", and in %d more", len(f)-1)
	}
	if len(e.Related) > 0 {
		text += " (see " + firstFew(e.Related, 2) + ")"
	}
	if e.Replaces {
		text += "; REPLACES it"
	}
	switch {
	case e.Input != nil:
		return text + "  " + place(e.Input.File, e.Input.Line)
	case e.File != "":
		return text + "  " + place(e.File, e.Line)
	default:
		return text
	}
}

// verdicts gives each fault a line, under the sentence that they share.
func (t Terminal) verdicts(r *Report, notes []Entry) string {
	var paragraphs []string
	for _, g := range groupBy(faults(notes), func(f fault) (string, string) { return f[0].Detail, oneLine(f.line(r)) }) {
		paragraphs = append(paragraphs, t.paint(bold+";"+cyan, "Note: ")+Printable(strings.TrimPrefix(t.wrap("Note: "+g.key), "Note: "))+"\n\n  "+strings.Join(g.items, "\n  ")+"\n")
	}
	return strings.Join(paragraphs, "\n")
}

func (t Terminal) notes(r *Report, notes []Entry) string {
	if t.Verdicts {
		return t.verdicts(r, notes)
	}
	groups := groupBy(notes, func(e Entry) (string, string) {
		name := e.subject()
		if name != "" && e.Path != "" {
			name += " " + e.Path
		}
		if name == "" {
			name = e.Summary
		}
		return string(e.Kind), r.inRoot(e.Root, name)
	})
	return t.list(phrase.Count(len(notes), "note")+" (--notes prints them in full):", keyFirst, groups)
}

func (t Terminal) unverified(r *Report) string {
	return t.list("Not verified:", itemsFirst, r.unverifiedByReason())
}

func (t Terminal) stale(r *Report) string {
	return t.list(staleHeading+":", keyFirst, r.staleByPlace())
}

// The forms of a list's lines.
const (
	keyFirst   = "%[1]s: %[2]s"
	itemsFirst = "%[2]s: %[1]s"
)

func (t Terminal) list(heading, form string, groups []group) string {
	if len(groups) == 0 {
		return ""
	}
	limit := t.limit(shortList)
	var out strings.Builder
	out.WriteString(t.paint(bold, heading) + "\n")
	for i, g := range groups {
		if i/2 >= limit {
			fmt.Fprintf(&out, "  and %d more (--notes prints them all)\n", len(groups)-i)
			break
		}
		out.WriteString("  " + oneLine(fmt.Sprintf(form, strings.TrimRight(g.key, ". \n"), firstFew(g.items, limit))) + "\n")
	}
	return out.String()
}
