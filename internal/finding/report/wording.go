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

// This file holds the sentences that several report formats share. They are not escaped, unless a function's
// comment says so.

const (
	replacesWarning = "The next apply would DESTROY this resource and create it again."
	fixedHeading    = "Fixed since the baseline"
	staleHeading    = "Ignore comments, accept rules or baseline entries that match no finding"

	// shortList and longList are the greatest numbers of names that a line lists before it ends in "and N more".
	// shortList is mainly for the terminal, and longList is for report files.
	shortList = 5
	longList  = 20
)

var severityHeadings = map[finding.Severity]string{finding.Error: "Error", finding.Warning: "Warning"}

func severityHeading(severity finding.Severity) string {
	return cmp.Or(severityHeadings[severity], "Note")
}

// resourceAddressOrPossibleAddresses returns the address of the finding's resource. If tfwitness could not tell which
// resource it is, the result lists the possible addresses, as in "one of aws_vpc.a, aws_vpc.b".
func (e ReportedFinding) resourceAddressOrPossibleAddresses() string {
	const shown = 8
	switch {
	case e.Address != "" || len(e.Candidates) == 0:
		return e.Address
	case len(e.Candidates) > shown:
		// Say "and others" without a number. A report from an earlier release of tfwitness holds only the first few
		// possible addresses, so the number could be wrong.
		return "one of " + strings.Join(e.Candidates[:shown], ", ") + " and others"
	default:
		return "one of " + strings.Join(e.Candidates, ", ")
	}
}

// valueAtEachApplyStage returns the attribute's value at each stage on its way from the configuration to the API and
// back. If the finding does not record those stages, it returns only the configured and the stored value, as far as
// they are known.
func (e ReportedFinding) valueAtEachApplyStage() []finding.AttributeValueAtApplyStage {
	if len(e.Trail) > 0 {
		return e.Trail
	}
	var stages []finding.AttributeValueAtApplyStage
	if e.Wrote != nil {
		stages = append(stages, finding.AttributeValueAtApplyStage{Name: "written", Value: compactJSON(e.Wrote)})
	}
	if e.Got != nil {
		stages = append(stages, finding.AttributeValueAtApplyStage{Name: "stored", Value: compactJSON(e.Got)})
	}
	return stages
}

// reproducingVariablesAsTfvars returns the variable values that reproduce a finding of the check command, formatted as the
// lines of a .tfvars file.
func (e ReportedFinding) reproducingVariablesAsTfvars() []string {
	names := slices.Sorted(maps.Keys(e.Inputs))
	width := 0
	for _, name := range names {
		width = max(width, len(name))
	}
	lines := make([]string, len(names))
	for i, name := range names {
		lines[i] = escapeToSingleLine(fmt.Sprintf("%-*s = %s", width, name, compactJSON(e.Inputs[name])))
	}
	return lines
}

// headingForVariablesThatReproduceFault returns the line that introduces a finding's variable values. It is empty
// unless the check command made the finding.
func (e ReportedFinding) headingForVariablesThatReproduceFault() string {
	switch {
	case e.Inputs == nil:
		return ""
	case len(e.Inputs) == 0:
		return "With the default inputs."
	default:
		return "With these inputs:"
	}
}

// sourceFile returns the finding's file relative to the repository or, if that is not known, relative to
// the root module.
func (e ReportedFinding) sourceFile() string {
	return cmp.Or(e.RepoFile, e.File)
}

