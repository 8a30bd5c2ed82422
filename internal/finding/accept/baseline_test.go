package accept

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/repo"
	"github.com/tfwitness/tfwitness/internal/finding/report"
)

func baselineOf(entries ...string) files {
	return files{"baseline.json": `{"format_version": "1", "findings": [` + strings.Join(entries, ",") + `]}`}
}

// loss returns a warning whose fingerprint no entry has.
func loss(kind finding.Kind, address, path string, rivals ...string) finding.Finding {
	return finding.Finding{Kind: kind, Severity: finding.Warning, Address: address, Path: path, Related: rivals, Fingerprint: "new " + address + path}
}

func graded(f finding.Finding, severity finding.Severity) finding.Finding {
	f.Severity = severity
	return f
}

func TestAnEntryHoldsItsSeverity(t *testing.T) {
	for name, test := range map[string]struct {
		stored   string
		found    finding.Severity
		accepted bool
	}{
		"the same":          {`"warning"`, finding.Warning, true},
		"milder":            {`"warning"`, finding.Note, true},
		"graver":            {`"warning"`, finding.Error, false},
		"no longer a note":  {`"note"`, finding.Warning, false},
		"an entry has none": {`null`, finding.Error, true},
	} {
		t.Run(name, func(t *testing.T) {
			given := baselineOf(`{"address": "a_b.first", "kind": "conflict", "fingerprint": "1", "severity": ` + test.stored + `}`)
			f := finding.Finding{Kind: finding.Conflict, Severity: test.found, Address: "a_b.first", Fingerprint: "1", OnTerminal: &finding.Finding{}}
			_, r := given.run(t, finding.ExaminedResourcesAndFindingKinds{Kinds: finding.Kinds(), Everything: true}, f)
			if accepted := len(r.Accepted) == 1; accepted != test.accepted {
				t.Fatalf("accepted is %v", accepted)
			}
			if !test.accepted && strings.Count(r.Findings[0].Detail+r.Findings[0].OnTerminal.Detail, "it has become more severe") != 2 {
				t.Errorf("the detail is %q", r.Findings[0].Detail)
			}
			if len(r.Stale)+len(r.Unused) > 0 {
				t.Errorf("the entry is called stale")
			}
			if isSaid := len(r.Unverified) == 1; isSaid != (test.stored == "null") {
				t.Errorf("not verified: %v", r.Unverified)
			}
		})
	}
}

