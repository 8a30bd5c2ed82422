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

// Culprit names who lost a value. It is empty without evidence.
type Culprit string

// The two parties that can lose a value.
const (
	ByProvider Culprit = "provider"
	ByAPI      Culprit = "api"
)

// Finding is one fault. Every field is already free of secrets, but its text may come from a
// user or an API, so each report format has to escape it.
type Finding struct {
	Kind Kind `json:"kind"`
	// Rule is set for a finding that one of check's rules made.
	Rule        Rule     `json:"rule,omitempty"`
	Severity    Severity `json:"severity"`
	Fingerprint string   `json:"fingerprint"`
	// FormerFingerprint is set where an earlier release gave the finding another fingerprint, which a baseline may hold.
	FormerFingerprint string `json:"former_fingerprint,omitempty"`
	// FormerLayouts is set by check, and is not stored.
	FormerLayouts FormerLayouts `json:"-"`
	// FoldKey is the same for the findings of check that have one cause. A report makes one entry of them.
	FoldKey string `json:"-"`

	// Address is empty when the resource is not known; Candidates then lists what it may be.
	Address    string   `json:"address,omitempty"`
	Candidates []string `json:"candidates,omitempty"`
	// MoreCandidates counts the candidates that were too many to list.
	MoreCandidates int    `json:"more_candidates,omitempty"`
	Path           string `json:"path,omitempty"`

	// File is relative to the root module, with forward slashes.
	File    string   `json:"file,omitempty"`
	Line    int      `json:"line,omitempty"`
	Snippet *Snippet `json:"snippet,omitempty"`

	// Input is where the user wrote the value, if that is not the finding's own line.
	Input *Place `json:"input,omitempty"`
	// ModuleCall is set when File was downloaded. It is the user's own call that brought it in.
	ModuleCall *Place `json:"module_call,omitempty"`
	// Related holds the addresses of the resources that undo this one, or whose change it follows.
	Related []string `json:"related,omitempty"`

	Summary string `json:"summary"`
	Detail  string `json:"detail,omitempty"`

	// Wrote and Got are absent when the value may not be shown.
	Wrote  json.RawMessage `json:"wrote,omitempty"`
	Got    json.RawMessage `json:"got,omitempty"`
	Trail  []Stage         `json:"trail,omitempty"`
	LostBy Culprit         `json:"lost_by,omitempty"`

	// Replaces is set when the next plan would destroy the resource and create it again.
	Replaces bool      `json:"replaces,omitempty"`
	Provider *Software `json:"provider,omitempty"`

	// Inputs holds the variables that differ from their defaults. It is nil outside check.
	Inputs map[string]json.RawMessage `json:"inputs,omitzero"`
	// Probe says how probe brought the fault about. It is nil outside probe.
	Probe *Probe `json:"probe,omitempty"`

	// OnTerminal is the finding with the further values that the terminal may show and a report may
	// not. It is nil if there are none. Only its path, words, trail and inputs are used.
	OnTerminal *Finding `json:"-"`
}

// FormerLayouts stands for the former fingerprints that a finding had under other layouts of its
// source. Those fingerprints counted bytes, so formatting changed them.
type FormerLayouts interface {
	// Include reports whether a fingerprint is one of them. It computes thousands of hashes.
	Include(fingerprint string) bool
}

// Place is a line of a source file or a variable file.
type Place struct {
	// File is relative to the root module, and RepoFile, which the report fills in, to the repository.
	File     string `json:"file"`
	Line     int    `json:"line"`
	RepoFile string `json:"repo_file,omitempty"`
	// Downloaded is set for a file that init brought in, which the user cannot edit.
	Downloaded bool `json:"downloaded,omitempty"`
}

// Snippet is the source at a finding's line.
type Snippet struct {
	// Context is the enclosing top-level block, such as `resource "vault_policy" "app"`.
	Context string `json:"context,omitempty"`
	// Code is the line itself. It is empty where the line may hold a secret.
	Code string `json:"code,omitempty"`
}

// Stage is one row of a value's trail: written, planned, sent, answered or stored.
type Stage struct {
	Name string `json:"stage"`
	// Value is ready to print, such as `false`, `"2000m"` or `(absent)`.
	Value string `json:"value"`
	// Via names the exchange, such as `POST /v3/notifiers`.
	Via string `json:"via,omitempty"`
}

// Software is an engine or a provider.
type Software struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
}

// Fingerprint identifies a finding across runs. The parts must hold no line number and nothing
// of a value.
func Fingerprint(kind Kind, parts ...string) string {
	// A value that is lost when its resource is created is not applied by the next update.
	if kind == Dropped || kind == NotApplied {
		kind = Changed
	}
	sum := sha256.Sum256([]byte(string(kind) + "\x00" + strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}
