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

// Tap says how one provider's exchanges were to be seen.
type Tap struct {
	Provider *record.Provider
	// CanRelay says that the provider has a relay profile.
	CanRelay bool
	// Untapped is why its exchanges could not be watched, where that is known beforehand.
	Untapped string
}

// tally counts what the closing line speaks of.
type tally struct {
	// faulty holds the calls of the resources that did not end as written.
	faulty map[*record.Call]bool
	// planLosses are the faults that no plan shows, and fromPlan those that the saved plan found.
	planLosses, fromPlan int
	// verdicts counts the changes by kind.
	verdicts map[finding.Kind]int
	// planUnknown is set when a saved plan's findings are not in the history.
	planUnknown bool
	apiWarnings int
	gaps        []judge.Gap
	// partial says that some of the run was not seen.
	partial bool
}

func (t *tally) add(loss judge.Loss, f finding.Finding) {
	switch {
	case loss.Seen == judge.InChange:
		t.verdicts[f.Kind]++
	case loss.Seen != judge.InNextPlan && f.Severity != finding.Note:
		t.planLosses++
	}
}

// closing returns the clauses of the closing line. Each must be true of every run that gets it.
func (e *Evidence) closing(t tally, hosting Hosting) []string {
	clauses := readBackClauses(e.readBack.Verified, t.faulty)
	add := func(wanted bool, clause string) {
		if wanted {
			clauses = append(clauses, clause)
		}
	}
	repeats := t.verdicts[finding.PerpetualDiff]
	drifts := t.verdicts[finding.Drift]
	pending := t.verdicts[finding.Pending]
	add(repeats > 0 && e.options.Why, phrase.Count(repeats, "change")+" not expected to settle")
	add(repeats > 0 && !e.options.Why, phrase.Count(repeats, "change")+" that an earlier apply has already failed to make")
	add(t.verdicts[finding.KnownFault] > 0, phrase.Count(t.verdicts[finding.KnownFault], "known fault"))
	add(drifts > 0, phrase.Count(drifts, "change")+" from drift")
	add(pending > 0, phrase.Count(pending, "change")+" pending")
	add(t.fromPlan > 0, phrase.Count(t.fromPlan, "fault")+" found by its plan")
	add(t.planLosses > 0, phrase.Count(t.planLosses, "fault")+" that no plan shows")
	add(t.apiWarnings > 0, phrase.Count(t.apiWarnings, "API warning"))
	add(len(t.gaps) > 0, phrase.Count(len(t.gaps), "resource")+" not verified")
	command := e.run.Invocation.Command
	// The engine serves terraform_data itself, so a change to one is never seen.
	hasBuiltIn := (command == "apply" || e.options.Why) && e.run.Tree.UsesType("terraform_data")
	if len(clauses) == 0 && e.run.Succeeded {
		add(t.partial && command != "validate", "nothing was verified")
		add(!t.partial && command == "apply" && !hasBuiltIn, "no resource was created or updated")
		add(!t.partial && command == "apply" && hasBuiltIn, "nothing to read back")
		add(!t.partial && e.options.Why, "the plan changes no resource of a watched provider")
		add(!t.partial && command == "plan" && !e.options.Why && e.withoutHistory == 0, "no fault seen in the plan")
	}
	// A run that failed early says nothing, and leaves the word to the engine.
	if e.run.Succeeded || len(clauses) > 0 {
		add(e.withoutHistory > 0, "there is no history of "+phrase.Count(e.withoutHistory, "resource")+", so it is not known which changes were tried before (in CI, keep the history folder between jobs)")
		add(e.savedStateHidden, "the saved plan cannot be read, so no untouched resource was read back")
		add(t.planUnknown, "this saved plan is not in the history, so the faults that were found when it was made are not repeated here")
		add(e.options.Why && e.run.Invocation.Value("refresh") == "false", "without a refresh, drift cannot be seen")
	}
	add(hasBuiltIn && len(clauses) > 0, "terraform_data is built into the engine, and is not watched")
	add(hosting.DeprecationsRemoved > 0, phrase.Count(hosting.DeprecationsRemoved, "deprecation warning")+" removed, as the argument is not set")
	return append(clauses, e.untappedClauses(hosting.Taps)...)
}

func readBackClauses(verified []*record.Call, faulty map[*record.Call]bool) []string {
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
			clauses = append(clauses, phrase.Count(total, group.noun)+" read back as written")
		}
	}
	return clauses
}

// untappedClauses names the providers that worked on resources while we saw none of their exchanges.
func (e *Evidence) untappedClauses(taps []Tap) []string {
	var names, clauses []string
	hint := ""
	for _, tap := range taps {
		worked := slices.ContainsFunc(e.calls, func(call *record.Call) bool {
			// A provider need not call its API to plan, unless it is known to be one that logs nothing.
			mayCallAPI := call.RPC != protocol.Configure && (call.RPC != protocol.Plan || tap.CanRelay)
			return call.Instance.Provider == tap.Provider && mayCallAPI
		})
		relayed := e.options.Relay && tap.CanRelay
		switch {
		case !worked:
		case tap.Untapped != "":
			clauses = append(clauses, fmt.Sprintf("exchanges not watched for %s (%s)", tap.Provider.Type(), tap.Untapped))
		case e.run.Traffic == nil:
			names = append(names, tap.Provider.Type())
		case !e.run.Traffic.Saw(tap.Provider) && !relayed:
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
