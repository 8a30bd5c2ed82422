package explain

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/report"
	"github.com/tfwitness/tfwitness/internal/tf/address"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// verdict is what a problem means. The zero verdict is a harmless difference.
type verdict struct {
	kind finding.Kind
	path string
	// doubt says why the difference may be harmless after all, which makes it a note.
	doubt string

	// was and now are the values, where the log has them. Otherwise before and after describe them.
	was, now      cty.Value
	before, after string
}

func (v verdict) hasValues() bool {
	return v.was.Type() != cty.NilType
}

const (
	doubtSpelling    = "It may be another spelling of the same value, or a value that the API keeps for itself."
	doubtZero        = "An empty value may only have asked for the default."
	doubtSpelledZero = "The value spells zero or nothing, which may be why it reads back empty."
	doubtHidden      = "The log hides sensitive values, and a null that became empty is logged in the same words."
	doubtElements    = "The API may have merged, sorted, respelled or added elements."
	doubtUnwritten   = "The provider planned this value; it is not in the configuration."
	doubtPlanned     = "The provider may count an empty block as none."
)

// judgeApplied weighs a difference between the plan and what the apply returned. It reports false
// for a message that it cannot read.
func judgeApplied(p problem) (verdict, bool) {
	v := verdict{kind: finding.Changed, path: p.path}
	if strings.HasSuffix(p.message, "was present, but now absent") {
		return verdict{kind: finding.Dropped, path: p.path, before: "(present)", after: absent}, true
	}
	if was, now, ok := p.values(); ok {
		return judgeValues(p.path, was, now), true
	}
	if was, now, ok := p.counts("block count changed from %d to %d"); ok {
		return judgeCounts(p.path, was, now), true
	}
	for _, noun := range []string{"element ", "block key "} {
		if step, ok := p.element(noun, " has vanished"); ok {
			v = verdict{kind: finding.Dropped, path: p.path + step, before: "(present)", after: absent}
			// The engine names the tail of a shorter list, whichever elements went.
			if step != "[0]" && !strings.HasPrefix(step, `["`) {
				v.path, v.doubt, v.before, v.after = p.path, doubtElements, "", ""
			}
			return v, true
		}
		if step, ok := p.element("new "+noun, " has appeared"); ok {
			if strings.HasPrefix(step, `["`) {
				return verdict{}, true
			}
			v.doubt = doubtElements
			return v, true
		}
	}
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(p.message, prefix) }
	switch {
	case p.message == "inconsistent values for sensitive attribute":
		v.doubt = doubtHidden
	case slices.ContainsFunc([]string{"planned set element ", "actual set element ", "length changed ", "block set length "}, hasPrefix):
		v.doubt = doubtElements
	case slices.ContainsFunc([]string{"wrong final value type", "final value "}, hasPrefix):
		v.doubt = doubtSpelling
	case strings.HasSuffix(p.message, "was absent, but now present"):
		return verdict{}, true
	default:
		return verdict{}, false
	}
	return v, true
}

func judgeValues(path string, was, now cty.Value) verdict {
	v := verdict{kind: finding.Changed, path: path, was: was, now: now}
	switch {
	case was.IsNull(), isBlank(was) && isBlank(now), sameJSON(was, now):
		return verdict{}
	case was.Type() == cty.Bool && now.Type() == cty.Bool:
		// A boolean has no second spelling.
	case !was.IsKnown() || !now.IsKnown():
		v.doubt = doubtSpelling
	case isBlank(now) && spellsZero(was):
		v.kind, v.doubt = finding.Dropped, doubtSpelledZero
	case isBlank(now):
		v.kind = finding.Dropped
	case isBlank(was):
		v.doubt = doubtZero
	default:
		v.doubt = doubtSpelling
	}
	return v
}

func judgeCounts(path string, was, now int) verdict {
	v := verdict{kind: finding.Dropped, path: path, before: report.Count(was, "block"), after: report.Count(now, "block")}
	switch {
	case was == 0:
		return verdict{}
	case now > was:
		v.kind, v.doubt = finding.Changed, doubtElements
	}
	return v
}

// judgePlanned weighs a difference between the configuration and the plan. Providers fill in
// defaults and respell values there as a matter of course.
func judgePlanned(p problem) verdict {
	if planned, configured, ok := p.counts(planCount); ok && planned < configured {
		v := judgeCounts(p.path, configured, planned)
		v.doubt = doubtPlanned
		return v
	}
	return verdict{}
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

func sameJSON(was, now cty.Value) bool {
	if was.Type() != cty.String || now.Type() != cty.String {
		return false
	}
	decode := func(text string) (document any, ok bool) {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		err := decoder.Decode(&document)
		return document, err == nil && !decoder.More()
	}
	before, okBefore := decode(was.AsString())
	after, okAfter := decode(now.AsString())
	return okBefore && okAfter && reflect.DeepEqual(before, after)
}

// doubtReordered casts doubt on differences that a list in another order would explain: at one
// attribute of its elements, the same values went as came.
func doubtReordered(verdicts []verdict) {
	type place struct{ attribute, value string }
	balance, uneven := map[place]int{}, map[string]bool{}
	for _, v := range verdicts {
		if attribute := address.WithoutKeys(v.path); v.hasValues() {
			balance[place{attribute, spelling(v.was)}]++
			balance[place{attribute, spelling(v.now)}]--
		} else {
			balance[place{attribute, v.before}]++
			balance[place{attribute, v.after}]--
		}
	}
	for at, count := range balance {
		uneven[at.attribute] = uneven[at.attribute] || count != 0
	}
	for i, v := range verdicts {
		if v.doubt == "" && !uneven[address.WithoutKeys(v.path)] {
			verdicts[i].doubt = doubtElements
		}
	}
}

func spelling(value cty.Value) string {
	if isBlank(value) {
		return ""
	}
	return value.GoString()
}
