package examine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/graph"
	"github.com/tfwitness/tfwitness/internal/watch/describe"
	"github.com/tfwitness/tfwitness/internal/watch/origin"
	"github.com/tfwitness/tfwitness/internal/watch/secrets"
)

// WholeRun is the text that a report shows in place of a resource address, when nothing in the Terraform run could
// be verified.
const WholeRun = "this run"

// FinalStatusOfProviderProcesses holds what is known about the provider processes once they have stopped: which of them
// tfwitness could not intercept, and whether one crashed.
type FinalStatusOfProviderProcesses struct {
	// Unseen lists the providers and nested Terraform processes whose calls tfwitness could not intercept. The reasons
	// may contain a provider's output, and are not yet redacted.
	Unseen []finding.Unverified
	// Taps says, for each provider that calls an API, whether tfwitness could record its HTTP requests.
	Taps                []ProviderHTTPCaptureStatus
	DeprecationsRemoved int
	// Crashed reports whether a provider crashed. The run's secrets must then be collected, so that they can be
	// removed from its stack trace.
	Crashed bool
}

// BuildFindingsAndSummary turns the analysis of a Terraform run into findings and a summary line. Call it only after
// the provider processes have stopped, so that their logs are complete.
func (e *FinishedRunAnalysis) BuildFindingsAndSummary(processes FinalStatusOfProviderProcesses) finding.Result {
	exchanges := e.analyzeHTTPTraffic()
	warnings := exchanges.warnings
	losses := slices.Concat(e.readBack.Losses, e.planLosses, exchanges.altered)
	gaps := slices.Concat(e.readBack.Gaps, e.planGaps)
	if exchanges.tracer != nil {
		e.run.Failures.RunAndRecordPanic(func() {
			for i := range losses {
				losses[i] = withRemovedMembersThatAPIKept(exchanges.tracer, losses[i])
			}
			awaited, waits := e.explainWhatTimedOutAppliesWaitedFor(exchanges.tracer)
			losses = append(losses, awaited...)
			gaps = withWaitExplainedInUnverifiedReasons(gaps, waits)
		})
	}
	result := finding.Result{Verified: len(e.readBack.Verified)}
	counts := summaryCounts{faulty: map[*record.Call]bool{}, verdicts: map[finding.Kind]int{}}
	if len(losses)+len(warnings)+len(gaps)+len(processes.Unseen) > 0 || processes.Crashed {
		d := e.newFindingBuilder(losses, gaps)
		d.Matcher, d.Trails = exchanges.matcher, exchanges.tracer
		e.run.Failures.RunAndRecordPanic(func() { result.Findings = d.BuildAPIWarningFindings(warnings) })
		counts.apiWarnings = len(result.Findings)
		described, undescribed := e.buildLostValueFindings(d, losses, &counts)
		result.Findings = append(result.Findings, described...)
		gaps = append(gaps, undescribed...)
		for _, gap := range gaps {
			entry := finding.Unverified{Address: gap.Call.Type, Reason: parallel.ErrPanic.Error()}
			e.run.Failures.RunAndRecordPanic(func() { entry = d.BuildUnverifiedResourceEntry(gap) })
			result.Unverified = append(result.Unverified, entry)
		}
	}
	e.run.Failures.RunAndRecordPanic(func() { e.addFindingsStoredForSavedPlan(&result, &counts) })
	slices.SortStableFunc(result.Findings, func(a, b finding.Finding) int {
		return cmp.Or(
			cmp.Compare(a.File, b.File),
			cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.Address, b.Address),
			cmp.Compare(a.Path, b.Path),
			cmp.Compare(a.Member, b.Member),
			cmp.Compare(a.Detail, b.Detail),
		)
	})
	slices.SortStableFunc(result.Unverified, func(a, b finding.Unverified) int { return cmp.Compare(a.Address, b.Address) })

	unseen := e.listUnverifiedPartsOfRun(processes, exchanges.overflowed)
	result.Unverified = append(result.Unverified, unseen...)
	counts.gaps, counts.partial = gaps, len(unseen) > 0
	result.Closing = e.summaryLineClauses(counts, processes)
	result.Scope = e.whichResourcesWereVerified(len(result.Unverified) == 0)
	if in := e.run.Invocation; e.wrotePlanFileThatUserRequested() {
		e.run.Secrets.MaskSecretsInResult(&result)
		e.run.History.StoreFindingsOfSavedPlan(in.AbsolutePath(in.FlagValue("out")), result.Findings)
	}
	return result
}

