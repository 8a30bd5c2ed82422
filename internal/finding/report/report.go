// Package report writes findings to the terminal, and as JSON, SARIF, JUnit XML, Markdown or GitHub annotations.
package report

import (
	"cmp"
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/repo"
)

// FormatVersion is the version of the JSON report format. It is raised only for a change that is
// not backward compatible.
const FormatVersion = "1"

// Report holds the results of one or more commands, ready to be written in any format. The JSON report is this
// struct, marshalled directly.
type Report struct {
	FormatVersion string                         `json:"format_version"`
	Tool          *finding.ProgramNameAndVersion `json:"tool,omitempty"`
	Runs          []CommandRunSummary            `json:"runs,omitempty"`
	Verified      int                            `json:"verified"`
	// Causes holds the root causes of a plan's changes, the most destructive first. It is nil unless the user asked for
	// the plan to be explained, as with `tfwitness why`.
	Causes     []ReportedPlanChangeCause `json:"causes,omitzero"`
	Findings   []ReportedFinding         `json:"findings"`
	Unverified []UnverifiedItem          `json:"unverified"`
	Accepted   []ReportedFinding         `json:"accepted,omitempty"`
	Stale      []UnusedSuppression       `json:"stale,omitempty"`
	// Unused holds the suppressions (ignore comments, accept rules and baseline entries) that matched no finding in
	// this root module, but that are in a file which other root modules may use too. Suppressions that can safely be
	// deleted are listed in the Stale field instead.
	Unused []UnusedSuppression `json:"unused,omitempty"`

	// merged is set for a report that Merge made from other reports.
	merged bool
}

// CommandRunSummary summarises one execution of a tfwitness command in one root module. A merged report holds several
// of these.
type CommandRunSummary struct {
	// Root is the root module's path in the repository.
	Root      string                         `json:"root"`
	Workspace string                         `json:"workspace,omitempty"`
	Command   string                         `json:"command"`
	Engine    *finding.ProgramNameAndVersion `json:"engine,omitempty"`
	Verified  int                            `json:"verified"`
	// Failed is set when Terraform or OpenTofu itself failed, or when a module could not be checked.
	Failed  bool   `json:"failed,omitempty"`
	Summary string `json:"summary,omitempty"`
}

// ReportedFinding is a finding as a report stores it. It adds the root module, the source file's path in the repository
// and, for an accepted finding, the comment, rule or baseline entry that accepted it.
type ReportedFinding struct {
	finding.Finding
	Root string `json:"root,omitempty"`
	// RepoFile is the path of the finding's source file relative to the repository. It is empty for a file
	// outside the repository.
	RepoFile   string      `json:"repo_file,omitempty"`
	Help       string      `json:"help,omitempty"`
	AcceptedBy *Acceptance `json:"accepted_by,omitempty"`
	// Also holds the other findings with the same cause, which were merged into this one. Only findings of the check
	// and probe commands have this list. It is nil in reports that the first two releases of tfwitness wrote.
	Also []ReportedFinding `json:"also,omitzero"`
}

// UnverifiedItem names a resource, file or other item that tfwitness could not check. It also holds the reason, and the
// root module that the item belongs to.
type UnverifiedItem struct {
	finding.Unverified
	Root string `json:"root,omitempty"`
}

