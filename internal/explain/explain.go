// Package explain finds lost values and swallowed API warnings in the logs of past runs.
package explain

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/tfwitness/tfwitness/internal/explain/logfile"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/redact"
	"github.com/tfwitness/tfwitness/internal/report"
)

// maxFindings bounds the findings of each severity, and so the memory that a log can take.
const maxFindings = 5000

// ErrNoLog means that a file holds nothing that an engine logged.
var ErrNoLog = errors.New("it holds no log lines of Terraform or OpenTofu; run the engine with TF_LOG=debug and TF_LOG_PATH=FILE")

// Options are the settings that matter to an explanation.
type Options struct {
	// ShowValues allows strings, numbers and map keys, which a log does not mark as secret or not.
	ShowValues bool
}

// Explainer gathers the findings of one log or several.
type Explainer struct {
	policy redact.Policy
	engine *finding.Software

	findings   []finding.Finding
	seen       map[string]bool
	counts     map[finding.Severity]int
	unverified []finding.Unverified

	// log is the name of the log that is being read.
	log      string
	defaults defaults
	harmless int
}

// New returns an Explainer that has read nothing yet.
func New(options Options) *Explainer {
	return &Explainer{
		policy: redact.Policy{Secrets: &redact.Secrets{}, ShowValues: options.ShowValues},
		seen:   map[string]bool{}, counts: map[finding.Severity]int{},
	}
}

// Read takes in one log. name is what findings call it.
func (x *Explainer) Read(name string, log io.Reader) error {
	x.log, x.defaults = name, defaults{}
	entries := 0
	err := logfile.Read(log, func(entry *logfile.Entry) {
		if entry.Level != "" {
			entries++
		}
		x.visit(entry)
	})
	if err == nil && entries == 0 {
		return ErrNoLog
	}
	return err
}

func (x *Explainer) visit(entry *logfile.Entry) {
	switch {
	case entry.Level == "":
		if len(problemsIn(string(entry.Text))) > 0 {
			x.cannotVouch("some problems are listed without the line that names their resource")
		}
	case entry.Level == "WARN" && bytes.HasPrefix(entry.Text, []byte("Provider ")):
		x.readTolerated(entry)
	case entry.Level == "INFO":
		x.readVersion(entry.Text)
	}
}

// readVersion notices the start of a run. TF_LOG_PATH appends, so one file may hold several.
func (x *Explainer) readVersion(text []byte) {
	for _, name := range []string{"Terraform", "OpenTofu"} {
		if rest, ok := bytes.CutPrefix(text, []byte(name+" version: ")); ok && len(bytes.Fields(rest)) > 0 {
			x.engine = &finding.Software{Name: name, Version: string(bytes.Fields(rest)[0])}
			x.defaults = defaults{}
		}
	}
}

func (x *Explainer) add(f finding.Finding) {
	// A graver finding at the same place is not a repetition.
	key := f.Fingerprint + string(f.Severity)
	switch {
	case x.seen[key]:
	case x.counts[f.Severity] == maxFindings:
		x.cannotVouch(fmt.Sprintf("only the first %s are listed", report.Count(maxFindings, string(f.Severity))))
	default:
		x.seen[key] = true
		x.counts[f.Severity]++
		x.findings = append(x.findings, f)
	}
}

func (x *Explainer) cannotVouch(reason string) {
	if key := x.log + "\x00" + reason; !x.seen[key] {
		x.seen[key] = true
		x.unverified = append(x.unverified, finding.Unverified{Address: x.log, Reason: reason})
	}
}

// Result returns what the logs so far have shown.
func (x *Explainer) Result() finding.Result {
	lost := 0
	for _, f := range x.findings {
		if f.Kind != finding.APIWarning && f.Severity != finding.Note {
			lost++
		}
	}
	shows := "the log shows no lost value"
	if lost > 0 {
		shows = "the log shows " + report.Count(lost, "lost value")
	}
	closing := []string{shows}
	if x.harmless > 0 {
		closing = append(closing, report.Count(x.harmless, "harmless difference")+" passed over")
	}
	return finding.Result{Engine: x.engine, Findings: x.findings, Unverified: x.unverified, Closing: closing}
}
