package match

import "testing"

func TestALeadOverAConvincingRival(t *testing.T) {
	rival := callToHTTPExchangeMatchScore{hasID: true, matched: map[string]int{"theirs": 10}}
	for weight, want := range map[int]bool{20: false, 21: true} {
		ours := callToHTTPExchangeMatchScore{hasID: true, matched: map[string]int{"ours": weight}}
		if got := ours.isClearlyBetterThan(rival, true); got != want {
			t.Errorf("%d against 10: got %v", weight, got)
		}
	}
}

func TestSharedStringsAloneConvince(t *testing.T) {
	two := callToHTTPExchangeMatchScore{misses: 9, matched: map[string]int{"a": 1, "b": 1}}
	three := callToHTTPExchangeMatchScore{misses: 9, matched: map[string]int{"a": 1, "b": 1, "c": 1}}
	if two.isUnlikelyToBeCoincidence() || !three.isUnlikelyToBeCoincidence() {
		t.Errorf("two strings: %v, three: %v", two.isUnlikelyToBeCoincidence(), three.isUnlikelyToBeCoincidence())
	}
}
