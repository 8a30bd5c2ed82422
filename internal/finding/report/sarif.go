package report

import (
	"cmp"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/repo"
)

// WriteSARIF writes SARIF 2.1.0. All root modules share one run, because GitHub refuses a file with
// several runs of one tool.
//
// Accepted findings are left out, since GitHub shows a suppressed result like any other.
func WriteSARIF(w io.Writer, r *Report) error {
	run := sarif.NewRunWithInformationURI("tfwitness", finding.Homepage)
	if r.Tool != nil && r.Tool.Version != "" {
		run.Tool.Driver.Version = &r.Tool.Version
	}
	run.ColumnKind = new("utf16CodeUnits")
	var kinds []finding.Kind
	for _, e := range r.Findings {
		if !slices.Contains(kinds, e.Kind) {
			kinds = append(kinds, e.Kind)
			run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, sarifRule(e.Kind))
		}
		result := sarifResult(r, e)
		result.RuleIndex = slices.Index(kinds, e.Kind)
		run.Results = append(run.Results, result)
	}
	run.Invocations = []*sarif.Invocation{sarifInvocation(r)}
	return encodeJSONTo(w, sarif.NewReport().AddRun(run))
}

func sarifRule(kind finding.Kind) *sarif.ReportingDescriptor {
	rule := sarif.NewReportingDescriptor()
	rule.ID, rule.HelpURI = new(string(kind)), new(kind.DocumentationURL())
	rule.ShortDescription = &sarif.MultiformatMessageString{Text: new(kind.Description())}
	rule.Help = &sarif.MultiformatMessageString{Text: new(kind.Description() + " See " + kind.DocumentationURL())}
	return rule
}

func sarifResult(r *Report, e ReportedFinding) *sarif.Result {
	result := sarif.NewResult()
	result.RuleID = new(string(e.Kind))
	result.Level = string(e.Severity)
	result.Message = sarifMessage(r.findingAsPlainText(e))
	// Include the root module's path in the fingerprint. If two root modules call the same child module, a fault on one
	// of its lines then gives two separate SARIF results.
	root := e.Root
	if !repo.IsRootModulePathRelative(root) && !r.hasSeveralRootModules() {
		root = ""
	}
	// GitHub uses only the SARIF fingerprint named primaryLocationLineHash to tell results apart, so compute a unique
	// value for it. Without one, GitHub would hash the source line, and merge all findings of one kind on that line.
	fingerprint := finding.Fingerprint(e.Kind, root, e.Fingerprint)
	result.PartialFingerprints = map[string]string{"tfwitness/v1": fingerprint, "primaryLocationLineHash": fingerprint + ":1"}
	result.Locations = []*sarif.Location{sarifLocation(e)}
	for _, fix := range e.Fixes {
		// Leave out a suggested fix that lists no text edits, because SARIF requires at least one edit in each fix.
		if len(fix.Edits) > 0 {
			result.Fixes = append(result.Fixes, sarifFix(fix))
		}
	}
	return result
}

func sarifFix(fix finding.SuggestedFix) *sarif.Fix {
	converted := sarif.NewFix()
	converted.Description = sarifMessage(fix.Summary + " (" + string(fix.Safety) + ")")
	var change *sarif.ArtifactChange
	for i, edit := range fix.Edits {
		if i == 0 || edit.File != fix.Edits[i-1].File {
			change = sarif.NewArtifactChange()
			change.ArtifactLocation = sarifArtifactLocation(cmp.Or(edit.RepoFile, edit.File))
			converted.ArtifactChanges = append(converted.ArtifactChanges, change)
		}
		replacement := sarif.NewReplacement()
		replacement.InsertedContent = sarif.NewArtifactContent().WithText(edit.Text)
		replacement.DeletedRegion = sarif.NewRegion().
			WithStartLine(edit.Start.Line).WithStartColumn(cmp.Or(edit.Start.UTF16Column, edit.Start.Column)).
			WithEndLine(edit.End.Line).WithEndColumn(cmp.Or(edit.End.UTF16Column, edit.End.Column))
		change.Replacements = append(change.Replacements, replacement)
	}
	return converted
}

func sarifArtifactLocation(pathInRepository string) *sarif.ArtifactLocation {
	artifact := sarif.NewArtifactLocation()
	artifact.URI = new((&url.URL{Path: pathInRepository}).String())
	artifact.URIBaseID = new("%SRCROOT%")
	return artifact
}

// sarifLocation returns a finding's file and line. Without a file it names the root module's folder, because
// GitHub refuses a result that has no path.
func sarifLocation(e ReportedFinding) *sarif.Location {
	path, line := e.fileAndLineForAnnotation()
	if path == "" && repo.IsRootModulePathRelative(e.Root) {
		path = e.Root
	}
	location := sarif.NewLocation()
	location.PhysicalLocation = &sarif.PhysicalLocation{ArtifactLocation: sarifArtifactLocation(cmp.Or(path, "."))}
	if line > 0 {
		location.PhysicalLocation.Region = sarif.NewRegion().WithStartLine(line)
	}
	if e.Address != "" {
		logical := sarif.NewLogicalLocation().WithFullyQualifiedName(escapeToSingleLine(e.Address)).WithKind("resource")
		location.LogicalLocations = []*sarif.LogicalLocation{logical}
	}
	return location
}

func sarifInvocation(r *Report) *sarif.Invocation {
	invocation := sarif.NewInvocation()
	invocation.ExecutionSuccessful = new(r.countFailedRuns() == 0)
	for _, g := range r.groupUnverifiedItemsByReason() {
		notification := sarif.NewNotification()
		notification.Level = string(finding.Note)
		notification.Message = sarifMessage(escapeToSingleLine("Not verified: " + phrase.JoinFirstFewAndCountRest(g.items, longList) + ": " + g.key))
		invocation.ToolExecutionNotifications = append(invocation.ToolExecutionNotifications, notification)
	}
	return invocation
}

// sarifMessage returns text as a SARIF message. It breaks up "[text](target)", which viewers would show as a link.
func sarifMessage(text string) *sarif.Message {
	return sarif.NewMessage().WithText(strings.ReplaceAll(text, "](", "] ("))
}
