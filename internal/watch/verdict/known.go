package verdict

import (
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/known"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// FindChangesTriggeringKnownFaults returns the planned changes that would trigger a provider fault which
// `tfwitness probe` has reported.
func (p PlannedChanges) FindChangesTriggeringKnownFaults(faults *known.ProviderFaults) (losses []judge.LostConfiguredValue) {
	for _, planned := range p.Changes.Planned {
		call := planned.Call
		provider := planned.Call.Instance.Provider
		// Terraform plans a replaced resource twice. Skip the first plan, because the second one, which creates the new
		// object, is checked instead.
		if planned.Replaced || !faults.HasFaultsForResourceType(provider.Source, provider.Version, call.Type) {
			continue
		}
		v, err := call.DecodeValues()
		if err != nil {
			continue
		}
		for _, met := range faults.TriggeredBy(known.PlannedChange{
			Source: provider.Source, Version: provider.Version, Type: call.Type, Schema: v.Schema, Prior: v.Prior, Config: v.Config, Planned: v.Result,
		}) {
			if ignored, _ := p.Origins.Ignored(call, v); !compare.PathOverlapsAny(met.Path, ignored) {
				losses = append(losses, judge.LostConfiguredValue{
					Call:           call,
					Kind:           finding.KnownFault,
					LostValueCause: newPlannedChangeFindingText("", "{path} meets a known fault", met.Sentence),
					Path:           met.Path,
					Written: compare.ValueAtPath(
						v.Config,
						met.Path,
					),
					Planned:  compare.ValueAtPath(v.Result, met.Path),
					Stored:   compare.ValueAtPath(v.Prior, met.Path),
					Replaces: met.Replaces,
				})
			}
		}
	}
	return losses
}
