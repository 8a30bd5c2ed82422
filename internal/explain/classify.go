package explain

import (
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
)

// differenceClassification says which kind of finding a logged difference is, and how certain that is. The zero
// value means that the difference is harmless.
type differenceClassification struct {
	kind finding.Kind
	path string
	// noteReason says why the difference may be harmless after all. If it is set, the finding is only a note.
	noteReason string

	// was is the planned value and now the returned one, if the log shows them. Otherwise before and after
	// describe them in words, such as "2 blocks".
	was, now      cty.Value
	before, after string
}

func (c differenceClassification) hasBeforeAndAfterValues() bool {
	return c.was.Type() != cty.NilType
}

const (
	reasonSpelling    = "It may be another spelling of the same value, or a value that the API keeps for itself."
	reasonZero        = "The planned value was empty, which may just mean that the API uses its default."
	reasonSpelledZero = `The value means zero or nothing, like "0s" or "{}", which may be why it came back empty.`
	reasonHidden      = "The log hides this sensitive value, so the change may be as harmless as a null that became empty."
	reasonElements    = "The API may have merged, sorted, respelled or added elements."
	reasonUnwritten   = "The provider planned this value; it is not in the configuration."
	reasonPlanned     = "The provider may treat an empty block as if it were not there."
)

// classifyPlanVersusApplyDifference classifies a difference between the planned value and the one that the apply
// returned. It returns false if it does not understand the engine's message.
func classifyPlanVersusApplyDifference(p loggedInconsistency) (differenceClassification, bool) {
	if strings.HasSuffix(p.message, "was present, but now absent") {
		return classifyVanishedValue(p.path), true
	}
	if was, now, ok := p.parseWasAndNowValues(); ok {
		return classifyValueChange(p.path, was, now), true
	}
	if was, now, ok := p.parseTwoCountsInMessage("block count changed from %d to %d"); ok {
		return classifyBlockCountChange(p.path, was, now), true
	}
	for _, noun := range []string{"element ", "block key "} {
		if step, ok := p.parseElementKeyAsPathStep(noun, " has vanished"); ok {

			// When a list gets shorter, the engine names its last indexes, whichever elements were removed. So
			// report the list as a whole.
			if step != "[0]" && !strings.HasPrefix(step, `["`) {
				return differenceClassification{kind: finding.Dropped, path: p.path, noteReason: reasonElements}, true
			}
			return classifyVanishedValue(p.path + step), true
		}
		if step, ok := p.parseElementKeyAsPathStep("new "+noun, " has appeared"); ok {
			if strings.HasPrefix(step, `["`) {
				return differenceClassification{}, true
			}
			return classifyAsPossiblyHarmlessChange(p.path, reasonElements), true
		}
	}
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(p.message, prefix) }
	switch {
	case p.message == "inconsistent values for sensitive attribute":
		return classifyAsPossiblyHarmlessChange(p.path, reasonHidden), true
	case slices.ContainsFunc([]string{"planned set element ", "actual set element ", "length changed ", "block set length "}, hasPrefix):
		return classifyAsPossiblyHarmlessChange(p.path, reasonElements), true
	case slices.ContainsFunc([]string{"wrong final value type", "final value "}, hasPrefix):
		return classifyAsPossiblyHarmlessChange(p.path, reasonSpelling), true
	default:
		return differenceClassification{}, strings.HasSuffix(p.message, "was absent, but now present")
	}
}

// classifyVanishedValue classifies a planned value that the apply did not return at all.
func classifyVanishedValue(path string) differenceClassification {
	return differenceClassification{kind: finding.Dropped, path: path, before: "(present)", after: absent}
}

// classifyAsPossiblyHarmlessChange classifies a difference that is only a note, because it may be harmless for the
// given reason.
func classifyAsPossiblyHarmlessChange(path, reason string) differenceClassification {
	return differenceClassification{kind: finding.Changed, path: path, noteReason: reason}
}

