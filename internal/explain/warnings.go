package explain

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tfwitness/tfwitness/internal/explain/logfile"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/logformat"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
	"github.com/tfwitness/tfwitness/internal/traffic/warning"
)

// These limits keep a log with very many warnings and credentials from using up memory.
const (
	maxWarningText   = 4 << 10
	maxShownText     = 1 << 20
	maxHeadersLearnt = 500
)

// apiWarningTracker holds the data that is needed to find warnings in the HTTP responses that providers logged. It
// includes the diagnostics that the providers returned to Terraform, which tell whether the user has already seen
// such a warning.
type apiWarningTracker struct {
	profiles *profile.ProviderProfileCatalog

	exchanges int
	// shown holds the texts of the warning diagnostics that providers returned to Terraform, and that the user
	// therefore saw. shownBytes is their total length.
	shown      []string
	shownBytes int
}

func (w *apiWarningTracker) recordDiagnosticShownToUser(logFields url.Values) {
	if w.shownBytes < maxShownText {
		text := logFields.Get("diagnostic_summary") + " " + logFields.Get("diagnostic_detail")
		w.shown = append(w.shown, text)
		w.shownBytes += len(text)
	}
}

// readAPIWarningsFromProviderStderr finds API warnings in an "unexpected data" entry, in which Terraform logs what a
// provider printed to stderr. Kubernetes' client library prints its API's warnings there, and these entries exist even
// without a debug log.
func (x *TerraformLogAnalyzer) readAPIWarningsFromProviderStderr(entry *logfile.Entry) {
	for key, values := range keyValuePairsOfEntry(entry, entry.Text) {
		source, isStream := strings.CutSuffix(key, ":stderr")
		if !isStream {
			continue
		}
		for line := range strings.Lines(strings.Join(values, "\n")) {
			if e, isWarning := logformat.ParseClientGoWarning(line, logformat.EntryPosition{Line: entry.Line}); isWarning {
				x.readAPIWarningsFromHTTPExchange(strings.Clone(path.Base(source)), e)
			}
		}
	}
}

// readAPIWarningsFromHTTPExchange adds a finding for each API warning in an HTTP exchange. provider is a type name
// such as "aws".
func (x *TerraformLogAnalyzer) readAPIWarningsFromHTTPExchange(provider string, e *traffic.HTTPExchange) {
	x.warnings.exchanges++
	if x.warnings.exchanges <= maxHeadersLearnt {
		x.policy.Secrets.AddFromHTTPHeaders(e.Request.Header)
	}
	texts := warning.FindInHTTPResponse(x.warnings.profiles.WarningRulesFor(provider), e)
	if len(texts) == 0 {
		return
	}
	own := x.collectSecretsFromHTTPExchange(e)
	f := finding.Finding{Provider: &finding.ProgramNameAndVersion{Name: provider}}
	if e.IsWriteRequest() {
		f.Candidates = x.applying.resourcesThatMayHaveSentHTTPRequest(provider, e.ResourceType)
	}
	if len(f.Candidates) == 1 {
		f.Address, f.Candidates = f.Candidates[0], nil
	}
	for _, text := range texts {
		if !e.Printed {
			f.Trail = []finding.AttributeValueAtApplyStage{x.describeRequestThatGotWarning(e, own)}
		}
		// Mask secrets before shortening the text. Cutting first could leave too little of a secret to recognise.
		text = truncatedCopy(x.policy.Secrets.MaskSecretsInText(own.MaskSecretsInText(text)), maxWarningText)
		x.addFinding(warning.FillInAPIWarningFinding(f, warning.APIWarningFindingDetails{Text: text, ProviderType: provider}, x.policy.Secrets))
	}
}

// describeRequestThatGotWarning returns a row for the report that shows which HTTP request received an API warning, and
// at which line of the log. exchangeSecrets holds the secrets to mask from that request and its response.
func (x *TerraformLogAnalyzer) describeRequestThatGotWarning(e *traffic.HTTPExchange, exchangeSecrets *redact.Secrets) finding.AttributeValueAtApplyStage {
	request := e.Method
	// Show the URL path only if the user passed --show-values. The path contains names of objects, and the log does not
	// say whether a name came from a sensitive variable.
	if name := e.MethodWithPathOrOperation(); x.policy.AllowsShowing(redact.Uncertain) && len(name) <= maxPath {
		request = x.policy.Secrets.OmitRequestPathIfSecret(exchangeSecrets.OmitRequestPathIfSecret(name))
	}
	return finding.AttributeValueAtApplyStage{
		Name:  "answered",
		Value: strconv.Itoa(e.Status),
		Via:   strings.TrimSpace(fmt.Sprintf("%s (line %d of %s)", request, e.Line, x.log)),
	}
}

// findingsWithoutDuplicateAPIWarnings returns the findings, leaving out two kinds of API warning. The first is a
// warning that the provider already showed to the user. The second is a warning that another finding also reports,
// where that finding identifies the resource more precisely.
func (x *TerraformLogAnalyzer) findingsWithoutDuplicateAPIWarnings() []finding.Finding {
	// Work on a copy of the findings, in which the text of each API warning is masked for secrets a second time. Log
	// lines that came after a warning may have revealed more credentials.
	findings := slices.Clone(x.findings)
	shown := warning.DiagnosticsShownToUser(x.policy.Secrets.MaskSecretsInText(string(warning.JoinDiagnostics(x.warnings.shown))))
	var unreported []int
	for i, f := range findings {
		if f.Kind == finding.APIWarning {
			findings[i].Detail = x.policy.Secrets.MaskSecretsInText(f.Detail)
			if !shown.ContainsWarning(findings[i].Detail) {
				unreported = append(unreported, i)
			}
		}
	}
	distinct := warning.WithoutDuplicates(unreported, func(i int) warning.APIWarningOccurrence { return warningOccurrenceFromFinding(findings[i]) })
	var kept []finding.Finding
	for i, f := range findings {
		if f.Kind != finding.APIWarning || slices.Contains(distinct, i) {
			kept = append(kept, f)
		}
	}
	return kept
}

// warningOccurrenceFromFinding converts a finding about an API warning into the input type of
// warning.WithoutDuplicates. FromApply is always set, because a finding from a log names a resource only if the warning
// came from a write request. Printed is set if the finding lists no HTTP request, which means that the provider printed
// the warning to stderr.
func warningOccurrenceFromFinding(f finding.Finding) warning.APIWarningOccurrence {
	s := warning.APIWarningOccurrence{Text: f.Detail, Addresses: f.Candidates, FromApply: true, Printed: f.Trail == nil}
	if f.Address != "" {
		s.Addresses = []string{f.Address}
	}
	return s
}
