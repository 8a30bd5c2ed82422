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

// FindingDetails holds what is needed to write the finding for an API warning that a provider did not pass on.
type FindingDetails struct {
	// Text is the warning as the API gave it. It may quote secrets.
	Text string
	// ProviderType is the last part of the provider's source, such as "aws".
	ProviderType string
	// IsValue reports whether a word of the warning is one of the resource's values. Such words are left out of
	// the finding's fingerprint. It may be nil.
	IsValue func(word string) bool
}

// CompleteFinding completes the finding for an API warning that a provider did not pass on. The caller has already set
// f's address or candidates, its provider and its source line.
func CompleteFinding(f finding.Finding, d FindingDetails, secrets *redact.Secrets) finding.Finding {
	f.Kind, f.Severity = finding.APIWarning, finding.Warning
	f.Summary = "The API warned, and the " + d.ProviderType + " provider kept quiet"
	// Mask secrets before shortening the text. Cutting first could leave too little of a secret to recognise.
	f.Detail = phrase.Shorten(secrets.Scrub(d.Text), maxText)
	words := slices.DeleteFunc(strings.Fields(f.Detail), func(word string) bool { return d.IsValue != nil && d.IsValue(strings.Trim(word, ".,:;'")) })
	f.Fingerprint = finding.Fingerprint(f.Kind, cmp.Or(f.Address, d.ProviderType), StripNumbersAndQuotedText(strings.Join(words, " ")))
	return f
}

var closers = map[rune]rune{'"': '"', '`': '`', '[': ']', '(': ')'}

// StripNumbersAndQuotedText returns a warning's text without its digits and without anything in quotes or brackets. A
// fingerprint made from that contains none of the resource's values.
func StripNumbersAndQuotedText(text string) string {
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
	return collapseSpace(shape.String())
}
