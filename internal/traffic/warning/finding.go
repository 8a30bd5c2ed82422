package warning

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
)

const maxText = 16 << 10

// Description is what goes into the finding for a swallowed warning.
type Description struct {
	// Text is the API's own, and may quote secrets.
	Text string
	// ProviderType is the last part of the provider's source, such as "aws".
	ProviderType string
	// IsValue reports whether a word is one of the resource's values, which the fingerprint leaves out.
	// It may be nil.
	IsValue func(word string) bool
}

// Describe makes a finding into that of a swallowed warning. The finding comes with its address or
// candidates, its provider and its place in the source.
func Describe(f finding.Finding, d Description, secrets *redact.Secrets) finding.Finding {
	f.Kind, f.Severity = finding.APIWarning, finding.Warning
	f.Summary = "The API warned, and the " + d.ProviderType + " provider kept quiet"
	// Scrub first: cutting could leave too little of a secret to recognise.
	f.Detail = phrase.Shorten(secrets.Scrub(d.Text), maxText)
	words := slices.DeleteFunc(strings.Fields(f.Detail), func(word string) bool { return d.IsValue != nil && d.IsValue(strings.Trim(word, ".,:;'")) })
	f.Fingerprint = finding.Fingerprint(f.Kind, cmp.Or(f.Address, d.ProviderType), Shape(strings.Join(words, " ")))
	return f
}

var closers = map[rune]rune{'"': '"', '`': '`', '[': ']', '(': ')'}

// Shape returns a warning without the names, numbers and lists in it, so that a fingerprint made
// from it holds nothing of a value.
func Shape(text string) string {
	var shape strings.Builder
	var closer rune
	for _, r := range text {
		switch {
		case closer != 0:
			if r == closer {
				closer = 0
			}
		case closers[r] != 0:
			closer = closers[r]
		case r < '0' || r > '9':
			shape.WriteRune(r)
		}
	}
	return flatten(shape.String())
}
