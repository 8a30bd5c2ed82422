package report

import (
	"cmp"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
)

// ProviderBugReport is a Markdown report of one fault in a provider, ready to be filed with the provider's authors.
type ProviderBugReport struct {
	entry  ReportedFinding
	engine *finding.ProgramNameAndVersion
	tool   *finding.ProgramNameAndVersion
}

// ProviderBugReports returns one bug report for each distinct fault of a provider. It leaves out findings with the severity
// "note", and findings that are not the provider's fault, such as drift or a value that the API failed to store.
func (r *Report) ProviderBugReports() []ProviderBugReport {
	var reports []ProviderBugReport
	seen := map[string]bool{}
	for _, e := range r.Findings {
		bug := ProviderBugReport{entry: e, tool: r.Tool}
		othersFault := e.LostBy == finding.ByAPI || e.Kind == finding.Drift || len(e.Related) > 0 ||
			slices.Contains(finding.KindsReportedByCheckCommand(), e.Kind)
		if e.Severity == finding.Note || othersFault || bug.resourceType() == "" || seen[bug.FileName()] {
			continue
		}
		if at := slices.IndexFunc(r.Runs, func(run CommandRunSummary) bool { return run.Root == e.Root }); at >= 0 {
			bug.engine = r.Runs[at].Engine
		}
		seen[bug.FileName()] = true
		reports = append(reports, bug)
	}
	return reports
}

// FileName returns the name of the bug report's file. The same fault in two resources of one type gets the same
// name, so it is reported once.
func (b ProviderBugReport) FileName() string {
	parts := append([]string{b.resourceType()}, b.attributePathNames()...)
	parts = append(parts, string(b.entry.Kind))
	if b.entry.Kind == finding.APIWarning {
		parts = append(parts, finding.Fingerprint(b.entry.Kind, b.entry.Detail)[:8])
	}
	name := regexp.MustCompile(`[^\w-]+`).ReplaceAllString(strings.Join(parts, "-"), "_")
	const maxName = 200
	return name[:min(len(name), maxName)] + ".md"
}

// Write writes the bug report as Markdown. It is meant for a public tracker, so it leaves out the names of the
// user's files, modules and resources.
func (b ProviderBugReport) Write(w io.Writer) error {
	e := b.entry
	versions := []string{"| Program | Version |", "|---|---|"}
	for _, program := range []*finding.ProgramNameAndVersion{e.Provider, b.engine, b.tool} {
		if program != nil {
			versions = append(versions, "| "+markdownTableCell(program.Name)+" | "+markdownTableCell(cmp.Or(program.Version, "unknown"))+" |")
		}
	}
	expected := "The value is stored as written, or the apply says why it was not."
	if e.Kind == finding.APIWarning {
		expected = "The provider passes the API's warning on as a warning diagnostic."
	}
	if e.Replaces {
		expected += " Instead, every apply destroys the resource and creates it again."
	}
	_, err := io.WriteString(w, joinParagraphs([]string{
		"# " + codeSpan(b.resourceType()) + ": " + escapeMarkdownProse(e.Summary),
		"## Versions", strings.Join(versions, "\n"),
		"## Configuration", b.configurationSection(),
		"## What happens", "The apply succeeds without a warning. " + escapeMarkdownProse(e.Kind.Description()),
		markdownTableOfValueAtEachStage(e.valueAtEachApplyStage()), markdownForFindingDetail(e),
		"## What should happen", expected,
		b.acceptanceTestSection(),
		"Found by [tfwitness](" + finding.Homepage + ").",
	})+"\n")
	return err
}

// configurationSection returns the bug report's section on how to reproduce the fault. It holds complete
// configurations if the probe command made some, and otherwise an excerpt.
func (b ProviderBugReport) configurationSection() string {
	if b.entry.Probe == nil || len(b.entry.Probe.Configurations) == 0 {
		return joinParagraphs([]string{"Only the part at fault is shown.", truncatedCodeBlock("hcl", b.configurationExcerpt())})
	}
	var paragraphs []string
	lead := "Apply this in an empty folder. Each variable stands for a value that is left out."
	for _, source := range b.entry.Probe.Configurations {
		paragraphs = append(paragraphs, lead, untruncatedCodeBlock("hcl", strings.TrimSpace(source)))
		lead = "Then apply this in its place."
	}
	return joinParagraphs(append(paragraphs, "Then plan again, or look at the object."))
}

func (b ProviderBugReport) acceptanceTestSection() string {
	if b.entry.Probe == nil || b.entry.Probe.AcceptanceTest == "" {
		return ""
	}
	return joinParagraphs([]string{
		"## A test that shows the fault",
		"This is a test for terraform-plugin-testing. Put it beside the provider's other acceptance tests.",
		untruncatedCodeBlock("go", strings.TrimSpace(b.entry.Probe.AcceptanceTest)),
	})
}

func (b ProviderBugReport) resourceType() string {
	if b.entry.Address == "" && len(b.entry.Candidates) > 0 {
		return addrs.ResourceType(b.entry.Candidates[0])
	}
	return addrs.ResourceType(b.entry.Address)
}

func (b ProviderBugReport) attributePathNames() []string {
	return strings.FieldsFunc(addrs.WithoutIndexesAndKeys(b.entry.Path), func(r rune) bool { return r == '.' })
}

// configurationExcerpt returns a resource block with only the faulty argument in it. It is built from the
// finding's path, and not copied from the source, whose other lines may hold secrets.
func (b ProviderBugReport) configurationExcerpt() string {
	names := b.attributePathNames()
	lines := []string{"# ..."}
	if len(names) > 0 {
		lines = b.faultyArgumentHCL(names[len(names)-1])
		names = names[:len(names)-1]
	}
	for _, header := range slices.Backward(append([]string{`resource "` + b.resourceType() + `" "example"`}, names...)) {
		for i := range lines {
			lines[i] = "  " + lines[i]
		}
		lines = slices.Concat([]string{header + " {"}, lines, []string{"}"})
	}
	return strings.Join(lines, "\n")
}

func (b ProviderBugReport) faultyArgumentHCL(name string) []string {
	e := b.entry
	source := ""
	if e.Snippet != nil {
		source = strings.TrimSpace(e.Snippet.Code)
	}
	switch {
	case strings.HasSuffix(source, "{") && !strings.Contains(source, "=") && strings.Contains(source, name):
		return []string{name + " {", "  # ...", "}"}
	case e.Wrote != nil && !strings.HasSuffix(e.Path, "]"):
		return []string{name + " = " + compactJSON(e.Wrote)}
	default:
		return []string{"# " + e.Path + " is set here. Its value is left out."}
	}
}
