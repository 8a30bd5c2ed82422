package accept

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2"
	"github.com/spf13/pflag"

	"github.com/tfwitness/tfwitness/internal/cli/settings"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/repo"
	"github.com/tfwitness/tfwitness/internal/finding/report"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

const twoResources = `resource "a_b" "first" {}
resource "a_b" "second" {}
`

// files is a repository with a root module in app.
type files map[string]string

func (given files) load(t *testing.T) (*FindingSuppressor, error) {
	t.Helper()
	top := t.TempDir()
	for _, layer := range []files{{".git/HEAD": "", "app/main.tf": twoResources}, given} {
		for name, text := range layer {
			path := filepath.Join(top, name)
			check(t, os.MkdirAll(filepath.Dir(path), 0o755))
			check(t, os.WriteFile(path, []byte(text), 0o644))
		}
	}
	root := repo.LocateRootModule(filepath.Join(top, "app"))
	loaded, err := settings.AddFlags(&pflag.FlagSet{}).LoadSettings(root.Dir)
	check(t, err)
	var baseline *Baseline
	if given["baseline.json"] != "" {
		if baseline, err = ReadBaseline(root, filepath.Join(top, "baseline.json")); err != nil {
			return nil, err
		}
	}
	return NewFindingSuppressor(root, loaded.Accepts, baseline)
}

func (given files) run(t *testing.T, scope finding.ExaminedResourcesAndFindingKinds, findings ...finding.Finding) (*FindingSuppressor, *report.Report) {
	t.Helper()
	set, err := given.load(t)
	check(t, err)
	r := report.New(finding.ProgramNameAndVersion{}, report.CommandRunSummary{}, set.root, finding.Result{Findings: findings})
	set.ApplyToReportOfCurrentRun(r, scope, func() (*config.ModuleTree, hcl.Diagnostics) {
		return config.LoadDir(set.root.Dir, ".terraform", config.OpenTofu)
	})
	return set, r
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func storedBaseline1(t *testing.T) string {
	text, err := os.ReadFile("testdata/version-1.json")
	check(t, err)
	return string(text)
}

func TestRules(t *testing.T) {
	f := finding.Finding{
		Kind:    finding.Changed,
		Rule:    finding.RuleDeadRead,
		Address: `module.m["a.b"].a_b.first[0]`,
		Path:    "rule[2].on",
		Summary: "Summary",
		Detail:  "two\n  lines",
	}
	for conditions, want := range map[string]bool{
		`kind = "changed"`: true, `kind = ["dropped", "changed"]`: true, `kind = "dropped"`: false,
		`address = "module.m[\"a.b\"].a_b.first[0]"`: true, `address = "module.m.a_b.first"`: true,
		`address = "module.m"`: true, `address = "*.a_b.*"`: true, `address = "module.m[\"a.b\"]"`: true,
		`address = "module.m[\"c\"]"`: false, `address = "a_b.first"`: false, `address = "module.m.a_b.fir"`: false,
		`rule = "dead-read"`: true, `rule = ["unused-input", "dead-read"]`: true, `rule = "unused-input"`: false,
		`path = "rule.on"`: true, `path = "rule[*].on"`: true, `path = "rule"`: true, `path = "on"`: false,
		`text = "two lines"`: true, `text = "three"`: false,
		`kind = "not-applied"`: false, "kind = \"not-applied\"\npath = \"rule\"": true, "kind = \"dropped\"\npath = \"rule\"": false,
		`root = "./app/"`: true, `root = "ap"`: false,
		"kind = \"changed\"\npath = \"other\"": false,
	} {
		_, r := files{".tfwitness.hcl": "accept {\n" + conditions + "\n}"}.run(t, finding.ExaminedResourcesAndFindingKinds{}, f)
		if got := len(r.Accepted) == 1; got != want || len(r.Findings)+len(r.Accepted) != 1 {
			t.Errorf("%s: accepted is %v", conditions, got)
		}
	}
}

func TestAcceptingDriftAcceptsNoLostValue(t *testing.T) {
	for _, test := range []struct {
		named, found finding.Kind
		accepted     int
	}{{finding.Changed, finding.Drift, 1}, {finding.Drift, finding.Drift, 1}, {finding.Drift, finding.NotApplied, 0}, {finding.Drift, finding.PerpetualDiff, 0}} {
		given := files{".tfwitness.hcl": fmt.Sprintf("accept {\nkind = %q\naddress = \"a_b.first\"\n}", test.named)}
		if _, r := given.run(t, finding.ExaminedResourcesAndFindingKinds{}, finding.Finding{Kind: test.found, Address: "a_b.first"}); len(r.Accepted) != test.accepted {
			t.Errorf("a rule for %s accepts %d of %s", test.named, len(r.Accepted), test.found)
		}
	}
}

func TestARuleHasToFitEveryCandidate(t *testing.T) {
	tie := finding.Finding{Kind: finding.APIWarning, Candidates: []string{"a_b.first", "a_b.second"}}
	for address, want := range map[string]int{"a_b.first": 0, "a_b.*": 1} {
		if _, r := (files{".tfwitness.hcl": fmt.Sprintf("accept { address = %q }", address)}).run(t, finding.ExaminedResourcesAndFindingKinds{}, tie); len(r.Accepted) != want {
			t.Errorf("%s accepts %d", address, len(r.Accepted))
		}
	}
	tie.MoreCandidates = 1
	for condition, want := range map[string]int{`address = "a_b.*"`: 0, `kind = "api-warning"`: 1} {
		if _, r := (files{".tfwitness.hcl": "accept { " + condition + " }"}).run(t, finding.ExaminedResourcesAndFindingKinds{}, tie); len(r.Accepted) != want {
			t.Errorf("with a candidate that is not listed, %s accepts %d", condition, len(r.Accepted))
		}
	}
}

func TestFaultyEntries(t *testing.T) {
	for want, given := range map[string]files{
		`:1,17-26: Invalid value for kind; "chnaged" is not a kind of finding; did you mean "changed"?`: {".tfwitness.hcl": `accept { kind = "chnaged" }`},
		`Did you mean "address"?`:       {".tfwitness.hcl": `accept { addre = "a" }`},
		"check has no rule":             {".tfwitness.hcl": `accept { rule = "unused" }`},
		"Rule would accept everything":  {".tfwitness.hcl": `accept { reason = "a" }`},
		"Empty text":                    {".tfwitness.hcl": `accept { text = " " }`},
		"has no fingerprint":            {"baseline.json": `{"format_version": "1", "findings": [{}]}`},
		"is not error, warning or note": {"baseline.json": `{"format_version": "1", "findings": [{"fingerprint": "1", "severity": "warn"}]}`},
		`lacks the list "findings"`:     {"baseline.json": `{"format_version": "1"}`},
	} {
		if _, err := given.load(t); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error is %v, want %q", err, want)
		}
	}
}

