package check_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/check"
	"github.com/tfwitness/tfwitness/internal/check/checktest"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/accept"
	"github.com/tfwitness/tfwitness/internal/finding/repo"
	"github.com/tfwitness/tfwitness/internal/finding/report"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// gate is what accepts findings, apart from the comments in a module. Either part may be empty.
type gate struct {
	rules    string
	baseline []byte
}

func rootOf(options check.Options) repo.RootModuleLocation {
	return repo.RootModuleLocation{Dir: options.Root, Home: options.Root, Top: options.Root, Name: "."}
}

func (g gate) load(t *testing.T, root repo.RootModuleLocation) (*accept.FindingSuppressor, *accept.Baseline) {
	t.Helper()
	file, _ := config.ParseFileContent("rules.hcl", []byte(g.rules))
	content, _ := file.Body.Content(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "accept"}}})
	path := filepath.Join(t.TempDir(), "baseline.json")
	baseline := accept.NewBaseline(root, path)
	var err error
	if g.baseline != nil {
		must(t, os.WriteFile(path, g.baseline, 0o644))
		baseline, err = accept.ReadBaseline(root, path)
		must(t, err)
	}
	set, err := accept.NewFindingSuppressor(root, content.Blocks, baseline)
	must(t, err)
	return set, baseline
}

// run checks a module behind the gate.
func (g gate) run(t *testing.T, source string) *report.Report {
	t.Helper()
	options := checktest.OptionsForModuleSource(t, source)
	set, _ := g.load(t, rootOf(options))
	r := report.New(finding.ProgramNameAndVersion{}, report.CommandRunSummary{}, rootOf(options), checktest.CheckModuleWithoutGroupingFindings(t, options))
	set.ApplyToReportOfCurrentRun(r, finding.ExaminedResourcesAndFindingKinds{}, nil)
	return r
}

// updatedBy returns the gate after a stored report has been written to its baseline.
func (g gate) updatedBy(t *testing.T, storedReport []byte) gate {
	t.Helper()
	r, err := report.Parse(storedReport)
	must(t, err)
	_, baseline := g.load(t, repo.RootModuleLocation{})
	baseline.UpdateFromReport(r)
	var written bytes.Buffer
	must(t, baseline.Write(&written))
	return gate{baseline: written.Bytes()}
}

func stored(t *testing.T, r *report.Report) []byte {
	t.Helper()
	var text bytes.Buffer
	must(t, report.WriteJSON(&text, r))
	return text.Bytes()
}

