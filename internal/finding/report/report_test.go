package report_test

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/report"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// stored is a report as version 1 wrote it. Every later release has to read it, so never edit it.
func stored() []byte { return must(os.ReadFile("testdata/version-1.json")) }

func sample() *report.Report { return must(report.Parse(stored())) }

func render(format report.FormatWriter, r *report.Report) string {
	var out strings.Builder
	must(0, format(&out, r))
	return out.String()
}

func decode(text string) (value any) {
	must(0, json.Unmarshal([]byte(text), &value))
	return value
}

func TestAStoredReportLosesNothing(t *testing.T) {
	if diff := cmp.Diff(decode(string(stored())), decode(render(report.WriteJSON, sample()))); diff != "" {
		t.Error(diff)
	}
}

func TestJSONFitsItsSchema(t *testing.T) {
	text := string(must(os.ReadFile("../../../docs/report.schema.json")))
	schema := must(jsonschema.NewCompiler().Compile("../../../docs/report.schema.json"))
	for _, r := range []*report.Report{sample(), report.Merge(finding.ProgramNameAndVersion{Name: "tfwitness"}, nil)} {
		if err := schema.Validate(decode(render(report.WriteJSON, r))); err != nil {
			t.Error(err)
		}
	}
	if schema.Validate(decode(strings.Replace(string(stored()), `"error"`, `"fatal"`, 1))) == nil {
		t.Error("the schema allows any severity")
	}
	for _, kind := range finding.Kinds() {
		if !strings.Contains(text, `"`+string(kind)+`"`) {
			t.Errorf("the schema does not name %s", kind)
		}
	}
}

func TestParseNamesTheCause(t *testing.T) {
	const lists = `"findings": [], "unverified": []`
	for text, want := range map[string]string{
		" \n":                              "empty",
		"{\n\"format_version\": \"1\",\n":  "not JSON: line 3",
		`{"version": "2.1.0", "runs": []}`: "no format_version",
		`[]`:                               "no format_version",
		`{"format_version": "1.2"}`:        "format_version is 1.2",
		`{"format_version": "1"}`:          "lacks the list",
		`{"format_version": "1", "verified": "x", ` + lists + `}`:                      "line 1: verified cannot be a JSON string",
		`{"format_version": "1", "accepted": [{}], ` + lists + `}`:                     "lacks accepted_by",
		`{"format_version": "1", "findings": [{"kind": "changed"}], "unverified": []}`: "finding 1 needs",
		strings.Repeat("[", 1<<20):                                                     "exceeded max depth",
	} {
		if _, err := report.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: error is %v, want %q", text, err, want)
		}
	}
	if _, err := report.Parse([]byte(`{"format_version": "1", "later": {}, ` + lists + `}`)); err != nil {
		t.Errorf("a key from a later release: %v", err)
	}
}

func inRoot(root string) *report.Report {
	return must(report.Parse([]byte(strings.ReplaceAll(string(stored()), "live/prod", root))))
}

func TestMerge(t *testing.T) {
	merged := report.Merge(finding.ProgramNameAndVersion{}, []*report.Report{inRoot("b"), inRoot("a"), inRoot("a")})
	var order []string
	for _, e := range merged.Findings {
		order = append(order, e.Root+" "+string(e.Severity))
	}
	if diff := cmp.Diff([]string{"a error", "b error", "a warning", "b warning", "a note", "b note"}, order); diff != "" {
		t.Error(diff)
	}
	printed := render(report.TerminalPrinter{}.Print, merged)
	for _, want := range []string{
		"tfwitness: 2 errors, 2 warnings, 2 notes in 2 runs; 6 resources verified; 2 findings accepted.",
		"  in b,\n  with module", "on b/my team/main.tf line 23", "rule for address a_b.c (unused in these root modules, though another may need it)",
	} {
		if !strings.Contains(printed, want) {
			t.Errorf("%q is not in:\n%s", want, printed)
		}
	}
}

func TestMergeCallsNothingStaleThatARunMayNeed(t *testing.T) {
	other := inRoot("other")
	other.Unused, other.Stale = nil, nil
	other.Accepted[0].AcceptedBy = &sample().Stale[0].Acceptance
	if merged := report.Merge(finding.ProgramNameAndVersion{}, []*report.Report{sample(), other}); len(merged.Unused)+len(merged.Stale) > 0 {
		t.Errorf("unused %v, stale %v", merged.Unused, merged.Stale)
	}
}

func TestWriteFile(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "report.json"), filepath.Join(dir, "link.json")
	writing := func(text string, err error) func(io.Writer) error {
		return func(w io.Writer) error { must(io.WriteString(w, text)); return err }
	}
	must(0, report.WriteFile(path, writing("first", nil)))
	must(0, os.Symlink(path, link))
	must(0, report.WriteFile(link, writing("second", nil)))
	must(0, report.CheckWritable(path))
	if report.WriteFile(path, writing("half", errors.New("broken"))) == nil {
		t.Error("the error was lost")
	}
	text, mode, files := string(must(os.ReadFile(path))), must(os.Stat(path)).Mode(), len(must(os.ReadDir(dir)))
	if text != "second" || mode != 0o644 || files != 2 {
		t.Errorf("the file holds %q with mode %v, among %d files", text, mode, files)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(stored())
	f.Add([]byte(`{"format_version":1,"findings":[{"kind":"x","severity":"error","candidates":["]"],"path":"["}],"unverified":[{}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		parsed, err := report.Parse(text)
		if err != nil {
			return
		}
		merged := report.Merge(finding.ProgramNameAndVersion{}, []*report.Report{parsed})
		for _, format := range []report.FormatWriter{report.WriteSARIF, report.WriteJUnit, report.WriteMarkdown, report.WriteGitHubAnnotations, report.TerminalPrinter{}.Print} {
			render(format, merged)
		}
		for _, bug := range merged.ProviderBugReports() {
			if must(0, bug.Write(io.Discard)); !filepath.IsLocal(bug.FileName()) {
				t.Errorf("a bug report would go to %q", bug.FileName())
			}
		}
		must(report.Parse([]byte(render(report.WriteJSON, merged))))
	})
}
