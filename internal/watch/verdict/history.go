package verdict

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/judge/relate"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// asRepeat returns a loss if history shows that this very change did not hold before, and the resources that may
// have undone it are still configured as they were.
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
		// Neither a spelling nor another resource's write depends on this resource's other arguments.
	case !p.areConfigured(met.Own):
		loss.Cause = failedAsOtherwiseWritten
	case met.Untried:
		loss.Cause = notTriedByUpdate
	}
	return loss, true
}

// vanishedBefore reports whether a resource was gone right after its creation, and nothing has changed since.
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
