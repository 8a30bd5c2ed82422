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

// apiWarnings holds what is needed to find API warnings in a log, and to tell which of them the provider did not
// pass on.
type apiWarnings struct {
	profiles *profile.Catalog

	exchanges int
	// shown holds the warning diagnostics that providers did give the engine. shownBytes is their total length.
	shown      []string
	shownBytes int
}

func (w *apiWarnings) recordShownDiagnostic(fields url.Values) {
	if w.shownBytes < maxShownText {
		text := fields.Get("diagnostic_summary") + " " + fields.Get("diagnostic_detail")
		w.shown = append(w.shown, text)
		w.shownBytes += len(text)
	}
}

// readAPIWarningsFromProviderStderr finds API warnings in an "unexpected data" entry, in which the engine logs what
// a provider printed to stderr. Kubernetes' client library prints its API's warnings there, and these entries exist
// even without a debug log.
func (x *LogExplainer) readAPIWarningsFromProviderStderr(entry *logfile.Entry) {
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
func (x *LogExplainer) readAPIWarningsFromHTTPExchange(provider string, e *traffic.Exchange) {
	x.warnings.exchanges++
	if x.warnings.exchanges <= maxHeadersLearnt {
		x.policy.Secrets.AddFromHTTPHeaders(e.Request.Header)
	}
	texts := warning.Find(x.warnings.profiles.WarningRulesFor(provider), e)
	if len(texts) == 0 {
		return
	}
	own := x.secretsOfExchange(e)
	f := finding.Finding{Provider: &finding.Software{Name: provider}}
	if e.IsWriteRequest() {
		f.Candidates = x.applying.addressesRequestMayBeFor(provider, e.ResourceType)
	}
	if len(f.Candidates) == 1 {
		f.Address, f.Candidates = f.Candidates[0], nil
	}
	for _, text := range texts {
		if !e.Printed {
			f.Trail = []finding.ValueAtStage{x.findingRowForWarnedRequest(e, own)}
		}
		// Mask secrets before shortening the text. Cutting first could leave too little of a secret to recognise.
		text = truncatedCopy(x.policy.Secrets.Scrub(own.Scrub(text)), maxWarningText)
		x.addFinding(warning.CompleteFinding(f, warning.FindingDetails{Text: text, ProviderType: provider}, x.policy.Secrets))
	}
}

// findingRowForWarnedRequest returns the row of a finding that names the HTTP request which got the warning, and
// its line in the log. own holds the secrets of that exchange.
func (x *LogExplainer) findingRowForWarnedRequest(e *traffic.Exchange, own *redact.Secrets) finding.ValueAtStage {
	request := e.Method
	// The URL's path is shown only under --show-values. It holds names, and a log does not say which came from a
	// sensitive variable.
	if name := e.RequestLabel(); x.policy.Allows(redact.Uncertain) && len(name) <= maxPath {
		request = x.policy.Secrets.ScrubRequest(own.ScrubRequest(name))
	}
	return finding.ValueAtStage{Name: "answered", Value: strconv.Itoa(e.Status), Via: strings.TrimSpace(fmt.Sprintf("%s (line %d of %s)", request, e.Line, x.log))}
}

// withoutRepeatedWarnings returns the findings without two sorts of API warning: those that the provider did pass
// on to the user, and those that another finding reports with a more exact resource.
func (x *LogExplainer) withoutRepeatedWarnings() []finding.Finding {
	// Each warning is masked again below, because the log may have revealed more credentials after it.
	findings := slices.Clone(x.findings)
	shown := warning.DiagnosticsShownToUser(x.policy.Secrets.Scrub(string(warning.JoinDiagnostics(x.warnings.shown))))
	var unreported []int
	for i, f := range findings {
		if f.Kind == finding.APIWarning {
			findings[i].Detail = x.policy.Secrets.Scrub(f.Detail)
			if !shown.ContainsWarning(findings[i].Detail) {
				unreported = append(unreported, i)
			}
		}
	}
	distinct := warning.WithoutDuplicates(unreported, func(i int) warning.Occurrence { return warningForDuplicateCheck(findings[i]) })
	var kept []finding.Finding
	for i, f := range findings {
		if f.Kind != finding.APIWarning || slices.Contains(distinct, i) {
			kept = append(kept, f)
		}
	}
	return kept
}

// warningForDuplicateCheck converts an API warning's finding into the form in which duplicates are compared. It
// relies on readAPIWarningsFromHTTPExchange: only a write gets an address, and only a logged exchange gets a trail.
func warningForDuplicateCheck(f finding.Finding) warning.Occurrence {
	s := warning.Occurrence{Text: f.Detail, Addresses: f.Candidates, FromApply: true, Printed: f.Trail == nil}
	if f.Address != "" {
		s.Addresses = []string{f.Address}
	}
	return s
}
