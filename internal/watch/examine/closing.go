package examine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
)

// ProviderHTTPCaptureStatus says whether and how tfwitness could observe one provider's HTTP requests to its API.
type ProviderHTTPCaptureStatus struct {
	Provider *record.Provider
	// CanRelay reports whether tfwitness knows how to route this provider's API requests through its
	// local relay (--wire=relay).
	CanRelay bool
	// Untapped is the reason why tfwitness could not record this provider's HTTP requests. It is empty unless that
	// reason was known before the provider started.
	Untapped string
}

// summaryCounts holds the counts for the summary line that is printed at the end of a run.
type summaryCounts struct {
	// faulty holds the provider calls of the resources that did not end up as configured.
	faulty map[*record.Call]bool
	// planLosses counts the configured values that did not take effect, but that no later plan would show as a
	// difference. fromPlan counts the findings that are repeated from an earlier `plan -out` run, when this run applies
	// that saved plan.
	planLosses, fromPlan int
	// verdicts counts the planned changes that tfwitness expects to fail, by kind of finding: a perpetual diff or a
	// known provider fault.
	verdicts map[finding.Kind]int
	// planUnknown is set if a saved plan is being applied, and tfwitness has no record of what it found when that
	// plan was made.
	planUnknown bool
	// awaited counts the values that a provider waited for until it timed out or was interrupted.
	awaited     int
	apiWarnings int
	gaps        []judge.UnverifiedResource
	// partial is set if something larger than a single resource, such as a whole provider, could not be checked.
	partial bool
}

func (t *summaryCounts) countLostValue(loss judge.LostConfiguredValue, f finding.Finding) {
	switch {
	case loss.Seen == judge.InChange:
		t.verdicts[f.Kind]++
	case loss.Seen == judge.WhileWaiting:
		t.awaited++
	case loss.Seen != judge.InNextPlan && f.Severity != finding.Note:
		t.planLosses++
	}
}

// summaryLineClauses returns the parts of the summary line that is printed at the end of a run, such as "3 changed
// resources read back as written". When adding a part, make sure that its wording is true in every case in which
// it is printed.
func (e *FinishedRunAnalysis) summaryLineClauses(counts summaryCounts, processes FinalStatusOfProviderProcesses) []string {
	clauses := summaryClausesForRereadResources(e.readBack.Verified, counts.faulty)
	add := func(wanted bool, clause string) {
		if wanted {
			clauses = append(clauses, clause)
		}
	}
	repeats := counts.verdicts[finding.PerpetualDiff]
	add(repeats > 0, phrase.CountWithNoun(repeats, "change")+" that an earlier apply has already failed to make")
	add(counts.verdicts[finding.KnownFault] > 0, phrase.CountWithNoun(counts.verdicts[finding.KnownFault], "known fault"))
	add(counts.fromPlan > 0, phrase.CountWithNoun(counts.fromPlan, "fault")+" found by its plan")
	add(counts.planLosses > 0, phrase.CountWithNoun(counts.planLosses, "fault")+" that no plan shows")
	add(counts.awaited > 0, phrase.CountWithNoun(counts.awaited, "value")+" that a provider waited for in vain")
	add(counts.apiWarnings > 0, phrase.CountWithNoun(counts.apiWarnings, "API warning"))
	add(len(counts.gaps) > 0, phrase.CountWithNoun(len(counts.gaps), "resource")+" not verified")
	command := e.run.Invocation.Command
	// terraform_data is built into Terraform and has no provider process, so tfwitness never sees a change to it.
	hasBuiltIn := command == "apply" && e.run.Tree.UsesResourceType("terraform_data")
	if len(clauses) == 0 && e.run.Succeeded {
		add(counts.partial && command != "validate" && !e.options.IsPlanExplained, "nothing was verified")
		add(!counts.partial && command == "apply" && !hasBuiltIn, "no resource was created or updated")
		add(!counts.partial && command == "apply" && hasBuiltIn, "nothing to read back")
		add(!counts.partial && command == "plan" && !e.options.IsPlanExplained && e.withoutHistory == 0, "no fault seen in the plan")
	}
	// Add tfwitness's remarks to the summary line only if Terraform succeeded, or if the line already has something to
	// report. Otherwise Terraform's own error message should be the only output.
	if e.run.Succeeded || len(clauses) > 0 {
		add(
			e.withoutHistory > 0 && !e.options.IsPlanExplained,
			"there is no history of "+phrase.CountWithNoun(
				e.withoutHistory,
				"resource",
			)+", so it is not known which changes were tried before (in CI, keep the history folder between jobs)",
		)
		add(e.savedStateHidden, "the saved plan cannot be read, so no untouched resource was read back")
		add(counts.planUnknown, "tfwitness has no record of this saved plan, so any faults that were found when it was made are not repeated here")
	}
	add(hasBuiltIn && len(clauses) > 0, "terraform_data is built into the engine, and is not watched")
	add(processes.DeprecationsRemoved > 0, phrase.CountWithNoun(processes.DeprecationsRemoved, "deprecation warning")+" removed, as the argument is not set")
	return append(clauses, e.SummaryClausesForUnrecordedHTTP(processes.Taps)...)
}

func summaryClausesForRereadResources(verified []*record.Call, faulty map[*record.Call]bool) []string {
	var clauses []string
	for _, group := range []struct {
		rpc  protocol.RPC
		noun string
	}{{protocol.Apply, "changed resource"}, {protocol.Plan, "untouched resource"}} {
		all := slices.DeleteFunc(slices.Clone(verified), func(call *record.Call) bool { return call.RPC != group.rpc })
		total := len(all)
		bad := len(slices.DeleteFunc(all, func(call *record.Call) bool { return !faulty[call] }))
		if bad > 0 {
			clauses = append(clauses, fmt.Sprintf("%d of %d %ss did not end as written", bad, total, group.noun))
		} else if total > 0 {
			clauses = append(clauses, phrase.CountWithNoun(total, group.noun)+" read back as written")
		}
	}
	return clauses
}

// SummaryClausesForUnrecordedHTTP returns the parts of the summary line that name the providers which worked on
// resources, but whose HTTP requests tfwitness did not see.
func (e *FinishedRunAnalysis) SummaryClausesForUnrecordedHTTP(providers []ProviderHTTPCaptureStatus) []string {
	var names, clauses []string
	hint := ""
	for _, tap := range providers {
		worked := slices.ContainsFunc(e.calls, func(call *record.Call) bool {
			// mayCallAPI is true if this provider call probably sent HTTP requests. Plan calls often send none, so they
			// are normally not counted. They are counted for the providers that --wire=relay supports, because those
			// providers never log their requests, and so an empty log proves nothing.
			mayCallAPI := call.RPC != protocol.Plan || tap.CanRelay
			return call.Instance.Provider == tap.Provider && call.RPC != protocol.Configure && mayCallAPI
		})
		relayed := e.options.Relay && tap.CanRelay
		switch {
		case !worked:
		case tap.Untapped != "":
			clauses = append(clauses, fmt.Sprintf("API requests not watched for %s (%s)", tap.Provider.Type(), tap.Untapped))
		case e.run.Traffic == nil:
			names = append(names, tap.Provider.Type())
		case !e.run.Traffic.CanObserveAPIWarningsOfProvider(tap.Provider) && !relayed:
			names = append(names, tap.Provider.Type())
			if tap.CanRelay {
				hint = " (try --wire=relay)"
			}
		}
	}
	if len(names) > 0 {
		clauses = append(clauses, "API warnings not watched for "+strings.Join(names, ", ")+hint)
	}
	return clauses
}
