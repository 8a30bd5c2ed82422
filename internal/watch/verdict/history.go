package verdict

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/judge/relate"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// lostValueIfChangeFailedBefore returns the data for a perpetual-diff finding if an earlier apply made the same change without effect. It
// returns false if none did, or if a resource that may have overwritten the value has been reconfigured since.
func (p PlannedChanges) lostValueIfChangeFailedBefore(a changedArgument) (judge.LostValue, bool) {
	call := a.planned.Call
	met, failed := p.History.FindEarlierFailureOfChange(
		a.planned.Key,
		history.Change{ProviderVersion: call.Instance.Provider.Version, Path: a.Path, Written: a.written, Stored: a.Have},
	)
	if !failed || !p.planHasAllConfigurationHashes(met.Others...) {
		return judge.LostValue{}, false
	}
	loss := a.asPerpetualDiff(failedBefore)
	loss.Rivals = p.Relations.CallsThatOverwroteArgument(
		relate.PossiblyOverwrittenArgument{Call: call, Path: a.Path, Wanted: a.Want, Found: a.Have, Unwritten: a.written.IsNull()},
	)
	switch {
	case loss.Spelling != "" || len(loss.Rivals) > 0:
		// The value is reformatted by the API, or overwritten by another resource. Editing this resource's other
		// arguments cannot fix either, so keep reporting a perpetual diff.
	case !p.planHasAllConfigurationHashes(met.Own):
		loss.Cause = failedAsOtherwiseWritten
	case met.Untried:
		loss.Cause = notTriedByUpdate
	}
	return loss, true
}

// vanishedAfterEarlierCreation reports whether an earlier apply created this resource and then found it gone, and the configuration
// has not changed since.
func (p PlannedChanges) vanishedAfterEarlierCreation(read *record.Call) bool {
	v, err := read.DecodeValues()
	if err != nil {
		return false
	}
	met, failed := p.History.FindEarlierFailureOfChange(
		record.RemoteObjectKey(read.Type, v.Schema, v.Prior),
		history.Change{ProviderVersion: read.Instance.Provider.Version, Stored: compare.Absent},
	)
	return failed && !met.Untried && p.planHasAllConfigurationHashes(met.Own) && p.planHasAllConfigurationHashes(met.Others...)
}

// planHasAllConfigurationHashes reports whether the plan still has a resource with each of these configuration hashes.
func (p PlannedChanges) planHasAllConfigurationHashes(hashes ...string) bool {
	return !slices.ContainsFunc(hashes, func(mark string) bool { return mark != "" && !p.configured()[mark] })
}

func (p PlannedChanges) configurationHashes() map[string]bool {
	hashes := map[string]bool{}
	for _, planned := range p.Changes.Planned {
		if values, err := planned.Call.DecodeValues(); err == nil {
			hashes[p.History.ConfigurationHash(planned.Call.Type, values, p.Origins.IgnoredByAnyBlock(planned.Call))] = true
		}
	}
	return hashes
}
