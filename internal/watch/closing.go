package watch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/cli/settings"
	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/watch/fault"
)

// tally counts the findings for the closing line.
type tally struct {
	// faulty holds the resources that did not read back as written.
	faulty      map[*record.Call]bool
	planLosses  int
	apiWarnings int
}

func (t *tally) add(loss fault.Loss) {
	if loss.InPlan() {
		t.planLosses++
	} else {
		t.faulty[loss.Call] = true
	}
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// closing returns the clauses of the closing line. partial says that some of the run was not seen.
func (r *run) closing(e *evidence, t tally, partial bool) []string {
	var clauses []string
	add := func(wanted bool, clause string) {
		if wanted {
			clauses = append(clauses, clause)
		}
	}
	clauses = readBack(e.outcome.Verified, t.faulty)
	add(t.planLosses > 0, count(t.planLosses, "fault")+" that no plan shows")
	add(t.apiWarnings > 0, count(t.apiWarnings, "API warning"))
	add(len(e.outcome.Gaps) > 0, count(len(e.outcome.Gaps), "resource")+" not verified")
	if len(clauses) == 0 && e.succeeded {
		add(partial && r.Invocation.Command != "validate", "nothing was verified")
		add(!partial && r.Invocation.Command == "apply", "no resource was created or updated")
		add(!partial && r.Invocation.Command == "plan", "no fault seen in the plan")
	}
	removed := r.deprecations.count()
	add(removed > 0, count(removed, "deprecation warning")+" about null or unknown values removed")
	return append(clauses, r.unwatched(e)...)
}

func readBack(verified []*record.Call, faulty map[*record.Call]bool) []string {
	var clauses []string
	for _, group := range []struct {
		rpc  protocol.RPC
		noun string
	}{{protocol.Apply, "changed resource"}, {protocol.Plan, "untouched resource"}} {
		all, bad := 0, 0
		for _, call := range verified {
			if call.RPC == group.rpc {
				if all++; faulty[call] {
					bad++
				}
			}
		}
		if bad > 0 {
			clauses = append(clauses, fmt.Sprintf("%d of %d %ss did not end as written", bad, all, group.noun))
		} else if all > 0 {
			clauses = append(clauses, count(all, group.noun)+" read back as written")
		}
	}
	return clauses
}

// unwatched names the providers that worked on resources while we saw none of their exchanges.
func (r *run) unwatched(e *evidence) []string {
	var names, clauses []string
	hint := ""
	for _, s := range r.providers {
		worked := slices.ContainsFunc(e.calls, func(call *record.Call) bool {
			// A provider need not call its API to plan, unless it is known to be one that logs nothing.
			return call.Instance.Provider == s.observed && call.RPC != protocol.Configure && (call.RPC != protocol.Plan || s.profile.Relay != nil)
		})
		switch {
		case !worked || !s.profile.API:
		case s.declined != nil:
			clauses = append(clauses, fmt.Sprintf("API warnings not watched for %s (%v)", s.observed.Type(), s.declined))
		case r.wire == nil:
			names = append(names, s.observed.Type())
		case r.wire.Saw(s.observed) || r.Settings.Wire == settings.WireRelay && s.profile.Relay != nil:
		default:
			if names = append(names, s.observed.Type()); s.profile.Relay != nil {
				hint = " (try --wire=relay)"
			}
		}
	}
	if len(names) > 0 {
		clauses = append(clauses, "API warnings not watched for "+strings.Join(names, ", ")+hint)
	}
	return clauses
}