func classifyValueChange(path string, was, now cty.Value) differenceClassification {
	c := differenceClassification{kind: finding.Changed, path: path, was: was, now: now}
	switch {
	case was.IsNull(), isBlank(was) && isBlank(now), differOnlyInFormatting(was, now):
		return differenceClassification{}
	case was.Type() == cty.Bool && now.Type() == cty.Bool:
		// This stays a warning: a boolean that changed cannot be just another spelling.
	case !was.IsKnown() || !now.IsKnown():
		c.noteReason = reasonSpelling
	case isBlank(now) && isZeroAsString(was):
		c.kind, c.noteReason = finding.Dropped, reasonSpelledZero
	case isBlank(now):
		c.kind = finding.Dropped
	case isBlank(was):
		c.noteReason = reasonZero
	default:
		c.noteReason = reasonSpelling
	}
	return c
}

func classifyBlockCountChange(path string, was, now int) differenceClassification {
	c := differenceClassification{kind: finding.Dropped, path: path, before: phrase.Count(was, "block"), after: phrase.Count(now, "block")}
	switch {
	case was == 0:
		return differenceClassification{}
	case now > was:
		c.kind, c.noteReason = finding.Changed, reasonElements
	}
	return c
}

// classifyConfigVersusPlanDifference classifies a difference between the configuration and the plan. Nearly all are
// harmless, because providers routinely fill in defaults and normalise values. Only a missing block becomes a note.
func classifyConfigVersusPlanDifference(p loggedInconsistency) differenceClassification {
	if planned, configured, ok := p.parseTwoCountsInMessage(planCount); ok && planned < configured {
		c := classifyBlockCountChange(p.path, configured, planned)
		c.noteReason = reasonPlanned
		return c
	}
	return differenceClassification{}
}

// isBlank reports whether a value is empty, or holds only empty values. The legacy SDK returns such blocks,
// because it fills in unset arguments with zero values.
func isBlank(value cty.Value) bool {
	if compare.IsEmpty(value) {
		return true
	}
	return value.IsKnown() && value.CanIterateElements() && !slices.ContainsFunc(value.AsValueSlice(), func(element cty.Value) bool { return !isBlank(element) })
}

// isZeroAsString reports whether a value is a string such as "0s", "false" or "{}". An API that leaves out zero values
// returns such a string as empty.
func isZeroAsString(value cty.Value) bool {
	if value.Type() != cty.String || value.IsNull() {
		return false
	}
	if duration, err := time.ParseDuration(value.AsString()); err == nil {
		return duration == 0
	}
	var document ctyjson.SimpleJSONValue
	return document.UnmarshalJSON([]byte(value.AsString())) == nil && compare.IsEmpty(document.Value)
}

func differOnlyInFormatting(was, now cty.Value) bool {
	kind, _ := spelling.DifferOnlyInSpelling(was, now)
	return kind == spelling.Layout
}

// demoteDifferencesCausedByListOrder turns differences into notes if a reordered list would explain them. That is
// so when, across a list's elements, an attribute lost exactly the values that it gained.
func demoteDifferencesCausedByListOrder(classified []differenceClassification) {
	type place struct{ attribute, value string }
	balance, uneven := map[place]int{}, map[string]bool{}
	for _, c := range classified {
		if attribute := addrs.WithoutKeys(c.path); c.hasBeforeAndAfterValues() {
			balance[place{attribute, valueAsComparableString(c.was)}]++
			balance[place{attribute, valueAsComparableString(c.now)}]--
		} else {
			balance[place{attribute, c.before}]++
			balance[place{attribute, c.after}]--
		}
	}
	for at, count := range balance {
		uneven[at.attribute] = uneven[at.attribute] || count != 0
	}
	for i, c := range classified {
		if c.noteReason == "" && !uneven[addrs.WithoutKeys(c.path)] {
			classified[i].noteReason = reasonElements
		}
	}
}

// valueAsComparableString returns a text by which demoteDifferencesCausedByListOrder compares values. All empty
// values get the same text.
func valueAsComparableString(value cty.Value) string {
	if isBlank(value) {
		return ""
	}
	return value.GoString()
}
