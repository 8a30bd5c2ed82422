package report_test

import (
	"encoding/xml"
	"flag"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"pgregory.net/rapid"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/report"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

func bugReport(w io.Writer, r *report.Report) error {
	bugs := r.ProviderBugReports()
	return bugs[len(bugs)-1].Write(w)
}

func TestFormats(t *testing.T) {
	for name, format := range map[string]report.FormatWriter{
		"plain.txt": report.TerminalPrinter{Width: 78}.Print, "colour-and-notes.txt": report.TerminalPrinter{Color: true, Full: true}.Print,
		"comment.md": report.WriteMarkdown, "junit.xml": report.WriteJUnit, "annotations.txt": report.WriteGitHubAnnotations, "bug.md": bugReport,
	} {
		path, got := filepath.Join("testdata", name), render(format, sample())
		if *update {
			must(0, os.WriteFile(path, []byte(got), 0o644))
		}
		if diff := cmp.Diff(string(must(os.ReadFile(path))), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func validSARIF(t *testing.T, r *report.Report) *sarif.Run {
	t.Helper()
	parsed := must(sarif.FromString(render(report.WriteSARIF, r), sarif.WithStrictValidation()))
	if err := parsed.Validate(); err != nil {
		t.Fatal(err)
	}
	return parsed.Runs[0]
}

func TestSARIF(t *testing.T) {
	validSARIF(t, &report.Report{})
	validSARIF(t, withText("](https://example.com) \x00"))
	moved := inRoot("a")
	moved.Findings[1].Line++
	results := validSARIF(t, report.Merge(finding.ProgramNameAndVersion{}, []*report.Report{inRoot("a"), inRoot("b")})).Results

	at := results[2].Locations[0].PhysicalLocation
	if *at.ArtifactLocation.URI != "a/my%20team/main.tf" || *at.Region.StartLine != 23 || results[2].Level != "warning" {
		t.Errorf("a %s at %s:%d", results[2].Level, *at.ArtifactLocation.URI, *at.Region.StartLine)
	}
	if uri := *results[1].Locations[0].PhysicalLocation.ArtifactLocation.URI; uri != "b" {
		t.Errorf("a finding without a file is at %q, not at its root module", uri)
	}
	if cmp.Equal(results[2].PartialFingerprints, results[3].PartialFingerprints) {
		t.Error("two root modules share a fingerprint")
	}
	if !cmp.Equal(results[2].PartialFingerprints, validSARIF(t, moved).Results[1].PartialFingerprints) {
		t.Error("the fingerprint depends on the line, or on the other reports")
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	r := withText(strings.Repeat("long `text` ", 1000))
	r.Findings, r.Unverified = slices.Repeat(r.Findings, 100), slices.Repeat(r.Unverified, 100)
	for i := range r.Findings {
		r.Findings[i].Line = i + 1
	}
	if comment := render(report.WriteMarkdown, r); len(comment) > 65_536 || !regexp.MustCompile(`No room for \d+ more findings`).MatchString(comment) {
		t.Errorf("the comment has %d bytes and ends in %s", len(comment), comment[len(comment)-300:])
	}
}

func TestBugReportsAreForProvidersOnly(t *testing.T) {
	r := sample()
	r.Findings = append(r.Findings, r.Findings[1], r.Findings[1])
	r.Findings[3].Address = "rancher2_notifier.other"
	r.Findings[4].Path, r.Findings[4].LostBy = "name", finding.ByAPI
	var names []string
	for _, bug := range r.ProviderBugReports() {
		names = append(names, bug.FileName())
	}
	if diff := cmp.Diff([]string{"vault_token-policies-perpetual-diff.md", "rancher2_notifier-smtp_config-tls-changed.md"}, names); diff != "" {
		t.Error(diff)
	}
}

func TestBugReportHoldsAWholeConfiguration(t *testing.T) {
	source := strings.Repeat("# a line of a long configuration\n", 500) + `resource "rancher2_notifier" "r" {}`
	r := sample()
	r.Findings[1].Probe = &finding.FaultReproductionSteps{Configurations: []string{source}}
	var written strings.Builder
	for _, bug := range r.ProviderBugReports() {
		if err := bug.Write(&written); err != nil {
			t.Fatal(err)
		}
	}
	if !strings.Contains(written.String(), source) {
		t.Errorf("the configuration is cut short in:\n%s", written.String())
	}
}

// withText is a report with the same text in every place that a user or an API can fill.
func withText(s string) *report.Report {
	f := finding.Finding{
		Kind: finding.APIWarning, Severity: finding.Warning, Address: "a" + s, Path: s, File: "f" + s, Line: 1, Summary: s, Detail: s,
		Snippet: &finding.Snippet{Context: s, Code: s}, Trail: []finding.AttributeValueAtApplyStage{{Name: "sent", Value: s, Via: s}},
		Provider: &finding.ProgramNameAndVersion{Name: s, Version: s},
	}
	by := report.Acceptance{Source: "rule", File: s, Reason: "r" + s}
	warning := report.ReportedFinding{Finding: f, Root: s, RepoFile: f.File}
	changed, note, accepted := warning, warning, warning
	changed.Kind, changed.Detail = finding.Changed, "d"+strings.ReplaceAll(s, "\n", " ")
	changed.Address = "type.name"
	note.Severity, accepted.AcceptedBy = finding.Note, &by
	return &report.Report{
		Runs: []report.CommandRunSummary{
			{Root: "r" + s, Summary: "s" + s},
		},
		Findings:   []report.ReportedFinding{warning, changed, note},
		Accepted:   []report.ReportedFinding{accepted},
		Unverified: []report.UnverifiedItem{{Unverified: finding.Unverified{Address: s, Reason: "u" + s}}},
		Stale:      []report.UnusedSuppression{{Acceptance: by, Entry: s}},
	}
}

// structure lists what a Markdown document is made of, but for its text and code.
func structure(document string) (kinds []string, prose string) {
	source := []byte(document)
	tree := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader(source))
	must(0, ast.Walk(tree, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		switch node := node.(type) {
		case *ast.CodeSpan:
			return ast.WalkSkipChildren, nil
		case *ast.Text:
			prose += string(node.Value(source))
		default:
			if entering {
				kinds = append(kinds, node.Kind().String())
			}
		}
		return ast.WalkContinue, nil
	}))
	return kinds, prose
}

func TestHostileTextStaysText(t *testing.T) {
	pieces := []string{
		"\n", "\r", " ", "x", "`", "```", "|", `\`, "*b*", "# ", "- ", "1. ", "<img src=x>", "</details>", "]]>", "&amp;", "[a](https://example.com)",
		"www.example.com", "@octocat", "#12", "\x1b[31m", "\x00", "\u202e", "\u0085", "\xff", "::error::x", "##[error]", "%0A", ",", "\"", "~~",
	}
	must(0, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		r := withText(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 6).Draw(t, "pieces"), "") + "z")

		for _, format := range []report.FormatWriter{report.WriteMarkdown, bugReport} {
			want, _ := structure(render(format, withText("plain")))
			got, prose := structure(render(format, r))
			if !slices.Equal(want, got) || strings.ContainsAny(prose, "@#`|") {
				t.Fatalf("the Markdown changed its structure:\n%s", render(format, r))
			}
		}

		printed := render(report.TerminalPrinter{Width: 20, Full: true}.Print, r)
		isControl := func(c rune) bool { return c != '\n' && unicode.In(c, unicode.Cc, unicode.Bidi_Control) }
		if strings.ContainsFunc(printed, isControl) || regexp.MustCompile(`(?m)^\s*::.*::|##\[`).MatchString(printed) {
			t.Fatalf("the terminal gets %q", printed)
		}

		commands := render(report.WriteGitHubAnnotations, r)
		if !regexp.MustCompile(`\A(::warning file=[^,:\r\n]*,line=1,title=[^,:\r\n]*::[^\r\n]*\n){2}\z`).MatchString(commands) {
			t.Fatalf("the runner gets %q", commands)
		}

		var suites struct {
			Failures []struct{} `xml:"testsuite>testcase>failure"`
		}
		if err := xml.Unmarshal([]byte(render(report.WriteJUnit, r)), &suites); err != nil || len(suites.Failures) != 2 {
			t.Fatalf("JUnit has %d failures: %v", len(suites.Failures), err)
		}
	})
}
