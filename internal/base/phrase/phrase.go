// Package phrase has helpers for the wording of messages, such as forming plurals and shortening long text.
package phrase

import (
	"fmt"
	"strings"
)

// CountWithNoun gives a number with its noun, such as "1 note" or "2 entries".
func CountWithNoun(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "y"):
		return fmt.Sprintf("%d %sies", n, strings.TrimSuffix(noun, "y"))
	default:
		return fmt.Sprintf("%d %ss", n, noun)
	}
}

// Singular returns a word without the ending of an English plural.
func Singular(word string) string {
	if stem, found := strings.CutSuffix(word, "ies"); found {
		return stem + "y"
	}
	return strings.TrimSuffix(word, "s")
}

// Shorten truncates a text to at most maxBytes bytes without splitting a character, and then appends "…". A text that
// already fits is returned unchanged.
func Shorten(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes], "") + "…"
}

// ShortenToOneLine is like Shorten, and first joins the text's lines into one.
func ShortenToOneLine(text string, maxBytes int) string {
	return Shorten(strings.Join(strings.Fields(text), " "), maxBytes)
}

// JoinFirstFewAndCountRest joins up to limit items with commas and counts the rest, as in "a, b and 3 more".
func JoinFirstFewAndCountRest(items []string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
}
