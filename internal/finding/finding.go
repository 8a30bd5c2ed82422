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

// Finding is one problem that a tfwitness command reports. Secrets have already been removed from all its fields. The
// text in those fields may come from a user or an API, so each report format has to escape that text.
type Finding struct {
	Kind Kind `json:"kind"`
	// Rule names the rule of the check command that made this finding. It is empty for any other finding.
	Rule CheckRuleName `json:"rule,omitempty"`
	// Cause is set if the finding explains a change in a Terraform plan. It says what kind of event led to that change,
	// such as an edit of the configuration or drift.
	Cause       PlanChangeCauseKind `json:"cause,omitempty"`
	Severity    Severity            `json:"severity"`
	Fingerprint string              `json:"fingerprint"`
	// FormerFingerprint is the identifying hash (fingerprint) that an earlier release of tfwitness computed for this
	// finding, if that differs from the current hash. It lets an old baseline file, which lists accepted findings by
	// their hashes, still match the finding.
	FormerFingerprint string `json:"former_fingerprint,omitempty"`
	// FormerLayouts lets an old baseline file of accepted findings still match this finding after the source file was
	// reformatted. An earlier release of tfwitness identified findings by a hash that depended on the formatting. Only
	// the check command sets this field, and reports do not store it.
	FormerLayouts LegacyFingerprintMatcher `json:"-"`
	// FoldKey groups the findings of the check and probe commands. Findings that have the same cause get the same key, and a
	// report merges them into a single entry.
	FoldKey string `json:"-"`

	// Address is the resource's address. It is empty when the resource is not known, and Candidates then lists the
	// addresses that it may have.
	Address    string   `json:"address,omitempty"`
	Candidates []string `json:"candidates,omitempty"`
	// MoreCandidates is the number of possible resource addresses that were left out of the Candidates field to keep
	// that list short.
	MoreCandidates int    `json:"more_candidates,omitempty"`
	Path           string `json:"path,omitempty"`
	// Member is set if the argument at Path is a JSON or YAML document, and the finding is about one member of it. It is
	// that member's name, such as "spec.replicas". Wrote, Got and Trail then hold the values of the member.
	Member string `json:"member,omitempty"`

	// File is the path of the source file that the finding points to, relative to the root module and with
	// forward slashes.
	File    string   `json:"file,omitempty"`
	Line    int      `json:"line,omitempty"`
	Snippet *Snippet `json:"snippet,omitempty"`

	// Input points to the line where the user set the value that the finding is about, such as a line in a .tfvars
	// file. It is nil if the value is written on the line that the finding's File and Line fields point to.
	Input *SourceLine `json:"input,omitempty"`
	// ModuleCall is set when the finding is in a downloaded module. It points to the module block, in the user's own
	// code, through which that module is called.
	ModuleCall *SourceLine `json:"module_call,omitempty"`
	// Related holds the addresses of other resources that are involved. They either overwrite a value that this
	// resource sets, or have a planned change that makes this resource change too.
	Related []string `json:"related,omitempty"`

	Summary string `json:"summary"`
	Detail  string `json:"detail,omitempty"`
	// NextStep is one sentence that advises the user what to do about the finding. It is set by the tfwitness commands
	// "apply", "plan", "why" and "fix".
	NextStep string `json:"next_step,omitempty"`
	// Fixes holds the edits of the Terraform source that `tfwitness fix` would try in order to resolve this finding.
	Fixes []SuggestedFix `json:"fixes,omitempty"`

	// Wrote is the attribute's value in the configuration, and Got is the value that was actually stored. Either field
	// is left empty if its value may contain a secret.
	Wrote  json.RawMessage              `json:"wrote,omitempty"`
	Got    json.RawMessage              `json:"got,omitempty"`
	Trail  []AttributeValueAtApplyStage `json:"trail,omitempty"`
	LostBy PartyThatLostValue           `json:"lost_by,omitempty"`

	// Replaces is set when the next plan would destroy the resource and create it again.
	Replaces bool                   `json:"replaces,omitempty"`
	Provider *ProgramNameAndVersion `json:"provider,omitempty"`
	// IsOutsidePlan is set if the finding reports drift for which Terraform plans no change. Reports print such a
	// finding separately from their explanation of the planned changes.
	IsOutsidePlan bool `json:"outside_plan,omitempty"`

	// TestRuns holds the run blocks of `terraform test` in which the fault appeared.
	TestRuns []TestRun `json:"test_runs,omitempty"`

	// Inputs holds the values of the module's input variables that reproduce the fault, except for values that equal
	// the variable's default. It is nil unless the check command made the finding.
	Inputs map[string]json.RawMessage `json:"inputs,omitzero"`
	// Probe holds the steps that reproduce the provider fault, if `tfwitness probe` made this finding. It is nil for
	// the findings of other commands.
	Probe *FaultReproductionSteps `json:"probe,omitempty"`

	// OnTerminal is a fuller version of this finding, with values that may be shown on the user's terminal but not
	// in a report file. It is nil if there are no such values. Only its Path, Summary, Detail, Trail and Inputs
	// are used.
	OnTerminal *Finding `json:"-"`
}

// Subject returns what the finding is about within its resource, such as "tags" or, for a member of a document,
// "seats in data".
func (f Finding) Subject() string {
	if f.Member != "" {
		return f.Member + " in " + f.Path
	}
	return f.Path
}

// LegacyFingerprintMatcher recognises the fingerprints that an earlier release of tfwitness would have given a finding
// if its source file had been formatted differently. That release hashed byte offsets into the fingerprint, so
// reformatting a file changed it.
type LegacyFingerprintMatcher interface {
	// Include reports whether the given hash is one that an earlier release of tfwitness would have computed for the
	// finding, had the source file been formatted differently. It is slow, because it tries thousands of hashes.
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

// TestRun is a run block in a test file.
type TestRun struct {
	Name string `json:"name"`
	// File is the path of the test file relative to the module under test.
	File string `json:"file"`
	Line int    `json:"line"`
	// IsUncertain is set if the provider calls fit another run block just as well.
	IsUncertain bool `json:"uncertain,omitempty"`
}

// Snippet is the source code that a finding quotes.
type Snippet struct {
	// Context is the header of the top-level block that contains the quoted line, such as `resource
	// "vault_policy" "app"`.
	Context string `json:"context,omitempty"`
	// Code is the text of the quoted source line. It is empty if the line may contain a secret.
	Code string `json:"code,omitempty"`
}

// AttributeValueAtApplyStage is an attribute's value at one stage on its way from the configuration to the API and
// back. Reports print the stages as the rows of a table. Name is "written", "planned", "sent", "answered" or "stored".
type AttributeValueAtApplyStage struct {
	Name string `json:"stage"`
	// Value is the attribute's value, formatted for printing, such as `false`, `"2000m"` or `(absent)`.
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
	// One configured value that does not take effect is reported with the kind "changed" or "dropped" when its resource
	// is created, and with the kind "not-applied" at the next update. Hash all three kinds alike, so that the problem
	// keeps the same fingerprint.
	if kind == Dropped || kind == NotApplied {
		kind = Changed
	}
	sum := sha256.Sum256([]byte(string(kind) + "\x00" + strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}
