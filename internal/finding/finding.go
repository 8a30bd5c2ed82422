// Package finding defines the results that every tfwitness command produces and every report prints. A finding is one
// detected problem, such as an argument that did not take effect.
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

// These are the severities of a finding, from the most to the least severe.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// Rank returns a number for comparing severities: 3 for an error, 2 for a warning, 1 for a note and 0 otherwise.
func (s Severity) Rank() int {
	return slices.Index([]Severity{Note, Warning, Error}, s) + 1
}

// PartyThatLostValue says whether the provider or the API is to blame for a configured value that was not stored. It is
// empty when the provider's HTTP requests and responses do not show which of the two is to blame.
type PartyThatLostValue string

// These are the two parties that can be to blame when a configured value is not stored.
const (
	ByProvider PartyThatLostValue = "provider"
	ByAPI      PartyThatLostValue = "api"
)

// Finding is one fault that a command reports. Every field is already free of secrets, but its text may come from
// a user or an API, so each report format has to escape it.
type Finding struct {
	Kind Kind `json:"kind"`
	// Rule names the rule of the check command that made this finding. It is empty for any other finding.
	Rule CheckRuleName `json:"rule,omitempty"`
	// Cause is the kind of root cause, such as an edit or drift, if the finding explains a change in a plan.
	Cause       PlanChangeCauseKind `json:"cause,omitempty"`
	Severity    Severity            `json:"severity"`
	Fingerprint string              `json:"fingerprint"`
	// FormerFingerprint is the fingerprint that an earlier release of tfwitness gave this finding, if it differs from
	// the current one. It lets the finding still match its entry in an old baseline file of accepted findings.
	FormerFingerprint string `json:"former_fingerprint,omitempty"`
	// FormerLayouts recognises the fingerprints that an earlier release of tfwitness may have given this finding before
	// its source file was reformatted. Only the check command sets this field, and reports do not store it.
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
	// ModuleCall is set when the finding is in a downloaded module. It points to the module block, in the user's own
	// code, through which that module is called.
	ModuleCall *SourceLine `json:"module_call,omitempty"`
	// Related holds the addresses of other resources that are involved. They either overwrite a value that this
	// resource sets, or have a planned change that makes this resource change too.
	Related []string `json:"related,omitempty"`

	Summary string `json:"summary"`
	Detail  string `json:"detail,omitempty"`
	// NextStep is one sentence on what to do. The findings of apply, plan and why have one.
	NextStep string `json:"next_step,omitempty"`
	// Fixes holds the changes of the source that `tfwitness fix` would try.
	Fixes []SuggestedFix `json:"fixes,omitempty"`

	// Wrote is the value in the configuration, and Got is the value that was stored. Each is left out if it may
	// hold a secret.
	Wrote  json.RawMessage              `json:"wrote,omitempty"`
	Got    json.RawMessage              `json:"got,omitempty"`
	Trail  []AttributeValueAtApplyStage `json:"trail,omitempty"`
	LostBy PartyThatLostValue           `json:"lost_by,omitempty"`

	// Replaces is set when the next plan would destroy the resource and create it again.
	Replaces bool                   `json:"replaces,omitempty"`
	Provider *ProgramNameAndVersion `json:"provider,omitempty"`
	// IsOutsidePlan is set for a finding about drift that the plan does not undo. Such a finding belongs to no planned
	// change, so reports print it separately from the root causes of the plan's changes.
	IsOutsidePlan bool `json:"outside_plan,omitempty"`

	// Inputs holds the values of the module's input variables that reproduce the fault, except for values that equal
	// the variable's default. It is nil unless the check command made the finding.
	Inputs map[string]json.RawMessage `json:"inputs,omitzero"`
	// Probe says how the probe command brought the fault about. It is nil for the findings of other commands.
	Probe *FaultReproductionSteps `json:"probe,omitempty"`

	// OnTerminal is a fuller version of this finding, with values that may be shown on the user's terminal but not
	// in a report file. It is nil if there are no such values. Only its Path, Summary, Detail, Trail and Inputs
	// are used.
	OnTerminal *Finding `json:"-"`
}

// LegacyFingerprintMatcher recognises the fingerprints that an earlier release of tfwitness would have given a finding
// if its source file had been formatted differently. That release hashed byte offsets into the fingerprint, so
// reformatting a file changed it.
type LegacyFingerprintMatcher interface {
	// Include reports whether some other formatting of the source file would have given the finding this fingerprint.
	// It is slow, because it computes thousands of hashes.
	Include(fingerprint string) bool
}

// SourceLine is a line of a source file or a variable file.
type SourceLine struct {
	// File is the path relative to the root module. RepoFile is the same file relative to the repository; the
	// report package fills it in.
	File     string `json:"file"`
	Line     int    `json:"line"`
	RepoFile string `json:"repo_file,omitempty"`
	// Downloaded is set for a file of a module that `terraform init` downloaded. The user cannot edit such a file.
	Downloaded bool `json:"downloaded,omitempty"`
}

// Snippet is the source code that a finding quotes.
type Snippet struct {
	// Context is the enclosing top-level block, such as `resource "vault_policy" "app"`.
	Context string `json:"context,omitempty"`
	// Code is the line itself. It is empty where the line may hold a secret.
	Code string `json:"code,omitempty"`
}

// AttributeValueAtApplyStage is an attribute's value at one stage on its way from the configuration to the API and
// back. Reports print the stages as the rows of a table. Name is "written", "planned", "sent", "answered" or "stored".
type AttributeValueAtApplyStage struct {
	Name string `json:"stage"`
	// Value is ready to print, such as `false`, `"2000m"` or `(absent)`.
	Value string `json:"value"`
	// Via names the HTTP request in which the value was seen, such as `POST /v3/notifiers`.
	Via string `json:"via,omitempty"`
}

// ProgramNameAndVersion is the name and version of a program: Terraform, OpenTofu, a provider or tfwitness itself.
type ProgramNameAndVersion struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
}

// Fingerprint returns a hash that identifies a finding across runs, so that a baseline file can list the finding as
// accepted. parts must not include line numbers, which change with every edit, or attribute values, which
// may be secret.
func Fingerprint(kind Kind, parts ...string) string {
	// A value that does not take effect is reported with the kind "changed" or "dropped" when its resource is created,
	// and with the kind "not-applied" at the next update. Give all three kinds the same fingerprint.
	if kind == Dropped || kind == NotApplied {
		kind = Changed
	}
	sum := sha256.Sum256([]byte(string(kind) + "\x00" + strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}
