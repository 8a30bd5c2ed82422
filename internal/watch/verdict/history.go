package verdict

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/judge/relate"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// perpetualDiffIfChangeFailedBefore returns the data for a finding about a perpetual diff, if an earlier apply attempted
// the same change and it did not take effect. It returns false if no earlier apply did. It also returns false if
// another resource may have overwritten the value then, and that resource's configuration has since changed.
func (p PlannedChanges) perpetualDiffIfChangeFailedBefore(a changedArgument) (judge.LostConfiguredValue, bool) {
	call := a.planned.Call
	met, failed := p.History.FindEarlierFailureOfChange(
		a.planned.Key,
		history.AttemptedAttributeChange{ProviderVersion: call.Instance.Provider.Version, Path: a.Path, Written: a.written, Stored: a.Have},
	)
	if !failed || !p.planHasResourceForEachConfigHash(met.Others...) {
		return judge.LostConfiguredValue{}, false
	}
	loss := a.asPerpetualDiff(failedBefore)
	loss.Rivals = p.Relations.CallsThatOverwroteArgument(
		relate.PossiblyOverwrittenArgument{Call: call, Path: a.Path, Wanted: a.Want, Found: a.Have, Unwritten: a.written.IsNull()},
	)
	switch {
	case loss.Spelling != "" || len(loss.Rivals) > 0:
		// Keep the finding's default message, which reports a perpetual diff. The API reformats this value or another
		// resource overwrites it, so the diff will recur even if the user has edited other arguments since the
		// failed apply.
	case !p.planHasResourceForEachConfigHash(met.Own):
		loss.LostValueCause = failedAsOtherwiseWritten
	case met.Untried:
		loss.LostValueCause = notTriedByUpdate
	}
	return loss, true
}

// resourceVanishedAfterEarlierCreate reports whether an earlier apply created this resource, but its remote object did
// not exist when it was read right afterwards. It returns false if the configuration has changed since that apply.
func (p PlannedChanges) resourceVanishedAfterEarlierCreate(readCall *record.Call) bool {
	v, err := readCall.DecodeValues()
	if err != nil {
		return false
	}
	met, failed := p.History.FindEarlierFailureOfChange(
		record.RemoteObjectKey(readCall.Type, v.Schema, v.Prior),
		history.AttemptedAttributeChange{ProviderVersion: readCall.Instance.Provider.Version, Stored: compare.Absent},
	)
	return failed && !met.Untried && p.planHasResourceForEachConfigHash(met.Own) && p.planHasResourceForEachConfigHash(met.Others...)
}

// planHasResourceForEachConfigHash takes hashes of resource configurations that were recorded at an earlier apply. It
// reports whether the plan has a resource with each of those hashes, which means that none of those resources has been
// edited since.
func (p PlannedChanges) planHasResourceForEachConfigHash(hashes ...string) bool {
	return !slices.ContainsFunc(hashes, func(mark string) bool { return mark != "" && !p.configured()[mark] })
}

func (p PlannedChanges) configurationHashes() map[string]bool {
	hashes := map[string]bool{}
	for _, planned := range p.Changes.Planned {
		if values, err := planned.Call.DecodeValues(); err == nil {
			hashes[p.History.HashResourceConfiguration(planned.Call.Type, values, p.Origins.IgnoredByAnyBlock(planned.Call))] = true
		}
	}
	return hashes
}
