package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// maxNearPairs bounds the search for near matches, which is quadratic.
const maxNearPairs = 250_000

// Pair finds for each wanted element its counterpart among those had, or -1. Elements that hold
// the same values pair first. Of the rest, objects pair when at least half their values agree.
func Pair(want, have []cty.Value) []int {
	wantFacts := factsOfEach(want)
	haveFacts := factsOfEach(have)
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
			if shared := countShared(wantFacts[i], haveFacts[j]); shared > 0 && 2*shared >= len(wantFacts[i]) {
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

// Facts returns a text that is the same for values which are alike.
func Facts(value cty.Value) string { return strings.Join(factsOf(value), "\n") }

func factsOfEach(elements []cty.Value) [][]string {
	all := make([][]string, len(elements))
	for i, element := range elements {
		all[i] = factsOf(element)
	}
	return all
}

// factsOf lists, sorted, the values that something holds and where. Empty values are left out,
// because providers swap them freely with null.
func factsOf(value cty.Value) []string {
	var facts []string
	for path, leaf := range Leaves(value) {
		if IsEmpty(leaf) {
			continue
		}
		var fact strings.Builder
		for _, step := range path {
			if key := StepKey(step); key.Type().IsPrimitiveType() && Present(key) {
				fmt.Fprintf(&fact, "%q.", Text(key))
			}
		}
		fmt.Fprintf(&fact, "%q", Text(leaf))
		facts = append(facts, fact.String())
	}
	slices.Sort(facts)
	return facts
}

func countShared(a, b []string) int {
	shared := 0
	for _, fact := range a {
		if _, found := slices.BinarySearch(b, fact); found {
			shared++
		}
	}
	return shared
}

// Text is a known primitive as the language would turn it into a string.
func Text(leaf cty.Value) string {
	switch leaf.Type() {
	case cty.String:
		return leaf.AsString()
	case cty.Number:
		return leaf.AsBigFloat().Text('f', -1)
	default:
		return fmt.Sprint(leaf.True())
	}
}