// fileAndLineForAnnotation returns a file and line in the repository that a CI annotation can link to. For a finding in
// a file outside the repository, such as in a downloaded module, it returns the line where the user set the value or
// called the module.
//
// A finding that records no root module is assumed to have a path that is already relative to the repository.
func (e ReportedFinding) fileAndLineForAnnotation() (string, int) {
	if isElsewhere := e.ModuleCall != nil || e.RepoFile == ""; isElsewhere {
		for _, own := range []*finding.SourceLine{e.Input, e.ModuleCall} {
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

// findingSummaryWithAddress returns a finding's summary with its resource before it, as in "aws_vpc.main: tags was
// dropped".
func (r *Report) findingSummaryWithAddress(e ReportedFinding) string {
	if e.resourceAddressOrPossibleAddresses() == "" {
		return r.prefixWithRootModule(e.Root, e.Summary)
	}
	return r.prefixWithRootModule(e.Root, e.resourceAddressOrPossibleAddresses()+": "+e.Summary)
}

// findingAsPlainText returns a whole finding as text without colour or control characters. It leaves out the file and
// line, for formats that have separate fields for those.
func (r *Report) findingAsPlainText(e ReportedFinding) string {
	e.Help = ""
	return joinParagraphs(
		append([]string{escapeToSingleLine(r.findingSummaryWithAddress(e)), e.sentenceSayingWhereValueWasSet()}, TerminalPrinter{}.explanationParagraphs(e)...),
	)
}

// sentenceSayingWhereValueWasSet says where the user set the value that a finding is about, as in "The value is from
// live/prod.tfvars:3." It returns "" if the value is written on the line that the finding already points to.
func (e ReportedFinding) sentenceSayingWhereValueWasSet() string {
	if e.Input == nil {
		return ""
	}
	return escapeToSingleLine("The value is from " + fileAndLine(cmp.Or(e.Input.RepoFile, e.Input.File), e.Input.Line) + ".")
}

func joinParagraphs(paragraphs []string) string {
	return strings.Join(slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" }), "\n\n")
}

func compactJSON(value json.RawMessage) string {
	var out bytes.Buffer
	if json.Compact(&out, value) != nil {
		return string(value)
	}
	return out.String()
}

func fileAndLine(file string, line int) string {
	if line == 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}

// prefixWithRootModule puts the root module's path before a name, if the report covers several root modules.
func (r *Report) prefixWithRootModule(root, name string) string {
	if root == "" || !r.hasSeveralRootModules() {
		return name
	}
	return root + ": " + name
}

func (r *Report) groupUnverifiedItemsByReason() []itemsSharingKey {
	return groupBy(r.Unverified, func(u UnverifiedItem) (string, string) { return u.Reason, r.prefixWithRootModule(u.Root, u.Address) })
}

// groupUnusedSuppressionsByLine returns the suppressions (ignore comments, accept rules and baseline entries) that
// matched no finding, grouped by file and line. A report on a single root module leaves out the suppressions in shared
// files, because another root module may still need them.
func (r *Report) groupUnusedSuppressionsByLine() []itemsSharingKey {
	entries := slices.DeleteFunc(slices.Clone(r.Stale), func(s UnusedSuppression) bool { return s.IsFixed })
	if r.hasSeveralRootModules() {
		for _, unused := range r.Unused {
			entries = append(
				entries,
				UnusedSuppression{Acceptance: unused.Acceptance, Entry: unused.Entry + " (unused in these root modules, though another may need it)"},
			)
		}
	}
	return groupBy(entries, func(s UnusedSuppression) (string, string) { return fileAndLine(s.File, s.Line), s.Entry })
}

// groupFixedFaultsByKind returns the faults in the baseline that `tfwitness probe` no longer finds.
func (r *Report) groupFixedFaultsByKind() []itemsSharingKey {
	return groupBy(r.fixedFaults(), func(s UnusedSuppression) (string, string) {
		kind, argument, _ := strings.Cut(s.Entry, " ")
		return kind, argument
	})
}

func (r *Report) fixedFaults() []UnusedSuppression {
	return slices.DeleteFunc(slices.Clone(r.Stale), func(s UnusedSuppression) bool { return !s.IsFixed })
}

// SummarizeChangesSinceBaseline returns a clause of the summary line for `tfwitness probe`, such as "compared with the
// baseline: 1 fixed, 2 new".
func (r *Report) SummarizeChangesSinceBaseline() string {
	added, _ := separateNotesFromErrorsAndWarnings(r.Findings)
	return fmt.Sprintf("compared with the baseline: %d fixed, %d new", len(r.fixedFaults()), len(added))
}

// FormatFindingCountsBySeverity counts the findings by severity, such as "1 error, 2 warnings".
func (r *Report) FormatFindingCountsBySeverity() string {
	counts := map[finding.Severity]int{}
	for _, e := range r.Findings {
		counts[e.Severity]++
	}
	var parts []string
	for _, severity := range []finding.Severity{finding.Error, finding.Warning, finding.Note} {
		if counts[severity] > 0 {
			parts = append(parts, phrase.CountWithNoun(counts[severity], string(severity)))
		}
	}
	isFromCheck := slices.ContainsFunc(r.Runs, func(run CommandRunSummary) bool { return run.Command == "check" })
	if len(parts) == 0 && isFromCheck && len(r.Unverified) > 0 {
		// The faults of a module may all be in the parts that were not reached.
		return "only partly checked, with nothing found"
	}
	return cmp.Or(strings.Join(parts, ", "), "no findings")
}

// finalSummaryLine returns the line that ends the output, without the "tfwitness:" prefix and the full stop. It
// may be empty.
func (r *Report) finalSummaryLine() string {
	var clauses []string
	switch {
	case r.merged:
		clauses = append(
			clauses,
			r.FormatFindingCountsBySeverity()+" in "+phrase.CountWithNoun(len(r.Runs), "run"),
			phrase.CountWithNoun(r.Verified, "resource")+" verified",
		)
		if failed := r.countFailedRuns(); failed > 0 {
			clauses = append(clauses, phrase.CountWithNoun(failed, "run")+" failed")
		}
	case len(r.Runs) == 1 && r.Runs[0].Summary != "":
		clauses = append(clauses, r.Runs[0].Summary)
	}
	if len(r.Accepted) > 0 {
		clauses = append(clauses, phrase.CountWithNoun(len(r.Accepted), "finding")+" accepted")
	}
	return strings.Join(clauses, "; ")
}
