package accept

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/report"
)

// baselineEntry stands for one finding at one place.
type baselineEntry struct {
	// Root is the root module's path in the repository. Outside a repository, Folder leads from the
	// baseline to the root module instead. An entry with neither is for any root module.
	Root   string `json:"root,omitempty"`
	Folder string `json:"folder,omitempty"`

	Address string `json:"address,omitempty"`
	// Candidates lists what the resource may be, for a finding that has no address.
	Candidates []string `json:"candidates,omitempty"`
	// MoreCandidates counts the candidates that were too many to list.
	MoreCandidates int          `json:"more_candidates,omitempty"`
	Path           string       `json:"path,omitempty"`
	Kind           finding.Kind `json:"kind"`
	// Severity is the gravest that the entry accepts. The first two releases did not store it.
	Severity    finding.Severity `json:"severity,omitempty"`
	Fingerprint string           `json:"fingerprint"`
	// Related holds the addresses of the resources that undo this one.
	Related []string `json:"related,omitempty"`
	// SameCauseAt holds the addresses at which the entry accepts further places of its cause. It comes
	// from a report of the first two releases, which gave those places no fingerprints.
	SameCauseAt []string `json:"same_cause_at,omitempty"`
	Reason      string   `json:"reason,omitempty"`
}

// anyPlace is in SameCauseAt where the report did not name every place.
const anyPlace = "*"

// entryFor returns the entry that accepts one place of a finding.
func entryFor(place report.Entry) baselineEntry {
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
		entry.coverUnlistedPlaces(place.Detail)
	}
	return entry
}

// coverUnlistedPlaces makes the entry accept the places that were folded into its finding, in a report
// that does not list them. Those lie in its own object, and in the ones that the detail names.
func (e *baselineEntry) coverUnlistedPlaces(detail string) {
	if !isCheckKind(e.Kind) {
		return
	}
	addresses, isCut := report.AddressesInDetail(detail)
	e.SameCauseAt = union([]string{e.Address}, addresses)
	if isCut {
		e.SameCauseAt = append(e.SameCauseAt, anyPlace)
	}
}

// key identifies the entry within its baseline, and in the reports that name it.
func (e *baselineEntry) key() string {
	if e.Folder != "" {
		return "./" + e.Folder + "#" + e.Fingerprint
	}
	return e.Root + "#" + e.Fingerprint
}

func (e *baselineEntry) kinds() []finding.Kind { return []finding.Kind{e.Kind} }

func (e *baselineEntry) description() string {
	return squeeze(string(e.Kind) + " " + e.Address + " " + e.Path)
}

// hasSeverity is false for an entry that one of the first two releases wrote. Such an entry does not
// say how grave its finding was, which resources it may have been, or which places were folded into
// it. It has to go on accepting that finding, so it sets no bound on any of these.
func (e *baselineEntry) hasSeverity() bool { return e.Severity != "" }

func (e *baselineEntry) allowsSeverity(severity finding.Severity) bool {
	return !e.hasSeverity() || severity.Rank() <= e.Severity.Rank()
}

// allowsCandidates reports whether the entry lists every resource that a finding without an address may be.
func (e *baselineEntry) allowsCandidates(place report.Entry) bool {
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

// allowsFolded reports whether the entry also accepts a place that is folded into its finding.
func (e *baselineEntry) allowsFolded(place report.Entry) bool {
	if !e.hasSeverity() {
		return true
	}
	isNamed := slices.Contains(e.SameCauseAt, place.Address) || slices.Contains(e.SameCauseAt, anyPlace)
	return isNamed && e.allowsSeverity(place.Severity)
}

// isSameLostValue reports whether a finding is the entry's lost value, whose kind changes from one run to the next.
func (e *baselineEntry) isSameLostValue(place report.Entry) bool {
	if !isValueKind(e.Kind) || !isValueKind(place.Kind) || e.Address != place.Address {
		return false
	}
	// The entry may stop short of a key that could not be shown then.
	isKeyWithin := e.Path != "" && strings.HasPrefix(place.Path, e.Path+`["`)
	return e.Path == place.Path || isKeyWithin
}

// widen makes the entry accept whatever another one with the same key does.
func (e *baselineEntry) widen(other baselineEntry) {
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
