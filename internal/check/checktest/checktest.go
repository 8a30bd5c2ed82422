// Package checktest runs the check command on a module that is given as text, against a fake in-memory provider.
//
// Only tests import this package.
package checktest

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/check"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/finding/repo"
	"github.com/tfwitness/tfwitness/internal/finding/report"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// Case is one test case: the source of a module, and the findings that the check command must report for it.
type Case struct {
	// Source is the content of main.tf. Further files may follow in txtar format, each after a line "-- NAME --".
	Source string
	// Want lists every expected error and warning, in the format of FormatFindingOnOneLine. It may also list expected
	// notes (findings of the lowest severity).
	Want []string
	// Says, if set, is text that must appear in the detail of a finding, or in the reason that is given for a resource
	// that could not be verified.
	Says string
	// NoNotes makes the test fail on any note (a finding of the lowest severity) that Want does not list. Otherwise
	// such notes are ignored.
	NoNotes bool
}

// RunCasesAsSubtests runs each case as a subtest.
func RunCasesAsSubtests(t *testing.T, cases map[string]Case) {
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test.AssertExpectedFindings(t, CheckModuleAndGroupFindings(t, OptionsForModuleSource(t, test.Source)))
		})
	}
}

// AssertExpectedFindings fails the test unless the result has the findings and the text that the test case expects.
func (c Case) AssertExpectedFindings(t *testing.T, result finding.Result) {
	t.Helper()
	var got, details []string
	for _, found := range result.Findings {
		line := FormatFindingOnOneLine(found)
		if found.Severity != finding.Note || c.NoNotes || slices.Contains(c.Want, line) {
			got = append(got, line)
		}
		details = append(details, fmt.Sprintf("%s: %s %s", line, found.Inputs, found.Detail))
	}
	for _, unverified := range result.Unverified {
		details = append(details, unverified.Address+": "+unverified.Reason)
	}
	all := strings.Join(details, "\n")
	if diff := cmp.Diff(slices.Sorted(slices.Values(c.Want)), slices.Sorted(slices.Values(got))); diff != "" {
		t.Errorf("findings (-want +got):\n%s\n%s", diff, all)
	}
	if !strings.Contains(all, c.Says) || strings.Contains(all, parallel.ErrPanic.Error()) {
		t.Errorf("want %q and no internal error in:\n%s", c.Says, all)
	}
}

// FormatFindingOnOneLine formats a finding as "SEVERITY KIND ADDRESS PATH with VARIABLES".
func FormatFindingOnOneLine(found finding.Finding) string {
	line := strings.TrimSpace(fmt.Sprint(found.Severity, " ", found.Kind, " ", found.Address, " ", found.Path))
	if len(found.Inputs) > 0 {
		line += " with " + strings.Join(slices.Sorted(maps.Keys(found.Inputs)), ",")
	}
	return line
}

// OptionsForModuleSource writes a module into a temporary folder, and returns the options for checking it against
// the in-memory test provider.
func OptionsForModuleSource(t testing.TB, source string) check.Options {
	t.Helper()
	dir := t.TempDir()
	if err := txtar.Write(txtar.Parse([]byte("-- main.tf --\n"+source)), dir); err != nil {
		t.Fatal(err)
	}
	return check.Options{
		Root:       dir,
		DataDir:    filepath.Join(dir, ".terraform"),
		Dialect:    config.OpenTofu,
		Providers:  inMemoryProviders{},
		Secrets:    &redact.Secrets{},
		ShowValues: true,
	}
}

// CheckModuleAndGroupFindings runs the check command, and fails the test if that returns an error. It groups the
// findings with the same cause into one, as a report does.
func CheckModuleAndGroupFindings(t testing.TB, options check.Options) finding.Result {
	t.Helper()
	result := CheckModuleWithoutGroupingFindings(t, options)
	folded := report.New(finding.ProgramNameAndVersion{}, report.CommandRunSummary{}, repo.RootModuleLocation{}, result)
	result.Findings = nil
	for _, entry := range folded.Findings {
		entry.FormerLayouts = nil
		result.Findings = append(result.Findings, entry.Finding)
	}
	return result
}

// CheckModuleWithoutGroupingFindings runs the check command, and returns a separate finding for each faulty location.
// It fails the test if the command returns an error, or if two findings have the same fingerprint (the ID
// of a finding).
func CheckModuleWithoutGroupingFindings(t testing.TB, options check.Options) finding.Result {
	t.Helper()
	result, err := check.Run(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	fingerprints := map[string]bool{}
	for _, found := range result.Findings {
		if fingerprints[found.Fingerprint] {
			t.Errorf("%s shares its fingerprint with another finding", FormatFindingOnOneLine(found))
		}
		fingerprints[found.Fingerprint] = true
	}
	return result
}

type inMemoryProviders struct{}

func (inMemoryProviders) Open(context.Context, *config.ModuleTree) (map[string]check.Provider, error) {
	const source = "registry.opentofu.org/hashicorp/test"
	return map[string]check.Provider{source: {Client: newFakeProvider().Client(), Software: finding.ProgramNameAndVersion{Name: source, Version: "1.0.0"}}}, nil
}
