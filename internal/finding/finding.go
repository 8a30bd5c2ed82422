// Package finding holds the one result type that every command produces and every report prints.
package finding

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
)

// Severity says how much a finding matters.
type Severity string

// The severities, gravest first.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// Rank is higher for a graver severity, and 0 for one that is not known.
func (s Severity) Rank() int {
	return slices.Index([]Severity{Note, Warning, Error}, s) + 1
}

// LostValueCulprit says who lost a written value: the provider or the API. It is empty when the HTTP exchanges do not show
// which.
type LostValueCulprit string

// The two parties that can lose a value.
const (
	ByProvider LostValueCulprit = "provider"
	ByAPI      LostValueCulprit = "api"
)

// Finding is one fault that a command reports. Every field is already free of secrets, but its text may come from
// a user or an API, so each report format has to escape it.
type Finding struct {
	Kind Kind `json:"kind"`
	// Rule names the rule of the check command that made this finding. It is empty for any other finding.
	Rule Rule `json:"rule,omitempty"`
	// Cause is set for a finding that explains a change in a plan.
	Cause       CauseKind `json:"cause,omitempty"`
	Severity    Severity  `json:"severity"`
	Fingerprint string    `json:"fingerprint"`
	// FormerFingerprint is the fingerprint that an earlier release gave this finding, if that was a different one.
	// It lets old baselines go on accepting the finding.
	FormerFingerprint string `json:"former_fingerprint,omitempty"`
	// FormerLayouts recognises the fingerprints that an earlier release gave this finding before its source was
	// reformatted. Only the check command sets it, and reports do not store it.
	FormerLayouts LegacyFingerprintMatcher `json:"-"`
	// FoldKey is the same for all findings of the check command that have one cause. A report shows findings with
	// the same key as a single entry.
	FoldKey string `json:"-"`

	// Address is the resource's address. It is empty when the resource is not known, and Candidates then lists the
	// addresses that it may have.
	Address    string   `json:"address,omitempty"`
	Candidates []string `json:"candidates,omitempty"`
	// MoreCandidates counts the further addresses that were left out of Candidates because there were too many.
	MoreCandidates int    `json:"more_candidates,omitempty"`
	Path           string `json:"path,omitempty"`

	// File is relative to the root module, with forward slashes.
	File    string   `json:"file,omitempty"`
	Line    int      `json:"line,omitempty"`
	Snippet *Snippet `json:"snippet,omitempty"`

	// Input is the line where the user wrote the value, such as in a variable file, if that is not the finding's
	// own line.
	Input *SourceLine `json:"input,omitempty"`
	// ModuleCall is set when File belongs to a downloaded module. It is the user's own module block that called
	// for that module.
	ModuleCall *SourceLine `json:"module_call,omitempty"`
	// Related holds the addresses of other resources involved: those that overwrite this resource's value, or
	// whose change causes its change.
	Related []string `json:"related,omitempty"`

	Summary string `json:"summary"`
	Detail  string `json:"detail,omitempty"`

	// Wrote is the value in the configuration, and Got is the value that was stored. Each is left out if it may
	// hold a secret.
	Wrote  json.RawMessage  `json:"wrote,omitempty"`
	Got    json.RawMessage  `json:"got,omitempty"`
	Trail  []ValueAtStage   `json:"trail,omitempty"`
	LostBy LostValueCulprit `json:"lost_by,omitempty"`

	// Replaces is set when the next plan would destroy the resource and create it again.
	Replaces bool      `json:"replaces,omitempty"`
	Provider *Software `json:"provider,omitempty"`
	// IsOutsidePlan is set for drift that the plan leaves as it is, and that is therefore among the changes of no cause.
	IsOutsidePlan bool `json:"outside_plan,omitempty"`

	// Inputs holds the variable values that bring the fault about, leaving out those that equal their defaults. It
	// is nil unless the check command made the finding.
	Inputs map[string]json.RawMessage `json:"inputs,omitzero"`
	// Probe says how the probe command brought the fault about. It is nil for the findings of other commands.
	Probe *ProbeReproduction `json:"probe,omitempty"`

	// OnTerminal is a fuller version of this finding, with values that may be shown on the user's terminal but not
	// in a report file. It is nil if there are no such values. Only its Path, Summary, Detail, Trail and Inputs
	// are used.
	OnTerminal *Finding `json:"-"`
}

// LegacyFingerprintMatcher recognises the fingerprints that an earlier release would have given a finding if its source had
// been formatted differently. Those fingerprints included byte offsets, so reformatting a file changed them.
type LegacyFingerprintMatcher interface {
	// Include reports whether the finding had this fingerprint under some other formatting. It is slow, because it
	// computes thousands of hashes.
	Include(fingerprint string) bool
}

// SourceLine is a line of a source file or a variable file.
type SourceLine struct {
	// File is the path relative to the root module. RepoFile is the same file relative to the repository; the
	// report package fills it in.
	File     string `json:"file"`
	Line     int    `json:"line"`
	RepoFile string `json:"repo_file,omitempty"`
	// Downloaded is set for a file that init brought in, which the user cannot edit.
	Downloaded bool `json:"downloaded,omitempty"`
}

// Snippet is the source code that a finding quotes.
type Snippet struct {
	// Context is the enclosing top-level block, such as `resource "vault_policy" "app"`.
	Context string `json:"context,omitempty"`
	// Code is the line itself. It is empty where the line may hold a secret.
	Code string `json:"code,omitempty"`
}

// ValueAtStage is one row of a finding's trail, the table that follows a value to the API and back. Its Name is written,
// planned, sent, answered or stored.
type ValueAtStage struct {
	Name string `json:"stage"`
	// Value is ready to print, such as `false`, `"2000m"` or `(absent)`.
	Value string `json:"value"`
	// Via names the HTTP request in which the value was seen, such as `POST /v3/notifiers`.
	Via string `json:"via,omitempty"`
}

// Software is the name and version of a program: Terraform, OpenTofu, a provider or tfwitness itself.
type Software struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
}

// Fingerprint returns a hash that identifies a finding across runs, so that a baseline can accept it. The parts
// must contain no line number, which edits would change, and no value, which may be secret.
func Fingerprint(kind Kind, parts ...string) string {
	// The same lost value is reported as changed or dropped when its resource is created, and as not-applied at
	// the next update. All three share one fingerprint.
	if kind == Dropped || kind == NotApplied {
		kind = Changed
	}
	sum := sha256.Sum256([]byte(string(kind) + "\x00" + strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}