// Acceptance identifies what accepts a finding: a tfwitness:ignore comment, an accept rule or a baseline entry.
type Acceptance struct {
	// Source says what accepts the finding: an ignore "comment", an accept "rule" in the settings file, or a "baseline" entry.
	Source string `json:"source"`
	File   string `json:"file"`
	Line   int    `json:"line,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Key identifies the entry in the baseline file, if a baseline entry is what accepts the finding. Ignore comments
	// and accept rules are identified by file and line instead.
	Key string `json:"key,omitempty"`
}

// UnusedSuppression is an ignore comment, accept rule or baseline entry that is no longer needed. It matched
// no finding, even though the command would have detected such a finding if there had been one.
type UnusedSuppression struct {
	Acceptance
	// Entry describes the unneeded comment, rule or baseline entry for the user, as in "rule for kind drift".
	Entry string `json:"entry"`
	// IsFixed is set for a baseline entry whose argument `tfwitness probe` has tried again without finding the fault.
	IsFixed bool `json:"fixed,omitempty"`
}

// New builds the report for one execution of a command. The caller need not set run.Root, run.Engine or run.Verified,
// because New fills them in from root and result.
func New(tool finding.ProgramNameAndVersion, run CommandRunSummary, root repo.RootModuleLocation, result finding.Result) *Report {
	run.Root = root.Name
	run.Engine = result.Engine
	run.Verified = result.Verified
	r := &Report{FormatVersion: FormatVersion, Tool: &tool, Runs: []CommandRunSummary{run}, Verified: result.Verified}
	for _, f := range result.Findings {
		entry := ReportedFinding{Finding: f, Root: root.Name, Help: f.Kind.DocumentationURL()}
		if f.FoldKey != "" {
			entry.Also = []ReportedFinding{}
		}
		if f.File != "" {
			entry.RepoFile = root.RepoRelativePath(f.File)
		}
		for _, fix := range f.Fixes {
			for i, edit := range fix.Edits {
				fix.Edits[i].RepoFile = root.RepoRelativePath(edit.File)
			}
		}
		entry.Input = withRepoRelativePath(root, f.Input)
		entry.ModuleCall = withRepoRelativePath(root, f.ModuleCall)
		r.Findings = append(r.Findings, entry)
	}
	r.Findings = mergeFindingsByCause(r.Findings)
	if result.Causes != nil {
		r.Causes = make([]ReportedPlanChangeCause, len(result.Causes))
	}
	for i, c := range result.Causes {
		r.Causes[i] = ReportedPlanChangeCause{Cause: c, Root: root.Name}
		if c.File != "" {
			r.Causes[i].RepoFile = root.RepoRelativePath(c.File)
		}
	}
	for _, u := range result.Unverified {
		r.Unverified = append(r.Unverified, UnverifiedItem{u, root.Name})
	}
	r.sortBySeverity()
	return r
}

func withRepoRelativePath(root repo.RootModuleLocation, line *finding.SourceLine) *finding.SourceLine {
	if line == nil {
		return nil
	}
	placed := *line
	placed.RepoFile = root.RepoRelativePath(line.File)
	return &placed
}

// AddUnusedSuppression records an ignore comment, accept rule or baseline entry that matched no finding. It
// is added to r.Unused if another root module may still need it, and otherwise to r.Stale.
func (r *Report) AddUnusedSuppression(acceptance Acceptance, description string, mayServeOtherRootModules bool) {
	if mayServeOtherRootModules {
		r.Unused = append(r.Unused, UnusedSuppression{Acceptance: acceptance, Entry: description})
	} else {
		r.Stale = append(r.Stale, UnusedSuppression{Acceptance: acceptance, Entry: description})
	}
}

// HasNothingToPrint reports whether the report has nothing to print, as after a plan without findings.
func (r *Report) HasNothingToPrint() bool {
	return len(r.Findings)+len(r.Causes)+len(r.Unverified)+len(r.Stale) == 0 && r.finalSummaryLine() == ""
}

// HasFindingAtLeastAsSevereAs reports whether any finding has the given severity or a higher one.
func (r *Report) HasFindingAtLeastAsSevereAs(severity finding.Severity) bool {
	return slices.ContainsFunc(r.Findings, func(e ReportedFinding) bool { return e.Severity.Rank() >= severity.Rank() })
}

// sortBySeverity puts the most severe findings first, so that a format with a size limit keeps them.
func (r *Report) sortBySeverity() {
	slices.SortStableFunc(r.Findings, func(a, b ReportedFinding) int {
		return cmp.Or(
			cmp.Compare(b.Severity.Rank(), a.Severity.Rank()),
			cmp.Compare(a.Root, b.Root), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line),
		)
	})
}

func (r *Report) countFailedRuns() int {
	return len(slices.DeleteFunc(slices.Clone(r.Runs), func(run CommandRunSummary) bool { return !run.Failed }))
}

// hasSeveralRootModules reports whether the report covers more than one root module. If it does, each finding has to be
// printed with the path of its root module.
func (r *Report) hasSeveralRootModules() bool {
	return slices.ContainsFunc(r.Runs, func(run CommandRunSummary) bool { return run.Root != r.Runs[0].Root })
}
