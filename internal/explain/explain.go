// Package explain reads the TF_LOG files of past runs of Terraform or OpenTofu. It finds configured values that did not
// take effect, and warnings that an API sent to a provider but the provider did not show to the user.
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

// maxFindings is the most findings of each severity that are kept. It limits the memory that a huge log can take.
const maxFindings = 5000

// ErrNoLog means that a file holds no log lines of Terraform or OpenTofu.
var ErrNoLog = errors.New("it holds no log lines of Terraform or OpenTofu; run the engine with TF_LOG=debug and TF_LOG_PATH=FILE")

// Options are the settings of the explain command.
type Options struct {
	// ShowValues allows findings to show strings, numbers and map keys. They are hidden by default, because a log
	// does not say which are secret.
	ShowValues bool
	// Profiles holds the rules that say where each provider's API puts warnings in its HTTP responses. If it is nil,
	// the built-in rules are used.
	Profiles *profile.ProviderProfileCatalog
	// Secrets collects the secrets to mask in the findings. The credentials that appear in the logs are added to it.
	Secrets *redact.Secrets
}

// TerraformLogAnalyzer reads one or more TF_LOG files, and collects the problems that they show.
type TerraformLogAnalyzer struct {
	policy redact.ValueDisplayPolicy
	engine *finding.ProgramNameAndVersion

	findings   []finding.Finding
	seen       map[string]bool
	counts     map[finding.Severity]int
	unverified []finding.Unverified

	// harmless counts the differences between configured, planned and applied values that Terraform logged, but that
	// were judged harmless and so are not reported.
	harmless int
	// secretBytes is the total size of the secrets that have been collected from the logs so far, in order to mask them
	// in the output.
	secretBytes int
	warnings    apiWarningTracker

	// log is the name of the log file that is being read. One log file can hold several Terraform runs, so the fields
	// defaults, applying and providers are reset at the start of each run.
	log       string
	defaults  hashesOfProviderDefaultedArguments
	applying  resourcesBeingApplied
	providers map[string]*providerLogReassembler
}

// New returns a TerraformLogAnalyzer that has read nothing yet.
func New(options Options) *TerraformLogAnalyzer {

	return &TerraformLogAnalyzer{
		policy: redact.ValueDisplayPolicy{Secrets: cmp.Or(options.Secrets, &redact.Secrets{}), ShowValues: options.ShowValues},
		seen:   map[string]bool{}, counts: map[finding.Severity]int{},
		warnings: apiWarningTracker{profiles: cmp.Or(options.Profiles, profile.BuiltinCatalog())},
	}
}

// resetForNewTerraformRun forgets what was learned about the previous Terraform run, such as which resources were being
// applied. It is called where a new run starts in the log.
func (x *TerraformLogAnalyzer) resetForNewTerraformRun() {
	x.flushProviderLogParsers()
	x.defaults = hashesOfProviderDefaultedArguments{}
	x.applying = resourcesBeingApplied{}
	x.providers = map[string]*providerLogReassembler{}
}

// AnalyzeLogFile reads one log, and collects its findings. fileName is how the findings refer to the log.
func (x *TerraformLogAnalyzer) AnalyzeLogFile(fileName string, log io.Reader) error {
	x.resetForNewTerraformRun()
	x.log = fileName
	hasEntries := false
	err := logfile.Read(log, func(entry *logfile.Entry) {
		hasEntries = hasEntries || entry.Level != ""
		x.analyzeLogEntry(entry)
	})
	x.flushProviderLogParsers()
	if err == nil && !hasEntries {
		return ErrNoLog
	}
	return err
}

