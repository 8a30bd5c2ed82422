package examine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/traffic/wire"
	"github.com/tfwitness/tfwitness/internal/watch/describe"
	"github.com/tfwitness/tfwitness/internal/watch/fault"
	"github.com/tfwitness/tfwitness/internal/watch/secrets"
)

// WholeRun is the address of what could not be verified when that is everything.
const WholeRun = "this run"

// Hosting is what the providers' host knows once they have stopped.
type Hosting struct {
	// Unseen lists what was not served or not watched. Its reasons may quote a provider.
	Unseen []finding.Unverified
	// Taps says how the exchanges of each provider that calls an API were to be seen.
	Taps                []Tap
	DeprecationsRemoved int
	// Crashed says that a provider's stack trace will be printed, which needs the run's secrets.
	Crashed bool
}

// Result describes the evidence. The providers must have stopped, so that their logs are whole.
func (e *Evidence) Result(hosting Hosting) finding.Result {
	warnings, overflowed := e.unreportedWarnings()
	losses, gaps := slices.Concat(e.readBack.Losses, e.planLosses), slices.Concat(e.readBack.Gaps, e.planGaps)
	result := finding.Result{Verified: len(e.readBack.Verified)}
	counts := tally{faulty: map[*record.Call]bool{}}
	if len(losses)+len(warnings)+len(gaps)+len(hosting.Unseen) > 0 || hosting.Crashed {
		d := e.newDescriber(losses, gaps)
		e.run.Failures.Guard(func() { result.Findings = d.Warnings(warnings) })
		counts.apiWarnings = len(result.Findings)
		described, undescribed := e.describeLosses(d, losses, &counts)
		result.Findings, gaps = append(result.Findings, described...), append(gaps, undescribed...)
		for _, gap := range gaps {
			entry := finding.Unverified{Address: gap.Call.Type, Reason: parallel.ErrPanic.Error()}
			e.run.Failures.Guard(func() { entry = d.Unverified(gap) })
			result.Unverified = append(result.Unverified, entry)
		}
	}
	slices.SortStableFunc(result.Findings, func(a, b finding.Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Address, b.Address), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Detail, b.Detail))
	})
	slices.SortStableFunc(result.Unverified, func(a, b finding.Unverified) int { return cmp.Compare(a.Address, b.Address) })

	unseen := e.unseen(hosting, overflowed)
	result.Unverified = append(result.Unverified, unseen...)
	counts.gaps, counts.partial = gaps, len(unseen) > 0
	result.Closing = e.closing(counts, hosting)
	result.Scope = e.scope(len(result.Unverified) == 0)
	return result
}

// unreportedWarnings returns the API warnings that no provider passed on as a diagnostic.
// Warnings that our own reads drew are left out.
func (e *Evidence) unreportedWarnings() (warnings []wire.Warning, overflowed bool) {
	if e.run.Traffic == nil {
		return nil, false
	}
	warnings, overflowed = e.run.Traffic.Swallowed(e.run.Calls.Shown())
	return slices.DeleteFunc(warnings, func(w wire.Warning) bool { return w.Exchange.Start.After(e.engineDone) }), overflowed
}

// newDescriber learns every secret of the run first, since any finding may quote any of them.
func (e *Evidence) newDescriber(losses []fault.Loss, gaps []fault.Gap) *describe.Describer {
	collector := secrets.NewCollector(e.run.Secrets, e.run.Tree, e.origins, e.run.Providers)
	collector.AddInvocation(e.run.Invocation)
	collector.AddCalls(e.calls)
	for _, loss := range losses {
		e.run.Failures.Guard(func() { collector.AddDescribed(loss.Call) })
	}
	for _, gap := range gaps {
		_ = parallel.Guard(func() error { collector.AddDescribed(gap.Call); return nil }) // It may be a gap because it cannot be decoded.
	}
	return &describe.Describer{
		Tree: e.run.Tree, Origins: e.origins, Secrets: collector,
		Policy:  redact.Policy{Secrets: e.run.Secrets, ShowValues: e.options.ShowValues},
		Traffic: e.run.Traffic, Attributor: wire.NewAttributor(slices.Concat(e.calls, e.readBack.Rereads)),
	}
}

// describeLosses returns a gap for each loss that cannot be described.
func (e *Evidence) describeLosses(d *describe.Describer, losses []fault.Loss, counts *tally) (findings []finding.Finding, gaps []fault.Gap) {
	type place struct {
		address, path string
		call          *record.Call
	}
	told, applies := map[place]bool{}, map[*record.Call]*record.Call{}
	for _, planned := range e.changes.Planned {
		applies[planned.Call] = planned.Apply
	}
	for _, loss := range losses {
		var f finding.Finding
		applied := !loss.InPlan || e.run.Invocation.Command == "apply" && e.run.Succeeded
		err := parallel.Guard(func() (err error) {
			f, err = d.Loss(loss, applied)
			return err
		})
		if err != nil {
			counts.faulty[loss.Call] = true
			gaps = append(gaps, fault.Gap{Call: loss.Call, Reason: fmt.Errorf("it differs, but that cannot be described: %w", err)})
			continue
		}
		if f.Severity != finding.Note {
			counts.faulty[loss.Call], counts.faulty[applies[loss.Call]] = true, true
		}
		// Keys that may not be shown can leave two losses with one path, and a plan is made twice.
		at := place{address: f.Address, path: f.Path}
		if f.Address == "" {
			at.call = loss.Call
		}
		if told[at] {
			continue
		}
		told[at], findings = true, append(findings, f)
		if loss.InPlan && f.Severity != finding.Note {
			counts.planLosses++
		}
	}
	return findings, gaps
}

// unseen lists what went unverified, beyond single resources.
func (e *Evidence) unseen(hosting Hosting, warningsOverflowed bool) []finding.Unverified {
	var entries []finding.Unverified
	add := func(wanted bool, address, reason string) {
		if wanted {
			entries = append(entries, finding.Unverified{Address: address, Reason: reason})
		}
	}
	for _, entry := range hosting.Unseen {
		add(true, entry.Address, e.run.Secrets.Scrub(entry.Reason))
	}
	applied := len(e.changes.Applied)
	add(applied > 0 && e.options.Scope == None, count(applied, "changed resource"), "--verify is off")
	wrote := applied+len(e.changes.Destroyed) > 0
	add(wrote && e.options.Scope == All && e.run.Invocation.SavedPlan() != "", "untouched resources", "the apply of a saved plan does not show them to their providers")
	add(warningsOverflowed, "further API warnings", "there were too many to keep")
	if err := e.run.Failures.Err(); err != nil {
		add(true, "part of "+WholeRun, err.Error())
	}
	return entries
}