const commented = `resource "a_b" "first" {
  a = 1 # tfwitness:ignore changed Known: see the tracker.
  b = 2
  // tfwitness:ignore dropped, changed
  # Another comment.
  c = {
    d = 3
  }
  e = "# tfwitness:ignore changed"
  f = 4 # tfwitness:ignore dropped
  g = 5 /* tfwitness:ignore all */
  h = 6 # tfwitness:ignore chnaged
}

# tfwitness:ignore changed
resource "a_b" "second" {
  i = 7
}
`

func TestComments(t *testing.T) {
	var everyLine []finding.Finding
	for line := range strings.Count(commented, "\n") {
		everyLine = append(everyLine, finding.Finding{Kind: finding.Changed, File: "main.tf", Line: line + 1})
	}
	for _, text := range []string{commented, "\ufeff" + strings.ReplaceAll(commented, "\n", "\r\n")} {
		_, r := files{"app/main.tf": text}.run(t, finding.ExaminedResourcesAndFindingKinds{}, everyLine...)
		var lines []int
		for _, e := range r.Accepted {
			lines = append(lines, e.Line)
		}
		if want := []int{2, 6, 7, 8, 11, 16, 17, 18}; !slices.Equal(lines, want) {
			t.Fatalf("accepted lines %v, want %v", lines, want)
		}
		want := report.Acceptance{Source: "comment", File: "app/main.tf", Line: 2, Reason: "Known: see the tracker."}
		if *r.Accepted[0].AcceptedBy != want {
			t.Errorf("accepted by %+v", *r.Accepted[0].AcceptedBy)
		}
		if len(r.Stale) != 1 || !strings.Contains(r.Stale[0].Entry, `did you mean "changed"?`) {
			t.Errorf("the misspelt kind gives %v", r.Stale)
		}
	}
}

