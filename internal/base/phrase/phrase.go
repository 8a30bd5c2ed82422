// Package phrase holds the small pieces of English that the messages of every command share.
package phrase

import (
	"fmt"
	"strings"
)

// Count gives a number with its noun, such as "1 note" or "2 entries".
func Count(n int, noun string) string {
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

// Shorten cuts a text after limit bytes, at the end of a character, and marks the cut.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// ShortLine is like Shorten, and first joins the text's lines into one.
func ShortLine(text string, limit int) string {
	return Shorten(strings.Join(strings.Fields(text), " "), limit)
}
