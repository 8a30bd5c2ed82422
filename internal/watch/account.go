package watch

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/cli/settings"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/traffic/wire"
	"github.com/tfwitness/tfwitness/internal/watch/describe"
	"github.com/tfwitness/tfwitness/internal/watch/fault"
	"github.com/tfwitness/tfwitness/internal/watch/verify"
)

// account turns the evidence into the result. The providers have stopped, so their logs are whole.
func (r *run) account(result *finding.Result, e *evidence) {
	warnings, overflowed := r.swallowed(e)
	losses := slices.Concat(e.outcome.Losses, e.planLosses)
	crashed := slices.ContainsFunc(r.providers, func(s *served) bool { return len(s.crashes()) > 0 })
	var t tally
	if len(losses)+len(warnings)+len(e.outcome.Gaps) > 0 || crashed {
		r.learnSecrets(e.calls)
		r.printCrashes()
		t = r.describe(result, e, losses, warnings)
	}
	slices.SortStableFunc(result.Findings, func(a, b finding.Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Address, b.Address), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Detail, b.Detail))
	})
	slices.SortStableFunc(result.Unverified, func(a, b finding.Unverified) int { return cmp.Compare(a.Address, b.Address) })

	unseen := r.unseen(e, overflowed)
	result.Verified = len(e.outcome.Verified)
	result.Unverified = append(result.Unverified, unseen...)
	result.Closing = r.closing(e, t, len(unseen) > 0)
	result.Scope = r.scope(e, len(result.Unverified) == 0)
}

// swallowed leaves out the warnings that our own reads drew.
func (r *run) swallowed(e *evidence) ([]wire.Warning, bool) {
	if r.wire == nil {
		return nil, false
	}
	warnings, overflowed := r.wire.Swallowed(r.log.Shown())
	return slices.DeleteFunc(warnings, func(w wire.Warning) bool { return w.Exchange.Start.After(e.engineDone) }), overflowed
}

func (r *run) describe(result *finding.Result, e *evidence, losses []fault.Loss, warnings []wire.Warning) tally {
	d := &describe.Describer{
		Tree: r.tree, Origins: e.origins, Sensitivity: config.NewSensitivity(r.tree, r.schemaOf),
		Policy: redact.Policy{Secrets: &r.secrets, ShowValues: r.Settings.ShowValues},
		Wire:   r.wire, Attributor: wire.NewAttributor(slices.Concat(e.calls, e.outcome.Rereads)),
	}
	for _, loss := range losses {
		r.guard(func() { d.Learn(loss.Call) })
	}
	for _, gap := range e.outcome.Gaps {
		if gap.QuotesProvider() {
			r.guard(func() { d.Learn(gap.Call) })
		}
	}
	r.guard(func() { result.Findings = d.Warnings(warnings) })

	t := tally{apiWarnings: len(result.Findings), faulty: map[*record.Call]bool{}}
	result.Findings = append(result.Findings, r.describeLosses(d, e, losses, &t)...)
	for _, gap := range e.outcome.Gaps {
		entry := finding.Unverified{Address: gap.Call.Type, Reason: parallel.ErrPanic.Error()}
		r.guard(func() { entry = d.Unverified(gap.Call, gap.Reason) })
		result.Unverified = append(result.Unverified, entry)
	}
	return t
}

// describeLosses turns a loss that cannot be described into a gap.
func (r *run) describeLosses(d *describe.Describer, e *evidence, losses []fault.Loss, t *tally) []finding.Finding {
	type place struct {
		address, path string
		call          *record.Call
	}
	var findings []finding.Finding
	told := map[place]bool{}
	for _, loss := range losses {
		var f finding.Finding
		applied := !loss.InPlan() || r.Invocation.Command == "apply" && e.succeeded
		err := parallel.Guard(func() (err error) {
			f, err = d.Loss(loss, applied)
			return err
		})
		if err != nil {
			e.outcome.Gaps = append(e.outcome.Gaps, verify.Gap{Call: loss.Call, Reason: fmt.Errorf("it differs, but that cannot be described: %w", err)})
			continue
		}
		// Keys that may not be shown can leave two losses with one path, and a plan is made twice.
		at := place{address: f.Address, path: f.Path}
		if f.Address == "" {
			at.call = loss.Call
		}
		if !told[at] {
			told[at], findings = true, append(findings, f)
			t.add(loss)
		}
	}
	return findings
}

// printCrashes does what the engine does for a provider that it started itself.
func (r *run) printCrashes() {
	for _, s := range r.providers {
		for _, crash := range s.crashes() {
			_, _ = fmt.Fprintf(r.Stderr, "\nStack trace from provider %s %s:\n\n%s\n\nThe provider crashed. Please report this to its maintainers.\n",
				s.observed.Source, s.observed.Version, r.Printable(r.secrets.Scrub(crash)))
		}
	}
}

// scope says where the lack of a finding proves something: in the resources that were read back.
func (r *run) scope(e *evidence, nothingUnverified bool) finding.Scope {
	in := r.Invocation
	partial := in.SavedPlan() != "" || slices.ContainsFunc(in.Flags, func(flag engine.Flag) bool {
		return slices.Contains([]string{"target", "target-file", "exclude", "exclude-file", "destroy", "refresh-only", "refresh", "invoke"}, flag.Name)
	})
	return finding.Scope{
		Everything: in.Command == "apply" && r.Settings.Verify == settings.VerifyAll && e.succeeded && nothingUnverified && !partial,
		Kinds:      []finding.Kind{finding.Changed, finding.Dropped, finding.PerpetualDiff},
		Examined: func() (addresses []string) {
			r.guard(func() {
				for _, call := range e.outcome.Verified {
					if address := e.origins.Of(call).Address(); address != "" {
						addresses = append(addresses, address)
					}
				}
			})
			return addresses
		},
	}
}
