// Package report prints findings, with one file for each format.
package report

import (
	"cmp"
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/repo"
)

// FormatVersion changes only when a stored report could no longer be read as before.
const FormatVersion = "1"

// Report holds the results of one or more runs, ready to be written in any format. Marshalled as it is, it is the
// JSON report.
type Report struct {
	FormatVersion string            `json:"format_version"`
	Tool          *finding.Software `json:"tool,omitempty"`
	Runs          []Run             `json:"runs,omitempty"`
	Verified      int               `json:"verified"`
	// Causes is nil unless a plan was explained. It holds the root causes of the changes, the gravest first.
	Causes     []CauseEntry      `json:"causes,omitzero"`
	Findings   []Entry           `json:"findings"`
	Unverified []UnverifiedItem  `json:"unverified"`
	Accepted   []Entry           `json:"accepted,omitempty"`
	Stale      []StaleAcceptance `json:"stale,omitempty"`
	// Unused holds the ignore comments, accept rules and baseline entries that matched nothing in this root
	// module, but are in files that other root modules may share. Unlike those in Stale, they may still be needed.
	Unused []StaleAcceptance `json:"unused,omitempty"`

	// merged is set for a report that Merge made from other reports.
	merged bool
}

// Run is one command in one root module. A merged report has several.
type Run struct {
	// Root is the root module's path in the repository.
	Root      string            `json:"root"`
	Workspace string            `json:"workspace,omitempty"`
	Command   string            `json:"command"`
	Engine    *finding.Software `json:"engine,omitempty"`
	Verified  int               `json:"verified"`
	// Failed is set when Terraform or OpenTofu itself failed, or when a module could not be checked.
	Failed  bool   `json:"failed,omitempty"`
	Summary string `json:"summary,omitempty"`
}

// Entry is a finding as a report holds it: with its root module, its path in the repository and whatever accepted
// it.
type Entry struct {
	finding.Finding
	Root string `json:"root,omitempty"`
	// RepoFile is File relative to the repository. It is empty for a file outside it.
	RepoFile   string      `json:"repo_file,omitempty"`
	Help       string      `json:"help,omitempty"`
	AcceptedBy *Acceptance `json:"accepted_by,omitempty"`
	// Also holds the other findings with the same cause, which were merged into this entry. It is nil unless the
	// check command made the finding, and in reports of the first two releases.
	Also []Entry `json:"also,omitzero"`
}

// UnverifiedItem is something that tfwitness could not examine, with the reason and its root module.
type UnverifiedItem struct {
	finding.Unverified
	Root string `json:"root,omitempty"`
}

// Acceptance identifies what accepts a finding: a tfwitness:ignore comment, an accept rule or a baseline entry.
type Acceptance struct {
	// Source is "comment", "rule" or "baseline".
	Source string `json:"source"`
	File   string `json:"file"`
	Line   int    `json:"line,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Key identifies a baseline entry, which has no line.
	Key string `json:"key,omitempty"`
}

// StaleAcceptance is an ignore comment, accept rule or baseline entry that matched no finding, although the run would have
// seen such a finding.
type StaleAcceptance struct {
	Acceptance
	// Entry describes the findings that it would accept, such as "rule for kind drift".
	Entry string `json:"entry"`
}

// New builds the report of one run. It takes the run's Root from root, and its Engine and Verified from result.
func New(tool finding.Software, run Run, root repo.Root, result finding.Result) *Report {
	run.Root = root.Name
	run.Engine = result.Engine
	run.Verified = result.Verified
	r := &Report{FormatVersion: FormatVersion, Tool: &tool, Runs: []Run{run}, Verified: result.Verified}
	for _, f := range result.Findings {
		entry := Entry{Finding: f, Root: root.Name, Help: f.Kind.ManualURL()}
		if f.FoldKey != "" {
			entry.Also = []Entry{}
		}
		if f.File != "" {
			entry.RepoFile = root.RepoRelativePath(f.File)
		}
		entry.Input = withRepoRelativePath(root, f.Input)
		entry.ModuleCall = withRepoRelativePath(root, f.ModuleCall)
		r.Findings = append(r.Findings, entry)
	}
	r.Findings = mergeFindingsByCause(r.Findings)
	if result.Causes != nil {
		r.Causes = make([]CauseEntry, len(result.Causes))
	}
	for i, c := range result.Causes {
		r.Causes[i] = CauseEntry{Cause: c, Root: root.Name}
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

func withRepoRelativePath(root repo.Root, place *finding.SourceLine) *finding.SourceLine {
	if place == nil {
		return nil
	}
	placed := *place
	placed.RepoFile = root.RepoRelativePath(place.File)
	return &placed
}

// AddStaleAcceptance records an ignore comment, accept rule or baseline entry that matched no finding in this run. If
// shared is set, another root module may still need it, so it is listed under Unused and not under Stale.
func (r *Report) AddStaleAcceptance(acceptance Acceptance, entry string, shared bool) {
	if shared {
		r.Unused = append(r.Unused, StaleAcceptance{acceptance, entry})
	} else {
		r.Stale = append(r.Stale, StaleAcceptance{acceptance, entry})
	}
}

// HasNothingToPrint reports whether the report has nothing to print, as after a plan without findings.
func (r *Report) HasNothingToPrint() bool {
	return len(r.Findings)+len(r.Causes)+len(r.Unverified)+len(r.Stale) == 0 && r.closingLine() == ""
}

// HasFindingAtLeast reports whether any finding has the given severity or a higher one.
func (r *Report) HasFindingAtLeast(severity finding.Severity) bool {
	return slices.ContainsFunc(r.Findings, func(e Entry) bool { return e.Severity.Rank() >= severity.Rank() })
}

// sortBySeverity puts the most severe findings first, so that a format with a size limit keeps them.
func (r *Report) sortBySeverity() {
	slices.SortStableFunc(r.Findings, func(a, b Entry) int {
		return cmp.Or(
			cmp.Compare(b.Severity.Rank(), a.Severity.Rank()),
			cmp.Compare(a.Root, b.Root), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line),
		)
	})
}

func (r *Report) countFailedRuns() int {
	return len(slices.DeleteFunc(slices.Clone(r.Runs), func(run Run) bool { return !run.Failed }))
}

// hasSeveralRootModules reports whether the report covers more than one root module. Each finding then has to name its
// own.
func (r *Report) hasSeveralRootModules() bool {
	return slices.ContainsFunc(r.Runs, func(run Run) bool { return run.Root != r.Runs[0].Root })
}
