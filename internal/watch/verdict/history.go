package verdict

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// repeat returns a loss if history holds this very change as one that did not hold, and the resources
// that may have undone it are still there.
func (p Plan) repeat(a argument) (judge.Loss, bool) {
	call := a.planned.Call
	met, failed := p.History.Failed(a.planned.Key, history.Change{ProviderVersion: call.Instance.Provider.Version, Path: a.Path, Written: a.written, Stored: a.Have})
	if !failed || !p.areConfigured(met.Others...) {
		return judge.Loss{}, false
	}
	loss := a.loss(finding.PerpetualDiff, failedBefore)
	loss.Spelling = a.spelling()
	loss.Rivals = p.rivals(a, false)
	switch {
	case loss.Spelling != "" || len(loss.Rivals) > 0:
		// Neither depends on the resource's other arguments.
	case !p.areConfigured(met.Own):
		loss.Cause = failedAsOtherwiseWritten
	case met.Untried:
		loss.Cause = notTriedByUpdate
	}
	return loss, true
}

// vanishedBefore reports whether a resource was gone right after its creation, and nothing has changed since.
func (p Plan) vanishedBefore(read *record.Call) bool {
	v, err := read.Values()
	if err != nil {
		return false
	}
	met, failed := p.History.Failed(record.Key(read.Type, v.Schema, v.Prior), history.Change{ProviderVersion: read.Instance.Provider.Version, Stored: compare.Absent})
	return failed && !met.Untried && p.areConfigured(met.Own) && p.areConfigured(met.Others...)
}

// areConfigured reports whether the plan still has the resources with these marks, configured as they were.
func (p Plan) areConfigured(marks ...string) bool {
	return !slices.ContainsFunc(marks, func(mark string) bool { return mark != "" && !p.configured()[mark] })
}

func (p Plan) configurationMarks() map[string]bool {
	marks := map[string]bool{}
	for _, planned := range p.Changes.Planned {
		if values, err := planned.Call.Values(); err == nil {
			marks[p.History.ConfigurationHash(planned.Call.Type, values, p.Origins.IgnoredByAnyBlock(planned.Call))] = true
		}
	}
	return marks
}
