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

// APIWarningFindingDetails holds what is needed to write the finding for an API warning that a provider did not
// pass on.
type APIWarningFindingDetails struct {
	// Text is the warning as the API gave it. It may quote secrets.
	Text string
	// ProviderType is the last part of the provider's source address, such as "aws".
	ProviderType string
	// IsValue reports whether a word in the warning's text is one of the resource's values, such as its name. Such
	// words are left out of the fingerprint, the hash that identifies the finding across runs. If IsValue is nil, no
	// word is treated as one of the resource's values.
	IsValue func(word string) bool
}

// FillInAPIWarningFinding fills in the kind, severity, texts and fingerprint of the finding for an API warning that a
// provider did not show to the user. The caller must already have set the finding's provider, its source location, and
// the address of the resource or resources that it may be about.
func FillInAPIWarningFinding(f finding.Finding, details APIWarningFindingDetails, secrets *redact.Secrets) finding.Finding {
	f.Kind, f.Severity = finding.APIWarning, finding.Warning
	f.Summary = "The API warned, and the " + details.ProviderType + " provider kept quiet"
	// Mask secrets before shortening the text. Cutting first could leave too little of a secret to recognise.
	f.Detail = phrase.Shorten(secrets.MaskSecretsInText(details.Text), maxText)
	words := slices.DeleteFunc(
		strings.Fields(f.Detail),
		func(word string) bool { return details.IsValue != nil && details.IsValue(strings.Trim(word, ".,:;'")) },
	)
	f.Fingerprint = finding.Fingerprint(f.Kind, cmp.Or(f.Address, details.ProviderType), StripNumbersAndQuotedText(strings.Join(words, " ")))
	return f
}

var closers = map[rune]rune{'"': '"', '`': '`', '[': ']', '(': ')'}

// StripNumbersAndQuotedText returns a warning's text without digits, and without anything in quotes or brackets. Those
// parts usually hold a resource's values, which must stay out of the hash that identifies the warning across runs.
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
