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

// These bound the memory that a log of endless warnings and credentials can take.
const (
	maxWarningText   = 4 << 10
	maxShownText     = 1 << 20
	maxHeadersLearnt = 500
)

// apiWarnings is what is needed to find API warnings, and to tell which were swallowed.
type apiWarnings struct {
	profiles *profile.Set
	rules    map[string][]profile.Warning

	exchanges int
	// shown holds the diagnostics that providers gave the engine, and shownBytes their length.
	shown      []string
	shownBytes int
}

func (w *apiWarnings) noteShown(fields url.Values) {
	if w.shownBytes < maxShownText {
		text := fields.Get("diagnostic_summary") + " " + fields.Get("diagnostic_detail")
		w.shown = append(w.shown, text)
		w.shownBytes = w.shownBytes + len(text)
	}
}

func (w *apiWarnings) rulesFor(provider string) []profile.Warning {
	if _, known := w.rules[provider]; !known {
		if len(w.rules) == maxProviders {
			clear(w.rules)
		}
		w.rules[provider] = w.profiles.Warnings(provider)
	}
	return w.rules[provider]
}

// readPrinted takes what the engine logs as unexpected data: a provider's redirected output. It is
// there even without a debug log, and holds the warnings that Kubernetes' client library prints.
func (x *Explainer) readPrinted(entry *logfile.Entry) {
	for key, values := range fieldsOf(entry, entry.Text) {
		source, isStream := strings.CutSuffix(key, ":stderr")
		if !isStream {
			continue
		}
		for line := range strings.Lines(strings.Join(values, "\n")) {
			if e, isWarning := logformat.ReadPrinted(line, logformat.Place{Line: entry.Line}); isWarning {
				x.readExchange(strings.Clone(path.Base(source)), e)
			}
		}
	}
}

// readExchange adds a finding for each warning in an exchange of the provider with that type name.
func (x *Explainer) readExchange(provider string, e *traffic.Exchange) {
	x.warnings.exchanges++
	if x.warnings.exchanges <= maxHeadersLearnt {
		x.policy.Secrets.AddHeader(e.Request.Header)
	}
	texts := warning.Find(x.warnings.rulesFor(provider), e)
	if len(texts) == 0 {
		return
	}
	own := x.learnFromExchange(e)
	f := finding.Finding{Provider: &finding.Software{Name: provider}}
	if e.Writes() {
		f.Candidates = x.applying.candidates(provider, e.ResourceType)
	}
	if len(f.Candidates) == 1 {
		f.Address, f.Candidates = f.Candidates[0], nil
	}
	for _, text := range texts {
		if !e.Printed {
			f.Trail = []finding.Stage{x.answeredStage(e, own)}
		}
		// Scrub first: cutting could leave too little of a secret to recognise.
		text = x.policy.Secrets.Scrub(own.Scrub(text))
		text = strings.ToValidUTF8(strings.Clone(text[:min(len(text), maxWarningText)]), "")
		x.add(warning.Describe(f, warning.Description{Text: text, ProviderType: provider}, x.policy.Secrets))
	}
}

// answeredStage says where in the log a warning is. own holds the exchange's secrets.
func (x *Explainer) answeredStage(e *traffic.Exchange, own *redact.Secrets) finding.Stage {
	request := e.Method
	// A path holds names, and a log does not say which came from a sensitive variable.
	if name := e.Name(); x.policy.Allows(redact.Uncertain) && len(name) <= maxPath {
		request = x.policy.Secrets.ScrubRequest(own.ScrubRequest(name))
	}
	return finding.Stage{Name: "answered", Value: strconv.Itoa(e.Status), Via: strings.TrimSpace(fmt.Sprintf("%s (line %d of %s)", request, e.Line, x.log))}
}

// withoutRepeatedWarnings returns the findings but for the warnings that a provider did show, and
// those that are known better from elsewhere in the log.
func (x *Explainer) withoutRepeatedWarnings() []finding.Finding {
	// A warning is scrubbed again, with the credentials that the log showed after it.
	findings := slices.Clone(x.findings)
	shown := warning.Shown(x.policy.Secrets.Scrub(string(warning.ShownIn(x.warnings.shown))))
	var unreported []int
	for i, f := range findings {
		if f.Kind == finding.APIWarning {
			findings[i].Detail = x.policy.Secrets.Scrub(f.Detail)
			if !shown.Has(findings[i].Detail) {
				unreported = append(unreported, i)
			}
		}
	}
	isDistinct := map[int]bool{}
	for _, i := range warning.Distinct(unreported, func(i int) warning.Sighting { return sightingOf(findings[i]) }) {
		isDistinct[i] = true
	}
	var kept []finding.Finding
	for i, f := range findings {
		if f.Kind != finding.APIWarning || isDistinct[i] {
			kept = append(kept, f)
		}
	}
	return kept
}

// sightingOf reads back what readExchange knew: only a write gets an address, and only an exchange a trail.
func sightingOf(f finding.Finding) warning.Sighting {
	s := warning.Sighting{Text: f.Detail, Addresses: f.Candidates, FromApply: true, Printed: f.Trail == nil}
	if f.Address != "" {
		s.Addresses = []string{f.Address}
	}
	return s
}
