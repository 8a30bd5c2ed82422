package phrase_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
)

func TestPhrases(t *testing.T) {
	for want, got := range map[string]string{
		"1 entry":   phrase.CountWithNoun(1, "entry"),
		"2 entries": phrase.CountWithNoun(2, "entry"),
		"0 notes":   phrase.CountWithNoun(0, "note"),
		"policy":    phrase.Singular("policies"),
		"rule":      phrase.Singular("rules"),
		"café":      phrase.Shorten("café", 5),
		"caf…":      phrase.Shorten("café", 4),
		"a b…":      phrase.ShortenToOneLine(" a\n  b c", 3),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
