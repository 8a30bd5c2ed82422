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
	// Root is the root module's path in the repository. Outside a repository, Folder is set instead, to the path
	// from the baseline's folder to the root module. An entry with neither applies to any root module.
	Root   string `json:"root,omitempty"`
	Folder string `json:"folder,omitempty"`

	Address string `json:"address,omitempty"`
	// Candidates lists the addresses that the resource may have, for a finding whose resource is not known.
	Candidates []string `json:"candidates,omitempty"`
	// MoreCandidates counts the further addresses that were left out of Candidates because there were too many.
	MoreCandidates int          `json:"more_candidates,omitempty"`
	Path           string       `json:"path,omitempty"`
	Kind           finding.Kind `json:"kind"`
	// Severity is the highest severity that the entry accepts. It is empty in baselines of the first two releases.
	Severity    finding.Severity `json:"severity,omitempty"`
	Fingerprint string           `json:"fingerprint"`
	// Related holds the addresses of the resources that overwrite this resource's value.
	Related []string `json:"related,omitempty"`
	// SameCauseAt holds the addresses at which the entry also accepts findings with the same cause. It is set only
	// for an entry made from a report of the first two releases, which gave such findings no fingerprints of their
	// own.
	SameCauseAt []string `json:"same_cause_at,omitempty"`
	Reason      string   `json:"reason,omitempty"`
}

// anyAddress in SameCauseAt matches every address. It is used when an old report cut its list of addresses short.
const anyAddress = "*"

// baselineEntryFor returns a baseline entry that accepts the finding.
func baselineEntryFor(place report.Entry) baselineEntry {
	entry := baselineEntry{
		Root:        place.Root,
		Address:     place.Address,
		Path:        place.Path,
		Kind:        place.Kind,
		Severity:    place.Severity,
		Fingerprint: place.Fingerprint,
		Related:     place.Related,
	}
	if place.Address == "" {
		entry.Candidates = place.Candidates
		entry.MoreCandidates = place.MoreCandidates
	}
	if place.Also == nil {
		entry.setSameCauseAddressesFromDetail(place.Detail)
	}
	return entry
}

// setSameCauseAddressesFromDetail makes the entry also accept the findings that an old report merged into this one
// without listing them. Those are in the entry's own resource, and in the resources that the finding's detail names.
func (e *baselineEntry) setSameCauseAddressesFromDetail(detail string) {
	if !isCheckCommandKind(e.Kind) {
		return
	}
	addresses, isCut := report.SameCauseAddressesInDetail(detail)
	e.SameCauseAt = union([]string{e.Address}, addresses)
	if isCut {
		e.SameCauseAt = append(e.SameCauseAt, anyAddress)
	}
}

// key identifies the entry within its baseline, and in the reports that name it.
func (e *baselineEntry) key() string {
	if e.Folder != "" {
		return "./" + e.Folder + "#" + e.Fingerprint
	}
	return e.Root + "#" + e.Fingerprint
}

func (e *baselineEntry) description() string {
	return collapseSpace(string(e.Kind) + " " + e.Address + " " + e.Path)
}

// hasSeverity reports whether the entry records a severity. Entries of the first two releases do not, and they do
// not record candidates or merged findings either. Such an entry has to go on accepting its finding, so it sets no
// limit on any of the three.
func (e *baselineEntry) hasSeverity() bool { return e.Severity != "" }

func (e *baselineEntry) allowsSeverity(severity finding.Severity) bool {
	return !e.hasSeverity() || severity.Rank() <= e.Severity.Rank()
}

// listsAllCandidateAddresses reports whether the entry lists every address that a finding's unknown resource may have.
// It is true for a finding with a known address.
func (e *baselineEntry) listsAllCandidateAddresses(place report.Entry) bool {
	if place.Address != "" || !e.hasSeverity() {
		return true
	}
	if place.MoreCandidates > e.MoreCandidates {
		return false
	}
	listed := map[string]bool{}
	for _, address := range e.Candidates {
		listed[address] = true
	}
	return !slices.ContainsFunc(place.Candidates, func(address string) bool { return !listed[address] })
}

// acceptsMergedFinding reports whether the entry also accepts a finding that was merged into its own because both have
// one cause.
func (e *baselineEntry) acceptsMergedFinding(place report.Entry) bool {
	if !e.hasSeverity() {
		return true
	}
	isNamed := slices.Contains(e.SameCauseAt, place.Address) || slices.Contains(e.SameCauseAt, anyAddress)
	return isNamed && e.allowsSeverity(place.Severity)
}

// isAboutSameLostValue reports whether the entry and the finding are about the same argument not taking effect. Their
// kinds may differ: a value that is dropped in one run is a perpetual-diff in the next.
func (e *baselineEntry) isAboutSameLostValue(place report.Entry) bool {
	if !isLostValueKind(e.Kind) || !isLostValueKind(place.Kind) || e.Address != place.Address {
		return false
	}
	// The entry's path may lack a final map key, which could not be shown when the entry was written.
	isKeyWithin := e.Path != "" && strings.HasPrefix(place.Path, e.Path+`["`)
	return e.Path == place.Path || isKeyWithin
}

// merge extends the entry so that it also accepts whatever other accepts. Both have the same key.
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