func TestWhichLostValuesAnEntryAccepts(t *testing.T) {
	given := baselineOf(
		`{"address": "a_b.first", "path": "tags", "kind": "dropped", "severity": "warning", "fingerprint": "1"}`,
		`{"address": "a_b.group", "path": "members", "kind": "perpetual-diff", "severity": "warning", "fingerprint": "2", "related": ["a_c.member", "a_b.twin"]}`,
		`{"address": "a_b.warned", "kind": "api-warning", "severity": "warning", "fingerprint": "3"}`,
		`{"address": "a_b.alone", "path": "size", "kind": "perpetual-diff", "severity": "warning", "fingerprint": "4"}`,
		`{"address": "a_b.old", "path": "size", "kind": "perpetual-diff", "fingerprint": "5"}`,
	)
	group := loss(finding.PerpetualDiff, "a_b.group", "members", "a_c.member")
	old := loss(finding.PerpetualDiff, "a_b.old", "size")
	for name, test := range map[string]struct {
		found    finding.Finding
		beside   []finding.Finding
		accepted bool
	}{
		"in the next plan":           {loss(finding.PerpetualDiff, "a_b.first", "tags"), nil, true},
		"as drift":                   {loss(finding.Drift, "a_b.first", "tags"), nil, true},
		"with its key shown":         {loss(finding.NotApplied, "a_b.first", `tags["a"]`), nil, true},
		"once it replaces":           {graded(loss(finding.PerpetualDiff, "a_b.first", "tags"), finding.Error), nil, false},
		"another argument":           {loss(finding.PerpetualDiff, "a_b.first", "tags_all"), nil, false},
		"another resource":           {loss(finding.PerpetualDiff, "a_b.second", "tags"), nil, false},
		"a value beside a warning":   {loss(finding.Dropped, "a_b.warned", ""), nil, false},
		"a warning beside the value": {loss(finding.APIWarning, "a_b.first", "tags"), nil, false},

		"the other side of a fight":       {loss(finding.Dropped, "a_c.member", "", "a_b.group"), nil, true},
		"the other side, by another name": {loss(finding.Changed, "a_c.member", "groups", "a_b.group"), nil, true},
		"the other side, of one type":     {loss(finding.Changed, "a_b.twin", "members[0]", "a_b.group"), nil, true},
		"the other side, but graver":      {graded(loss(finding.Dropped, "a_c.member", "", "a_b.group"), finding.Error), nil, false},
		"a second fight, of one type":     {loss(finding.Changed, "a_b.twin", "note", "a_b.group"), nil, false},
		"a second fight beside the first": {loss(finding.Changed, "a_c.member", "note", "a_b.group"), []finding.Finding{group}, false},
		"a new party that loses":          {loss(finding.Dropped, "a_c.other", "", "a_b.group"), nil, false},
		"a new party that wins":           {loss(finding.Dropped, "a_c.member", "", "a_b.group", "a_b.new"), nil, false},
		"the rival's own fault":           {loss(finding.Changed, "a_c.member", "groups"), nil, false},
		"a fight where there was none":    {loss(finding.Changed, "a_b.second", "size", "a_b.alone"), nil, false},

		"the other side, in a plan":          {loss(finding.PerpetualDiff, "a_c.member", ""), nil, true},
		"the rival's own fault, in a plan":   {loss(finding.PerpetualDiff, "a_c.member", "note"), nil, false},
		"the rival is gone, and has not won": {loss(finding.PerpetualDiff, "a_c.member", ""), []finding.Finding{group}, false},

		"the other side of an old entry":      {loss(finding.Dropped, "a_c.member", "", "a_b.old"), nil, true},
		"a fight beside an old entry's fault": {loss(finding.Dropped, "a_c.member", "", "a_b.old"), []finding.Finding{old}, false},
		"another argument than an old entry":  {loss(finding.Changed, "a_b.second", "note", "a_b.old"), nil, false},
	} {
		t.Run(name, func(t *testing.T) {
			_, r := given.run(t, finding.ExaminedResourcesAndFindingKinds{}, append(test.beside, test.found)...)
			if accepted := len(r.Findings) == 0; accepted != test.accepted {
				t.Errorf("accepted %v, and left open %v", r.Accepted, r.Findings)
			}
		})
	}
}

func TestAnEntryWithoutAnAddressHoldsItsCandidates(t *testing.T) {
	given := baselineOf(`{"candidates": ["a_b.first", "a_b.second"], "kind": "changed", "severity": "warning", "fingerprint": "1"}`)
	for candidates, want := range map[string]int{"a_b.first a_b.second": 1, "a_b.second": 1, "a_b.first a_b.third": 0} {
		f := finding.Finding{Kind: finding.Changed, Severity: finding.Warning, Candidates: strings.Fields(candidates), Fingerprint: "1"}
		if _, r := given.run(t, finding.ExaminedResourcesAndFindingKinds{}, f); len(r.Accepted) != want {
			t.Errorf("%s: %d are accepted", candidates, len(r.Accepted))
		}
	}
	unlisted := finding.Finding{Kind: finding.Changed, Severity: finding.Warning, Candidates: []string{"a_b.first"}, MoreCandidates: 1, Fingerprint: "1"}
	if _, r := given.run(t, finding.ExaminedResourcesAndFindingKinds{}, unlisted); len(r.Accepted) > 0 {
		t.Error("a finding with a candidate that is not listed is accepted")
	}
}

