package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
)

// This file holds the sentences that several formats share. Unless it says so, none is escaped.

const (
	replacesWarning = "The next apply would DESTROY this resource and create it again."
	staleHeading    = "Accept entries that match nothing"

	// shortList and longList bound the names in a line of a terminal and of a file.
	shortList = 5
	longList  = 20
)

func title(severity finding.Severity) string {
	switch severity {
	case finding.Error:
		return "Error"
	case finding.Warning:
		return "Warning"
	default:
		return "Note"
	}
}

// subject names the resource, or what it may be.
func (e Entry) subject() string {
	const shown = 8
	switch {
	case e.Address != "" || len(e.Candidates) == 0:
		return e.Address
	case len(e.Candidates) > shown:
		// A report of an earlier release holds only the first candidates, so the others are not counted.
		return "one of " + strings.Join(e.Candidates[:shown], ", ") + " and others"
	default:
		return "one of " + strings.Join(e.Candidates, ", ")
	}
}

// trail returns the value's trail. A finding without one may still say what was written and stored.
func (e Entry) trail() []finding.Stage {
	if len(e.Trail) > 0 {
		return e.Trail
	}
	var stages []finding.Stage
	if e.Wrote != nil {
		stages = append(stages, finding.Stage{Name: "written", Value: compact(e.Wrote)})
	}
	if e.Got != nil {
		stages = append(stages, finding.Stage{Name: "stored", Value: compact(e.Got)})
	}
	return stages
}

// inputs returns check's inputs as lines of a variable file.
func (e Entry) inputs() []string {
	names := slices.Sorted(maps.Keys(e.Inputs))
	width := 0
	for _, name := range names {
		width = max(width, len(name))
	}
	lines := make([]string, len(names))
	for i, name := range names {
		lines[i] = oneLine(fmt.Sprintf("%-*s = %s", width, name, compact(e.Inputs[name])))
	}
	return lines
}

// inputsHeading introduces inputs. It is empty outside check.
func (e Entry) inputsHeading() string {
	switch {
	case e.Inputs == nil:
		return ""
	case len(e.Inputs) == 0:
		return "With the default inputs."
	default:
		return "With these inputs:"
	}
}

// sourceFile is the best path for a reader who stands at the top of the repository.
func (e Entry) sourceFile() string {
	return cmp.Or(e.RepoFile, e.File)
}

// repoPlace is the file and line that a tool can link to. For a file that is not in the repository,
// such as a downloaded one, that is where the user gave the value or called the module. A report
// that names no root module stands for the top of the repository.
func (e Entry) repoPlace() (string, int) {
	if isElsewhere := e.ModuleCall != nil || e.RepoFile == ""; isElsewhere {
		for _, own := range []*finding.Place{e.Input, e.ModuleCall} {
			if own != nil && !own.Downloaded && own.RepoFile != "" {
				return own.RepoFile, own.Line
			}
		}
	}
	if e.RepoFile == "" && e.Root != "" {
		return "", 0
	}
	return e.sourceFile(), e.Line
}

// headline names the fault and its resource.
func (r *Report) headline(e Entry) string {
	if e.subject() == "" {
		return r.inRoot(e.Root, e.Summary)
	}
	return r.inRoot(e.Root, e.subject()+": "+e.Summary)
}

// plainText is a whole finding, for a format that gives its place apart. It is printable.
func (r *Report) plainText(e Entry) string {
	e.Help = ""
	return joinParagraphs(append([]string{oneLine(r.headline(e)), e.inputSentence()}, Terminal{}.explanation(e)...))
}

// inputSentence says where the value is from, for a reader at the top of the repository. It may be empty.
func (e Entry) inputSentence() string {
	if e.Input == nil {
		return ""
	}
	return oneLine("The value is from " + place(cmp.Or(e.Input.RepoFile, e.Input.File), e.Input.Line) + ".")
}

func joinParagraphs(paragraphs []string) string {
	return strings.Join(slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" }), "\n\n")
}

func compact(value json.RawMessage) string {
	var out bytes.Buffer
	if json.Compact(&out, value) != nil {
		return string(value)
	}
	return out.String()
}

func place(file string, line int) string {
	if line == 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}

// inRoot puts the root module before a name when the report has several.
func (r *Report) inRoot(root, name string) string {
	if root == "" || !r.spansRoots() {
		return name
	}
	return root + ": " + name
}

func (r *Report) unverifiedByReason() []group {
	return groupBy(r.Unverified, func(u Unverified) (string, string) { return u.Reason, r.inRoot(u.Root, u.Address) })
}

// staleByPlace includes the shared entries once several root modules agree on them.
func (r *Report) staleByPlace() []group {
	entries := slices.Clone(r.Stale)
	if r.spansRoots() {
		for _, unused := range r.Unused {
			entries = append(entries, Stale{unused.Acceptance, unused.Entry + " (in these root modules)"})
		}
	}
	return groupBy(entries, func(s Stale) (string, string) { return place(s.File, s.Line), s.Entry })
}

// Tally counts the findings by severity, such as "1 error, 2 warnings".
func (r *Report) Tally() string {
	counts := map[finding.Severity]int{}
	for _, e := range r.Findings {
		counts[e.Severity]++
	}
	var parts []string
	for _, severity := range []finding.Severity{finding.Error, finding.Warning, finding.Note} {
		if counts[severity] > 0 {
			parts = append(parts, phrase.Count(counts[severity], string(severity)))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no findings")
}

// closing is the closing line without its prefix and full stop. It may be empty.
func (r *Report) closing() string {
	var clauses []string
	switch {
	case r.merged:
		clauses = append(clauses, r.Tally()+" in "+phrase.Count(len(r.Runs), "run"), phrase.Count(r.Verified, "resource")+" verified")
		if failed := r.failedRuns(); failed > 0 {
			clauses = append(clauses, phrase.Count(failed, "run")+" failed")
		}
	case len(r.Runs) == 1 && r.Runs[0].Summary != "":
		clauses = append(clauses, r.Runs[0].Summary)
	}
	if len(r.Accepted) > 0 {
		clauses = append(clauses, phrase.Count(len(r.Accepted), "finding")+" accepted")
	}
	return strings.Join(clauses, "; ")
}
