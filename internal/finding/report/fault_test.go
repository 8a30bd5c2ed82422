package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/repo"
	"github.com/tfwitness/tfwitness/internal/finding/report"
)

// reportOf returns a report of count findings, each changed by vary.
func reportOf(count int, vary func(i int, f *finding.Finding)) *report.Report {
	var result finding.Result
	for i := range count {
		f := finding.Finding{
			Kind: finding.Changed, Severity: finding.Warning, Address: fmt.Sprintf("a_b.c[%d]", i), Path: "size", File: "main.tf", Line: 3,
			Summary: "size did not take effect", Fingerprint: fmt.Sprint(i),
		}
		vary(i, &f)
		result.Findings = append(result.Findings, f)
	}
	return report.New(finding.ProgramNameAndVersion{}, report.CommandRunSummary{}, repo.RootModuleLocation{Dir: "/repo/app", Top: "/repo", Name: "app"}, result)
}

func TestOneFaultIsOneEntry(t *testing.T) {
	for name, test := range map[string]struct {
		vary    func(i int, f *finding.Finding)
		entries int
	}{
		"instances": {func(int, *finding.Finding) {}, 1},
		"calls of a downloaded module": {func(i int, f *finding.Finding) {
			f.Address, f.File = fmt.Sprintf("module.m%d.a_b.c", i), fmt.Sprintf(".terraform/modules/m%d/main.tf", i)
			f.ModuleCall = &finding.SourceLine{File: "main.tf", Line: i + 1}
		}, 1},
		"warnings that name their object": {func(i int, f *finding.Finding) {
			f.Kind, f.Detail = finding.APIWarning, fmt.Sprintf("pod \"web-%c\" is old", 'a'+i)
		}, 1},
		"warnings about other things": {func(i int, f *finding.Finding) { f.Kind, f.Detail = finding.APIWarning, []string{"old", "big"}[i%2] }, 2},
		"other lines":                 {func(i int, f *finding.Finding) { f.Line = 1 + i%3 }, 3},
		"other arguments on one line": {func(i int, f *finding.Finding) { f.Path = []string{"a", "b"}[i%2] }, 2},
	} {
		r := reportOf(6, test.vary)
		terminal, markdown, annotations := render(report.TerminalPrinter{}.Print, r), render(report.WriteMarkdown, r), render(report.WriteGitHubAnnotations, r)
		got := [3]int{strings.Count(terminal, "Warning: "), strings.Count(markdown, "### "), strings.Count(annotations, "::warning ")}
		if got != [3]int{test.entries, test.entries, test.entries} || strings.Count(render(report.WriteJSON, r), `"fingerprint"`) != 6 {
			t.Errorf("%s: got %v entries in\n%s", name, got, terminal)
		}
	}
}

func TestManyFaultsStayShort(t *testing.T) {
	r := reportOf(60, func(i int, f *finding.Finding) {
		if f.Line = i + 1; i >= 45 {
			f.Severity = finding.Error
		}
	})
	terminal, annotations := render(report.TerminalPrinter{}.Print, r), render(report.WriteGitHubAnnotations, r)
	if strings.Count(terminal, "\n  with ") != 20 || strings.Count(terminal, "did not take effect") != 60 || !strings.HasPrefix(terminal, "\nError: ") ||
		!strings.HasSuffix(terminal, "Found 15 errors, 45 warnings.\n") {
		t.Errorf("got\n%s", terminal)
	}
	if errors, warnings := strings.Count(annotations, "::error "), strings.Count(annotations, "::warning "); errors != 10 || warnings != 10 {
		t.Errorf("%d errors and %d warnings are annotated", errors, warnings)
	}
}

func TestToolsLinkToTheUsersOwnLine(t *testing.T) {
	call := &finding.SourceLine{File: "main.tf", Line: 1}
	for name, test := range map[string]struct {
		input, call *finding.SourceLine
		want        string
	}{
		"the user's own module":       {&finding.SourceLine{File: "main.tf", Line: 7}, nil, "app/m/main.tf:3"},
		"a value in the call":         {&finding.SourceLine{File: "prod.tfvars", Line: 7}, call, "app/prod.tfvars:7"},
		"a default that came with it": {&finding.SourceLine{File: "m/variables.tf", Line: 7, Downloaded: true}, call, "app/main.tf:1"},
		"a literal that came with it": {nil, call, "app/main.tf:1"},
	} {
		r := reportOf(1, func(_ int, f *finding.Finding) { f.File, f.Input, f.ModuleCall = "m/main.tf", test.input, test.call })
		at := validSARIF(t, r).Results[0].Locations[0].PhysicalLocation
		annotated := strings.Contains(render(report.WriteGitHubAnnotations, r), "file="+strings.Replace(test.want, ":", ",line=", 1))
		if got := fmt.Sprint(*at.ArtifactLocation.URI, ":", *at.Region.StartLine); got != test.want || !annotated {
			t.Errorf("%s: got %s, annotated %t", name, got, annotated)
		}
	}
}

func TestCandidatesBeyondTheFirstAreNotCounted(t *testing.T) {
	for count, want := range map[int]string{2: "one of a_b.c0, a_b.c1", 20: "a_b.c7 and others"} {
		r := reportOf(1, func(_ int, f *finding.Finding) {
			f.Address = ""
			for i := range count {
				f.Candidates = append(f.Candidates, fmt.Sprint("a_b.c", i))
			}
		})
		if got := strings.Join(strings.Fields(render(report.TerminalPrinter{}.Print, r)), " "); !strings.Contains(got, want) {
			t.Errorf("%d candidates: %s", count, got)
		}
	}
}