func (x *TerraformLogAnalyzer) analyzeLogEntry(entry *logfile.Entry) {
	switch {
	case entry.Level == "":
		if len(parseLoggedInconsistencies(string(entry.Text))) > 0 {
			x.recordWhyLogPartWasSkipped("the log lists some differences, but the line that names their resource is missing")
		}
	case entry.Level == "WARN" && bytes.HasPrefix(entry.Text, []byte("Provider ")):
		x.analyzeLegacySDKInconsistencyWarning(entry)
	case x.analyzeEntryIfLoggedByProvider(entry):
	case entry.Level == "WARN" && bytes.HasPrefix(entry.Text, []byte("unexpected data")):
		x.readAPIWarningsFromProviderStderr(entry)
	case entry.Level == "INFO":
		x.readTerraformVersionLine(entry.Text)
	default:
		x.applying.recordApplyStartOrEnd(entry.Text)
	}
}

// readTerraformVersionLine looks for the "Terraform version:" line that starts a run. One file may hold several
// runs, because TF_LOG_PATH appends.
func (x *TerraformLogAnalyzer) readTerraformVersionLine(text []byte) {
	for _, name := range []string{"Terraform", "OpenTofu"} {
		if rest, ok := bytes.CutPrefix(text, []byte(name+" version: ")); ok && len(bytes.Fields(rest)) > 0 {
			x.engine = &finding.ProgramNameAndVersion{Name: name, Version: string(bytes.Fields(rest)[0])}
			x.resetForNewTerraformRun()
		}
	}
}

// addFinding keeps a finding, unless it is a duplicate or maxFindings has been reached.
func (x *TerraformLogAnalyzer) addFinding(f finding.Finding) {
	// The key for detecting duplicates includes the severity, so that a finding of severity "note" does not suppress a
	// finding of severity "warning" about the same argument.
	key := f.Fingerprint + string(f.Severity) + f.Path
	if f.Kind == finding.APIWarning {
		key = finding.Fingerprint(f.Kind, f.Address, f.Detail, strconv.Itoa(len(f.Trail)))
	}
	switch {
	case x.seen[key]:
	case x.counts[f.Severity] == maxFindings:
		x.recordWhyLogPartWasSkipped(fmt.Sprintf("only the first %s are listed", phrase.CountWithNoun(maxFindings, string(f.Severity))))
	default:
		x.seen[key] = true
		x.counts[f.Severity]++
		x.findings = append(x.findings, f)
	}
}

// recordWhyLogPartWasSkipped records why a part of the current log could not be examined. Each reason is listed
// once for each log.
func (x *TerraformLogAnalyzer) recordWhyLogPartWasSkipped(reason string) {
	if key := x.log + "\x00" + reason; !x.seen[key] {
		x.seen[key] = true
		x.unverified = append(x.unverified, finding.Unverified{Address: x.log, Reason: reason})
	}
}

// Result returns the findings of all the logs that have been read.
func (x *TerraformLogAnalyzer) Result() finding.Result {
	findings := x.findingsWithoutDuplicateAPIWarnings()
	lost, warned := 0, 0
	for _, f := range findings {
		if f.Kind == finding.APIWarning {
			warned++
		} else if f.Severity != finding.Note {
			lost++
		}
	}
	closing := []string{"the log shows " + formatCountWithNounUsingNoForZero(lost, "lost value") + " and " + formatCountWithNounUsingNoForZero(warned, "API warning")}
	if warned+x.warnings.exchanges == 0 {
		closing = []string{
			"the log shows " + formatCountWithNounUsingNoForZero(lost, "lost value"),
			"API warnings cannot be found, because the log holds no HTTP requests",
		}
	}
	if x.harmless > 0 {
		closing = append(closing, phrase.CountWithNoun(x.harmless, "harmless difference")+" ignored")
	}
	result := finding.Result{Engine: x.engine, Findings: findings, Unverified: x.unverified, Closing: closing}
	// Mask secrets once more. A later line of the log may have revealed that a value which a finding quotes is secret.
	x.policy.Secrets.MaskSecretsInResult(&result)
	return result
}

func formatCountWithNounUsingNoForZero(n int, noun string) string {
	if n == 0 {
		return "no " + noun
	}
	return phrase.CountWithNoun(n, noun)
}
