package testrun

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/watch/examine"
)

// maxRunsNamed is how many run blocks the text of one finding names. The JSON report lists them all.
const maxRunsNamed = 5

// BuildFindingsAndSummary returns the findings of all the runs. Call it only after the provider processes have stopped.
func (o *Observer) BuildFindingsAndSummary(processes examine.FinalStatusOfProviderProcesses) finding.Result {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.loadTestOnce()
	// A run may quote a secret that only an earlier run's calls reveal, so collect the secrets of all runs first.
	for _, run := range o.runs {
		if run.analysis != nil {
			o.failures.RunAndRecordPanic(run.analysis.CollectSecrets)
		}
	}

	results := &resultsOfRuns{}
	for r, blocks := range matchRunsToBlocks(o.runs, o.blocks, testHasEnded) {
		if run := o.runs[r]; len(run.writes) > 0 {
			results.add(run, blocks, examine.FinalStatusOfProviderProcesses{Taps: processes.Taps})
		}
	}
	for i := range results.Findings {
		nameRunsInDetail(&results.Findings[i])
	}
	results.Unverified = append(results.Unverified, processes.Unseen...)
	if err := o.failures.FirstPanic(); err != nil && len(results.Unverified) == 0 {
		results.Unverified = append(results.Unverified, finding.Unverified{Address: "part of " + examine.WholeRun, Reason: err.Error()})
	}
	results.Closing = results.summaryLineClauses()
	return results.Result
}

// resultsOfRuns gathers the findings of the runs, with a fault that several runs share listed once.
type resultsOfRuns struct {
	finding.Result
	verifiedRuns, faultyRuns int
	// unrecordedHTTP holds the clauses of the summary line that say whose HTTP requests were not seen.
	unrecordedHTTP []string
}

func (r *resultsOfRuns) add(run *observedRun, blocks []*config.TestRun, processes examine.FinalStatusOfProviderProcesses) {
	var named []finding.TestRun
	for _, block := range blocks {
		named = append(named, finding.TestRun{Name: block.Name, File: block.File.Name, Line: block.DeclRange.Start.Line, IsUncertain: len(blocks) > 1})
	}
	if reason := reasonNotToTrustAnalysis(run, blocks); reason != "" {
		r.Unverified = append(r.Unverified, finding.Unverified{Address: describeRuns(named, " or "), Reason: reason})
		return
	}

	result := run.analysis.BuildFindingsAndSummary(processes)
	for _, f := range result.Findings {
		r.addFinding(adaptToTest(f, run.tree), named)
	}
	for _, entry := range result.Unverified {
		r.Unverified = append(r.Unverified, finding.Unverified{Address: entry.Address + " in " + describeRuns(named, " or "), Reason: entry.Reason})
	}
	for _, clause := range run.analysis.SummaryClausesForUnrecordedHTTP(processes.Taps) {
		if !slices.Contains(r.unrecordedHTTP, clause) {
			r.unrecordedHTTP = append(r.unrecordedHTTP, clause)
		}
	}
	r.Verified += result.Verified
	if result.Verified > 0 {
		r.verifiedRuns++
	}
	if slices.ContainsFunc(result.Findings, func(f finding.Finding) bool { return f.Severity != finding.Note }) {
		r.faultyRuns++
	}
}

// reasonNotToTrustAnalysis returns why the findings of a run might be false, or "" if they can be reported. blocks holds
// the run blocks that the run may have been.
func reasonNotToTrustAnalysis(run *observedRun, blocks []*config.TestRun) string {
	usesOtherModule := func(block *config.TestRun) bool { return block.Tree != run.tree }
	switch {
	case run.wasCleanedUpFirst:
		return "its resources were destroyed before they could be read back"
	case run.analysis == nil || len(blocks) == 0 || slices.ContainsFunc(blocks, usesOtherModule) || !run.fits(run.tree):
		return "tfwitness cannot tell which module made these changes"
	case slices.ContainsFunc(blocks, mayChangeObjectsUnseen):
		return "a provisioner of the next run may have changed its resources before they were read back"
	default:
		return ""
	}
}