func TestBaselinesOfEarlierReleasesAcceptTheirLostValues(t *testing.T) {
	for _, name := range []string{"first-release-apply.json", "second-release-apply.json"} {
		text, err := os.ReadFile(filepath.Join("testdata", name))
		check(t, err)
		for _, kind := range []finding.Kind{finding.Changed, finding.NotApplied, finding.PerpetualDiff} {
			f := loss(kind, "legacy_thing.a", "size")
			f.Fingerprint = finding.Fingerprint(kind, f.Address, f.Path)
			if _, r := (files{"baseline.json": string(text)}).run(t, finding.ExaminedResourcesAndFindingKinds{}, f); len(r.Accepted) != 1 {
				t.Errorf("%s does not accept %s", name, kind)
			}
		}
	}
}

func TestAReportTakesThePlaceOfItsBaseline(t *testing.T) {
	f := loss(finding.Changed, "legacy_thing.a", "size")
	for source, want := range map[string]int{"baseline": 1, "comment": 0} {
		earlier := files{"baseline.json": `{"format_version": "1", "findings": [], "accepted": [{"kind": "changed", "severity": "warning",
			"fingerprint": "` + f.Fingerprint + `", "accepted_by": {"source": "` + source + `", "file": "any"}}]}`}
		if _, r := earlier.run(t, finding.ExaminedResourcesAndFindingKinds{}, f); len(r.Accepted) != want {
			t.Errorf("accepted by a %s: %d findings are accepted now, want %d", source, len(r.Accepted), want)
		}
	}
}

func TestWritingAgainSetsTheSeverity(t *testing.T) {
	for name, test := range map[string]struct {
		kind   finding.Kind
		stored string
		found  finding.Severity
		want   finding.Severity
	}{
		"an entry that has none":        {finding.Changed, `null`, finding.Warning, finding.Warning},
		"a graver finding":              {finding.Changed, `"warning"`, finding.Error, finding.Error},
		"a lost value that is milder":   {finding.Changed, `"error"`, finding.Warning, finding.Error},
		"a fault of check that is less": {finding.Conflict, `"error"`, finding.Note, finding.Note},
	} {
		t.Run(name, func(t *testing.T) {
			given := baselineOf(`{"root": "app", "address": "a_b.first", "kind": "` + string(test.kind) + `", "fingerprint": "1", "reason": "Known.", "severity": ` + test.stored + `}`)
			set, r := given.run(t, finding.ExaminedResourcesAndFindingKinds{}, finding.Finding{Kind: test.kind, Severity: test.found, Address: "a_b.first", Fingerprint: "1"})
			set.baseline.UpdateFromReport(r)
			entries := set.baseline.sortedEntries()
			if len(entries) != 1 || entries[0].Severity != test.want || entries[0].Reason != "Known." {
				t.Errorf("there are %d entries, and the first is %+v", len(entries), entries[0])
			}
		})
	}
}

func TestOutsideARepositoryAnEntryStaysInItsFolder(t *testing.T) {
	top := t.TempDir()
	for _, name := range []string{"prod", "test"} {
		check(t, os.Mkdir(filepath.Join(top, name), 0o755))
		check(t, os.WriteFile(filepath.Join(top, name, "main.tf"), nil, 0o644))
	}
	reportIn := func(name string) *report.Report {
		root := repo.RootModuleLocation{Name: filepath.ToSlash(filepath.Join(top, name))}
		return report.New(
			finding.ProgramNameAndVersion{},
			report.CommandRunSummary{},
			root,
			finding.Result{Findings: []finding.Finding{loss(finding.Changed, "a_b.first", "x")}},
		)
	}
	baseline := NewBaseline(repo.RootModuleLocation{Top: top}, filepath.Join(top, "baseline.json"))
	baseline.UpdateFromReport(reportIn("test"))
	accepts := func(name string) bool {
		r := reportIn(name)
		(&FindingSuppressor{baseline: baseline}).ApplyToMergedReport(r)
		return len(r.Accepted) == 1
	}
	if got := []bool{accepts("test"), accepts("prod")}; !slices.Equal(got, []bool{true, false}) {
		t.Errorf("test and prod are accepted: %v", got)
	}
	check(t, os.Rename(filepath.Join(top, "test"), filepath.Join(top, "moved")))
	if !accepts("moved") {
		t.Error("the entry did not follow its module")
	}
}