// wantOpen compares the places that a report leaves open, each as "ADDRESS PATH".
func wantOpen(t *testing.T, r *report.Report, want ...string) {
	t.Helper()
	var got []string
	for _, entry := range r.Findings {
		for _, place := range entry.SplitMergedFindings() {
			got = append(got, strings.TrimSpace(place.Address+" "+place.Path))
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("open (-want +got):\n%s", diff)
	}
}

func warmServers(labels ...string) string {
	source := "variable \"tier\" {\ndefault = \"warm\"\nnullable = false\n}\n"
	for _, label := range labels {
		source += fmt.Sprintf("resource \"test_server\" %q {\nname = \"a\"\ntier = var.tier # %s\n}\n", label, label)
	}
	return source
}

func TestAcceptingOnePlaceHidesNoOther(t *testing.T) {
	onlyA := stored(t, gate{}.run(t, warmServers("a")))
	source := warmServers("a", "b", "c")
	for name, test := range map[string]struct {
		gate   gate
		source string
	}{
		"a comment":              {gate{}, strings.Replace(source, "# a", "# tfwitness:ignore invalid-value", 1)},
		"a rule":                 {gate{rules: `accept { address = "test_server.a" }`}, source},
		"a baseline":             {gate{}.updatedBy(t, onlyA), source},
		"a report as a baseline": {gate{baseline: onlyA}, source},
	} {
		t.Run(name, func(t *testing.T) {
			r := test.gate.run(t, test.source)
			wantOpen(t, r, "test_server.b tier", "test_server.c tier")
			if len(r.Findings) != 1 || !strings.HasSuffix(r.Findings[0].Detail, "\n\nThe same cause shows at test_server.c tier.") {
				t.Errorf("the open places are not folded again: %v", r.Findings)
			}
			if len(r.Accepted) != 1 || strings.Contains(r.Accepted[0].Detail, "same cause") {
				t.Errorf("accepted: %v", r.Accepted)
			}
		})
	}
}

func TestAStoredReportIsUnfoldedToo(t *testing.T) {
	r, err := report.Parse(stored(t, gate{}.run(t, warmServers("a", "b", "c"))))
	must(t, err)
	set, _ := gate{rules: "accept { address = \"test_server.a\" }\naccept { address = \"test_server.c\" }"}.load(t, repo.RootModuleLocation{})
	set.ApplyToMergedReport(r)
	wantOpen(t, r, "test_server.b tier")
}

func TestABaselineHoldsEveryPlaceOfACause(t *testing.T) {
	both := stored(t, gate{}.run(t, warmServers("a", "b")))
	for _, g := range []gate{gate{}.updatedBy(t, both), {baseline: both}} {
		wantOpen(t, g.run(t, warmServers("b", "a")))
		wantOpen(t, g.run(t, warmServers("a", "c", "b")), "test_server.c tier")
	}
}

func TestAcceptingOneArgumentHidesNoOther(t *testing.T) {
	const source = `variable "teams" { default = ["core"] }
		resource "test_server" "a" {
		  name = upper(var.teams) # tfwitness:ignore eval-error
		  note = upper(var.teams)
		}`
	wantOpen(t, gate{}.run(t, source), "test_server.a note")
}

func TestTheOpenPlaceGetsAnEmittedTest(t *testing.T) {
	options := checktest.OptionsForModuleSource(t, warmServers("a", "b", "c"))
	set, _ := gate{rules: `accept { address = "test_server.a" }`}.load(t, rootOf(options))
	options.Accepted = set.FingerprintsOfAcceptedFindings
	options.EmitTests = t.TempDir()
	checktest.CheckModuleAndGroupFindings(t, options)
	for label, want := range map[string]int{"a": 1, "b": 1, "c": 0} {
		if files, _ := filepath.Glob(filepath.Join(options.EmitTests, "*test_server_"+label+"_*")); len(files) != want {
			t.Errorf("test_server.%s has the tests %v", label, files)
		}
	}
}

// The files in testdata/released were written by the first two releases, for the main.tf beside them.
func TestWhatEarlierReleasesStoredGoesOnAccepting(t *testing.T) {
	read := func(name string) []byte {
		text, err := os.ReadFile(filepath.Join("testdata", "released", name))
		must(t, err)
		return text
	}
	source := string(read("main.tf"))
	formatted := strings.NewReplacer(" = ", "   =  ", "er(var", "er(\n/* all */ var", "\n", "\r\n").Replace(source)
	grown := source + "resource \"terraform_data\" \"c\" {\ninput = lower(var.teams)\n}\n"
	graver := strings.Replace(source, `default = "a"`, `default = "c"`, 1)

	for name, old := range map[string]gate{
		"the first baseline":                {baseline: read("first-baseline.json")},
		"the second baseline":               {baseline: read("second-baseline.json")},
		"the first report":                  {baseline: read("first-report.json")},
		"the second report":                 {baseline: read("second-report.json")},
		"a baseline from the second report": gate{}.updatedBy(t, read("second-report.json")),
	} {
		t.Run(name, func(t *testing.T) {
			wantOpen(t, old.run(t, source))
			wantOpen(t, old.run(t, formatted))
			wantOpen(t, old.run(t, strings.Replace(source, "upper(var.teams)", "[][0]", 1)), "local.label")

			rewritten := old.updatedBy(t, stored(t, old.run(t, formatted)))
			wantOpen(t, rewritten.run(t, source))
			gates := []gate{rewritten}
			if hasSeverities := strings.Contains(name, "report"); hasSeverities {
				gates = append(gates, old)
			}
			for _, g := range gates {
				wantOpen(t, g.run(t, grown), "terraform_data.c input")
				if !slices.ContainsFunc(g.run(t, graver).Findings, func(e report.ReportedFinding) bool { return e.Address == "local.size" }) {
					t.Error("the note that has become an error is still accepted")
				}
			}
		})
	}
}