// addFindingsStoredForSavedPlan repeats, when a saved plan is applied, the findings from when that plan was made. The
// apply cannot find them itself, because it makes no calls for unchanged resources. Findings about resources that have
// now been read back are dropped as out of date.
func (e *FinishedRunAnalysis) addFindingsStoredForSavedPlan(result *finding.Result, counts *summaryCounts) {
	plan := e.run.Invocation.SavedPlanPath()
	failedBeforeAnyChange := !e.run.Succeeded && len(e.changes.Applied)+len(e.changes.Destroyed) == 0
	if plan == "" || failedBeforeAnyChange {
		return
	}
	saved, known := e.run.History.LoadFindingsOfSavedPlan(plan)
	counts.planUnknown = !known
	if len(saved) == 0 {
		return
	}
	readBack, told := map[string]bool{}, map[string]bool{}
	for _, instance := range e.whichResourcesWereVerified(false).Examined() {
		// Mark the resource as read back under two addresses: with and without its instance keys. A finding that was
		// made during the plan has no instance keys in its address if the resource did not exist yet.
		readBack[instance], readBack[addrs.WithoutIndexesAndKeys(instance)] = true, true
	}
	for _, f := range result.Findings {
		told[f.Fingerprint] = true
		told[addrs.WithoutIndexesAndKeys(f.Address)+" "+f.Path+" "+f.Detail] = true
	}
	for _, f := range saved {
		superseded := f.Kind != finding.APIWarning && readBack[f.Address]
		if superseded || told[f.Fingerprint] || told[f.Address+" "+f.Path+" "+f.Detail] {
			continue
		}
		result.Findings = append(result.Findings, f)
		if f.Severity != finding.Note {
			counts.fromPlan++
		}
	}
}

// CollectSecrets adds the secrets of the run to FinishedRun.Secrets, even if it has no finding.
func (e *FinishedRunAnalysis) CollectSecrets() {
	e.newCollectorWithSecretsOfRun(e.run.Invocation.RootVariableSources())
}

// CollectSecretsOfRun adds the secrets in a run's provider calls to run.Secrets, without examining the run.
func CollectSecretsOfRun(run FinishedRun) {
	calls := run.Calls.Calls()
	(&FinishedRunAnalysis{run: run, calls: calls, origins: origin.NewResolver(run.Tree, calls, func() []byte { return nil })}).CollectSecrets()
}

func (e *FinishedRunAnalysis) newCollectorWithSecretsOfRun(variableFiles *config.RootVariableSources) *secrets.Collector {
	collector := secrets.NewCollector(e.run.Secrets, e.run.Tree, e.origins, e.run.Providers)
	collector.StateIsUnchanged = e.run.Invocation.Command == "plan"
	collector.CollectFromEnvAndRootVariables(e.run.Invocation, variableFiles)
	collector.CollectFromProviderCalls(e.calls)
	return collector
}