func TestStaleOnlyWhereTheRunLooked(t *testing.T) {
	kinds := []finding.Kind{finding.Changed, finding.APIWarning}
	touching := func(addresses ...string) finding.ExaminedResourcesAndFindingKinds {
		return finding.ExaminedResourcesAndFindingKinds{Kinds: kinds, Examined: func() []string { return addresses }}
	}
	everything := finding.ExaminedResourcesAndFindingKinds{Kinds: kinds, Everything: true}
	rule := func(conditions string) files { return files{".tfwitness.hcl": "accept {\n" + conditions + "\n}"} }
	const first = "kind = \"changed\"\naddress = \"a_b.first\""
	comment := files{"app/main.tf": "# tfwitness:ignore changed\n" + twoResources}
	baseline := files{"baseline.json": storedBaseline1(t)}
	withSibling := rule(first)
	withSibling["other/main.tf"] = ""
	withChild := rule(first)
	withChild["app/m.tf"], withChild["child/main.tf"] = `module "m" { source = "../child" }`, ""

	tests := []struct {
		name          string
		given         files
		scope         finding.ExaminedResourcesAndFindingKinds
		stale, unused int
	}{
		{"rule, its resource untouched", rule(first), touching("a_b.second"), 0, 0},
		{"rule, its resource touched", rule(first), touching("a_b.first"), 1, 0},
		{"rule, shared with another root module", withSibling, touching("a_b.first"), 0, 1},
		{"rule, beside a child module", withChild, touching("a_b.first"), 1, 0},
		{"rule, its resource gone", rule(`address = "a_b.third"`), touching(), 1, 0},
		{"rule, its module gone", rule(`address = "module.m.a_b.first"`), touching(), 1, 0},
		{"rule, in a run that looked for nothing", rule(`address = "a_b.third"`), finding.ExaminedResourcesAndFindingKinds{}, 0, 0},
		{"wildcard, one resource touched", rule("kind = \"changed\"\naddress = \"a_b.*\""), touching("a_b.first"), 0, 0},
		{"wildcard, everything examined", rule("kind = \"changed\"\naddress = \"a_b.*\""), everything, 1, 0},
		{"a kind that was not looked for", rule(`kind = "conflict"`), everything, 0, 0},
		{"a warning, after reads alone", rule(`kind = "api-warning"`), everything, 0, 0},
		{"comment, its resource untouched", comment, touching("a_b.second"), 0, 0},
		{"comment, its resource touched", comment, touching("a_b.first"), 1, 0},
		{"baseline, nothing touched", baseline, touching(), 0, 0},
		{"baseline, one touched", baseline, touching("a_b.second"), 1, 0},
		{"baseline, everything examined", baseline, everything, 2, 0},
	}
	for _, test := range tests {
		if _, r := test.given.run(t, test.scope); len(r.Stale) != test.stale || len(r.Unused) != test.unused {
			t.Errorf("%s: stale %v, unused %v", test.name, r.Stale, r.Unused)
		}
	}
}

func TestUpdatingAStoredBaseline(t *testing.T) {
	stored := storedBaseline1(t)
	lost := func(name string) finding.Finding {
		return finding.Finding{Kind: finding.Changed, Address: "a_b." + name, Path: "x", Fingerprint: "f-" + name}
	}
	set, r := files{"baseline.json": stored}.run(t, finding.ExaminedResourcesAndFindingKinds{Kinds: finding.Kinds(), Everything: true}, lost("first"), lost("third"))
	if len(r.Accepted) != 1 || r.Accepted[0].AcceptedBy.Reason != "Reported to the provider." {
		t.Fatalf("accepted %v", r.Accepted)
	}

	set.baseline.UpdateFromReport(r)
	var written strings.Builder
	check(t, set.baseline.Write(&written))
	if diff := cmp.Diff(strings.ReplaceAll(stored, "second", "third"), written.String()); diff != "" {
		t.Error(diff)
	}
	if len(r.Findings)+len(r.Stale) > 0 {
		t.Errorf("left open: %v, %v", r.Findings, r.Stale)
	}
}

func TestABaselineEntryStaysInItsRootModule(t *testing.T) {
	_, r := files{"baseline.json": storedBaseline1(t)}.run(t, finding.ExaminedResourcesAndFindingKinds{}, finding.Finding{Kind: finding.Changed, Fingerprint: "f-elsewhere"})
	if len(r.Accepted) > 0 {
		t.Errorf("accepted by %v", r.Accepted[0].AcceptedBy)
	}
}

func FuzzComments(f *testing.F) {
	f.Add(commented)
	f.Fuzz(func(t *testing.T, text string) {
		for _, c := range parseIgnoreComments("main.tf", []byte(text)) {
			if c.first < c.acceptance.Line {
				t.Errorf("the comment at line %d covers line %d", c.acceptance.Line, c.first)
			}
		}
	})
}