// adaptToTest turns the finding of an apply into the finding of a test.
func adaptToTest(f finding.Finding, tree *config.ModuleTree) finding.Finding {
	if dir := tree.Root.Dir; dir != "." {
		// A helper module may have a resource with the same address as one in the module under test.
		f.Fingerprint, f.FormerFingerprint = finding.Fingerprint(f.Kind, dir, f.Fingerprint), ""
	}
	// `tfwitness fix` and `tfwitness why` need a state, and a test leaves none.
	switch {
	case len(f.Fixes) > 0:
		f.NextStep, f.Fixes = "Write the value as it is stored, or have the module convert it.", nil
	case f.NextStep == "" && f.Kind == finding.PerpetualDiff:
		f.NextStep = "Apply the module with the same variables, and run `tfwitness why` there to learn the cause."
	case f.NextStep == "" && f.Kind == finding.NotApplied:
		f.NextStep = "In the module, set this argument to an explicit value instead of leaving it out, or replace the resource when the argument changes."
	}
	return f
}

func (r *resultsOfRuns) addFinding(f finding.Finding, runs []finding.TestRun) {
	at := slices.IndexFunc(r.Findings, func(known finding.Finding) bool {
		return known.Fingerprint == f.Fingerprint && known.File == f.File && known.Line == f.Line && known.Severity == f.Severity
	})
	if at < 0 {
		at, r.Findings = len(r.Findings), append(r.Findings, f)
	}
	for _, run := range runs {
		if !slices.Contains(r.Findings[at].TestRuns, run) {
			r.Findings[at].TestRuns = append(r.Findings[at].TestRuns, run)
		}
	}
}

func nameRunsInDetail(f *finding.Finding) {
	certain := slices.DeleteFunc(slices.Clone(f.TestRuns), func(run finding.TestRun) bool { return run.IsUncertain })
	uncertain := slices.DeleteFunc(slices.Clone(f.TestRuns), func(run finding.TestRun) bool { return !run.IsUncertain })
	var sentence string
	switch {
	case len(certain) == 0:
		sentence = "This happened in " + describeRuns(uncertain, " or ") + "."
	case len(uncertain) == 0:
		sentence = "This happened in " + describeRuns(certain, ", and in ") + "."
	default:
		sentence = "This happened in " + describeRuns(certain, ", and in ") + ". It also happened in " + describeRuns(uncertain, " or ") + "."
	}
	f.Detail = sentence + "\n\n" + f.Detail
	if f.OnTerminal != nil {
		f.OnTerminal.Detail = sentence + "\n\n" + f.OnTerminal.Detail
	}
}

func describeRuns(runs []finding.TestRun, separator string) string {
	if len(runs) == 0 {
		return "a run"
	}
	var names []string
	for _, run := range runs[:min(len(runs), maxRunsNamed)] {
		names = append(names, fmt.Sprintf("run %q (%s line %d)", run.Name, run.File, run.Line))
	}
	if len(runs) > maxRunsNamed {
		names = append(names, phrase.CountWithNoun(len(runs)-maxRunsNamed, "other run"))
	}
	return strings.Join(names, separator)
}

func (r *resultsOfRuns) summaryLineClauses() []string {
	var clauses []string
	resources, runs := phrase.CountWithNoun(r.Verified, "changed resource"), phrase.CountWithNoun(r.verifiedRuns, "run")
	switch {
	case r.faultyRuns > 0:
		clauses = []string{fmt.Sprintf("%s read back in %s", resources, runs), "found faults in " + phrase.CountWithNoun(r.faultyRuns, "run")}
	case r.Verified > 0:
		clauses = []string{fmt.Sprintf("%s read back as written in %s", resources, runs)}
	case len(r.Unverified) > 0:
		clauses = []string{"nothing was verified"}
	default:
		clauses = []string{"no run created or updated a real resource, so there was nothing to read back"}
	}
	return append(clauses, r.unrecordedHTTP...)
}
