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

// classification is what a problem means. The zero classification is a harmless difference.
type classification struct {
	kind finding.Kind
	path string
	// noteReason says why the difference may be harmless after all, which makes it a note.
	noteReason string

	// was and now are the values, where the log has them. Otherwise before and after describe them.
	was, now      cty.Value
	before, after string
}

func (c classification) hasValues() bool {
	return c.was.Type() != cty.NilType
}

const (
	reasonSpelling    = "It may be another spelling of the same value, or a value that the API keeps for itself."
	reasonZero        = "An empty value may only have asked for the default."
	reasonSpelledZero = "The value spells zero or nothing, which may be why it reads back empty."
	reasonHidden      = "The log hides sensitive values, and a null that became empty is logged in the same words."
	reasonElements    = "The API may have merged, sorted, respelled or added elements."
	reasonUnwritten   = "The provider planned this value; it is not in the configuration."
	reasonPlanned     = "The provider may count an empty block as none."
)

// classifyApplied classifies a difference between the plan and what the apply returned. It reports false
// for a message that it cannot read.
func classifyApplied(p problem) (classification, bool) {
	c := classification{kind: finding.Changed, path: p.path}
	if strings.HasSuffix(p.message, "was present, but now absent") {
		return classification{kind: finding.Dropped, path: p.path, before: "(present)", after: absent}, true
	}
	if was, now, ok := p.values(); ok {
		return classifyValues(p.path, was, now), true
	}
	if was, now, ok := p.counts("block count changed from %d to %d"); ok {
		return classifyCounts(p.path, was, now), true
	}
	for _, noun := range []string{"element ", "block key "} {
		if step, ok := p.element(noun, " has vanished"); ok {
			c = classification{kind: finding.Dropped, path: p.path + step, before: "(present)", after: absent}
			// The engine names the tail of a shorter list, whichever elements went.
			if step != "[0]" && !strings.HasPrefix(step, `["`) {
				c.path = p.path
				c.noteReason = reasonElements
				c.before = ""
				c.after = ""
			}
			return c, true
		}
		if step, ok := p.element("new "+noun, " has appeared"); ok {
			if strings.HasPrefix(step, `["`) {
				return classification{}, true
			}
			c.noteReason = reasonElements
			return c, true
		}
	}
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(p.message, prefix) }
	switch {
	case p.message == "inconsistent values for sensitive attribute":
		c.noteReason = reasonHidden
	case slices.ContainsFunc([]string{"planned set element ", "actual set element ", "length changed ", "block set length "}, hasPrefix):
		c.noteReason = reasonElements
	case slices.ContainsFunc([]string{"wrong final value type", "final value "}, hasPrefix):
		c.noteReason = reasonSpelling
	case strings.HasSuffix(p.message, "was absent, but now present"):
		return classification{}, true
	default:
		return classification{}, false
	}
	return c, true
}

func classifyValues(path string, was, now cty.Value) classification {
	c := classification{kind: finding.Changed, path: path, was: was, now: now}
	switch {
	case was.IsNull(), isBlank(was) && isBlank(now), differInLayout(was, now):
		return classification{}
	case was.Type() == cty.Bool && now.Type() == cty.Bool:
		// A boolean has no second spelling.
	case !was.IsKnown() || !now.IsKnown():
		c.noteReason = reasonSpelling
	case isBlank(now) && spellsZero(was):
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

func classifyCounts(path string, was, now int) classification {
	c := classification{kind: finding.Dropped, path: path, before: phrase.Count(was, "block"), after: phrase.Count(now, "block")}
	switch {
	case was == 0:
		return classification{}
	case now > was:
		c.kind, c.noteReason = finding.Changed, reasonElements
	}
	return c
}

// classifyPlanned classifies a difference between the configuration and the plan. Providers fill in
// defaults and respell values there as a matter of course.
func classifyPlanned(p problem) classification {
	if planned, configured, ok := p.counts(planCount); ok && planned < configured {
		c := classifyCounts(p.path, configured, planned)
		c.noteReason = reasonPlanned
		return c
	}
	return classification{}
}

// isBlank reports whether a value is empty, or holds only empty values, as a block does that the
// old SDK filled in.
func isBlank(value cty.Value) bool {
	if compare.IsEmpty(value) {
		return true
	}
	return value.IsKnown() && value.CanIterateElements() && !slices.ContainsFunc(value.AsValueSlice(), func(element cty.Value) bool { return !isBlank(element) })
}

// spellsZero reports whether a string is a zero, false or an empty document written out. An API
// that leaves out its zero values gives such a string back empty.
func spellsZero(value cty.Value) bool {
	if value.Type() != cty.String || value.IsNull() {
		return false
	}
	if duration, err := time.ParseDuration(value.AsString()); err == nil {
		return duration == 0
	}
	var document ctyjson.SimpleJSONValue
	return document.UnmarshalJSON([]byte(value.AsString())) == nil && compare.IsEmpty(document.Value)
}

func differInLayout(was, now cty.Value) bool {
	kind, _ := spelling.Compare(was, now)
	return kind == spelling.Layout
}

// markReordered turns into notes the differences that a list in another order would explain: at one
// attribute of its elements, the same values went as came.
func markReordered(classified []classification) {
	type place struct{ attribute, value string }
	balance, uneven := map[place]int{}, map[string]bool{}
	for _, c := range classified {
		if attribute := addrs.WithoutKeys(c.path); c.hasValues() {
			balance[place{attribute, balanceKey(c.was)}]++
			balance[place{attribute, balanceKey(c.now)}]--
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

// balanceKey is the same for values that count as equal in a list.
func balanceKey(value cty.Value) string {
	if isBlank(value) {
		return ""
	}
	return value.GoString()
}
