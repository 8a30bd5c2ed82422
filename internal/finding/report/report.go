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

// Report is what every format prints. Its JSON form is the JSON report.
type Report struct {
	FormatVersion string            `json:"format_version"`
	Tool          *finding.Software `json:"tool,omitempty"`
	Runs          []Run             `json:"runs,omitempty"`
	Verified      int               `json:"verified"`
	Findings      []Entry           `json:"findings"`
	Unverified    []Unverified      `json:"unverified"`
	Accepted      []Entry           `json:"accepted,omitempty"`
	Stale         []Stale           `json:"stale,omitempty"`
	// Unused holds the entries that are stale here, but that another root module may still need.
	Unused []Stale `json:"unused,omitempty"`

	// merged is set for a report that was put together from files.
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
	// Failed is set when the engine itself failed.
	Failed  bool   `json:"failed,omitempty"`
	Summary string `json:"summary,omitempty"`
}

// Entry is a finding with its place in the repository.
type Entry struct {
	finding.Finding
	Root string `json:"root,omitempty"`
	// RepoFile is File relative to the repository. It is empty for a file outside it.
	RepoFile   string      `json:"repo_file,omitempty"`
	Help       string      `json:"help,omitempty"`
	AcceptedBy *Acceptance `json:"accepted_by,omitempty"`
	// Also holds a whole finding for each other place that the same cause reaches. It is nil outside
	// check, and in a report of the first two releases.
	Also []Entry `json:"also,omitzero"`
}

// Unverified is something that tfwitness cannot vouch for, with its root module.
type Unverified struct {
	finding.Unverified
	Root string `json:"root,omitempty"`
}

// Acceptance is a comment, a rule or a baseline entry that accepts findings.
type Acceptance struct {
	// Source is "comment", "rule" or "baseline".
	Source string `json:"source"`
	File   string `json:"file"`
	Line   int    `json:"line,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Key identifies a baseline entry, which has no line.
	Key string `json:"key,omitempty"`
}

// Stale is an acceptance that matches nothing where it was looked for.
type Stale struct {
	Acceptance
	// Entry says what the acceptance would match.
	Entry string `json:"entry"`
}

// New builds the report of one run. It fills in what the run's result and root say.
func New(tool finding.Software, run Run, root repo.Root, result finding.Result) *Report {
	run.Root = root.Name
	run.Engine = result.Engine
	run.Verified = result.Verified
	r := &Report{FormatVersion: FormatVersion, Tool: &tool, Runs: []Run{run}, Verified: result.Verified}
	for _, f := range result.Findings {
		entry := Entry{Finding: f, Root: root.Name, Help: f.Kind.Page()}
		if f.FoldKey != "" {
			entry.Also = []Entry{}
		}
		if f.File != "" {
			entry.RepoFile = root.File(f.File)
		}
		entry.Input = inRepository(root, f.Input)
		entry.ModuleCall = inRepository(root, f.ModuleCall)
		r.Findings = append(r.Findings, entry)
	}
	r.Findings = foldByCause(r.Findings)
	for _, u := range result.Unverified {
		r.Unverified = append(r.Unverified, Unverified{u, root.Name})
	}
	r.sort()
	return r
}

func inRepository(root repo.Root, place *finding.Place) *finding.Place {
	if place == nil {
		return nil
	}
	placed := *place
	placed.RepoFile = root.File(place.File)
	return &placed
}

// AddStale records an acceptance that matches nothing in this run.
func (r *Report) AddStale(acceptance Acceptance, entry string, shared bool) {
	if shared {
		r.Unused = append(r.Unused, Stale{acceptance, entry})
	} else {
		r.Stale = append(r.Stale, Stale{acceptance, entry})
	}
}

// IsSilent reports whether there is nothing to tell, as after a plan without findings.
func (r *Report) IsSilent() bool {
	return len(r.Findings)+len(r.Unverified)+len(r.Stale) == 0 && r.closing() == ""
}

// Reaches reports whether a finding is at least as grave as severity.
func (r *Report) Reaches(severity finding.Severity) bool {
	return slices.ContainsFunc(r.Findings, func(e Entry) bool { return e.Severity.Rank() >= severity.Rank() })
}

// sort puts the gravest findings first, so that a format which is cut short keeps them.
func (r *Report) sort() {
	slices.SortStableFunc(r.Findings, func(a, b Entry) int {
		return cmp.Or(
			cmp.Compare(b.Severity.Rank(), a.Severity.Rank()),
			cmp.Compare(a.Root, b.Root), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line),
		)
	})
}

func (r *Report) failedRuns() int {
	return len(slices.DeleteFunc(slices.Clone(r.Runs), func(run Run) bool { return !run.Failed }))
}

// spansRoots reports whether findings have to name their root module.
func (r *Report) spansRoots() bool {
	return slices.ContainsFunc(r.Runs, func(run Run) bool { return run.Root != r.Runs[0].Root })
}
