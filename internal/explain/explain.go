// Package explain finds lost values and swallowed API warnings in the logs of past runs.
package explain

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/explain/logfile"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
)

// maxFindings bounds the findings of each severity, and so the memory that a log can take.
const maxFindings = 5000

// ErrNoLog means that a file holds nothing that an engine logged.
var ErrNoLog = errors.New("it holds no log lines of Terraform or OpenTofu; run the engine with TF_LOG=debug and TF_LOG_PATH=FILE")

// Options are the settings that matter to an explanation.
type Options struct {
	// ShowValues allows strings, numbers and map keys, which a log does not mark as secret or not.
	ShowValues bool
	// Profiles say where APIs put their warnings. Nil stands for the built-in ones.
	Profiles *profile.Set
	// Secrets is the run's collector. The credentials that the logs show are added to it.
	Secrets *redact.Secrets
}

// Explainer gathers the findings of one log or several.
type Explainer struct {
	policy redact.Policy
	engine *finding.Software

	findings   []finding.Finding
	seen       map[string]bool
	counts     map[finding.Severity]int
	unverified []finding.Unverified

	// harmless counts the differences that were passed over.
	harmless int
	// learnt is how many bytes of secrets the logs have given the collector.
	learnt   int
	warnings apiWarnings

	// log names the file that is being read. The rest belongs to the run that the reading has reached.
	log       string
	defaults  defaults
	applying  applying
	providers map[string]*providerLog
}

// New returns an Explainer that has read nothing yet.
func New(options Options) *Explainer {
	if options.Profiles == nil {
		options.Profiles = profile.Builtin()
	}
	return &Explainer{
		policy: redact.Policy{Secrets: cmp.Or(options.Secrets, &redact.Secrets{}), ShowValues: options.ShowValues},
		seen:   map[string]bool{}, counts: map[finding.Severity]int{},
		warnings: apiWarnings{profiles: options.Profiles, rules: map[string][]profile.Warning{}},
	}
}

// startRun forgets what belonged to the run before.
func (x *Explainer) startRun() {
	x.flushProviders()
	x.defaults = defaults{}
	x.applying = applying{}
	x.providers = map[string]*providerLog{}
}

// Read takes in one log. name is what findings call it.
func (x *Explainer) Read(name string, log io.Reader) error {
	x.startRun()
	x.log = name
	entries := 0
	err := logfile.Read(log, func(entry *logfile.Entry) {
		if entry.Level != "" {
			entries++
		}
		x.visit(entry)
	})
	x.flushProviders()
	if err == nil && entries == 0 {
		return ErrNoLog
	}
	return err
}

func (x *Explainer) visit(entry *logfile.Entry) {
	switch {
	case entry.Level == "":
		if len(problemsIn(string(entry.Text))) > 0 {
			x.addUnverified("some problems are listed without the line that names their resource")
		}
	case entry.Level == "WARN" && bytes.HasPrefix(entry.Text, []byte("Provider ")):
		x.readTolerated(entry)
	case x.readProvider(entry):
	case entry.Level == "WARN" && bytes.HasPrefix(entry.Text, []byte("unexpected data")):
		x.readPrinted(entry)
	case entry.Level == "INFO":
		x.readVersion(entry.Text)
	default:
		x.applying.read(entry.Text)
	}
}

// readVersion notices the start of a run. TF_LOG_PATH appends, so one file may hold several.
func (x *Explainer) readVersion(text []byte) {
	for _, name := range []string{"Terraform", "OpenTofu"} {
		if rest, ok := bytes.CutPrefix(text, []byte(name+" version: ")); ok && len(bytes.Fields(rest)) > 0 {
			x.engine = &finding.Software{Name: name, Version: string(bytes.Fields(rest)[0])}
			x.startRun()
		}
	}
}

// add keeps a finding, unless it repeats one or there are too many.
func (x *Explainer) add(f finding.Finding) {
	// A graver finding at the same place is not a repetition.
	key := f.Fingerprint + string(f.Severity) + f.Path
	if f.Kind == finding.APIWarning {
		key = finding.Fingerprint(f.Kind, f.Address, f.Detail, strconv.Itoa(len(f.Trail)))
	}
	switch {
	case x.seen[key]:
	case x.counts[f.Severity] == maxFindings:
		x.addUnverified(fmt.Sprintf("only the first %s are listed", phrase.Count(maxFindings, string(f.Severity))))
	default:
		x.seen[key] = true
		x.counts[f.Severity]++
		x.findings = append(x.findings, f)
	}
}

// addUnverified says once for each log that a part of it was not understood.
func (x *Explainer) addUnverified(reason string) {
	if key := x.log + "\x00" + reason; !x.seen[key] {
		x.seen[key] = true
		x.unverified = append(x.unverified, finding.Unverified{Address: x.log, Reason: reason})
	}
}

// Result returns what the logs so far have shown.
func (x *Explainer) Result() finding.Result {
	findings := x.withoutRepeatedWarnings()
	lost, warned := 0, 0
	for _, f := range findings {
		if f.Kind == finding.APIWarning {
			warned++
		} else if f.Severity != finding.Note {
			lost++
		}
	}
	closing := []string{"the log shows " + count(lost, "lost value") + " and " + count(warned, "API warning")}
	if warned+x.warnings.exchanges == 0 {
		closing = []string{"the log shows " + count(lost, "lost value"), "it holds no HTTP exchange to find API warnings in"}
	}
	if x.harmless > 0 {
		closing = append(closing, phrase.Count(x.harmless, "harmless difference")+" passed over")
	}
	result := finding.Result{Engine: x.engine, Findings: findings, Unverified: x.unverified, Closing: closing}
	// A log can show a secret for what it is only after a finding has quoted it.
	x.policy.Secrets.Clear(&result)
	return result
}

func count(n int, noun string) string {
	if n == 0 {
		return "no " + noun
	}
	return phrase.Count(n, noun)
}