// newFindingBuilder returns the builder for the run's findings. It first collects every secret of the run, since any
// finding might otherwise quote one.
func (e *FinishedRunAnalysis) newFindingBuilder(losses []judge.LostConfiguredValue, gaps []judge.UnverifiedResource) *describe.FindingBuilder {
	variableFiles := e.run.Invocation.RootVariableSources()
	collector := e.newCollectorWithSecretsOfRun(variableFiles)
	for _, loss := range losses {
		e.run.Failures.RunAndRecordPanic(func() { collector.CollectFromResourceInFinding(loss.Call) })
	}
	for _, gap := range gaps {
		// Ignore a panic while collecting the secrets of a resource that could not be verified. The same undecodable
		// values that prevented its verification may cause the panic.
		_ = parallel.RunRecoveringPanic(func() error { collector.CollectFromResourceInFinding(gap.Call); return nil })
	}
	return &describe.FindingBuilder{
		Tree: e.run.Tree, Origins: e.origins, Secrets: collector,
		Tracer: graph.NewValueSourceTracer(variableFiles), Applied: e.run.Invocation.Command == "apply" && e.run.Succeeded,
		Policy: redact.ValueDisplayPolicy{Secrets: e.run.Secrets, ShowValues: e.options.ShowValues},
	}
}

// buildLostValueFindings builds a finding for each value that did not take effect, without duplicates. If a finding
// cannot be built, its resource is returned in the second result, to be reported as not verified.
func (e *FinishedRunAnalysis) buildLostValueFindings(
	builder *describe.FindingBuilder,
	losses []judge.LostConfiguredValue,
	counts *summaryCounts,
) (findings []finding.Finding, gaps []judge.UnverifiedResource) {
	type place struct {
		address, path string
		call          *record.Call
	}
	told := map[place]bool{}
	applies := map[*record.Call]*record.Call{}
	for _, planned := range e.changes.Planned {
		applies[planned.Call] = planned.Apply
	}
	for _, loss := range losses {
		var built []finding.Finding
		err := parallel.RunRecoveringPanic(func() (err error) {
			built, err = builder.BuildLostValueFindings(loss)
			return err
		})
		if err != nil {
			counts.faulty[loss.Call] = true
			gaps = append(
				gaps,
				judge.UnverifiedResource{
					Call:   loss.Call,
					Reason: fmt.Errorf("it differs from its configuration, but tfwitness failed to describe how: %w", err),
				},
			)
			continue
		}
		for _, f := range built {
			if f.Severity != finding.Note {
				counts.faulty[loss.Call], counts.faulty[applies[loss.Call]] = true, true
			}
			// Report each argument once. Duplicates arise because Terraform plans each resource twice during an apply, and
			// because two map entries get the same attribute path when their keys are redacted.
			at := place{address: f.Address, path: f.OnTerminal.Subject()}
			if f.Address == "" {
				at.call = loss.Call
			}
			if told[at] {
				continue
			}
			told[at], findings = true, append(findings, f)
			counts.countLostValue(loss, f)
		}
	}
	return findings, gaps
}

// listUnverifiedPartsOfRun lists the larger parts of a run that could not be checked, such as a provider whose calls
// were not intercepted or a state that could not be read. It does not list individual resources.
func (e *FinishedRunAnalysis) listUnverifiedPartsOfRun(processes FinalStatusOfProviderProcesses, warningsOverflowed bool) []finding.Unverified {
	var entries []finding.Unverified
	add := func(wanted bool, address, reason string) {
		if wanted {
			entries = append(entries, finding.Unverified{Address: address, Reason: reason})
		}
	}
	for _, entry := range processes.Unseen {
		add(true, entry.Address, e.run.Secrets.MaskSecretsInText(entry.Reason))
	}
	applied := len(e.changes.Applied)
	add(applied > 0 && e.options.Scope == None, phrase.CountWithNoun(applied, "changed resource"), "--verify is off")
	wrote := applied+len(e.changes.Destroyed) > 0
	add(
		wrote && e.options.Scope == All && e.run.Invocation.SavedPlanPath() != "",
		"untouched resources",
		"applying a saved plan does not send them to their providers, so --verify=all cannot read them all back",
	)
	entries = append(entries, e.unread...)
	add(
		e.stateIsUnreadable,
		"the addresses of instances",
		"`state pull` failed, so a finding may name only its resource block, and stand for several instances",
	)
	add(warningsOverflowed, "further API warnings", "there were too many to keep")
	if err := e.run.Failures.FirstPanic(); err != nil {
		add(true, "part of "+WholeRun, err.Error())
	}
	return entries
}
