package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// maxNearPairs limits how many pairs of elements MatchingElementIndexes compares when it looks for elements of two
// collections that are similar but not equal. That search takes quadratic time.
const maxNearPairs = 250_000

// MatchingElementIndexes pairs up the elements of two collections, want and have. For each element of want, it returns
// the index of the matching element in have, or -1 if there is none. Elements with the same content are paired first.
// After that, a remaining element of want is paired with the most similar remaining element of have, provided that at
// least half of its primitive values also occur there.
func MatchingElementIndexes(want, have []cty.Value) []int {
	wantFacts := flattenElementsToPathValueStrings(want)
	haveFacts := flattenElementsToPathValueStrings(have)
	byFacts := map[string][]int{}
	for j, facts := range haveFacts {
		key := strings.Join(facts, "\n")
		byFacts[key] = append(byFacts[key], j)
	}
	partners := make([]int, len(want))
	taken := make([]bool, len(have))
	var single []int
	for i, facts := range wantFacts {
		key := strings.Join(facts, "\n")
		if same := byFacts[key]; len(same) > 0 {
			partners[i] = same[0]
			taken[same[0]] = true
			byFacts[key] = same[1:]
		} else {
			partners[i], single = -1, append(single, i)
		}
	}
	if len(single)*len(have) > maxNearPairs {
		return partners
	}

	type near struct{ want, have, shared int }
	var nears []near
	for _, i := range single {
		for j := range have {
			if taken[j] {
				continue
			}
			if shared := countCommonStrings(wantFacts[i], haveFacts[j]); shared > 0 && 2*shared >= len(wantFacts[i]) {
				nears = append(nears, near{i, j, shared})
			}
		}
	}
	slices.SortStableFunc(nears, func(a, b near) int { return cmp.Compare(b.shared, a.shared) })
	for _, n := range nears {
		if partners[n.want] < 0 && !taken[n.have] {
			partners[n.want], taken[n.have] = n.have, true
		}
	}
	return partners
}

// FingerprintOfValue returns a string that identifies a cty value's content, for use as a key in a Go map. Null and
// empty values are treated alike, so {a = null} and {a = ""} give the same string.
func FingerprintOfValue(value cty.Value) string {
	return strings.Join(flattenToPathValueStrings(value), "\n")
}

func flattenElementsToPathValueStrings(elements []cty.Value) [][]string {
	all := make([][]string, len(elements))
	for i, element := range elements {
		all[i] = flattenToPathValueStrings(element)
	}
	return all
}

// flattenToPathValueStrings returns one string for each primitive inside a value, made of its attribute path and its text.
// The strings are sorted. Zero values such as "" are left out, because providers use them and null interchangeably.
func flattenToPathValueStrings(value cty.Value) []string {
	var facts []string
	for path, leaf := range PrimitiveLeaves(value) {
		if IsNullOrZeroValue(leaf) {
			continue
		}
		var fact strings.Builder
		for _, step := range path {
			if key := StepKey(step); key.Type().IsPrimitiveType() && IsKnownNonNull(key) {
				fmt.Fprintf(&fact, "%q.", PrimitiveAsString(key))
			}
		}
		fmt.Fprintf(&fact, "%q", PrimitiveAsString(leaf))
		facts = append(facts, fact.String())
	}
	slices.Sort(facts)
	return facts
}

func countCommonStrings(a, b []string) int {
	shared := 0
	for _, fact := range a {
		if _, found := slices.BinarySearch(b, fact); found {
			shared++
		}
	}
	return shared
}

// PrimitiveAsString returns a known string, number or bool as a string, as Terraform's tostring() would.
func PrimitiveAsString(leaf cty.Value) string {
	switch leaf.Type() {
	case cty.String:
		return leaf.AsString()
	case cty.Number:
		return leaf.AsBigFloat().Text('f', -1)
	default:
		return fmt.Sprint(leaf.True())
	}
}
