package verdict

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/judge/relate"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// asRepeat returns the data for a perpetual-diff finding if an earlier apply made the same change without effect. It
// returns false if none did, or if a resource that may have overwritten the value has been reconfigured since.
func (p PlannedChanges) asRepeat(a changedArgument) (judge.Loss, bool) {
	call := a.planned.Call
	met, failed := p.History.Failed(a.planned.Key, history.Change{ProviderVersion: call.Instance.Provider.Version, Path: a.Path, Written: a.written, Stored: a.Have})
	if !failed || !p.areConfigured(met.Others...) {
		return judge.Loss{}, false
	}
	loss := a.asPerpetualDiff(failedBefore)
	loss.Rivals = p.Relations.OverwrittenBy(relate.Dispute{Call: call, Path: a.Path, Wanted: a.Want, Found: a.Have, Unwritten: a.written.IsNull()})
	switch {
	case loss.Spelling != "" || len(loss.Rivals) > 0:
		// The value is reformatted by the API, or overwritten by another resource. Editing this resource's other
		// arguments cannot fix either, so keep reporting a perpetual diff.
	case !p.areConfigured(met.Own):
		loss.Cause = failedAsOtherwiseWritten
	case met.Untried:
		loss.Cause = notTriedByUpdate
	}
	return loss, true
}

// vanishedBefore reports whether an earlier apply created this resource and then found it gone, and the configuration
// has not changed since.
func (p PlannedChanges) vanishedBefore(read *record.Call) bool {
	v, err := read.Values()
	if err != nil {
		return false
	}
	met, failed := p.History.Failed(record.RemoteObjectKey(read.Type, v.Schema, v.Prior), history.Change{ProviderVersion: read.Instance.Provider.Version, Stored: compare.Absent})
	return failed && !met.Untried && p.areConfigured(met.Own) && p.areConfigured(met.Others...)
}

// areConfigured reports whether the plan still has a resource with each of these configuration hashes.
func (p PlannedChanges) areConfigured(hashes ...string) bool {
	return !slices.ContainsFunc(hashes, func(mark string) bool { return mark != "" && !p.configured()[mark] })
}

func (p PlannedChanges) configurationHashes() map[string]bool {
	hashes := map[string]bool{}
	for _, planned := range p.Changes.Planned {
		if values, err := planned.Call.Values(); err == nil {
			hashes[p.History.ConfigurationHash(planned.Call.Type, values, p.Origins.IgnoredByAnyBlock(planned.Call))] = true
		}
	}
	return hashes
}
