package report

import (
	"cmp"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/repo"
)

// SARIF writes SARIF 2.1.0. All root modules share one run, because GitHub refuses a file with
// several runs of one tool.
//
// Accepted findings are left out, since GitHub shows a suppressed result like any other.
func SARIF(w io.Writer, r *Report) error {
	run := sarif.NewRunWithInformationURI("tfwitness", finding.Homepage)
	if r.Tool != nil && r.Tool.Version != "" {
		run.Tool.Driver.Version = &r.Tool.Version
	}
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
	return writeJSON(w, sarif.NewReport().AddRun(run))
}

func sarifRule(kind finding.Kind) *sarif.ReportingDescriptor {
	rule := sarif.NewReportingDescriptor()
	rule.ID, rule.HelpURI = new(string(kind)), new(kind.Page())
	rule.ShortDescription = &sarif.MultiformatMessageString{Text: new(kind.Meaning())}
	rule.Help = &sarif.MultiformatMessageString{Text: new(kind.Meaning() + " See " + kind.Page())}
	return rule
}

func sarifResult(r *Report, e Entry) *sarif.Result {
	result := sarif.NewResult()
	result.RuleID = new(string(e.Kind))
	result.Level = string(e.Severity)
	result.Message = sarifMessage(r.plainText(e))
	// The same module in two root modules is two results at one line.
	root := e.Root
	if !repo.IsPortable(root) && !r.spansRoots() {
		root = ""
	}
	// GitHub goes by primaryLocationLineHash alone, and would make one from the line, which merges
	// all the findings of a kind there.
	fingerprint := finding.Fingerprint(e.Kind, root, e.Fingerprint)
	result.PartialFingerprints = map[string]string{"tfwitness/v1": fingerprint, "primaryLocationLineHash": fingerprint + ":1"}
	result.Locations = []*sarif.Location{sarifLocation(e)}
	return result
}

// sarifLocation always names a path, because GitHub refuses a result without one.
func sarifLocation(e Entry) *sarif.Location {
	path, line := e.repoPlace()
	if path == "" && repo.IsPortable(e.Root) {
		path = e.Root
	}
	artifact := sarif.NewArtifactLocation()
	artifact.URI = new((&url.URL{Path: cmp.Or(path, ".")}).String())
	artifact.URIBaseID = new("%SRCROOT%")

	location := sarif.NewLocation()
	location.PhysicalLocation = &sarif.PhysicalLocation{ArtifactLocation: artifact}
	if line > 0 {
		location.PhysicalLocation.Region = sarif.NewRegion().WithStartLine(line)
	}
	if e.Address != "" {
		logical := sarif.NewLogicalLocation().WithFullyQualifiedName(oneLine(e.Address)).WithKind("resource")
		location.LogicalLocations = []*sarif.LogicalLocation{logical}
	}
	return location
}

func sarifInvocation(r *Report) *sarif.Invocation {
	invocation := sarif.NewInvocation()
	invocation.ExecutionSuccessful = new(r.failedRuns() == 0)
	for _, g := range r.unverifiedByReason() {
		notification := sarif.NewNotification()
		notification.Level = string(finding.Note)
		notification.Message = sarifMessage(oneLine("Not verified: " + firstFew(g.items, longList) + ": " + g.key))
		invocation.ToolExecutionNotifications = append(invocation.ToolExecutionNotifications, notification)
	}
	return invocation
}

// sarifMessage keeps viewers from reading [text](target) as a link.
func sarifMessage(text string) *sarif.Message {
	return sarif.NewMessage().WithText(strings.ReplaceAll(text, "](", "] ("))
}
