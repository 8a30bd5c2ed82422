package accept

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/report"
)

// baselineEntry is the baseline's record of one accepted finding.
type baselineEntry struct {
	// Root is the root module's path in the repository. For a module outside any repository, Root is empty, and Folder
	// holds the module's path relative to the baseline file's folder. If both are empty, the entry applies to
	// every root module.
	Root   string `json:"root,omitempty"`
	Folder string `json:"folder,omitempty"`

	Address string `json:"address,omitempty"`
	// Candidates lists the possible resource addresses, when tfwitness could not tell which resource the
	// finding is about.
	Candidates []string `json:"candidates,omitempty"`
	// MoreCandidates is the number of possible resource addresses that were left out of the Candidates field to keep
	// that list short.
	MoreCandidates int          `json:"more_candidates,omitempty"`
	Path           string       `json:"path,omitempty"`
	Member         string       `json:"member,omitempty"`
	Kind           finding.Kind `json:"kind"`
	// Severity is the highest severity that the entry accepts. It is empty in baseline files that the first two
	// releases of tfwitness wrote.
	Severity    finding.Severity `json:"severity,omitempty"`
	Fingerprint string           `json:"fingerprint"`
	// Related holds the addresses of other Terraform resources that overwrite the value which this resource sets.
	Related []string `json:"related,omitempty"`
	// SameCauseAt lists resource addresses. This baseline entry also suppresses findings in those resources, if they
	// have the same cause as the finding that the entry records. The field is set only if the entry came from a report
	// by one of the first two releases of tfwitness, which merged findings with the same cause into one.
	SameCauseAt []string `json:"same_cause_at,omitempty"`
	Reason      string   `json:"reason,omitempty"`
}

// anyAddress is a wildcard that matches every resource address in a baseline entry's list of addresses (SameCauseAt).
// It is used when the entry was made from an old report that named only some of the affected resources.
const anyAddress = "*"

// baselineEntryFor returns a baseline entry that accepts the finding.
func baselineEntryFor(reported report.ReportedFinding) baselineEntry {
	entry := baselineEntry{
		Root:        reported.Root,
		Address:     reported.Address,
		Path:        reported.Path,
		Member:      reported.Member,
		Kind:        reported.Kind,
		Severity:    reported.Severity,
		Fingerprint: reported.Fingerprint,
		Related:     reported.Related,
	}
	if reported.Address == "" {
		entry.Candidates = reported.Candidates
		entry.MoreCandidates = reported.MoreCandidates
	}
	if reported.Also == nil {
		entry.parseMergedAddressesFromDetailText(reported.Detail)
	}
	return entry
}

// parseMergedAddressesFromDetailText fills in e.SameCauseAt from a finding's detail text. Old releases of tfwitness merged
// findings with the same cause into one, and named the other resources only in that text. The entry then accepts such
// findings in those resources, and in its own resource.
func (e *baselineEntry) parseMergedAddressesFromDetailText(detail string) {
	if !isKindReportedByCheckCommand(e.Kind) {
		return
	}
	addresses, isCut := report.ParseAddressesOfMergedFindings(detail)
	e.SameCauseAt = union([]string{e.Address}, addresses)
	if isCut {
		e.SameCauseAt = append(e.SameCauseAt, anyAddress)
	}
}

// key returns the entry's unique identifier, which is made of its root module and its fingerprint. Reports use the key
// to say which entry accepted a finding.
func (e *baselineEntry) key() string {
	if e.Folder != "" {
		return "./" + e.Folder + "#" + e.Fingerprint
	}
	return e.Root + "#" + e.Fingerprint
}

func (e *baselineEntry) description() string {
	return collapseSpace(string(e.Kind) + " " + e.Address + " " + e.Path)
}

// hasSeverity reports whether the baseline entry records a severity. Entries written by the first two releases of
// tfwitness do not, and they also lack the lists of possible resource addresses and of merged findings. Callers skip
// the checks of all three fields for such an entry, so that old baseline files keep working.
func (e *baselineEntry) hasSeverity() bool { return e.Severity != "" }

func (e *baselineEntry) allowsSeverity(severity finding.Severity) bool {
	return !e.hasSeverity() || severity.Rank() <= e.Severity.Rank()
}

// listsAllPossibleAddressesOfFinding reports whether the baseline entry lists every resource address that a finding may
// be about. A finding has several possible addresses when tfwitness could not identify its resource. The result is
// always true for a finding whose address is known.
func (e *baselineEntry) listsAllPossibleAddressesOfFinding(reported report.ReportedFinding) bool {
	if reported.Address != "" || !e.hasSeverity() {
		return true
	}
	if reported.MoreCandidates > e.MoreCandidates {
		return false
	}
	listed := map[string]bool{}
	for _, address := range e.Candidates {
		listed[address] = true
	}
	return !slices.ContainsFunc(reported.Candidates, func(address string) bool { return !listed[address] })
}

// acceptsFindingWithSameCause reports whether this baseline entry also accepts a second finding, which has the same
// cause as the finding that the entry was written for.
func (e *baselineEntry) acceptsFindingWithSameCause(reported report.ReportedFinding) bool {
	if !e.hasSeverity() {
		return true
	}
	isNamed := slices.Contains(e.SameCauseAt, reported.Address) || slices.Contains(e.SameCauseAt, anyAddress)
	return isNamed && e.allowsSeverity(reported.Severity)
}

// reportsSameArgumentNotTakingEffect reports whether the baseline entry and the finding both say that the same argument of
// the same resource did not take effect. Their kinds may differ. For example, an apply reports such an argument with
// the kind "dropped", and the next plan reports it with the kind "perpetual-diff".
func (e *baselineEntry) reportsSameArgumentNotTakingEffect(reported report.ReportedFinding) bool {
	if !kindMeansValueDidNotTakeEffect(e.Kind) || !kindMeansValueDidNotTakeEffect(reported.Kind) || e.Address != reported.Address {
		return false
	}
	// Let a baseline entry with the attribute path `tags` match a finding with the path `tags["owner"]`. The map key
	// may have been left out of the baseline file because it could have been secret.
	isKeyWithin := e.Path != "" && strings.HasPrefix(reported.Path, e.Path+`["`)
	// An entry for one member of a document does not accept another member. A plan reports only the whole document.
	isOtherMember := e.Member != "" && reported.Member != "" && e.Member != reported.Member
	return (e.Path == reported.Path || isKeyWithin) && !isOtherMember
}

// merge widens this baseline entry so that it also accepts every finding that the entry other accepts. The two entries
// must have the same root module and fingerprint.
func (e *baselineEntry) merge(other baselineEntry) {
	if !e.allowsSeverity(other.Severity) {
		e.Severity = other.Severity
	}
	e.Candidates = union(e.Candidates, other.Candidates)
	e.MoreCandidates = max(e.MoreCandidates, other.MoreCandidates)
	e.Related = union(e.Related, other.Related)
	e.SameCauseAt = union(e.SameCauseAt, other.SameCauseAt)
	e.Reason = cmp.Or(e.Reason, other.Reason)
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
