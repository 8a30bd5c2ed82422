package explain

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfwitness/tfwitness/internal/explain/logfile"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
	"github.com/tfwitness/tfwitness/internal/traffic/wire"
)

// These bound the memory that a log of endless warnings and credentials can take.
const (
	maxWarningText = 4 << 10
	maxShownText   = 1 << 20
	maxCredentials = 500
	maxSecretBody  = 256 << 10
)

// warnings is what is needed to tell which API warnings were swallowed.
type warnings struct {
	profiles *profile.Set
	rules    map[string][]profile.Warning

	exchanges int
	// shown holds the diagnostics that providers gave the engine.
	shown strings.Builder
}

func (w *warnings) noteShown(fields url.Values) {
	if w.shown.Len() < maxShownText {
		w.shown.WriteString(squeeze(fields.Get("diagnostic_summary")+" "+fields.Get("diagnostic_detail")) + "\n")
	}
}

func squeeze(text string) string {
	return strings.Join(strings.Fields(text), " ")
}

func (x *Explainer) readExchange(e *traffic.Exchange) {
	provider := e.Instance.Provider.Source
	if x.warnings.exchanges++; x.warnings.exchanges <= maxCredentials {
		x.policy.Secrets.AddHeader(e.RequestHeader)
	}
	if x.warnings.profiles == nil {
		x.warnings.profiles = profile.Builtin()
	}
	if _, known := x.warnings.rules[provider]; !known {
		if len(x.warnings.rules) == maxProviders {
			clear(x.warnings.rules)
		}
		x.warnings.rules[provider] = x.warnings.profiles.Warnings(provider)
	}
	texts := wire.Warnings(x.warnings.rules[provider], e)
	if len(texts) == 0 {
		return
	}

	own := &redact.Secrets{}
	for _, secret := range secretsSent(e) {
		own.Add(secret)
		if x.hasRoomFor(len(secret)) {
			x.policy.Secrets.Add(secret)
		}
	}
	// A recorder learns the credentials in an exchange. This one is dropped, since it keeps the bodies.
	wire.NewRecorder(x.warnings.profiles, own).Add(e)
	request := e.Method
	// A path holds names, and a log does not say which came from a sensitive variable.
	if name := e.Name(); x.policy.Allows(redact.Uncertain) && len(name) <= maxPath {
		request = x.policy.Secrets.ScrubRequest(own.ScrubRequest(name))
	}
	var candidates []string
	if e.Writes() {
		candidates = x.applying.of(provider, e.ResourceType)
	}
	for _, text := range texts {
		f := x.apiWarning(provider, own.Scrub(text), candidates)
		f.Trail = []finding.Stage{{
			Name: "answered", Value: strconv.Itoa(e.Status),
			Via: strings.TrimSpace(fmt.Sprintf("%s (line %d of %s)", request, x.line, x.log)),
		}}
		x.add(f)
	}
}

// secretsSent stands in for the schema, which says in a watched run what is sensitive.
func secretsSent(e *traffic.Exchange) (secrets []string) {
	const minSecret = 8
	var body ctyjson.SimpleJSONValue
	if len(e.RequestBody) > maxSecretBody || body.UnmarshalJSON(e.RequestBody) != nil {
		return secrets
	}
	storesSecret := strings.Contains(e.Target, "secret")
	for path, leaf := range compare.Leaves(body.Value) {
		isSecret := slices.ContainsFunc(path, func(step cty.PathStep) bool {
			name, named := step.(cty.GetAttrStep)
			return named && (isCredentialName(name.Name) || storesSecret && strings.HasSuffix(strings.ToLower(name.Name), "data") && name.Name != "metadata")
		})
		if text := compare.Text(leaf); isSecret && len(text) >= minSecret {
			secrets = append(secrets, text)
		}
	}
	return secrets
}

func (x *Explainer) apiWarning(provider, text string, candidates []string) finding.Finding {
	// Before the text is cut, which could leave too little of a secret to recognise.
	text = x.policy.Secrets.Scrub(text)
	f := finding.Finding{
		Kind: finding.APIWarning, Severity: finding.Warning, Provider: &finding.Software{Name: provider},
		Summary: "The API warned, and the " + provider + " provider kept quiet",
		Detail:  strings.ToValidUTF8(strings.Clone(text[:min(len(text), maxWarningText)]), ""),
	}
	if len(candidates) == 1 {
		f.Address = candidates[0]
	} else {
		f.Candidates = candidates
	}
	f.Fingerprint = finding.Fingerprint(f.Kind, cmp.Or(f.Address, provider), wire.Shape(f.Detail))
	return f
}

var clientWarning = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)\bwarnings\.go:\d+\] (.+)$`) })

// readPrinted finds the warnings that Kubernetes' client library prints. The engine logs them as
// unexpected data, so they are there even without a debug log.
func (x *Explainer) readPrinted(entry *logfile.Entry) {
	for key, values := range fieldsOf(entry, entry.Text) {
		source, isStream := strings.CutSuffix(key, ":stderr")
		if !isStream {
			continue
		}
		for _, match := range clientWarning().FindAllStringSubmatch(strings.Join(values, "\n"), -1) {
			text := match[1]
			if unquoted, err := strconv.Unquote(text); err == nil {
				text = strings.TrimPrefix(unquoted, "Warning: ")
			}
			x.add(x.apiWarning(strings.Clone(source[strings.LastIndex(source, "/")+1:]), text, nil))
		}
	}
}

// swallowed drops the warnings that a provider did show, and those that are known better from
// elsewhere in the log.
func (x *Explainer) swallowed() []finding.Finding {
	var answered []string
	placed := map[string]bool{}
	for _, f := range x.findings {
		if f.Kind == finding.APIWarning && f.Trail != nil {
			// An exchange's own secrets are masked in its warnings, so only their start can be compared.
			start, _, _ := strings.Cut(f.Detail, redact.Mask)
			answered = append(answered, start)
			placed[f.Detail] = placed[f.Detail] || f.Address != ""
		}
	}
	isRepeat := func(f finding.Finding) bool {
		if f.Trail == nil {
			return slices.ContainsFunc(answered, func(start string) bool { return strings.HasPrefix(f.Detail, start) })
		}
		return placed[f.Detail] && f.Address == "" && f.Candidates == nil
	}
	shown := x.policy.Secrets.Scrub(x.warnings.shown.String())
	var kept []finding.Finding
	for _, f := range x.findings {
		if f.Kind == finding.APIWarning {
			repeats := isRepeat(f)
			f.Detail = x.policy.Secrets.Scrub(f.Detail)
			if repeats || strings.Contains(shown, squeeze(f.Detail)) {
				continue
			}
		}
		kept = append(kept, f)
	}
	return kept
}
