package check

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding"
)

// restates picks a conflict among three arguments when two of them are known to conflict.
func (v verdict) restates(other verdict) bool {
	if v.kind != finding.Conflict || other.kind != finding.Conflict || len(other.involved) < 2 ||
		len(other.involved) >= len(v.involved) || other.severity.Rank() < v.severity.Rank() && len(other.cause) > len(v.cause) {
		return false
	}
	return !slices.ContainsFunc(other.involved, func(one party) bool { return !slices.Contains(v.involved, one) })
}

// mergeRepeats makes one finding of one mistake that shows in several arguments of an object.
func mergeRepeats(verdicts []verdict) []verdict {
	var merged []verdict
	for _, v := range verdicts {
		first := slices.IndexFunc(merged, v.repeats)
		if first < 0 {
			merged = append(merged, v)
		} else if v.kind == finding.MissingRequired {
			merged[first].words = slices.Concat(merged[first].words, v.words)
			merged[first].involved = slices.Concat(merged[first].involved, v.involved)
		}
	}
	return merged
}

func (v verdict) repeats(other verdict) bool {
	if v.kind != other.kind || v.severity != other.severity || v.site == nil || other.site == nil || !slices.Equal(v.cause, other.cause) {
		return false
	}
	if v.kind == finding.MissingRequired {
		return v.site.Parent != nil && v.site.Parent == other.site.Parent && len(v.cause) > 0
	}
	return v.kind == finding.EvalError && v.summary == other.summary && slices.Equal(v.words, other.words)
}

// demoteFollowOns makes notes of the faults that the same inputs hide behind a reported one.
func demoteFollowOns(verdicts []verdict) {
	reported := map[faultKey]bool{}
	for _, v := range verdicts {
		// What fails by default hides everything, whatever the inputs.
		if v.severity == finding.Warning && v.stops() && !v.byDefault {
			reported[v.faultKey] = true
		}
	}
	for i, v := range verdicts {
		if slices.ContainsFunc(v.behind, func(key faultKey) bool { return reported[key] }) {
			verdicts[i].severity, verdicts[i].excuse = finding.Note, excuseFollowOn
		}
	}
}
